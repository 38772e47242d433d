package state

import (
	"iter"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Rows keeps for each key a list of encoded rows in arrival order. Each row has its own number.
type Rows struct {
	lists   Lists
	texts   texts
	numbers paged.Numbers

	// To find rows by content, the index holds the newest of each set of equal rows of a key,
	// and twins link that set in a ring from older to newer.
	index *index
	twins paged.Array[twin]

	log *rowLog // nil unless the rows are tracked
}

type twin struct{ key, next int32 }

// NewRows returns a store whose rows are removed by number, if at all.
func NewRows() *Rows { return &Rows{} }

// NewPassingRows is [NewRows] for rows that go in about the order that they came, most of them unread.
// It reuses their memory. Even [Rows.Get] changes it.
func NewPassingRows() *Rows { return &Rows{texts: texts{passing: true}} }

// NewRetractableRows returns a store whose rows are removed by content, with [Rows.Retract].
func NewRetractableRows() *Rows {
	x := newIndex()
	return &Rows{index: &x}
}

// Len returns how many rows there are.
func (r *Rows) Len() int { return r.numbers.Len() }

// Bound returns a number above that of every row.
func (r *Rows) Bound() int { return r.numbers.Bound() }

// Add stores a copy of a row and returns its number.
func (r *Rows) Add(key int32, row string) int32 {
	id := r.numbers.Take()
	r.texts.set(id, row)
	r.enter(key, id, row)
	return id
}

// AddEncoded is [Rows.Add] for a row of some columns, which is copied only once.
func (r *Rows) AddEncoded(key int32, codec *Codec, columns []*vec.Vector, row int) int32 {
	id := r.numbers.Take()
	r.enter(key, id, r.texts.encode(id, codec, columns, row))
	return id
}

// WarmToAdd brings into the cache what adding a row under each of some keys will change. It skips None.
func (r *Rows) WarmToAdd(keys []int32) { r.lists.warmToAppend(keys) }

// WarmLists brings into the cache where the rows of some keys begin and end.
func (r *Rows) WarmLists(keys []int32) { r.lists.ends.Warm(keys) }

func (r *Rows) enter(key, id int32, row string) {
	if r.link(key, id, row); r.log != nil {
		r.log.add(key, id, r.log.lastSerial+1)
	}
}

// link makes a row the newest of its key.
func (r *Rows) link(key, id int32, row string) {
	r.lists.Append(key, id)
	if r.index == nil {
		return
	}
	r.twins.Grow(int(id) + 1)
	hash, newest := r.find(key, row)
	if newest == nil {
		*r.twins.At(id) = twin{key, id}
		r.index.insert(hash, id)
		return
	}
	previous := r.twins.At(newest.id())
	*r.twins.At(id), previous.next = twin{key, previous.next}, id
	*newest = newSlot(hash, id)
}

func (r *Rows) find(key int32, row string) (hash uint32, newest *slot) {
	hash = uint32(vec.Mix(vec.HashText(row), uint64(key)))
	return hash, r.index.find(hash, func(id int32) bool { return r.twins.At(id).key == key && r.texts.get(id) == row })
}

// Find returns the number of the newest row of a key that equals row, or None.
func (r *Rows) Find(key int32, row string) int32 {
	if _, newest := r.find(key, row); newest != nil {
		return newest.id()
	}
	return None
}

// Retract removes the oldest row of a key that equals row. It returns the number that the row had,
// which the next new row may get, or None if there was no such row.
func (r *Rows) Retract(key int32, row string) int32 {
	id := r.Withdraw(key, row)
	if id != None {
		r.Remove(key, id)
	}
	return id
}

// Withdraw is the first half of [Rows.Retract]: the row can no longer be found by content,
// but it keeps its number and can be read until [Rows.Remove].
func (r *Rows) Withdraw(key int32, row string) int32 {
	hash, newest := r.find(key, row)
	if newest == nil {
		return None
	}
	ring := r.twins.At(newest.id())
	oldest := ring.next
	if ring.next = r.twins.At(oldest).next; oldest == newest.id() {
		r.index.remove(hash, oldest)
	}
	return oldest
}

// Remove removes a row of a key by its number. In a retractable store it must have been withdrawn.
func (r *Rows) Remove(key, id int32) {
	if r.log != nil {
		r.log.Remove(id)
	}
	r.lists.Remove(key, id)
	r.texts.set(id, "")
	r.numbers.Give(id)
}

// Discard removes a row of a key by its number, whether or not the store is retractable.
// It is quickest for the oldest of equal rows.
func (r *Rows) Discard(key, id int32) {
	if r.index != nil {
		hash, newest := r.find(key, r.Get(id))
		before := newest.id()
		for r.twins.At(before).next != id {
			before = r.twins.At(before).next
		}
		switch r.twins.At(before).next = r.twins.At(id).next; id {
		case before:
			r.index.remove(hash, id)
		case newest.id():
			*newest = newSlot(hash, before)
		}
	}
	r.Remove(key, id)
}

// Clear removes every row of a key.
func (r *Rows) Clear(key int32) {
	for id := r.First(key); id != None; id = r.First(key) {
		r.Discard(key, id)
	}
}

// Get returns a row. The string stays valid whatever happens to the store.
func (r *Rows) Get(id int32) string { return r.texts.lend(id) }

// All yields the numbers of a key's rows, oldest first.
func (r *Rows) All(key int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for id := r.First(key); id != None && yield(id); {
			id = r.Next(id)
		}
	}
}

// Batches yields a key's rows as inserts, oldest first.
func (r *Rows) Batches(key int32, codec *Codec) iter.Seq[*vec.Batch] {
	return func(yield func(*vec.Batch) bool) {
		var rows []string
		for id := range r.All(key) {
			if rows = append(rows, r.Get(id)); len(rows) < vec.BatchSize && r.Next(id) != None {
				continue
			}
			if !yield(&vec.Batch{Len: len(rows), Columns: codec.Decode(rows)}) {
				return
			}
			rows = rows[:0]
		}
	}
}

// First returns the number of a key's oldest row, or None.
func (r *Rows) First(key int32) int32 { return r.lists.First(key) }

// Last returns the number of a key's newest row, or None.
func (r *Rows) Last(key int32) int32 { return r.lists.Last(key) }

// Next returns the number of the row that its key got after this one, or None.
func (r *Rows) Next(id int32) int32 { return r.lists.Next(id) }
