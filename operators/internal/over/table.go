package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// table holds every row of the input, for a window whose rows come in no useful order.
type table struct {
	host op.Host
	keys op.Keyed
	// codec is that of the input's rows.
	codec   *state.Codec
	rows    *state.Rows
	sweeper *sweeper
	calls   *calls
	order   *order
}

func newTable(node *plan.Over, host op.Host, updating bool) (*table, error) {
	frame, listing := node.Frame, slices.ContainsFunc(node.Calls, lists)
	endless := frame.Start == plan.UnboundedPreceding || frame.End == plan.UnboundedFollowing
	resident := endless && !listing && host.Release != plan.AtEnd
	slides := frame.Start != plan.UnboundedPreceding && !listing
	calls, err := compile(node, host, needs{order: node.OrderBy, retracts: resident || slides, findsEnds: true})
	if err != nil {
		return nil, err
	}
	layout := node.Input.Columns()
	t := &table{
		host: host, keys: op.NewKeyed(layout, node.PartitionBy), codec: state.NewCodec(op.Layouts(layout)), rows: state.NewRows(),
		calls: calls, order: &order{keys: calls.order, codec: calls.codec, operands: state.NewColumn(vec.String)},
	}
	t.sweeper = &sweeper{frame: frame, calls: calls, order: t.order, resident: resident && !calls.tape.idle(), restarts: listing}
	if updating {
		t.rows = state.NewRetractableRows()
	}
	return t, nil
}

// apply stores each added row and withdraws each retracted one, and then tells changed.
// A withdrawn row can be read until it is released.
func (t *table) apply(batch *vec.Batch, changed func(key, id int32, added bool) error) (keys []int32, err error) {
	_, operands, err := t.calls.evaluate(batch)
	if err != nil {
		return nil, err
	}
	keys = t.keys.Of(batch)
	for i, row := range t.codec.Encode(batch.Columns, batch.Len) {
		if !batch.Kind(i).Retracts() {
			id := t.rows.Add(keys[i], row)
			t.order.add(id, operands[i])
			err = changed(keys[i], id, true)
		} else if id := t.rows.Withdraw(keys[i], row); id != state.None {
			err = changed(keys[i], id, false)
		} else {
			t.host.Drop(dataflow.Unmatched, 0, batch, i)
		}
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (t *table) release(key, id int32) {
	t.rows.Remove(key, id)
	t.order.operands.Release(id)
}

func (t *table) forgetIfEmpty(key int32) bool {
	empty := t.rows.First(key) == state.None
	if empty {
		t.keys.Delete(key)
	}
	return empty
}

// StateSize implements [dataflow.Sizer].
func (t *table) StateSize() int { return t.keys.Len() + t.rows.Len() }
