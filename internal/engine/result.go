package engine

import (
	"context"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Result is the changes of a query, for its reader.
type Result struct {
	*result.Queue
	// Zone is the query's 'table.local-time-zone'.
	Zone *time.Location
	job  *Job // nil if the rows were known from the start
}

func knownResult(fields []changelog.Field, rows *vec.Batch) *Result {
	r := &Result{Queue: result.NewQueue(fields, nil, result.Block)}
	if rows.Len > 0 {
		_ = r.Put(context.Background(), rows) // an empty queue has room
	}
	r.End(nil)
	return r
}

// Close stops the query, drops what was not read, and returns when the job has ended.
func (r *Result) Close() {
	if r.Queue.Close(); r.job != nil {
		r.job.Cancel(result.ErrClosed)
		<-r.job.done
	}
}

// collector is the operator that fills a result.
type collector struct {
	ctx    context.Context
	result *Result
	// byEpoch makes one batch of each epoch, so that the reader can tell where the true answers lie.
	byEpoch bool
	held    []*vec.Batch
}

func (r *Result) collector(byEpoch bool) func(*dataflow.Context) (dataflow.Operator, error) {
	return func(c *dataflow.Context) (dataflow.Operator, error) {
		return &collector{ctx: c.Lifetime(), result: r, byEpoch: byEpoch}, nil
	}
}

func (c *collector) Process(_ int, batch *vec.Batch) error {
	if c.byEpoch {
		c.held = append(c.held, batch)
		return nil
	}
	return c.result.Put(c.ctx, batch)
}

// Save has nothing to keep, since the end of the epoch has put all rows in the result.
func (*collector) Save(*saved.Delta) error { return nil }

func (*collector) Restore(*saved.Shape, saved.Entries) error { return nil }

func (c *collector) EndEpoch() error {
	held := c.held
	if c.held = nil; held == nil {
		return nil
	}
	return c.result.Put(c.ctx, vec.Concat(held))
}
