package view

import (
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// table holds a view's rows by column. One goroutine writes it, an epoch at a time. A reader locks it only
// to copy out a few rows, and never while the host's code runs, so none can hold the writer up.
type table struct {
	fields []changelog.Field
	types  []changelog.Type
	// Without a key every column is in key, and a row has a count above one if it comes several times.
	keyed       bool
	key, others []int

	mu     sync.RWMutex
	keys   *keys
	values []column // for others
	counts paged.Ints
	rows   int
	// vacant are keys without a row. They keep their numbers while some moment still has their rows.
	vacant []int32
	index  index
	// spare is an empty moment for the start of the next epoch, or nil.
	spare *Moment

	journal *state.Journal // nil without checkpoints, as is log
	log     *state.Log

	momentsMu sync.Mutex // held with the read lock, so the writer needs only its own
	moments   []*Moment
	released  bool // some moment has been, since vacant was last looked through
}

func newTable(fields []changelog.Field, key []int) *table {
	t := &table{fields: fields, types: types.Of(fields), keyed: key != nil, key: key}
	for position, layout := range vec.Layouts(t.types) {
		switch {
		case !t.keyed:
			t.key = append(t.key, position)
		case !slices.Contains(key, position):
			t.others, t.values = append(t.others, position), append(t.values, newColumn(layout))
		}
	}
	t.keys = newKeys(vec.Layouts(types.Of(t.keyFields())))
	return t
}

func (t *table) keyFields() []changelog.Field {
	fields := make([]changelog.Field, len(t.key))
	for i, position := range t.key {
		fields[i] = t.fields[position]
	}
	return fields
}

// apply takes an epoch's upserts, or without a key its retract stream. If asked, it returns their net change.
func (t *table) apply(batches []*vec.Batch, describe bool, unmatched func(*vec.Batch, int)) (changes *vec.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	settled := len(t.vacant)
	var before *Moment
	if describe {
		before = t.epochStart()
	}
	for _, batch := range batches {
		ids := t.identify(batch)
		for _, moment := range t.moments {
			moment.remember(ids)
		}
		if describe {
			before.remember(ids)
		}
		t.write(batch, ids, unmatched)
	}
	if describe {
		changes = before.changes()
		t.recycle(before)
	} else {
		changes = &vec.Batch{}
	}
	if t.released {
		t.released, settled = false, 0
	}
	t.vacant = t.vacant[:settled+len(slices.DeleteFunc(t.vacant[settled:], t.free))]
	return changes
}

func (t *table) identify(batch *vec.Batch) []int32 {
	key, known := batch.Pick(t.key), t.keys.len()
	ids := t.keys.add(key, batch.Len)
	t.log.ChangeAll(ids)
	if t.keys.len() > known {
		t.index.noteAdded(t, ids)
	}
	return ids
}

func (t *table) write(batch *vec.Batch, ids []int32, unmatched func(*vec.Batch, int)) {
	for i, c := range t.values {
		c.SetAll(ids, batch.Columns[t.others[i]])
	}
	t.counts.Warm(ids)
	for row, id := range ids {
		was := t.counts.Get(id)
		count := was
		switch retracts := batch.Kind(row).Retracts(); {
		case t.keyed:
			count = vec.Bit(!retracts)
		case !retracts:
			count++
		case was > 0:
			count--
		default:
			unmatched(batch, row)
		}
		if count != was {
			t.counts.Set(id, count)
			t.rows += int(count - was)
		}
		if count == 0 {
			t.vacant = append(t.vacant, id)
		}
	}
}

// free gives up a vacant key unless some moment needs it, and reports whether it is off the list.
func (t *table) free(id int32) bool {
	switch {
	case t.counts.Get(id) > 0 || !t.keys.has(id):
		return true
	case slices.ContainsFunc(t.moments, func(m *Moment) bool { return m.count(id) > 0 }):
		return false
	}
	t.index.noteRemoved(t, id)
	for _, c := range t.values {
		c.Release(id)
	}
	t.log.Remove(id)
	t.keys.remove(id)
	return true
}

// read appends a key's row as it is now, or as it was at a moment if that is not nil.
func (t *table) read(out *vec.Batch, id int32, at *Moment, kind changelog.Kind) {
	for i, position := range t.key {
		out.Columns[position].Append(t.keys.columns[i].Get(id))
	}
	past, changed := at.place(id)
	for i, position := range t.others {
		if changed {
			out.Columns[position].Append(at.values[i].Get(past))
		} else {
			out.Columns[position].Append(t.values[i].Get(id))
		}
	}
	out.EndRow(kind)
}

func (t *table) newBatch(capacity int) *vec.Batch { return vec.NewBatch(t.types, capacity) }

// get returns the row of a key now or at a moment, or nil.
func (t *table) get(key []vec.Value, at *Moment) (*vec.Batch, error) {
	out := t.newBatch(1)
	t.mu.RLock()
	defer t.mu.RUnlock()
	if at != nil && at.closed.Load() {
		return nil, errReleased
	}
	id := t.keys.lookup(key)
	if id == state.None || at == nil && t.counts.Get(id) == 0 || at != nil && at.count(id) == 0 {
		return nil, nil
	}
	t.read(out, id, at, changelog.Insert)
	return out, nil
}

// bytes is for the writer.
func (t *table) bytes() int {
	size := t.keys.bytes() + t.counts.Bytes() + t.journal.Bytes()
	for _, c := range t.values {
		size += c.Bytes()
	}
	return size
}

// Bytes returns the memory of the rows of a view whose job has ended.
func (v *View) Bytes() int {
	if t := v.status.Load().table; t != nil {
		return t.bytes()
	}
	return 0
}
