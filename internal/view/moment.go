package view

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// readChunk is how many keys a reader looks at in one hold of the lock.
const readChunk = 256

var errReleased = diag.Errorf(diag.ErrClosed, "the snapshot is closed")

// Moment is a view's rows as they were once. It costs nothing to make: the writer
// sets aside here the old row of each key that it changes, until the moment is released.
type Moment struct {
	table  *table
	bound  int
	closed atomic.Bool

	places map[int32]int // of the changed keys in the lists below
	ids    []int32
	counts []int64
	values []*vec.Vector
}

func (t *table) newMoment() *Moment {
	return &Moment{table: t, bound: t.keys.bound(), places: map[int32]int{}, values: t.newBatch(0).Pick(t.others)}
}

// epochStart returns the present moment, for the writer alone and only to take [Moment.changes] from.
func (t *table) epochStart() *Moment {
	if t.spare != nil {
		return t.spare
	}
	return t.newMoment()
}

// recycle keeps a small moment from [table.epochStart], so that a steady trickle of commits makes little garbage.
func (t *table) recycle(m *Moment) {
	const smallEpoch = 64
	if t.spare = nil; len(m.ids) > smallEpoch {
		return
	}
	clear(m.places)
	for _, values := range m.values {
		clear(values.Strings)
		values.Truncate(0)
	}
	m.ids, m.counts, t.spare = m.ids[:0], m.counts[:0], m
}

// hold returns the present moment.
func (t *table) hold() *Moment {
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.momentsMu.Lock()
	defer t.momentsMu.Unlock()
	m := t.newMoment()
	t.moments = append(t.moments, m)
	return m
}

// Release ends the moment's cost to the writer. It may be called again.
func (m *Moment) Release() {
	t := m.table
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.momentsMu.Lock()
	defer t.momentsMu.Unlock()
	m.closed.Store(true)
	t.moments, t.released = slices.DeleteFunc(t.moments, func(other *Moment) bool { return other == m }), true
}

func (m *Moment) remember(ids []int32) {
	t := m.table
	for _, id := range ids {
		if _, known := m.places[id]; known {
			continue
		}
		count := t.counts.Get(id)
		m.places[id], m.ids, m.counts = len(m.ids), append(m.ids, id), append(m.counts, count)
		for i, column := range m.values {
			if count > 0 {
				column.Append(t.values[i].Get(id))
			} else {
				column.Append(vec.Null)
			}
		}
	}
}

// place returns where a key's old row is, if the key has changed. A nil moment is the present.
func (m *Moment) place(id int32) (at int, changed bool) {
	if m != nil {
		at, changed = m.places[id]
	}
	return at, changed
}

func (m *Moment) count(id int32) int64 {
	if at, changed := m.places[id]; changed {
		return m.counts[at]
	}
	return m.table.counts.Get(id)
}

// changes returns what leads from the moment to the present: the deletes, then the inserts and updates.
func (m *Moment) changes() *vec.Batch {
	t, out := m.table, m.table.newBatch(2*len(m.ids))
	for at, id := range m.ids {
		for range m.counts[at] - t.counts.Get(id) {
			t.read(out, id, m, changelog.Delete)
		}
	}
	for at, id := range m.ids {
		count := t.counts.Get(id)
		for range count - m.counts[at] {
			t.read(out, id, nil, changelog.Insert)
		}
		if count > 0 && m.counts[at] > 0 && m.differs(at) {
			t.read(out, id, m, changelog.UpdateBefore)
			t.read(out, id, nil, changelog.UpdateAfter)
		}
	}
	return out
}

func (m *Moment) differs(at int) bool {
	for i, column := range m.values {
		if column.Get(at) != m.table.values[i].Get(m.ids[at]) {
			return true
		}
	}
	return false
}

// Get returns the row that a key had, or nil.
func (m *Moment) Get(key []vec.Value) (*vec.Batch, error) { return m.table.get(key, m) }

// all returns every row, in no particular order.
func (m *Moment) all() (*vec.Batch, error) {
	all := m.table.newBatch(0)
	ids := func(yield func(int32) bool) {
		for id := range int32(m.bound) {
			if !yield(id) {
				return
			}
		}
	}
	for batch, err := range m.rowsOf(ids) {
		if err != nil {
			return nil, err
		}
		all.AppendBatch(batch)
	}
	return all, nil
}

// rowsOf yields the rows that some keys had. The first batches are small, since many readers want just a few.
func (m *Moment) rowsOf(ids iter.Seq[int32]) iter.Seq2[*vec.Batch, error] {
	return func(yield func(*vec.Batch, error) bool) {
		chunk, size := make([]int32, 0, readChunk), readChunk/16
		for id := range ids {
			if chunk = append(chunk, id); len(chunk) < size {
				continue
			}
			if batch, err := m.readAll(chunk); !yield(batch, err) || err != nil {
				return
			}
			chunk, size = chunk[:0], min(2*size, readChunk)
		}
		yield(m.readAll(chunk))
	}
}

func (m *Moment) readAll(ids []int32) (*vec.Batch, error) {
	t, out := m.table, m.table.newBatch(len(ids))
	t.mu.RLock()
	defer t.mu.RUnlock()
	if m.closed.Load() {
		return nil, errReleased
	}
	for _, id := range ids {
		for range m.count(id) {
			t.read(out, id, m, changelog.Insert)
		}
	}
	return out, nil
}
