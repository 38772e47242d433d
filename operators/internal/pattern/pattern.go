// Package pattern runs MATCH_RECOGNIZE.
//
// A pattern is a sequence of variables, each of which takes a run of consecutive rows. So an attempt
// at a match is just its first row and the place where each variable's run begins. Every row of a
// partition is offered to all its attempts, and to a new one; each may end, grow or fork.
//
// The rows of one partition must take turns, but those of different partitions need not. A batch is
// therefore matched in rounds of one row from each partition, and a condition is evaluated for all
// the attempts of a round at once.
package pattern

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// Operator accepts inserts and emits inserts. It holds rows until the watermark has put them in order,
// and after that only those that belong to a partial match.
type Operator struct {
	dataflow.Keeper
	node *plan.Match
	host op.Host
	time int // the position of the time column
	// pending is nil if rows arrive in order.
	pending   *op.Pending
	matcher   *matcher
	watermark int64
}

// New returns an operator that goes by the times in its rows.
func New(node *plan.Match, host op.Host) (*Operator, error) {
	layout, time := node.Input.Columns(), node.OrderBy[0].Column
	o := &Operator{node: node, host: host, time: expr.IndexOf(layout, time), watermark: dataflow.BeforeAll}
	if holdsRows(node) {
		o.pending = op.NewPending(host, layout, time, plan.SortKeys(layout, node.OrderBy[1:]))
	}
	var err error
	if o.matcher, err = newMatcher(node, host); err != nil {
		return nil, err
	}
	o.track()
	return o, nil
}

// holdsRows reports whether rows can arrive out of order.
func holdsRows(node *plan.Match) bool { return !node.Processing || len(node.OrderBy) > 1 }

// Process implements [dataflow.Operator].
func (o *Operator) Process(input int, batch *vec.Batch) error {
	if o.pending == nil {
		return o.match(batch)
	}
	for _, null := range batch.Columns[o.time].Nulls {
		if null {
			return o.node.Wrap(diag.Errorf(diag.ErrBadValue,
				"MATCH_RECOGNIZE cannot order a row in which %s is NULL", diag.Quote(o.node.OrderBy[0].Column.Name)))
		}
	}
	o.pending.Add(batch, func(row int, time int64) bool {
		if time <= o.watermark {
			o.host.Drop(dataflow.Late, input, batch, row)
		}
		return time > o.watermark
	})
	return nil
}

func (o *Operator) match(batch *vec.Batch) error {
	return o.matcher.match(batch, batch.Columns[o.time].Ints)
}

// Advance implements [dataflow.WatermarkHandler].
func (o *Operator) Advance(watermark int64) (int64, error) {
	o.watermark = watermark
	if o.pending != nil {
		if err := o.pending.Release(watermark, o.match); err != nil {
			return watermark, err
		}
	}
	if err := o.matcher.passTime(watermark); err != nil {
		return watermark, err
	}
	if watermark == dataflow.AfterAll {
		o.matcher.forgetAll()
	}
	return watermark, nil
}

// Due implements [op.Timed].
func (o *Operator) Due() (int64, bool) {
	due, found := o.matcher.deadlines.Next()
	if o.pending != nil {
		if row, held := o.pending.Due(); held && (!found || row < due) {
			return row, true
		}
	}
	return due, found
}

// StateSize implements [dataflow.Sizer].
func (o *Operator) StateSize() int {
	size := o.matcher.size()
	if o.pending != nil {
		size += o.pending.Len()
	}
	return size
}
