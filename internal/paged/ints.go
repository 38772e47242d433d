package paged

import (
	"math/bits"
	"runtime"
)

// Ints is a sequence of integers, each in as few bits as the largest of its page needs.
// All are zero until they are set, also in the zero Ints.
type Ints struct {
	pages []intPage
	words int // of all pages
}

// intPage packs signed numbers whose width is a power of two, so that none lies across two words.
type intPage struct {
	words []uint64
	width uint
}

// Get returns an element.
func (a *Ints) Get(i int32) int64 {
	if page := int(i >> pageShift); page < len(a.pages) {
		return a.pages[page].get(uint(i) % pageSize)
	}
	return 0
}

func (p *intPage) get(i uint) int64 {
	if bit := i * p.width; bit/64 < uint(len(p.words)) {
		spare := -p.width % 64
		return int64(p.words[bit/64]>>(bit%64)<<spare) >> spare
	}
	return 0
}

// Set replaces an element.
func (a *Ints) Set(i int32, n int64) {
	page, at := int(i>>pageShift), uint(i)%pageSize
	if page >= len(a.pages) || !a.pages[page].holds(at, n) {
		a.repack(page, at, n)
	}
	a.pages[page].set(at, n)
}

func (p *intPage) holds(i uint, n int64) bool {
	spare := -p.width % 64
	return i*p.width/64 < uint(len(p.words)) && n<<spare>>spare == n
}

func (p *intPage) set(i uint, n int64) {
	bit, mask := i*p.width, ^uint64(0)>>(-p.width%64)
	word := &p.words[bit/64]
	*word = *word&^(mask<<(bit%64)) | uint64(n)&mask<<(bit%64)
}

// repack makes a page long enough for a position, and wide enough for a number.
func (a *Ints) repack(page int, at uint, n int64) {
	a.pages = append(a.pages, make([]intPage, max(page+1-len(a.pages), 0))...)
	old := a.pages[page]
	known := uint(len(old.words)) * 64 / max(old.width, 1)
	length := uint(pageSize)
	if page == 0 { // it starts small and doubles, so that a query with few keys stays light
		length = max(known, 1<<bits.Len(at))
	}
	width := max(old.width, 1<<bits.Len(uint(bits.Len64(uint64(n^n>>63)))))
	p := intPage{Make[uint64](int(length*width+63) / 64), width}
	for i := range known {
		p.set(i, old.get(i))
	}
	a.pages[page], a.words = p, a.words+len(p.words)-len(old.words)
}

// Warm is like [Array.Warm].
func (a *Ints) Warm(indexes []int32) {
	if BytesOf[uint64](a.words) <= StaysCached {
		return
	}
	var sum uint64
	for _, i := range indexes {
		if page := uint(i >> pageShift); page < uint(len(a.pages)) {
			p := &a.pages[page]
			if word := uint(i) % pageSize * p.width / 64; word < uint(len(p.words)) {
				sum += p.words[word]
			}
		}
	}
	runtime.KeepAlive(sum)
}

// Bytes returns the memory of the integers.
func (a *Ints) Bytes() int { return BytesOf[uint64](a.words) + SliceBytes(a.pages) }
