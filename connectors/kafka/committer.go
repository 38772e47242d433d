package kafka

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

const (
	// commitPause spares the group's coordinator when every batch is confirmed.
	commitPause = time.Second
	// lastCommitPatience is how long a source that is stopping waits for its last commit.
	lastCommitPatience = time.Second
)

// committer tells a consumer group which positions have been confirmed.
// A failure is only logged, since checkpoints do not depend on it.
type committer struct {
	of        *table
	confirmed atomic.Pointer[string] // nil once it has been committed
	news      chan struct{}
}

func newCommitter(t *table) *committer { return &committer{of: t, news: make(chan struct{}, 1)} }

// Confirm implements [connectors.Confirmer].
func (c *committer) Confirm(position string) {
	if !c.of.scan.commits {
		return
	}
	c.confirmed.Store(&position)
	select {
	case c.news <- struct{}{}:
	default:
	}
}

// commitThrough commits in the background until stop is called.
func (c *committer) commitThrough(ctx context.Context, client *client) (stop func()) {
	if !c.of.scan.commits {
		return func() {}
	}
	running, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() {
		for await(running, c.news) {
			c.commit(running, client)
			await(running, time.After(commitPause))
		}
	})
	return func() {
		cancel()
		background.Wait()
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCommitPatience)
		defer cancel()
		c.commit(last, client)
	}
}

// await reports whether an event came before the end of ctx.
func await[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *committer) commit(ctx context.Context, client *client) {
	position := c.confirmed.Load()
	if position == nil {
		return
	}
	err := client.ask(ctx, "committing", func(ctx context.Context) error {
		cursors, err := parsePosition(*position)
		var offsets kadm.Offsets
		for _, cursor := range cursors {
			if c.of.hasTopic(cursor.topic) {
				offsets.AddOffset(cursor.topic, cursor.index, cursor.next, -1)
			}
		}
		if len(offsets) == 0 {
			return err
		}
		return client.admin.CommitAllOffsets(ctx, c.of.scan.group, offsets)
	})
	if err == nil {
		c.confirmed.CompareAndSwap(position, nil)
	} else if !errors.Is(err, context.Canceled) {
		c.of.Logger.Warn("offsets could not be committed to a Kafka group", "group", c.of.scan.group, "error", err)
	}
}
