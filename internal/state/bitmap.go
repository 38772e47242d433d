package state

import (
	"iter"
	"math/bits"
)

// bitmap is a set of numbers. At a bit each, that of ten million keys stays in the processor's cache.
type bitmap []uint64

func (b bitmap) has(id int32) bool { return int(id>>6) < len(b) && b[id>>6]>>(id&63)&1 != 0 }

func (b *bitmap) add(id int32) {
	if int(id>>6) >= len(*b) {
		b.grow(int(id>>6) + 1)
	}
	(*b)[id>>6] |= 1 << (id & 63)
}

func (b *bitmap) grow(words int) { *b = append(*b, make(bitmap, max(words-len(*b), 0))...) }

func (b bitmap) remove(id int32) {
	if int(id>>6) < len(b) {
		b[id>>6] &^= 1 << (id & 63)
	}
}

// moveTo adds every number to another set, and empties this one.
func (b bitmap) moveTo(other *bitmap) {
	other.grow(len(b))
	for i, word := range b {
		(*other)[i] |= word
	}
	clear(b)
}

// all yields the numbers in ascending order.
func (b bitmap) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
