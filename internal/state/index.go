package state

// index finds numbers by a 32-bit hash. Its owner tells apart the entries whose hashes collide.
//
// It is a directory of open-addressing segments, chosen by the hash's top bits. A segment doubles
// until it is of full size and from then on splits, so no step of growth moves more than one segment.
type index struct {
	directory []segment
	depth     uint8 // how many top bits choose a directory entry
	slots     int   // of all segments
}

// segment is a view of one table. Neighbouring directory entries may share it.
type segment struct {
	slots []slot
	*segmentUse
}

type segmentUse struct {
	used  int
	depth uint8 // how many top bits all its hashes have in common
}

// slot is a hash in the high half and a number plus one in the low half. Zero is an empty slot.
type slot uint64

const (
	firstSegmentSlots = 8
	fullSegmentSlots  = 1 << 15
	deepestSplit      = 17 // the bits of a hash that the position in a full segment leaves over
)

func newSlot(hash uint32, id int32) slot { return slot(hash)<<32 | slot(id+1) }

func (s slot) hash() uint32 { return uint32(s >> 32) }

func (s slot) id() int32 { return int32(s) - 1 }

func newIndex() index {
	return index{directory: []segment{newSegment(firstSegmentSlots, 0)}, slots: firstSegmentSlots}
}

func newSegment(slots int, depth uint8) segment {
	return segment{make([]slot, slots), &segmentUse{depth: depth}}
}

func (x *index) segment(hash uint32) *segment { return &x.directory[uint64(hash)<<x.depth>>32] }

// home returns the slot where the search for a hash begins.
func (x *index) home(hash uint32) slot {
	slots := x.segment(hash).slots
	return slots[hash&uint32(len(slots)-1)]
}

// first returns the first entry with this hash, or None.
func (x *index) first(hash uint32) int32 {
	slots := x.segment(hash).slots
	mask := uint32(len(slots) - 1)
	for at := hash; ; at++ {
		if s := slots[at&mask]; s == 0 || s.hash() == hash {
			return s.id()
		}
	}
}

// find returns the slot of the entry with this hash that matches, or nil.
func (x *index) find(hash uint32, matches func(id int32) bool) *slot {
	slots := x.segment(hash).slots
	mask := uint32(len(slots) - 1)
	for at := hash; slots[at&mask] != 0; at++ {
		if s := &slots[at&mask]; s.hash() == hash && matches(s.id()) {
			return s
		}
	}
	return nil
}

func (x *index) insert(hash uint32, id int32) {
	target := x.segment(hash)
	for target.used >= len(target.slots)/4*3 {
		x.expand(hash)
		target = x.segment(hash)
	}
	target.place(newSlot(hash, id))
}

func (s *segment) place(entry slot) {
	mask := uint32(len(s.slots) - 1)
	at := entry.hash() & mask
	for s.slots[at] != 0 {
		at = (at + 1) & mask
	}
	s.slots[at] = entry
	s.used++
}

// remove takes out an entry that is there, and closes the gap so that no tombstone is left.
func (x *index) remove(hash uint32, id int32) {
	target := x.segment(hash)
	slots, mask := target.slots, uint32(len(target.slots)-1)
	gap := hash & mask
	for slots[gap] != newSlot(hash, id) {
		gap = (gap + 1) & mask
	}
	for at := (gap + 1) & mask; slots[at] != 0; at = (at + 1) & mask {
		if (at-slots[at].hash())&mask >= (at-gap)&mask {
			slots[gap], gap = slots[at], at
		}
	}
	slots[gap] = 0
	target.used--
}

// expand replaces the segment of a hash by a larger one, or by two.
func (x *index) expand(hash uint32) {
	old := *x.segment(hash)
	var parts []segment
	if len(old.slots) < fullSegmentSlots || old.depth == deepestSplit {
		parts = []segment{newSegment(2*len(old.slots), old.depth)}
	} else {
		parts = []segment{newSegment(fullSegmentSlots, old.depth+1), newSegment(fullSegmentSlots, old.depth+1)}
		if old.depth == x.depth {
			x.doubleDirectory()
		}
	}
	x.slots += len(old.slots)
	span := 1 << (x.depth - old.depth)
	start := int(uint64(hash)<<x.depth>>32) &^ (span - 1)
	for i := range span {
		x.directory[start+i] = parts[i*len(parts)/span]
	}
	for _, entry := range old.slots {
		if entry != 0 {
			x.segment(entry.hash()).place(entry)
		}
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
