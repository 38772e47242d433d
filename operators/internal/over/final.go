package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// final waits for the end of its input, sorts each partition once, and emits its rows as inserts.
type final struct {
	*table
	finished []string
}

// NewFinal returns the operator for a window in any order over a bounded input.
func NewFinal(node *plan.Over, host op.Host, updating bool) (dataflow.Operator, error) {
	t, err := newTable(node, host, updating)
	return &final{table: t}, err
}

func (f *final) Process(_ int, batch *vec.Batch) error {
	keys, err := f.apply(batch, func(key, id int32, added bool) error {
		if !added {
			f.release(key, id)
		}
		return nil
	})
	for _, key := range keys {
		f.forgetIfEmpty(key)
	}
	return err
}

// Finish implements [dataflow.Finisher].
func (f *final) Finish() error {
	var ids []int32
	for key := range int32(f.keys.Bound()) {
		ids = ids[:0]
		for id := f.rows.First(key); id != state.None; id = f.rows.Next(id) {
			ids = append(ids, id)
		}
		if len(ids) == 0 {
			continue
		}
		slices.SortFunc(ids, f.order.compare)
		if err := f.sweeper.sweep(key, &sequence{blocks: []block{{ids: ids}}, length: len(ids)}, span{0, len(ids)}, f.add); err != nil {
			return err
		}
		f.rows.Clear(key)
		f.keys.Delete(key)
	}
	return f.flush()
}

func (f *final) add(id int32) error {
	if f.finished = append(f.finished, f.rows.Get(id)); len(f.finished) < f.host.BatchSize() {
		return nil
	}
	return f.flush()
}

func (f *final) flush() error {
	results, err := f.calls.take()
	if err != nil {
		return err
	}
	f.host.Emit(&vec.Batch{Len: len(f.finished), Columns: append(f.codec.Decode(f.finished), results...)})
	f.finished = f.finished[:0]
	return f.host.Lifetime().Err()
}
