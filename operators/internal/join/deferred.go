package join

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// Final is a join that emits nothing until both inputs are complete.
type Final interface {
	dataflow.Operator
	dataflow.Finisher
}

// Deferred keeps the live rows of both inputs, and only at their end runs a join over them.
// That leaves no joined rows to be saved, which would lack the key by which state is shared out.
type Deferred struct {
	host    op.Host
	newJoin func() Final
	codecs  [2]*state.Codec
	rows    [2]*state.Rows
}

// NewDeferred returns an empty Deferred that is tracked in the host's journal.
func NewDeferred(node *plan.Join, host op.Host, updating [2]bool, newJoin func() Final) *Deferred {
	d := &Deferred{host: host, newJoin: newJoin, codecs: newCodecs(node)}
	for input, child := range node.Inputs() {
		if d.rows[input] = state.NewRows(); updating[input] {
			d.rows[input] = state.NewRetractableRows()
		}
		key := expr.Positions(child.Columns(), node.KeyColumns(input))
		d.rows[input].TrackIn(host.Journal, rowSections[input], state.RowForm{Group: d.codecs[input].GroupBy(key), Coding: d.codecs[input]})
	}
	return d
}

// Process implements [dataflow.Operator].
func (d *Deferred) Process(input int, batch *vec.Batch) error {
	for i, row := range d.codecs[input].Encode(batch.Columns, batch.Len) {
		if !batch.Kind(i).Retracts() {
			d.rows[input].Add(0, row)
		} else if d.rows[input].Retract(0, row) == state.None {
			d.host.Drop(dataflow.Unmatched, input, batch, i)
		}
	}
	return nil
}

// Finish implements [dataflow.Finisher].
func (d *Deferred) Finish() error {
	join := d.newJoin()
	// With the right side in first, a left row is never padded and then taken back.
	for _, input := range [...]int{1, 0} {
		for batch := range d.rows[input].Batches(0, d.codecs[input]) {
			if err := join.Process(input, batch); err != nil {
				return err
			}
		}
	}
	return join.Finish()
}

// StateSize implements [dataflow.Sizer].
func (d *Deferred) StateSize() int { return d.rows[0].Len() + d.rows[1].Len() }

// StateBytes implements [dataflow.Sizer].
func (d *Deferred) StateBytes() int { return d.rows[0].Bytes() + d.rows[1].Bytes() }
