package engine

import (
	"context"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// outlet is what the operators that write to tables have in common.
type outlet struct {
	context *dataflow.Context
	ctx     context.Context
	target  *plan.Target
	notNull notNull
	retrier retrier
	doing   string
}

func (x *execution) newOutlet(c *dataflow.Context, target *plan.Target) outlet {
	all := make([]int, len(target.Fields))
	for i := range all {
		all[i] = i
	}
	o := outlet{
		context: c, ctx: c.Lifetime(), target: target, notNull: newNotNull(target.Fields, all, target.Key, target.Mode),
		retrier: x.retrier(), doing: "writing the table " + diag.Quote(target.Name),
	}
	if x.options.DropNulls {
		o.notNull.drop = func(batch *vec.Batch, row int) { c.Drop(dataflow.NullValue, 0, batch, row) }
	}
	return o
}

func (o *outlet) named(err error) error { return diag.InTable(o.target.Name, err) }

// call makes a call to the connector.
func (o *outlet) call(call func() error) error {
	if err := o.retrier.do(o.ctx, o.doing, call); err != nil {
		return outside{o.named(err)}
	}
	return nil
}

func (o *outlet) write(batch *vec.Batch, write func(connectors.Batch) error) error {
	batch, err := o.notNull.enforce(batch)
	if err != nil || batch.Len == 0 {
		return o.named(err)
	}
	return o.call(func() error { return write(connectors.Batch(vec.NewHandle(batch, o.target.Fields))) })
}

// finished reports, until input comes, whether the job was restored with all of it already written.
func (o *outlet) finished() bool { return o.context.Watermark() == dataflow.AfterAll }

// sinkWriter is the operator that gives a job's changes to a connector, at least once.
type sinkWriter struct {
	outlet
	sink      connectors.Sink
	writer    connectors.Writer // nil until it is open
	miniBatch bool
	unflushed bool
}

func (w *sinkWriter) Open() error {
	if w.finished() {
		return nil
	}
	return w.call(func() error {
		writer, err := w.sink.Open(w.ctx)
		if err == nil {
			w.writer = writer
		}
		return err
	})
}

func (w *sinkWriter) Process(_ int, batch *vec.Batch) error {
	w.unflushed = true
	return w.write(batch, w.writer.Write)
}

func (w *sinkWriter) Borrows() vec.Borrowing { return vec.Borrows(w.writer) }

func (w *sinkWriter) EndEpoch() error {
	if !w.unflushed {
		return nil
	}
	w.unflushed = false
	return w.call(w.writer.Flush)
}

// Idle sends on what the writer holds, so that no row waits for the next.
// In mini-batch mode a barrier is on its way, and until then the writer has only part of an epoch.
func (w *sinkWriter) Idle() error {
	if w.miniBatch {
		return nil
	}
	return w.EndEpoch()
}

// Save has nothing to keep, since the end of the epoch has flushed it all.
func (*sinkWriter) Save(*saved.Delta) error { return nil }

func (w *sinkWriter) Restore(_ *saved.Shape, entries saved.Entries) error {
	for range entries {
		return w.named(diag.Errorf(diag.ErrIncompatible,
			"the checkpoint has rows for it that only its exactly-once sink can publish; run the job with that once more, and stop it in good order"))
	}
	return nil
}

func (w *sinkWriter) Commit() error {
	if w.writer == nil {
		return nil
	}
	return w.call(w.writer.Commit)
}

func (w *sinkWriter) Close() error {
	if w.writer == nil {
		return nil
	}
	return w.named(w.writer.Close())
}
