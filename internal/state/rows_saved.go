package state

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
)

// RowCoding turns stored rows into logical values and back. [Codec] is one.
type RowCoding interface {
	AppendSaved(b []byte, row string) []byte
	// ReadSaved returns a row that is valid until the next call.
	ReadSaved(r *saved.Reader) string
}

// RowForm says how [Rows] become entries. A row's Item ends in a serial that tells its order of arrival.
type RowForm struct {
	// Keys names the keys. If it is nil, all rows are under key 0.
	Keys Namer
	// Group, without Keys, appends the entry's Group from the row itself. If it is nil, the Group is empty.
	Group  func(b []byte, row string) []byte
	Coding RowCoding
	// More is what follows the row in the entry's value. [Rows.Changed] says when it is to be written again.
	More Contents
}

// rowLog is the log of a [Rows], and its namer.
type rowLog struct {
	*Log
	rows       *Rows
	form       RowForm
	tags       paged.Array[rowTag]
	lastSerial uint64

	disordered bitmap // the keys whose rows were not restored in order
	ids        []int32
}

type rowTag struct {
	serial uint64
	key    int32
}

// TrackIn gives each row of an empty store an entry. Add any step that reads the restored rows after this.
func (r *Rows) TrackIn(journal *Journal, section saved.Section, form RowForm) {
	if journal == nil {
		return
	}
	l := &rowLog{rows: r, form: form}
	l.Log, r.log = journal.Track(section, l, Contents{Append: l.appendRow, Read: l.readRow, Warm: form.More.Warm}), l
	journal.AfterRestore(l.reorder)
}

// Changed notes that what [RowForm.More] says of a row is different.
func (r *Rows) Changed(id int32) {
	if r.log != nil {
		r.log.Change(id)
	}
}

// KeyOf returns the key of a row in a store that is tracked.
func (r *Rows) KeyOf(id int32) int32 { return r.log.tags.At(id).key }

// Reset removes every row at once, and frees the memory.
func (r *Rows) Reset() {
	log := r.log
	if log != nil {
		log.RemoveAll()
		log.tags = paged.Array[rowTag]{}
	}
	if r.index == nil {
		*r = *NewRows()
	} else {
		*r = *NewRetractableRows()
	}
	r.log = log
}

// Track readies an empty store, whose rows are all under key 0, for [Rows.Save] and [Rows.Restore].
func (r *Rows) Track(codec *Codec) { r.TrackIn(NewJournal(nil), saved.Rows, RowForm{Coding: codec}) }

// Save writes what has changed since the last Save or Restore.
func (r *Rows) Save(delta *saved.Delta) { r.log.journal.write(delta) }

// Restore fills an empty store.
func (r *Rows) Restore(entries saved.Entries) error { return r.log.journal.Restore(nil, entries) }

func (l *rowLog) add(key, id int32, serial uint64) {
	l.tag(key, id, serial)
	l.changed.add(id)
}

func (l *rowLog) tag(key, id int32, serial uint64) {
	l.tags.Grow(int(id) + 1)
	*l.tags.At(id), l.lastSerial = rowTag{serial, key}, max(l.lastSerial, serial)
}

func (l *rowLog) Name(e *saved.Entry, id int32) {
	tag := l.tags.At(id)
	if l.form.Keys != nil {
		l.form.Keys.Name(e, tag.key)
	} else if l.form.Group != nil {
		e.Group = l.form.Group(e.Group, l.rows.Get(id))
	}
	e.Item = binary.AppendUvarint(e.Item, tag.serial)
}

func (l *rowLog) warm(ids []int32) {
	l.rows.texts.warm(ids)
	if keys, ok := l.form.Keys.(warmer); ok {
		l.ids = l.ids[:0]
		for _, id := range ids {
			l.ids = append(l.ids, l.tags.At(id).key)
		}
		keys.warm(l.ids)
	}
}

func (l *rowLog) Identify(entries []saved.Entry) ([]int32, error) {
	l.ids = append(l.ids[:0], make([]int32, len(entries))...)
	if l.form.Keys != nil {
		keys, err := l.form.Keys.Identify(entries)
		if err != nil {
			return nil, err
		}
		copy(l.ids, keys)
	}
	for i, key := range l.ids {
		r := saved.NewReader(entries[i].Item)
		serial := r.Uint()
		r.Require(serial <= math.MaxInt64)
		if entries[i].Item = r.Rest(); r.Err() != nil {
			return nil, r.Err()
		}
		l.ids[i] = l.rows.numbers.Take()
		l.tag(key, l.ids[i], serial)
	}
	return l.ids, nil
}

func (l *rowLog) appendRow(b []byte, id int32) []byte {
	if b = l.form.Coding.AppendSaved(b, l.rows.Get(id)); l.form.More.Append != nil {
		b = l.form.More.Append(b, id)
	}
	return b
}

func (l *rowLog) readRow(r *saved.Reader, id int32) {
	row, tag := l.form.Coding.ReadSaved(r), *l.tags.At(id)
	if last := l.rows.Last(tag.key); last != None && l.tags.At(last).serial > tag.serial {
		l.disordered.add(tag.key)
	}
	l.rows.texts.set(id, row)
	if l.rows.link(tag.key, id, row); l.form.More.Read != nil && r.Err() == nil {
		l.form.More.Read(r, id)
	}
}

// reorder brings back the order of arrival.
func (l *rowLog) reorder() error {
	rows := l.rows
	var list []Item
	for key := range l.disordered.all() {
		list = list[:0]
		for id := rows.First(key); id != None; id = rows.First(key) {
			if rows.lists.Remove(key, id); rows.index != nil {
				rows.Withdraw(key, rows.Get(id))
			}
			list = append(list, Item{Prefix: l.tags.At(id).serial, ID: id})
		}
		slices.SortFunc(list, func(a, b Item) int { return cmp.Compare(a.Prefix, b.Prefix) })
		for _, row := range list {
			rows.link(key, row.ID, rows.Get(row.ID))
		}
	}
	l.disordered = nil
	return nil
}

func (l *rowLog) bytes() int {
	if l == nil {
		return 0
	}
	return l.Log.bytes() + l.tags.Bytes()
}
