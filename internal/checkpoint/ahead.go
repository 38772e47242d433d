package checkpoint

import (
	"context"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
)

// runsAhead is how many runs a merge may get ahead of their reader.
const runsAhead = 32

// copiedRun is a run of entries with bytes of its own.
type copiedRun struct {
	entries []saved.Entry
	bytes   []byte
}

func (c *copiedRun) fill(from []saved.Entry) {
	c.entries, c.bytes = append(c.entries[:0], from...), c.bytes[:0]
	// If the buffer grows, earlier entries keep its old memory, which is as good.
	own := func(b []byte) []byte {
		c.bytes = append(c.bytes, b...)
		return c.bytes[len(c.bytes)-len(b) : len(c.bytes) : len(c.bytes)]
	}
	for i := range c.entries {
		e := &c.entries[i]
		e.Group, e.Item, e.Value = own(e.Group), own(e.Item), own(e.Value)
	}
}

// runAhead is [merge.run] on another goroutine than each. Merging and loading both mostly wait for memory,
// and take about as long as each other.
func (m merge) runAhead(ctx context.Context, each func([]saved.Entry) error) error {
	if _, count := totals(m.pieces); count <= runLength {
		return m.run(ctx, each)
	}
	ctx, cancel := context.WithCancel(ctx)
	filled, spare := make(chan *copiedRun, runsAhead), make(chan *copiedRun, runsAhead)
	for range runsAhead {
		spare <- &copiedRun{}
	}
	var mergeErr error
	go diag.Conclude(func() error {
		return m.run(ctx, func(entries []saved.Entry) error {
			select {
			case run := <-spare:
				run.fill(entries)
				filled <- run
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}, func(err error) {
		mergeErr = err
		close(filled)
	})
	defer func() {
		cancel()
		for range filled {
			continue // until the merge has ended
		}
	}()
	for run := range filled {
		if err := each(run.entries); err != nil {
			return err
		}
		spare <- run
	}
	return mergeErr
}
