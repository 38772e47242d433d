package window

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// sessionTotals aggregates the rows of each session.
type sessionTotals struct {
	host    op.Host
	program *accumulate.Program
	set     *accumulate.Groups
}

func (t *sessionTotals) add(batch *vec.Batch, sessions []int32, bound int) error {
	t.set.Grow(bound)
	return t.set.Add(t.host.Context, batch, sessions)
}

func (t *sessionTotals) merge(into, from int32) error {
	defer t.set.Clear(from)
	return t.set.Merge([]int32{into}, t.set, []int32{from})
}

func (t *sessionTotals) emit(closed *closedSessions) error {
	values := t.program.NewVectors()
	if err := t.set.AppendValues(values, closed.ids); err != nil {
		return err
	}
	var filled []int32
	for row, id := range closed.ids {
		if t.set.Size(id) > 0 {
			filled = append(filled, int32(row))
		}
		t.set.Clear(id)
	}
	all := vec.Batch{Len: len(closed.ids), Columns: slices.Concat(closed.keys, values, closed.bounds)}
	t.host.Emit(t.host.Pool().Take(&all, filled))
	return nil
}

func (*sessionTotals) size() int { return 0 }

// sessionRows keeps the rows of each session as they are.
type sessionRows struct {
	host  op.Host
	codec *state.Codec
	rows  *state.Rows
}

func newSessionRows(in input, updating bool) *sessionRows {
	r := &sessionRows{host: in.host, codec: state.NewCodec(op.Layouts(in.layout)), rows: state.NewRows()}
	if updating {
		r.rows = state.NewRetractableRows()
	}
	return r
}

func (r *sessionRows) add(batch *vec.Batch, sessions []int32, _ int) error {
	for i, row := range r.codec.Encode(batch.Columns, batch.Len) {
		if !batch.Kind(i).Retracts() {
			r.rows.Add(sessions[i], row)
		} else if r.rows.Retract(sessions[i], row) == state.None {
			r.host.Drop(dataflow.Unmatched, 0, batch, i)
		}
	}
	return nil
}

func (r *sessionRows) merge(into, from int32) error {
	for id := r.rows.First(from); id != state.None; id = r.rows.Next(id) {
		r.rows.Add(into, r.rows.Get(id))
	}
	r.rows.Clear(from)
	return nil
}

func (r *sessionRows) emit(closed *closedSessions) error {
	var rows []string
	var windows []int32
	for window, session := range closed.ids {
		for id := r.rows.First(session); id != state.None; id = r.rows.Next(id) {
			rows, windows = append(rows, r.rows.Get(id)), append(windows, int32(window))
		}
		r.rows.Clear(session)
	}
	r.host.EmitAll(&vec.Batch{Len: len(rows), Columns: append(r.codec.Decode(rows), vec.TakeAll(closed.bounds, windows)...)})
	return nil
}

func (r *sessionRows) size() int { return r.rows.Len() }
