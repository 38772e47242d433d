package dataflow

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/freshet-sql/freshet/internal/vec"
)

func TestATrickleAfterABurstLetsATaskRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := newInbox(&vec.Pool{})
		l, receiver := in.addLane(0), &task{inbox: in}
		go func() {
			for m, _, ok := in.take(true, vec.BatchSize); ok; m, _, ok = in.take(true, vec.BatchSize) {
				if time.Sleep(time.Microsecond); m.kind == restMessage {
					receiver.rest()
				}
			}
		}()
		for range 4 * fewToKeep {
			l.push(message{kind: barrierMessage})
		}
		for range 30 {
			time.Sleep(restAfter / 10)
			l.push(message{kind: barrierMessage})
		}
		time.Sleep(time.Millisecond)
		synctest.Wait()
		assert.Less(t, cap(l.queue), fewToKeep)
		assert.Nil(t, in.strain.timer)
		in.close()
	})
}
