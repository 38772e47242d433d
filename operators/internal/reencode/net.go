package reencode

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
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
	var positions []int
	if key != nil {
		positions = append([]int{}, expr.Positions(layout, key)...)
	}
	return &netRetractions{newWeighted(layout, positions, host)}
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
	row         int32 // of the last change, in its batch
}

func (n *netUpserts) Process(_ int, batch *vec.Batch) error {
	keys := n.keys.Of(batch)
	n.kinds.Grow(n.keys.Bound())
	for row, key := range keys {
		kinds := n.kinds.At(key)
		if kinds.last, kinds.row = batch.Kind(row), int32(row); !kinds.touched {
			kinds.touched, kinds.first, n.touched = true, kinds.last, append(n.touched, key)
		}
	}
	for row, key := range keys {
		if n.kinds.At(key).row == int32(row) {
			n.rows.SetEncoded(key, n.codec, batch.Columns, row)
		}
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

// weighted sums the changes of a retract stream.
type weighted struct {
	host  op.Host
	codec *state.Codec
	net   *state.Net
	out   *op.RowWriter
}

func newWeighted(layout []*expr.Column, key []int, host op.Host) weighted {
	codec := state.NewCodec(op.Layouts(layout))
	return weighted{host: host, codec: codec, net: state.NewNet(codec, key), out: op.NewRowWriter(host, codec)}
}

func (w *weighted) Process(_ int, batch *vec.Batch) error {
	w.net.Add(batch)
	return nil
}

func (w *weighted) StateSize() int { return w.net.Len() }

// Settle holds a retract stream until it is complete, and emits the rows that are left as inserts.
type Settle struct{ weighted }

// NewSettle returns an empty Settle.
func NewSettle(layout []*expr.Column, host op.Host) *Settle {
	return &Settle{newWeighted(layout, nil, host)}
}

// Finish implements [dataflow.Finisher]. The operator can then be used again.
func (s *Settle) Finish() error {
	unmatched, added := s.net.Drain()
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

// netRetractions emits the net change of each epoch of a retract stream.
type netRetractions struct{ weighted }

func (n *netRetractions) EndEpoch() error {
	n.net.DrainChanges(n.out.Add)
	n.out.Flush()
	return nil
}
