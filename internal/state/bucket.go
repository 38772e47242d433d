package state

import "math/bits"

// bucket is one cache line of an [index]. Its slots are compared all at once, by their tags.
type bucket struct {
	// tags has a byte for each slot: zero if it is empty, and otherwise a set top bit and seven bits of its hash.
	// The last byte counts the entries that found the bucket full and went on, so removal needs no tombstones.
	tags  uint64
	slots [bucketSlots]slot
}

// slot is a hash in the high half and a number in the low half.
type slot uint64

// slotSet is some of a bucket's slots, as the top bits of their tags.
type slotSet uint64

const (
	bucketSlots = 7
	passedShift = 8 * bucketSlots
	mostPassed  = 0xff // A count that gets here stays, since it is no longer exact.

	eachTag          = 1 << passedShift / 0xff
	allSlots slotSet = 0x80 * eachTag
	lastSlot slotSet = 1 << (passedShift - 1)
)

func newSlot(hash uint32, id int32) slot { return slot(hash)<<32 | slot(uint32(id)) }

func (s slot) hash() uint32 { return uint32(s >> 32) }

func (s slot) id() int32 { return int32(s) }

func tagOf(hash uint32) uint64 { return uint64(uint8(hash>>positionBits) | 0x80) }

// shift returns where the tag of the first slot lies, or that of the bucket's last if the set is empty.
func (s slotSet) shift() int { return bits.TrailingZeros64(uint64(s|lastSlot)) & passedShift }

// none returns all ones if the set is empty, and otherwise zero.
func (s slotSet) none() int64 { return int64(s-1) >> 63 }

// rest returns the set without its first slot.
func (s slotSet) rest() slotSet { return s & (s - 1) }

func (b *bucket) firstOf(set slotSet) *slot { return &b.slots[set.shift()>>3] }

func (b *bucket) filled() slotSet { return slotSet(b.tags) & allSlots }

func (b *bucket) empty() slotSet { return slotSet(^b.tags) & allSlots }

// matching returns the slots with the tag of a hash, and now and then another that is filled.
func (b *bucket) matching(hash uint32) slotSet {
	differences := b.tags ^ tagOf(hash)*eachTag
	return slotSet((differences-eachTag)&^differences) & allSlots
}

// put fills the first of some empty slots.
func (b *bucket) put(empty slotSet, entry slot) {
	b.tags |= tagOf(entry.hash()) << empty.shift()
	*b.firstOf(empty) = entry
}

// remove reports whether the entry was there.
func (b *bucket) remove(entry slot) bool {
	for set := b.matching(entry.hash()); set != 0; set = set.rest() {
		if *b.firstOf(set) == entry {
			b.tags &^= 0xff << set.shift()
			return true
		}
	}
	return false
}

func (b *bucket) passed() uint64 { return b.tags >> passedShift }

func (b *bucket) countPassing(by int64) {
	if b.passed() < mostPassed {
		b.tags += uint64(by) << passedShift
	}
}
