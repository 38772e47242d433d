package state

import (
	"runtime"

	"github.com/freshet-sql/freshet/internal/paged"
)

// index finds numbers by a 32-bit hash. Its owner tells apart the entries whose hashes collide.
//
// It is a directory of hash tables, the segments, chosen by the hash's top bits. A segment doubles
// until it is of full size and from then on splits, so no step of growth moves more than one segment.
type index struct {
	directory []segment
	depth     uint8 // how many top bits choose a directory entry
	buckets   int   // of all segments
}

// segment is a view of one table. Neighbouring directory entries may share it.
// An entry is in the bucket that its hash's low bits name or, if that was full, in the next that had room.
type segment struct {
	buckets []bucket
	*segmentUse
}

type segmentUse struct {
	room  int   // for more entries
	depth uint8 // how many top bits all its hashes have in common
}

const (
	positionBits       = 12
	fullSegmentBuckets = 1 << positionBits
	deepestSplit       = 32 - positionBits
)

func newIndex() index { return index{directory: []segment{newSegment(1, 0)}, buckets: 1} }

func newSegment(buckets int, depth uint8) segment {
	return segment{paged.Make[bucket](buckets), &segmentUse{room: capacity(buckets), depth: depth}}
}

// capacity leaves a fifth of the slots empty, so that few entries pass their own bucket.
func capacity(buckets int) int { return buckets * bucketSlots * 4 / 5 }

func (x *index) segment(hash uint32) *segment { return &x.directory[uint64(hash)<<(x.depth&63)>>32] }

// at returns the bucket at a position, which may have wrapped.
func (s *segment) at(position uint32) *bucket { return &s.buckets[position&uint32(len(s.buckets)-1)] }

// guess sets each of ids to an entry that is likely to have the low half of the hash at its position, or to None.
func (x *index) guess(ids []int32, hashes []uint64) {
	if len(x.directory) > 1 {
		x.warm(hashes)
	}
	directory, shift := x.directory, (32-x.depth)&63
	for row, wide := range hashes[:len(ids)] {
		in := &directory[uint64(uint32(wide))>>shift]
		b := in.at(uint32(wide))
		set := b.matching(uint32(wide))
		// Whether a key is there is seldom predictable, so that alone takes no branch.
		if b.passed()&uint64(set.none()) != 0 {
			b = in.at(uint32(wide) + 1)
			set = b.matching(uint32(wide))
		}
		ids[row] = b.firstOf(set).id() | int32(set.none())
	}
}

// warm brings buckets into the cache. In a loop this short, the processor waits for many of them at once.
func (x *index) warm(hashes []uint64) {
	var sum uint64
	for _, hash := range hashes {
		sum += x.segment(uint32(hash)).at(uint32(hash)).tags
	}
	runtime.KeepAlive(sum)
}

// find returns the slot of the entry with this hash that matches, or nil.
func (x *index) find(hash uint32, matches func(id int32) bool) *slot {
	in := x.segment(hash)
	for step := range uint32(len(in.buckets)) {
		b := in.at(hash + step)
		for set := b.matching(hash); set != 0; set = set.rest() {
			if s := b.firstOf(set); s.hash() == hash && matches(s.id()) {
				return s
			}
		}
		if b.passed() == 0 {
			break
		}
	}
	return nil
}

func (x *index) insert(hash uint32, id int32) {
	target := x.segment(hash)
	for target.room <= 0 {
		x.expand(hash)
		target = x.segment(hash)
	}
	target.place(newSlot(hash, id))
}

func (s *segment) place(entry slot) {
	s.room--
	for at := entry.hash(); ; at++ {
		b := s.at(at)
		if empty := b.empty(); empty != 0 {
			b.put(empty, entry)
			return
		}
		b.countPassing(1)
	}
}

// remove takes out an entry that is there.
func (x *index) remove(hash uint32, id int32) {
	from := x.segment(hash)
	from.room++
	for at := hash; !from.at(at).remove(newSlot(hash, id)); at++ {
		from.at(at).countPassing(-1)
	}
}

// reset takes out all entries.
func (x *index) reset() {
	for at := 0; at < len(x.directory); at += 1 << (x.depth - x.directory[at].depth) {
		s := x.directory[at]
		clear(s.buckets)
		s.room = capacity(len(s.buckets))
	}
}

// expand replaces the segment of a hash by a larger one, or moves half of its entries to a new one.
func (x *index) expand(hash uint32) {
	old := *x.segment(hash)
	size := len(old.buckets)
	if x.buckets += size; size < fullSegmentBuckets || old.depth == deepestSplit {
		x.assign(hash, newSegment(2*size, old.depth))
	} else {
		if old.depth == x.depth {
			x.doubleDirectory()
		}
		old.room, old.depth = capacity(size), old.depth+1
		x.assign(hash|1<<(32-old.depth), newSegment(size, old.depth))
	}
	x.replace(old.buckets)
}

// assign makes a segment that of all the hashes which share its top bits with this one.
func (x *index) assign(hash uint32, to segment) {
	span := 1 << (x.depth - to.depth)
	start := int(uint64(hash)<<x.depth>>32) &^ (span - 1)
	for i := range span {
		x.directory[start+i] = to
	}
}

// replace empties buckets, which may still be in use, and places their entries anew.
func (x *index) replace(buckets []bucket) {
	var strays []slot // These wait, as they might go to a bucket that is yet to be emptied.
	for at := range buckets {
		old := buckets[at]
		buckets[at].tags = 0
		for set := old.filled(); set != 0; set = set.rest() {
			if entry := *old.firstOf(set); int(entry.hash())&(len(buckets)-1) == at {
				x.segment(entry.hash()).place(entry)
			} else {
				strays = append(strays, entry)
			}
		}
	}
	for _, entry := range strays {
		x.segment(entry.hash()).place(entry)
	}
}

func (x *index) doubleDirectory() {
	doubled := make([]segment, 2*len(x.directory))
	for i := range doubled {
		doubled[i] = x.directory[i/2]
	}
	x.directory = doubled
	x.depth++
}
