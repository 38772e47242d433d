package kafka_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
)

// reading is a source of words that is being read. It is that source's feed.
type reading struct {
	t        testing.TB
	position string
	// events has each word, "caught up", and at the end is closed.
	events chan string
	err    error
	stop   func()
}

func read(t testing.TB, source connectors.Source, position string) *reading {
	ctx, cancel := context.WithCancel(t.Context())
	r := &reading{t: t, position: position, events: make(chan string, 100)}
	r.stop = func() {
		cancel()
		r.rest()
	}
	t.Cleanup(r.stop)
	go func() {
		defer close(r.events)
		r.err = source.Read(ctx, []int{0}, r)
	}()
	return r
}

const caughtUp = "caught up"

// expect waits for the next events.
func (r *reading) expect(want ...string) {
	r.t.Helper()
	for _, event := range want {
		got, open := <-r.events
		if !open {
			require.Fail(r.t, "the source has ended", "want %q, but it returned %v", event, r.err)
		}
		require.Equal(r.t, event, got)
	}
}

// rest waits for the source to return, and gives its remaining words in alphabetical order.
func (r *reading) rest() (words []string) {
	for event := range r.events {
		if event != caughtUp {
			words = append(words, event)
		}
	}
	slices.Sort(words)
	return words
}

func (r *reading) Position() string { return r.position }

func (r *reading) Emit(b connectors.Batch) error { return r.EmitAt("", b) }

func (r *reading) EmitAt(position string, batches ...connectors.Batch) error {
	r.position = position
	for _, b := range batches {
		for i := range b.Len() {
			r.events <- fmt.Sprint(b.Row(i)[0])
		}
	}
	return nil
}

func (r *reading) Reject(reason error) { r.events <- reason.Error() }
func (r *reading) CaughtUp()           { r.events <- caughtUp }
func (*reading) Partition(int)         {}
func (*reading) EndPartition(int)      {}
