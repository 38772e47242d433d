package dataflow

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/freshet-sql/freshet/internal/vec"
)

func TestALaneIsLongOnlyWhileItsReceiverIsQuick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := newInbox(&vec.Pool{})
		l := in.addLane(0)
		l.blocked = &stopwatch{}
		const batches = 1000
		go func() {
			for range batches {
				l.send(message{batch: &vec.Batch{Len: vec.BatchSize}})
			}
		}()
		defer in.close()
		// deepest takes some batches at a pace, on the bubble's clock, and returns the most that were queued towards the end.
		deepest := func(each time.Duration) (most int) {
			for i := range batches / 4 {
				time.Sleep(each)
				if synctest.Wait(); i > batches/8 {
					most = max(most, len(l.queue)-l.head)
				}
				in.take(true, vec.BatchSize)
			}
			return most
		}
		assert.Equal(t, 16, deepest(time.Millisecond))
		assert.Equal(t, 64, deepest(10*time.Microsecond))
		assert.Equal(t, 16, deepest(time.Millisecond))
	})
}
