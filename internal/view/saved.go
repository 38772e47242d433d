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
	t.log = t.keys.Track(t.journal, saved.Rows, state.Contents{Append: t.appendSaved, Read: t.readSaved, Warm: t.warm})
}

func (t *table) warm(ids []int32) {
	t.counts.Warm(ids)
	for _, column := range t.values {
		column.Warm(ids)
	}
}

func (t *table) appendSaved(b []byte, id int32) []byte {
	count := *t.counts.At(id)
	b = binary.AppendUvarint(b, uint64(count))
	for i := 0; i < len(t.values) && count > 0; i++ {
		b = saved.AppendValue(b, t.values[i].Get(id))
	}
	return b
}

func (t *table) readSaved(r *saved.Reader, id int32) {
	count := r.Uint()
	r.Require(count <= 1 || !t.keyed && count <= math.MaxInt32)
	t.counts.Grow(int(id) + 1)
	*t.counts.At(id), t.rows = int32(count), t.rows+int(count)
	for _, column := range t.values {
		if count > 0 {
			column.Set(id, r.ValueOf(column.Layout()))
		} else {
			column.Set(id, vec.Null)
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
