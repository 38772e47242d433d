package cdctest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
)

// patience is how long a test waits for what a server should send, before it fails.
const patience = time.Minute

// Reading is one call of ReadShared.
type Reading struct {
	*Feed
	t      testing.TB
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
}

// Start begins to read tables together, until the test ends.
func Start(t testing.TB, feed *Feed, tables ...connectors.SharedTable) *Reading {
	ctx, cancel := context.WithCancel(t.Context())
	feed.caughtUp = false
	r := &Reading{Feed: feed, t: t, cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(r.ended)
		r.err = tables[0].Source.(connectors.SharedSource).ReadShared(ctx, tables, feed)
	}()
	t.Cleanup(r.Stop)
	return r
}

// Follow is Start, and returns once the reading has caught up.
func Follow(t testing.TB, feed *Feed, tables ...connectors.SharedTable) *Reading {
	t.Helper()
	r := Start(t, feed, tables...)
	r.Await("catching up", func() bool {
		feed.mu.Lock()
		defer feed.mu.Unlock()
		return feed.caughtUp
	})
	return r
}

// Await returns when a condition holds, and fails the test if the reading ends before.
func (r *Reading) Await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.After(patience); !condition(); {
		select {
		case <-r.ended:
			require.True(r.t, condition(), "reading ended before %s: %v", what, r.err)
			return
		case <-deadline:
			require.FailNow(r.t, "waited in vain for "+what)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Next returns the next changes, once there are at least n.
func (r *Reading) Next(n int) (changes []string) {
	r.t.Helper()
	r.Await(fmt.Sprint(n, " changes"), func() bool {
		changes = append(changes, r.Changes()...)
		return len(changes) >= n
	})
	return changes
}

// Expect checks that exactly these changes come next.
func (r *Reading) Expect(want ...string) {
	r.t.Helper()
	require.Equal(r.t, strings.Join(want, "\n"), strings.Join(r.Next(len(want)), "\n"))
}

// Err waits for the reading to end by itself.
func (r *Reading) Err() error {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(patience):
		require.FailNow(r.t, "the reading goes on")
	}
	return r.err
}

// Fails checks that the reading ends for good, with an error that has each of these texts.
func (r *Reading) Fails(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		require.ErrorContains(r.t, r.Err(), text)
	}
	require.NotErrorIs(r.t, r.Err(), connectors.ErrTransient)
}

// Stop ends the reading.
func (r *Reading) Stop() {
	r.cancel()
	<-r.ended
}
