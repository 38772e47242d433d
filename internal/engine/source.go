package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// sourceReader runs a connector's source in a job.
type sourceReader struct {
	source    connectors.Source
	planned   *plan.Source
	columns   []int
	maxDrift  int64
	dropNulls bool
	feed      *dataflow.Feed
}

func (r *sourceReader) Bounded() bool { return r.planned.Bounded }

func (r *sourceReader) Attach(feed *dataflow.Feed) { r.feed = feed }

func (r *sourceReader) Run(ctx context.Context) error {
	r.feed.JoinAlignment()
	out := &sourceOutput{sourceReader: r, ctx: ctx, notNull: newNotNull(r.planned.Fields, r.columns, r.planned.Key, r.planned.Mode)}
	if r.dropNulls {
		out.notNull.drop = func(batch *vec.Batch, row int) { r.feed.Drop(dataflow.NullValue, out.notNull.fields, batch, row) }
	}
	if err := cmp.Or(r.source.Read(ctx, r.columns, out), out.fault); err != nil {
		return diag.InTable(r.planned.Name, err)
	}
	// A source may return nil when it is told to stop, which does not make its input complete.
	return ctx.Err()
}

// sourceOutput holds a source to its contract, since the plan relies on that.
type sourceOutput struct {
	*sourceReader
	ctx     context.Context
	notNull notNull
	fault   error
}

func (o *sourceOutput) Emit(b connectors.Batch) error {
	if batch := vec.Handle(b).Batch(); o.fault == nil && batch != nil {
		o.fault = o.emit(batch, vec.Handle(b).Fields())
	}
	return o.fault
}

func (o *sourceOutput) emit(batch *vec.Batch, fields []changelog.Field) error {
	if err := o.check(batch, fields); err != nil {
		return err
	}
	batch, err := o.notNull.enforce(batch)
	if err != nil {
		return err
	}
	if err := cmp.Or(o.feed.AwaitTurn(o.ctx, o.maxDrift), o.ctx.Err()); err != nil {
		return err
	}
	o.feed.Push(batch)
	return nil
}

func (o *sourceOutput) check(batch *vec.Batch, fields []changelog.Field) error {
	if len(batch.Columns) != len(o.columns) {
		return fmt.Errorf("its connector gave %d columns where %d were asked for", len(batch.Columns), len(o.columns))
	}
	for i, field := range fields {
		if want := o.planned.Fields[o.columns[i]]; !field.Type.Equal(want.Type) {
			return fmt.Errorf("its connector gave a %s for the %s column %s", field.Type, want.Type, diag.Quote(want.Name))
		}
	}
	for _, kind := range batch.Kinds {
		if !o.planned.Mode.Has(kind) {
			return fmt.Errorf("its connector gave a %s, though it declares the mode [%s]", kind, o.planned.Mode)
		}
	}
	return nil
}

func (o *sourceOutput) Partition(number int) { o.feed.Partition(number) }

func (o *sourceOutput) EndPartition(number int) { o.feed.EndPartition(number) }

func (o *sourceOutput) Reject(reason error) { o.feed.Reject(reason) }

func (*sourceOutput) Position() string { return "" }

func (o *sourceOutput) EmitAt(_ string, batches ...connectors.Batch) error {
	if len(batches) == 0 {
		return nil
	}
	return o.Emit(batches[0])
}

func (*sourceOutput) CaughtUp() {}
