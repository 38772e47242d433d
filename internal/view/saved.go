package view

import (
	"encoding/binary"
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// track gives each row an entry: its key as the group, and its count and other columns as the value.
func (t *table) track() {
	t.journal = state.NewJournal(nil)
	t.log = t.journal.Track(saved.Rows, t.keys, state.Contents{Append: t.appendSaved, Read: t.readSaved, Warm: t.warm})
}

// Name implements [state.Namer].
func (k *keys) Name(e *saved.Entry, id int32) {
	for _, c := range k.columns {
		e.Group = saved.AppendValue(e.Group, c.Get(id))
	}
}

// Identify implements [state.Namer].
func (k *keys) Identify(entries []saved.Entry) ([]int32, error) {
	columns := make([]*vec.Vector, len(k.columns))
	for i, c := range k.columns {
		columns[i] = &vec.Vector{Layout: c.Layout()}
		columns[i].Resize(len(entries))
	}
	for row := range entries {
		r := saved.NewReader(entries[row].Group)
		for _, values := range columns {
			values.Set(row, r.ValueOf(values.Layout))
		}
		if r.Require(!r.More()); r.Err() != nil {
			return nil, r.Err()
		}
	}
	return k.add(columns, len(entries)), nil
}

func (t *table) warm(ids []int32) {
	t.counts.Warm(ids)
	t.keys.warm(ids)
	for _, c := range t.values {
		c.Warm(ids)
	}
}

func (t *table) appendSaved(b []byte, id int32) []byte {
	count := t.counts.Get(id)
	b = binary.AppendUvarint(b, uint64(count))
	for i := 0; i < len(t.values) && count > 0; i++ {
		b = saved.AppendValue(b, t.values[i].Get(id))
	}
	return b
}

func (t *table) readSaved(r *saved.Reader, id int32) {
	count := r.Uint()
	r.Require(count <= 1 || !t.keyed && count <= math.MaxInt32)
	t.counts.Set(id, int64(count))
	t.rows += int(count)
	for _, c := range t.values {
		if count > 0 {
			c.Set(id, r.ValueOf(c.Layout()))
		} else {
			c.Set(id, vec.Null)
		}
	}
	// A snapshot still had its row when it was saved.
	if count == 0 {
		t.vacant, t.released = append(t.vacant, id), true
	}
}

// Save shares the table with its readers, who change nothing that it touches.
func (w *writer) Save(delta *saved.Delta) error { return w.table.journal.Save(delta) }

func (w *writer) Restore(_ *saved.Shape, entries saved.Entries) error {
	return w.table.journal.Restore(nil, entries)
}

// versionMark is a view's version at the end of an epoch.
type versionMark struct{ epoch, version int64 }

// VersionAt returns the version that the view had at a checkpoint whose barrier has passed it, or that came after its job had ended.
func (v *View) VersionAt(epoch int64) int64 {
	if mark := v.checkpointed.Load(); mark != nil && mark.epoch == epoch {
		return mark.version
	}
	return v.Version()
}

// NewFixed returns a view that no job keeps up. It is loading until [View.Load].
func NewFixed(name string, fields []changelog.Field, key []int, timeline *dataflow.Timeline) *View {
	v := New(name, fields, key, changelog.Append, timeline)
	v.finished = true
	return v
}

// Load gives a fixed view the rows of a checkpoint.
func (v *View) Load(entries saved.Entries) error {
	t := v.status.Load().table
	t.track()
	err := t.journal.Restore(nil, entries)
	if err == nil {
		v.setStatus(t, nil)
	}
	return err
}
