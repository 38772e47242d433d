// Package reencode holds the operators that give the same table as their input by other changes.
package reencode

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

type toUpserts struct {
	host op.Host
	key  []int
	// trusting means that an update with the same key is known to follow each UPDATE_BEFORE.
	trusting bool
	kept     []int32
}

// NewDropBefore returns an operator that removes each UPDATE_BEFORE.
func NewDropBefore(host op.Host) dataflow.Operator { return &toUpserts{host: host, trusting: true} }

// NewToUpserts returns an operator that removes each UPDATE_BEFORE whose row the next change replaces,
// and turns the others into deletes. At most one row of its input may have each key at any time.
// It emits an insert exactly when the key has no row, on which an epoch's net change relies.
func NewToUpserts(layout, key []*expr.Column, host op.Host) dataflow.Operator {
	return &toUpserts{host: host, key: expr.Positions(layout, key)}
}

func (u *toUpserts) Process(_ int, batch *vec.Batch) error {
	key, replacing := batch.Pick(u.key), false
	var kinds op.Kinds
	u.kept = u.kept[:0]
	for row := range batch.Len {
		kind := batch.Kind(row)
		switch {
		case kind == changelog.UpdateBefore && (u.trusting || row+1 < batch.Len && !batch.Kind(row+1).Retracts() && vec.SameRows(key, row, row+1)):
			replacing = true
			continue
		case u.trusting:
		case kind.Retracts():
			kind = changelog.Delete
		case replacing:
			kind = changelog.UpdateAfter
		default:
			kind = changelog.Insert
		}
		kinds.Add(kind)
		u.kept, replacing = append(u.kept, int32(row)), false
	}
	u.host.Emit(kinds.Batch(u.host.Pool().TakeAll(batch.Columns, u.kept)))
	return nil
}

type normalize struct {
	dataflow.Keeper
	host  op.Host
	table *state.Table
}

// NewNormalize returns an operator that turns upserts, or changes that may repeat, into an exact retract stream.
// It keeps the row of each key.
func NewNormalize(layout, key []*expr.Column, host op.Host) dataflow.Operator {
	table := state.NewTable(op.Layouts(layout), expr.Positions(layout, key))
	table.TrackIn(host.Journal, saved.Rows)
	return &normalize{host.Journal, host, table}
}

func (n *normalize) Process(_ int, batch *vec.Batch) error {
	n.host.Emit(n.table.Apply(batch))
	return nil
}

func (n *normalize) StateSize() int { return n.table.Len() }

type materialize struct {
	dataflow.Keeper
	host    op.Host
	keys    op.Keyed
	codec   *state.Codec
	rows    *state.Rows
	out     *op.RowWriter
	vacated []int32
}

// NewMaterialize returns an operator that turns a retract stream into upserts by a key that is not its own.
// It keeps all the live rows of each key and shows the newest, so a retraction that was overtaken by
// another row's arrival cannot delete that row.
func NewMaterialize(layout, key []*expr.Column, host op.Host) dataflow.Operator {
	codec := state.NewCodec(op.Layouts(layout))
	m := &materialize{
		Keeper: host.Journal, host: host, keys: op.NewKeyed(layout, key), codec: codec, rows: state.NewRetractableRows(), out: op.NewRowWriter(host, codec),
	}
	m.rows.TrackIn(host.Journal, saved.Rows, state.RowForm{Keys: m.keys, Coding: codec})
	return m
}

func (m *materialize) Process(_ int, batch *vec.Batch) error {
	keys := m.keys.Of(batch)
	shown := ""
	for i, row := range m.codec.Encode(batch.Columns, batch.Len) {
		key, kind := keys[i], batch.Kind(i)
		if shown == "" {
			shown = m.newest(key)
		}
		if !kind.Retracts() {
			m.rows.Add(key, row)
		} else if m.vacated = append(m.vacated, key); m.rows.Retract(key, row) == state.None {
			m.host.Drop(dataflow.Unmatched, 0, batch, i)
		}
		if kind != changelog.UpdateBefore || i+1 == batch.Len || keys[i+1] != key {
			m.upsert(shown, m.newest(key))
			shown = ""
		}
	}
	m.out.Flush()
	for _, key := range m.vacated {
		if m.rows.First(key) == state.None {
			m.keys.Delete(key)
		}
	}
	m.vacated = m.vacated[:0]
	return nil
}

func (m *materialize) newest(key int32) string {
	if id := m.rows.Last(key); id != state.None {
		return m.rows.Get(id)
	}
	return ""
}

func (m *materialize) upsert(before, after string) {
	switch {
	case before == after:
	case before == "":
		m.out.Add(changelog.Insert, after)
	case after == "":
		m.out.Add(changelog.Delete, before)
	default:
		m.out.Add(changelog.UpdateAfter, after)
	}
}

func (m *materialize) StateSize() int { return m.keys.Len() + m.rows.Len() }
