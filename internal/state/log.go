package state

import (
	"encoding/binary"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
)

// Namer relates the numbers of a store to the lasting names that its entries have. [Keys] is one.
type Namer interface {
	// Name appends to the entry's Group and Item what identifies a number.
	Name(e *saved.Entry, id int32)
	// Identify returns the number that each entry names, adding those that are new, and cuts what it has
	// read from the front of each Item. The result is valid until the next call.
	Identify(entries []saved.Entry) ([]int32, error)
}

// Contents is what entries say of the numbers that they name. Without the functions they say nothing.
type Contents struct {
	Append func(b []byte, id int32) []byte
	// Read takes all that Append wrote. It may have to grow arrays for the number first.
	Read func(r *saved.Reader, id int32)
	// Warm, if not nil, brings into the cache what Append is about to read for some numbers.
	Warm func(ids []int32)
}

// warmer is a [Namer] that has the like of [Contents.Warm].
type warmer interface{ warm(ids []int32) }

// warmRun is how many numbers are warmed at a time. Changes are scattered, so a save would otherwise
// spend most of its time waiting for memory.
const warmRun = 256

// Log follows which numbers of a store have changed, and keeps an entry for each. A nil Log does nothing.
type Log struct {
	journal  *Journal
	section  saved.Section
	namer    Namer
	contents Contents

	changed, stored bitmap
	entry           saved.Entry
	run             []int32
}

// Change notes that a number is new, or that its contents are.
func (l *Log) Change(id int32) {
	if l != nil {
		l.changed.add(id)
	}
}

// ChangeAll is [Log.Change] for each of some numbers.
func (l *Log) ChangeAll(ids []int32) {
	if l != nil {
		for _, id := range ids {
			l.changed.add(id)
		}
	}
}

// Remove notes that a number is going, if it has not gone already. It must still have its name.
func (l *Log) Remove(id int32) {
	if l != nil {
		l.remove(id)
	}
}

func (l *Log) remove(id int32) {
	if l.changed.remove(id); l.stored.has(id) {
		l.stored.remove(id)
		l.delete(id)
	}
}

// RemoveAll is [Log.Remove] for every number.
func (l *Log) RemoveAll() {
	if l != nil {
		l.unstore()
		l.changed, l.stored = nil, nil
	}
}

// unstore deletes the stored entries, so that all numbers count as new.
func (l *Log) unstore() {
	for id := range l.stored.all() {
		l.delete(id)
	}
	l.stored.moveTo(&l.changed)
}

func (l *Log) delete(id int32) {
	l.name(id)
	l.journal.deletions.Delete(l.entry.Group, l.entry.Item)
}

func (l *Log) name(id int32) {
	e := &l.entry
	e.Group, e.Item = e.Group[:0], append(binary.AppendUvarint(e.Item[:0], uint64(l.section)), l.journal.prefix...)
	l.namer.Name(e, id)
}

func (l *Log) save(delta *saved.Delta) {
	for id := range l.changed.all() {
		if l.run = append(l.run, id); len(l.run) == warmRun {
			l.saveRun(delta)
		}
	}
	l.saveRun(delta)
	l.changed.moveTo(&l.stored)
}

func (l *Log) saveRun(delta *saved.Delta) {
	if namer, ok := l.namer.(warmer); ok {
		namer.warm(l.run)
	}
	if l.contents.Warm != nil {
		l.contents.Warm(l.run)
	}
	for _, id := range l.run {
		if l.name(id); l.contents.Append != nil {
			l.entry.Value = l.contents.Append(l.entry.Value[:0], id)
		}
		delta.Add(l.entry)
	}
	l.run = l.run[:0]
}

// restore takes entries whose Items start with their names.
func (l *Log) restore(entries []saved.Entry) error {
	ids, err := l.namer.Identify(entries)
	if err != nil {
		return err
	}
	known := &l.stored
	if l.journal.rewriting {
		known = &l.changed
	}
	r := new(saved.Reader)
	for i, id := range ids {
		if *r = saved.NewReader(entries[i].Value); l.contents.Read != nil {
			l.contents.Read(r, id)
		}
		if r.Require(!r.More() && len(entries[i].Item) == 0); r.Err() != nil {
			return r.Err()
		}
		known.add(id)
	}
	return nil
}

func (l *Log) bytes() int {
	if l == nil {
		return 0
	}
	return paged.SliceBytes(l.changed) + paged.SliceBytes(l.stored)
}
