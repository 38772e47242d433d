package state

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Keys numbers distinct keys, a batch at a time. NULL is a value like any other,
// and with no columns every row has the same key.
type Keys struct {
	columns []*Column
	index   index
	numbers paged.Numbers
	free    bitmap // the numbers that deleted keys have left
	log     *Log   // nil unless the keys have entries of their own

	hashes         []uint64 // of the batch in hand
	ids, unsettled []int32
	repeats        repeats
	key            []vec.Value
	read           []*vec.Vector // of the entries in hand
}

// NewKeys returns an empty table for keys with these columns.
func NewKeys(layouts []vec.Layout) *Keys {
	k := &Keys{index: newIndex(), key: make([]vec.Value, len(layouts))}
	for _, layout := range layouts {
		k.columns = append(k.columns, NewColumn(layout))
	}
	return k
}

// Len returns how many keys there are.
func (k *Keys) Len() int { return k.numbers.Len() }

// Bound returns a number above that of every key.
func (k *Keys) Bound() int { return k.numbers.Bound() }

// Add returns the number of each of n rows' keys, adding those that are new in the order of their rows.
// The result is valid until the next Add or Find.
func (k *Keys) Add(columns []*vec.Vector, n int) []int32 { return k.number(columns, n, true) }

// Find is like [Keys.Add], but gives None for a key that is not there.
func (k *Keys) Find(columns []*vec.Vector, n int) []int32 { return k.number(columns, n, false) }

func (k *Keys) number(columns []*vec.Vector, n int, adds bool) []int32 {
	if id := k.soleKey(columns, n); id != None {
		ids := vec.Resized(k.ids, n)
		for row := range ids {
			ids[row] = id
		}
		k.ids = ids
		return ids
	}
	var folded bool
	if k.hashes, folded = k.repeats.fold(columns, vec.HashRows(k.hashes, columns, n)); folded {
		columns = k.repeats.keys
	}
	for _, row := range k.guess(columns) {
		id := k.search(columns, int(row))
		if id == None && adds {
			id = k.Store(columns, int(row))
			k.index.insert(uint32(k.hashes[row]), id)
		}
		k.ids[row] = id
	}
	if folded {
		return k.repeats.unfold(k.ids)
	}
	return k.ids
}

// guess settles the rows whose key is the index's first guess, which is nearly all that are
// there, and returns the others. Each pass is a short loop whose cache misses the processor can overlap.
func (k *Keys) guess(columns []*vec.Vector) []int32 {
	n := len(k.hashes)
	ids := vec.Resized(k.ids, n)
	k.ids = ids
	if k.index.guess(ids, k.hashes); k.Len() > 0 {
		for i, column := range k.columns {
			column.confirm(ids, columns[i])
		}
	}
	unsettled, count := vec.Resized(k.unsettled, n), 0
	for row, id := range ids {
		unsettled[count] = int32(row)
		count += int(vec.Bit(id == None))
	}
	k.unsettled = unsettled
	return unsettled[:count]
}

// soleKey returns the number of the key that several rows all have, or None.
func (k *Keys) soleKey(columns []*vec.Vector, n int) int32 {
	if n < 2 || slices.ContainsFunc(columns, (*vec.Vector).MayVary) {
		return None
	}
	defer clear(k.key)
	for i, column := range columns {
		k.key[i] = column.Get(0)
	}
	return k.Lookup(k.key)
}

func (k *Keys) search(columns []*vec.Vector, row int) int32 {
	if found := k.index.find(uint32(k.hashes[row]), func(id int32) bool { return k.holds(id, columns, row) }); found != nil {
		return found.id()
	}
	return None
}

func (k *Keys) holds(id int32, columns []*vec.Vector, row int) bool {
	for i, column := range k.columns {
		if !column.holds(id, columns[i], row) {
			return false
		}
	}
	return true
}

// Store gives a number to the key of a row, for an owner who knows that it is new and has its own way to find it.
// The table cannot find the key until [Keys.Index], and until then only [Keys.Discard] may remove it.
func (k *Keys) Store(columns []*vec.Vector, row int) int32 {
	id := k.numbers.Take()
	k.free.remove(id)
	for i, column := range k.columns {
		column.setFrom(id, columns[i], row)
	}
	return id
}

// Index makes a key from [Keys.Store] one like any other.
func (k *Keys) Index(id int32) { k.index.insert(k.hashOf(id), id) }

func (k *Keys) hashOf(id int32) uint32 {
	defer clear(k.key)
	for i, column := range k.columns {
		k.key[i] = column.Get(id)
	}
	return uint32(vec.HashValues(k.key))
}

// Delete removes a key, unless it is gone already. Its number may go to the next new key.
func (k *Keys) Delete(id int32) {
	if k.Has(id) {
		k.index.remove(k.hashOf(id), id)
		k.Discard(id)
	}
}

// DeleteAll is [Keys.Delete] for distinct keys that are all there, in passes whose cache misses overlap.
func (k *Keys) DeleteAll(ids []int32) {
	for _, column := range k.columns {
		column.Warm(ids)
	}
	k.hashes = vec.Resized(k.hashes, len(ids))
	for i, id := range ids {
		k.hashes[i] = uint64(k.hashOf(id))
	}
	k.index.warm(k.hashes)
	for i, id := range ids {
		k.index.remove(uint32(k.hashes[i]), id)
		k.Discard(id)
	}
}

// Discard removes a key from [Keys.Store].
func (k *Keys) Discard(id int32) {
	k.log.Remove(id)
	for _, column := range k.columns {
		column.Release(id)
	}
	k.free.add(id)
	k.numbers.Give(id)
}

// Reset removes all keys and ends any tracking, and keeps most of the memory for as many new ones.
func (k *Keys) Reset() {
	k.index.reset()
	for _, column := range k.columns {
		column.texts = texts{}
	}
	k.numbers, k.free, k.log = paged.Numbers{}, nil, nil
}

// Has reports whether a number below [Keys.Bound] belongs to a key.
func (k *Keys) Has(id int32) bool { return !k.free.has(id) }

// Column returns the stored values of one column of the keys, for reading.
func (k *Keys) Column(i int) *Column { return k.columns[i] }

// Take returns new vectors with the keys of the given numbers.
func (k *Keys) Take(ids []int32) []*vec.Vector {
	taken := make([]*vec.Vector, len(k.columns))
	for i, column := range k.columns {
		taken[i] = column.Take(ids)
	}
	return taken
}

// TakeLent is [Keys.Take] into the vectors of a pool.
func (k *Keys) TakeLent(pool *vec.Pool, ids []int32) []*vec.Vector {
	taken := make([]*vec.Vector, len(k.columns))
	for i, column := range k.columns {
		taken[i] = pool.Vector(column.layout, len(ids))
		column.fill(taken[i], ids)
	}
	return taken
}
