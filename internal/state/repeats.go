package state

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// repeats finds the rows of a batch that have the key of an earlier one. Streams have hot keys, and comparing
// two rows is several times cheaper than finding a key in the table, above all one that the batch itself has added.
type repeats struct {
	keys   []*vec.Vector // those of the rows that are left
	firsts []int32       // those rows
	places []int32       // of each row's key in keys
	rest   int           // how many batches pass before the next try
}

const (
	leastToFold = 128
	mostToFold  = 1 << 16 // A place must fit in a uint16.
	restBatches = 32
	foldSlots   = 2048
)

// fold reports whether the batch has repeats enough to leave out. If so it sets keys and places.
// Either way it returns the hashes of the rows to look up, in the memory of hashes.
func (r *repeats) fold(columns []*vec.Vector, hashes []uint64) (_ []uint64, folded bool) {
	n := len(hashes)
	if n < leastToFold || n > mostToFold {
		return hashes, false
	}
	if r.rest > 0 {
		r.rest--
		return hashes, false
	}
	if count := r.group(hashes); count <= n*2/3 && r.gather(columns, count) {
		return hashes[:count], true
	}
	*r = repeats{rest: restBatches}
	return vec.HashRows(hashes, columns, n), false
}

// group moves each hash's first occurrence to the front, and returns how many there are. It may miss a repeat.
func (r *repeats) group(hashes []uint64) int {
	var latest [foldSlots]uint16
	firsts, places := vec.Resized(r.firsts, len(hashes)), vec.Resized(r.places, len(hashes))
	r.firsts, r.places = firsts, places
	count := 0
	for row, hash := range hashes {
		hashes[count], firsts[count] = hash, int32(row)
		slot := &latest[hash%foldSlots]
		// Which rows repeat is not predictable, so this takes no branch.
		place := int(*slot)
		place += (count - place) & -int(vec.Bit(hashes[place] != hash))
		*slot, places[row] = uint16(place), int32(place)
		count += int(vec.Bit(place == count))
	}
	return count
}

// gather sets keys, and reports whether the rows with equal hashes do have equal keys.
func (r *repeats) gather(columns []*vec.Vector, count int) bool {
	for len(r.keys) < len(columns) {
		r.keys = append(r.keys, &vec.Vector{})
	}
	for i, column := range columns {
		if r.keys[i].Gather(column, r.firsts[:count]); !column.EqualsAt(r.keys[i], r.places) {
			return false
		}
	}
	return true
}

// unfold returns the number of each row, given those of keys.
func (r *repeats) unfold(ids []int32) []int32 {
	for row, place := range r.places {
		r.places[row] = ids[place]
	}
	for _, column := range r.keys {
		clear(column.Strings) // which would keep the batch's text alive
	}
	return r.places
}

func (r *repeats) bytes() int {
	size := paged.SliceBytes(r.firsts) + paged.SliceBytes(r.places)
	for _, column := range r.keys {
		size += column.SlotBytes()
	}
	return size
}
