package calc

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

type remember struct {
	dataflow.Keeper
	host    op.Host
	compute *expr.Program
	codec   *state.Codec
	rows    *state.Rows
	values  []*state.Column // by row
	kept    []int32
}

// NewRemember returns an operator that adds volatile columns to an updating input.
// It keeps each live row with the values that it got.
func NewRemember(node *plan.Remember, host op.Host) (dataflow.Operator, error) {
	layout := node.Input.Columns()
	compute, err := expr.Compile(node.Exprs, layout, host.Env)
	r := &remember{host: host, compute: compute, codec: state.NewCodec(op.Layouts(layout)), rows: state.NewRetractableRows()}
	for _, layout := range op.Layouts(node.Added) {
		r.values = append(r.values, state.NewColumn(layout))
	}
	r.track()
	return r, err
}

func (r *remember) Process(_ int, batch *vec.Batch) error {
	added, err := r.computeForNew(batch)
	if err != nil {
		return err
	}
	r.kept = r.kept[:0]
	for row, encoded := range r.codec.Encode(batch.Columns, batch.Len) {
		if !batch.Kind(row).Retracts() {
			id := r.rows.Add(0, encoded)
			for i, column := range r.values {
				column.Set(id, added[i].Get(row))
			}
		} else if id := r.rows.Retract(0, encoded); id != state.None {
			for i, column := range r.values {
				added[i].Set(row, column.Get(id))
				column.Release(id)
			}
		} else {
			r.host.Drop(dataflow.Unmatched, 0, batch, row)
			continue
		}
		r.kept = append(r.kept, int32(row))
	}
	out := vec.Batch{Len: batch.Len, Columns: slices.Concat(batch.Columns, added), Kinds: batch.Kinds}
	r.host.Emit(out.Take(r.kept))
	return nil
}

// computeForNew returns the added columns, in which a retraction's values are yet to be set.
// Computing them could cost a call of the host's code, or fail.
func (r *remember) computeForNew(batch *vec.Batch) ([]*vec.Vector, error) {
	r.kept = r.kept[:0]
	for row := range batch.Len {
		if !batch.Kind(row).Retracts() {
			r.kept = append(r.kept, int32(row))
		}
	}
	if len(r.kept) == batch.Len {
		return r.compute.Project(batch.Columns, batch.Len)
	}
	computed, err := r.compute.Eval(vec.TakeAll(batch.Columns, r.kept), len(r.kept))
	added := make([]*vec.Vector, len(computed))
	for i, column := range computed {
		added[i] = &vec.Vector{Layout: column.Layout}
		added[i].Resize(batch.Len)
		added[i].Scatter(column, r.kept)
	}
	return added, err
}

func (r *remember) StateSize() int { return r.rows.Len() }
