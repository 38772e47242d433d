package fed

import (
	"encoding/binary"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Marks is what a checkpoint holds of a table besides its rows.
type Marks struct {
	Version, Watermark int64
	Ended              bool
}

// keeper is a store's part in checkpoints.
type keeper interface {
	// keeping names the form of its entries.
	keeping() string
	track()
	save(*saved.Delta)
	restore(saved.Entries) error
}

// Keeping says how the table keeps its rows.
func (t *Table) Keeping() string {
	if t.store == nil {
		return "not at all"
	}
	return t.store.keeping()
}

// Track readies a table that has had no write for [Table.Save] and [Table.Restore].
func (t *Table) Track() {
	if t.store != nil {
		t.store.track()
	}
}

// Save writes the rows that have changed since the last Save or Restore. The timeline must be locked.
func (t *Table) Save(delta *saved.Delta) Marks {
	if t.store != nil {
		t.store.save(delta)
	}
	return Marks{t.version, t.watermark, t.ended}
}

// Restore fills a table that nothing reads or writes yet.
func (t *Table) Restore(marks Marks, entries saved.Entries) error {
	t.timeline.Lock()
	if t.version, t.watermark = marks.Version, marks.Watermark; marks.Ended {
		t.end()
	}
	t.timeline.Unlock()
	if t.store == nil {
		return nil
	}
	defer t.account()
	return t.store.restore(entries)
}

func (keyed) keeping() string                       { return "by key" }
func (k keyed) track()                              { k.table.Track() }
func (k keyed) save(delta *saved.Delta)             { k.table.Save(delta) }
func (k keyed) restore(entries saved.Entries) error { return k.table.Restore(entries) }

func (*bag) keeping() string                       { return "until they are retracted" }
func (b *bag) track()                              { b.rows.Track(b.codec) }
func (b *bag) save(delta *saved.Delta)             { b.rows.Save(delta) }
func (b *bag) restore(entries saved.Entries) error { return b.rows.Restore(entries) }

func (*log) keeping() string { return "as a log" }

func (*log) track() {}

// save gives each write an entry: its serial as the item, and its time and changes as the value.
func (l *log) save(delta *saved.Delta) {
	writes := l.trimmed()
	for serial := l.stored; serial < min(l.first, l.unsaved); serial++ {
		delta.Delete(nil, binary.AppendVarint(nil, serial))
	}
	var value []byte
	for serial := max(l.first, l.unsaved); serial < l.first+int64(len(writes)); serial++ {
		w := writes[serial-l.first]
		value = AppendChanges(binary.AppendVarint(value[:0], w.at.UnixMicro()), w.batch)
		delta.Put(nil, binary.AppendVarint(nil, serial), value)
	}
	l.stored, l.unsaved = l.first, l.first+int64(len(writes))
}

func (l *log) restore(entries saved.Entries) error {
	for run := range entries {
		for _, entry := range run {
			item, value := saved.NewReader(entry.Item), saved.NewReader(entry.Value)
			if serial := item.Int(); l.writes == nil {
				l.first = serial
			}
			at := time.UnixMicro(value.Int())
			batch, err := readChanges(&value, l.layouts)
			if err != nil {
				return err
			}
			l.writes, l.batchBytes = append(l.writes, write{at, batch}), l.batchBytes+batch.Bytes()
		}
	}
	l.stored, l.unsaved = l.first, l.first+int64(len(l.writes))
	return nil
}

// AppendChanges writes the kind of each change, and then its values.
func AppendChanges(b []byte, batch *vec.Batch) []byte {
	for row := range batch.Len {
		b = append(b, byte(batch.Kind(row)))
		for _, column := range batch.Columns {
			b = saved.AppendValue(b, column.Get(row))
		}
	}
	return b
}

// ReadChanges reads what [AppendChanges] wrote of a write to this table.
func (t *Table) ReadChanges(b []byte) (*vec.Batch, error) {
	return readChanges(new(saved.NewReader(b)), vec.Layouts(types.Of(t.Fields)))
}

func readChanges(from *saved.Reader, layouts []vec.Layout) (*vec.Batch, error) {
	// The batch keeps its strings, and an entry's bytes do not last.
	r, batch := saved.NewReader(append([]byte(nil), from.Rest()...)), &vec.Batch{}
	for _, layout := range layouts {
		batch.Columns = append(batch.Columns, &vec.Vector{Layout: layout})
	}
	for r.Require(from.Err() == nil); r.More(); {
		kind := r.Uint()
		r.Require(kind <= uint64(changelog.Delete))
		for _, column := range batch.Columns {
			column.Append(r.ValueOf(column.Layout))
		}
		batch.EndRow(changelog.Kind(kind))
	}
	return batch, r.Err()
}
