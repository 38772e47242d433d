package view

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// keys numbers distinct keys, as [state.Keys] does. A view's keys are mostly a second copy of some operator's,
// so these are made small rather than quick to grow: narrow columns, narrow slots and no stored hashes.
type keys struct {
	columns []column
	slots   slots
	numbers paged.Numbers
	freed   paged.Ints // 1 for a number that was given back

	hashes []uint64 // of the batch in hand
	ids    []int32
	key    []vec.Value // of the row in hand
}

func newKeys(layouts []vec.Layout) *keys {
	k := &keys{key: make([]vec.Value, len(layouts))}
	k.slots = newSlots(k)
	for _, layout := range layouts {
		k.columns = append(k.columns, newColumn(layout))
	}
	return k
}

func (k *keys) len() int { return k.numbers.Len() }

// bound returns a number above that of every key.
func (k *keys) bound() int { return k.numbers.Bound() }

// has reports whether a number below the bound belongs to a key.
func (k *keys) has(id int32) bool { return k.freed.Get(id) == 0 }

// add returns the number of each of n rows' keys, adding those that are new. The result is valid until the next call.
func (k *keys) add(columns []*vec.Vector, n int) []int32 {
	k.hashes, k.ids = vec.HashRows(k.hashes, columns, n), vec.Resized(k.ids, n)
	k.slots.guess(k.ids, k.hashes)
	for i, c := range k.columns {
		confirm(c, k.ids, columns[i])
	}
	for row, id := range k.ids {
		if id != state.None {
			continue
		}
		for i, values := range columns {
			k.key[i] = values.Get(row)
		}
		if k.ids[row] = k.find(k.hashes[row], k.key); k.ids[row] == state.None {
			k.ids[row] = k.insert(k.hashes[row], k.key)
		}
	}
	clear(k.key)
	return k.ids
}

// lookup returns the number of a key, or None. It changes nothing, so several goroutines may call it at once.
func (k *keys) lookup(key []vec.Value) int32 { return k.find(vec.HashValues(key), key) }

func (k *keys) find(hash uint64, key []vec.Value) int32 {
	return k.slots.find(hash, func(id int32) bool {
		for i, c := range k.columns {
			if c.Get(id) != key[i] {
				return false
			}
		}
		return true
	})
}

func (k *keys) insert(hash uint64, key []vec.Value) int32 {
	id := k.numbers.Take()
	if !k.has(id) {
		k.freed.Set(id, 0)
	}
	for i, c := range k.columns {
		c.Set(id, key[i])
	}
	k.slots.insert(hash, id)
	return id
}

// remove takes out a key that is there. Its number may go to the next new one.
func (k *keys) remove(id int32) {
	k.slots.remove(k.hashOf(id), id)
	for _, c := range k.columns {
		c.Release(id)
	}
	k.freed.Set(id, 1)
	k.numbers.Give(id)
}

func (k *keys) hashOf(id int32) uint64 {
	key := make([]vec.Value, 0, 4)
	for _, c := range k.columns {
		key = append(key, c.Get(id))
	}
	return vec.HashValues(key)
}

func (k *keys) warm(ids []int32) {
	for _, c := range k.columns {
		c.Warm(ids)
	}
}

func (k *keys) bytes() int {
	size := k.slots.bytes() + k.numbers.Bytes() + k.freed.Bytes() + paged.SliceBytes(k.hashes) + paged.SliceBytes(k.ids)
	for _, c := range k.columns {
		size += c.Bytes()
	}
	return size
}
