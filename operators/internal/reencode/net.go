package reencode

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
	"github.com/freshet-sql/freshet/state"
)

// NewNet returns an operator that holds each epoch of a stream in the given mode, and then emits
// its net change. key identifies the stream's rows; only a retract stream may have none.
func NewNet(layout, key []*expr.Column, mode changelog.Mode, host op.Host) dataflow.Operator {
	switch {
	case mode == changelog.Append:
		return &heldInserts{host: host}
	case !mode.Has(changelog.UpdateBefore) && key != nil:
		codec := state.NewCodec(op.Layouts(layout))
		return &netUpserts{keys: op.NewKeyed(layout, key), codec: codec, rows: state.NewColumn(vec.String), out: op.NewRowWriter(host, codec)}
	}
	net := &netRetractions{weighted: newWeighted(layout, host)}
	if key != nil {
		net.keys = op.NewKeyed(layout, key)
	}
	return net
}

type heldInserts struct {
	host        op.Host
	held        []*vec.Batch
	rows, bytes int
}

func (h *heldInserts) Process(_ int, batch *vec.Batch) error {
	h.held, h.rows, h.bytes = append(h.held, batch), h.rows+batch.Len, h.bytes+batch.Bytes()
	return nil
}

func (h *heldInserts) EndEpoch() error {
	for _, batch := range h.held {
		h.host.Emit(batch)
	}
	h.held, h.rows, h.bytes = nil, 0, 0
	return nil
}

// netUpserts keeps the last change of each key.
type netUpserts struct {
	keys    op.Keyed
	codec   *state.Codec
	rows    *state.Column
	kinds   paged.Array[firstAndLast]
	touched []int32
	out     *op.RowWriter
}

type firstAndLast struct {
	touched     bool
	first, last changelog.Kind
}

func (n *netUpserts) Process(_ int, batch *vec.Batch) error {
	keys := n.keys.Of(batch)
	n.kinds.Grow(n.keys.Bound())
	for i, row := range n.codec.Encode(batch.Columns, batch.Len) {
		kinds := n.kinds.At(keys[i])
		if kinds.last = batch.Kind(i); !kinds.touched {
			kinds.touched, kinds.first, n.touched = true, kinds.last, append(n.touched, keys[i])
		}
		n.rows.Set(keys[i], vec.StringValue(row))
	}
	return nil
}

func (n *netUpserts) EndEpoch() error {
	for _, key := range n.touched {
		switch kinds, row := *n.kinds.At(key), n.rows.Text(key); {
		case kinds.first == changelog.Insert && kinds.last == changelog.Delete:
		case kinds.first == changelog.Insert:
			n.out.Add(changelog.Insert, row)
		case kinds.last == changelog.Delete:
			n.out.Add(changelog.Delete, row)
		default:
			n.out.Add(changelog.UpdateAfter, row)
		}
		*n.kinds.At(key) = firstAndLast{}
		n.rows.Release(key)
		n.keys.Delete(key)
	}
	n.touched = n.touched[:0]
	n.out.Flush()
	return nil
}

// weighted sums the changes of a retract stream for each distinct row, and forgets a row whose sum is zero.
type weighted struct {
	host    op.Host
	codec   *state.Codec
	rows    *state.Rows
	weights paged.Array[int64]
	out     *op.RowWriter
}

func newWeighted(layout []*expr.Column, host op.Host) weighted {
	codec := state.NewCodec(op.Layouts(layout))
	return weighted{host: host, codec: codec, rows: state.NewRetractableRows(), out: op.NewRowWriter(host, codec)}
}

func (w *weighted) Process(_ int, batch *vec.Batch) error {
	for i, row := range w.codec.Encode(batch.Columns, batch.Len) {
		id := w.rows.Find(0, row)
		if id == state.None {
			id = w.rows.Add(0, row)
			w.weights.Grow(w.rows.Bound())
			*w.weights.At(id) = 0
		}
		weight := w.weights.At(id)
		if *weight += 1 - 2*vec.Bit(batch.Kind(i).Retracts()); *weight == 0 {
			w.rows.Retract(0, row)
		}
	}
	return nil
}

// drain returns the rows that are left, each as often as its weight says, and forgets them.
func (w *weighted) drain() (retracted, added []string) {
	for id := w.rows.First(0); id != state.None; id = w.rows.Next(id) {
		for range *w.weights.At(id) {
			added = append(added, w.rows.Get(id))
		}
		for range -*w.weights.At(id) {
			retracted = append(retracted, w.rows.Get(id))
		}
	}
	w.rows.Clear(0)
	return retracted, added
}

func (w *weighted) StateSize() int { return w.rows.Len() }

// Settle holds a retract stream until it is complete, and emits the rows that are left as inserts.
type Settle struct{ weighted }

// NewSettle returns an empty Settle.
func NewSettle(layout []*expr.Column, host op.Host) *Settle {
	return &Settle{newWeighted(layout, host)}
}

// Finish implements [dataflow.Finisher]. The operator can then be used again.
func (s *Settle) Finish() error {
	unmatched, added := s.drain()
	for _, row := range added {
		s.out.Add(changelog.Insert, row)
	}
	s.out.Flush()
	lost := &vec.Batch{Len: len(unmatched), Columns: s.codec.Decode(unmatched), Kinds: slices.Repeat([]changelog.Kind{changelog.Delete}, len(unmatched))}
	for row := range unmatched {
		s.host.Drop(dataflow.Unmatched, 0, lost, row)
	}
	return nil
}

// netRetractions emits deletes first, then inserts and updates. It knows an update by its key, if there is one.
type netRetractions struct {
	weighted
	keys op.Keyed
}

func (n *netRetractions) EndEpoch() error {
	retracted, added := n.drain()
	replaced := n.pair(retracted, added)
	for _, row := range retracted {
		if row != "" {
			n.out.Add(changelog.Delete, row)
		}
	}
	for i, row := range added {
		if replaced[i] == "" {
			n.out.Add(changelog.Insert, row)
		} else {
			n.out.Add(changelog.UpdateBefore, replaced[i])
			n.out.Add(changelog.UpdateAfter, row)
		}
	}
	n.out.Flush()
	return nil
}

// pair returns the retracted row that each added one replaces, and blanks those in retracted.
func (n *netRetractions) pair(retracted, added []string) []string {
	replaced := make([]string, len(added))
	if n.keys.Keys == nil || len(retracted) == 0 {
		return replaced
	}
	oldKeys := slices.Clone(n.keys.Add(n.keyColumns(retracted), len(retracted)))
	positions := make([]int, n.keys.Bound())
	for i, key := range oldKeys {
		positions[key] = i
	}
	for i, key := range n.keys.Find(n.keyColumns(added), len(added)) {
		if key != state.None {
			replaced[i], retracted[positions[key]] = retracted[positions[key]], ""
		}
	}
	for _, key := range oldKeys {
		n.keys.Delete(key)
	}
	return replaced
}

func (n *netRetractions) keyColumns(rows []string) []*vec.Vector {
	columns := make([]*vec.Vector, len(n.keys.Positions))
	for i, position := range n.keys.Positions {
		columns[i] = &vec.Vector{}
		n.codec.DecodeColumn(position, rows, columns[i])
	}
	return columns
}
