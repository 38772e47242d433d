package view

import (
	"math/bits"
	"runtime"
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// slots finds numbers by a hash, in four bytes for each slot. It keeps only a few bits of a hash, so its
// owner tells apart the entries that it offers, and computes the hashes again when entries have to move.
//
// It is a directory of open-addressing segments, chosen by the hash's top bits. A segment doubles
// until it is of full size and from then on splits, so no step of growth moves more than one segment.
type slots struct {
	directory []*segment // neighbours may be the same
	depth     uint8      // how many top bits choose one
	size      int        // of all segments
	owner     hasher
	moving    []int32 // scratch
}

// hasher knows the hashes of the entries.
type hasher interface {
	hashOf(id int32) uint64
	// warm brings into the cache what hashOf is about to read.
	warm(ids []int32)
}

// segment is a table whose slots hold a number plus one under idMask, and a tag from the hash in the other bits.
type segment struct {
	slots  []uint32
	idMask uint32
	room   int32 // how many more empty slots may be filled
	depth  uint8 // how many top bits all its hashes have in common
}

const (
	emptySlot   = 0
	removedSlot = 1 << 31 // no idMask has this bit

	firstSegmentSlots = 8
	fullSegmentSlots  = 1 << 13
	rehashRun         = 256
)

func newSlots(owner hasher) slots {
	return slots{directory: []*segment{newSegment(make([]uint32, firstSegmentSlots), 0, 0)}, size: firstSegmentSlots, owner: owner}
}

// newSegment leaves bits for numbers of twice the greatest so far or more, as it will be full by then.
func newSegment(empty []uint32, depth uint8, greatest int32) *segment {
	idBits := min(bits.Len(uint(max(int(greatest), len(empty))))+1, 31)
	return &segment{slots: empty, idMask: 1<<idBits - 1, room: int32(len(empty) / 4 * 3), depth: depth}
}

func (x *slots) entry(hash uint64) int { return int(hash >> 1 >> ((63 - x.depth) % 64)) }

func (x *slots) segment(hash uint64) *segment { return x.directory[x.entry(hash)] }

func (s *segment) at(position uint64) *uint32 { return &s.slots[position&uint64(len(s.slots)-1)] }

// tag takes bits that choose neither the segment nor the position.
func (s *segment) tag(hash uint64) uint32 { return uint32(hash>>12) &^ s.idMask }

func (s *segment) id(slot uint32) int32 { return int32(slot&s.idMask) - 1 }

// guess gives for each hash the first entry that may have it, or None.
func (x *slots) guess(ids []int32, hashes []uint64) {
	// This loop has no branch that waits for a slot, so all its cache misses are under way at once.
	var sum uint32
	for _, hash := range hashes {
		sum += *x.segment(hash).at(hash)
	}
	runtime.KeepAlive(sum)
	for row, hash := range hashes {
		s := x.segment(hash)
		tag, slot := s.tag(hash), *s.at(hash)
		for at := hash + 1; slot != emptySlot && slot&^s.idMask != tag; at++ {
			slot = *s.at(at)
		}
		ids[row] = s.id(slot)
	}
}

// find returns the entry with this hash that matches, or None.
func (x *slots) find(hash uint64, matches func(id int32) bool) int32 {
	s := x.segment(hash)
	for at, tag := hash, s.tag(hash); *s.at(at) != emptySlot; at++ {
		if slot := *s.at(at); slot&^s.idMask == tag && slot != removedSlot && matches(s.id(slot)) {
			return s.id(slot)
		}
	}
	return state.None
}

func (x *slots) insert(hash uint64, id int32) {
	s := x.segment(hash)
	for s.room <= 0 || uint32(id) >= s.idMask {
		x.rebuild(hash, id)
		s = x.segment(hash)
	}
	s.place(hash, id)
}

func (s *segment) place(hash uint64, id int32) {
	at := hash
	for *s.at(at)&s.idMask != 0 {
		at++
	}
	if *s.at(at) == emptySlot {
		s.room--
	}
	*s.at(at) = s.tag(hash) | uint32(id+1)
}

// remove takes out an entry that is there.
func (x *slots) remove(hash uint64, id int32) {
	s, at := x.segment(hash), hash
	for s.id(*s.at(at)) != id {
		at++
	}
	// Searches must go on past the slot, unless they would end at the next one.
	for *s.at(at) = removedSlot; *s.at(at) == removedSlot && *s.at(at + 1) == emptySlot; at-- {
		*s.at(at) = emptySlot
		s.room++
	}
}

// rebuild replaces the segment of a hash by one that has no removed slots, and bits enough for a new number.
// If that would be well filled, it is larger, or there are two.
func (x *slots) rebuild(hash uint64, id int32) {
	old := x.segment(hash)
	x.moving = old.drain(x.moving)
	size, greatest := len(old.slots), id
	for _, other := range x.moving {
		greatest = max(greatest, other)
	}
	switch {
	case len(x.moving) <= size/8*5:
		x.assign(hash, newSegment(old.slots, old.depth, greatest))
	case size < fullSegmentSlots:
		x.size += size
		x.assign(hash, newSegment(paged.Make[uint32](2*size), old.depth, greatest))
	default:
		if x.size += size; old.depth == x.depth {
			x.doubleDirectory()
		}
		x.assign(hash, newSegment(old.slots, old.depth+1, greatest))
		x.assign(hash^1<<(63-old.depth), newSegment(paged.Make[uint32](size), old.depth+1, greatest))
	}
	for run := range slices.Chunk(x.moving, rehashRun) {
		x.owner.warm(run)
		for _, moved := range run {
			hash := x.owner.hashOf(moved)
			x.segment(hash).place(hash, moved)
		}
	}
}

// drain empties the slots, and returns their numbers in the memory of ids.
func (s *segment) drain(ids []int32) []int32 {
	ids, n := vec.Resized(ids, len(s.slots)), 0
	// Writing first and advancing by a bit leaves no branch to mispredict.
	for _, slot := range s.slots {
		ids[n] = s.id(slot)
		n += int(vec.Bit(ids[n] != state.None))
	}
	clear(s.slots)
	return ids[:n]
}

// assign makes a segment that of all the hashes which share its top bits with this one.
func (x *slots) assign(hash uint64, to *segment) {
	span := 1 << (x.depth - to.depth)
	for i := range span {
		x.directory[x.entry(hash)&^(span-1)+i] = to
	}
}

func (x *slots) doubleDirectory() {
	doubled := make([]*segment, 2*len(x.directory))
	for i := range doubled {
		doubled[i] = x.directory[i/2]
	}
	x.directory = doubled
	x.depth++
}

func (x *slots) bytes() int {
	return paged.BytesOf[uint32](x.size) + paged.SliceBytes(x.directory) + paged.SliceBytes(x.moving)
}
