package state

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Keys numbers distinct keys, a batch at a time. NULL is a value like any other,
// and with no columns every row has the same key.
type Keys struct {
	columns []*Column
	index   index
	hashOf  paged.Array[uint32]
	numbers paged.Numbers
	log     *Log // nil unless the keys have entries of their own

	hashes []uint64 // of the batch in hand
	homes  []slot
	ids    []int32
	read   []*vec.Vector // of the entries in hand
}

// NewKeys returns an empty table for keys with these columns.
func NewKeys(layouts []vec.Layout) *Keys {
	k := &Keys{index: newIndex()}
	for _, layout := range layouts {
		k.columns = append(k.columns, NewColumn(layout))
	}
	return k
}

// Len returns how many keys there are.
func (k *Keys) Len() int { return k.numbers.Len() }

// Bound returns a number above that of every key.
func (k *Keys) Bound() int { return k.numbers.Bound() }

// Add returns the number of each of n rows' keys, adding those that are new.
// The result is valid until the next Add or Find.
func (k *Keys) Add(columns []*vec.Vector, n int) []int32 {
	ids := k.guess(columns, n)
	for row, id := range ids {
		if id == None {
			if ids[row] = k.search(columns, row); ids[row] == None {
				ids[row] = k.insert(columns, row)
			}
		}
	}
	return ids
}

// Find is like [Keys.Add], but gives None for a key that is not there.
func (k *Keys) Find(columns []*vec.Vector, n int) []int32 {
	ids := k.guess(columns, n)
	for row, id := range ids {
		if id == None {
			ids[row] = k.search(columns, row)
		}
	}
	return ids
}

// guess settles the rows whose key is the first entry with its hash, which is nearly all that are
// there. Each pass is a short loop whose cache misses the processor can overlap.
func (k *Keys) guess(columns []*vec.Vector, n int) []int32 {
	k.hashes, k.ids = vec.HashRows(k.hashes, columns, n), vec.Resized(k.ids, n)
	// This loop has no branch that waits for a slot, so all its misses are under way at once.
	k.homes = vec.Resized(k.homes, n)
	for row, hash := range k.hashes {
		k.homes[row] = k.index.home(uint32(hash))
	}
	for row, hash := range k.hashes {
		if home := k.homes[row]; home == 0 || home.hash() == uint32(hash) {
			k.ids[row] = home.id()
		} else {
			k.ids[row] = k.index.first(uint32(hash))
		}
	}
	for i, column := range k.columns {
		column.confirm(k.ids, columns[i])
	}
	return k.ids
}

func (k *Keys) search(columns []*vec.Vector, row int) int32 {
	found := k.index.find(uint32(k.hashes[row]), func(id int32) bool {
		for i, column := range k.columns {
			if column.Get(id) != columns[i].Get(row) {
				return false
			}
		}
		return true
	})
	if found == nil {
		return None
	}
	return found.id()
}

func (k *Keys) insert(columns []*vec.Vector, row int) int32 {
	id, hash := k.numbers.Take(), uint32(k.hashes[row])
	for i, column := range k.columns {
		column.Set(id, columns[i].Get(row))
	}
	k.hashOf.Grow(int(id) + 1)
	*k.hashOf.At(id) = hash
	k.index.insert(hash, id)
	return id
}

// Delete removes a key, unless it is gone already. Its number may go to the next new key.
func (k *Keys) Delete(id int32) {
	if !k.Has(id) {
		return
	}
	k.log.Remove(id)
	k.index.remove(*k.hashOf.At(id), id)
	for _, column := range k.columns {
		column.Release(id)
	}
	k.numbers.Give(id)
}

// Has reports whether a number below [Keys.Bound] belongs to a key.
func (k *Keys) Has(id int32) bool {
	return k.index.find(*k.hashOf.At(id), func(other int32) bool { return other == id }) != nil
}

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
