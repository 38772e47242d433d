package checkpoint

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/freshet-sql/freshet/internal/saved"
)

// index holds the number of the last entry of each key, for one share of the keys at a time.
//
// It knows a key by 88 bits of two randomly seeded hashes, while other bits choose the slot.
// So a key takes 16 bytes whatever its length, and the odds of mistaking one are about 2^-86.
type index struct {
	seeds         [2]maphash.Seed
	slots         []slot
	share, shares uint64
	probes        [runLength]probe
	key           []byte
	touched       uint64 // keeps the compiler from dropping the loads that warm the cache
}

type slot struct {
	print uint64
	rest  uint64 // more of the print, and below it one more than the entry's number; zero if the slot is free
}

const numberMask = 1<<40 - 1

// probe is the search for the key of one entry in a run.
type probe struct {
	slot
	home  int
	entry int
}

// newIndex returns an index for some entries. It splits them into shares of about most.
func newIndex(entries, most int64) *index {
	shares := (entries + most - 1) / most
	return &index{
		seeds:  [...]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		slots:  make([]slot, entries/shares*3/2+64),
		shares: uint64(shares),
	}
}

func (x *index) startShare(share uint64) {
	if x.share = share; share > 0 {
		clear(x.slots)
	}
}

// hash returns probes for the entries of a run that are of the current share. They are valid until the next call.
func (x *index) hash(entries []saved.Entry) []probe {
	count := 0
	for i := range entries {
		e := &entries[i]
		x.key = append(append(binary.AppendUvarint(x.key[:0], uint64(len(e.Group))), e.Group...), e.Item...)
		second := maphash.Bytes(x.seeds[1], x.key)
		share, fraction := bits.Mul64(second<<24, x.shares)
		if share == x.share {
			home, _ := bits.Mul64(fraction, uint64(len(x.slots)))
			p := &x.probes[count]
			p.print, p.rest, p.home, p.entry = maphash.Bytes(x.seeds[0], x.key), second&^numberMask, int(home), i
			count++
		}
	}
	// A loop with no branch lets the cache misses overlap.
	var touched uint64
	for i := range count {
		home := x.probes[i].home
		touched += x.slots[home].rest + x.slots[min(home+3, len(x.slots)-1)].rest
	}
	x.touched = touched
	return x.probes[:count]
}

func (x *index) seek(p *probe) *slot {
	for i := p.home; ; i++ {
		if i == len(x.slots) {
			i = 0
		}
		if s := &x.slots[i]; s.rest == 0 || (s.print == p.print && s.rest&^numberMask == p.rest) {
			return s
		}
	}
}

// get returns the number that is held for a key, or -1.
func (x *index) get(p *probe) int64 { return int64(x.seek(p).rest&numberMask) - 1 }

// swap holds a number for a key, and returns the one before, or -1.
func (x *index) swap(p *probe, number int64) int64 {
	s := x.seek(p)
	before := int64(s.rest&numberMask) - 1
	*s = slot{p.print, p.rest | uint64(number+1)}
	return before
}

type bitset []uint64

func newBitset(size int64) bitset { return make(bitset, (size+63)/64) }

func (b bitset) set(i int64)      { b[i>>6] |= 1 << (i & 63) }
func (b bitset) unset(i int64)    { b[i>>6] &^= 1 << (i & 63) }
func (b bitset) has(i int64) bool { return b[i>>6]&(1<<(i&63)) != 0 }
