package state

import (
	"encoding/binary"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// texts keeps one string for each number, in large pages of bytes.
//
// A page is only ever appended to, so a string handed out stays valid for good and can go into a
// batch uncopied. Space comes back when a page is mostly dead: its live strings move, and the page
// is left to the garbage collector. In a passing store, only a string from lend stays valid once it is dropped.
type texts struct {
	places  paged.Array[place]
	pages   []page
	numbers paged.Numbers // of pages
	current int32         // the page being filled, once there is one
	space   int           // the capacity of all pages

	// passing means that a page is left to die out by itself, and is used again if none of its strings was lent.
	passing bool
	spare   [][]byte
}

// place is where a string lies. Its length is zero if there is none.
type place struct {
	page           int32
	offset, length uint32
}

// page is a run of records: the owner's number and the length, four bytes each, then the string.
type page struct {
	bytes []byte
	live  int
	lent  bool
}

const (
	recordHeader  = 8
	firstPageSize = 256
	fullPageSize  = 256 << 10
)

func (t *texts) get(id int32) string {
	at := *t.places.At(id)
	if at.length == 0 {
		return ""
	}
	return vec.View(t.pages[at.page].bytes[at.offset : at.offset+at.length])
}

// lend is get for a string that may be kept, even if the store is passing.
func (t *texts) lend(id int32) string {
	at := *t.places.At(id)
	if at.length == 0 {
		return ""
	}
	p := &t.pages[at.page]
	if t.passing {
		p.lent = true
	}
	return vec.View(p.bytes[at.offset : at.offset+at.length])
}

func (t *texts) set(id int32, text string) {
	if t.drop(id); text != "" {
		copy(t.reserve(id, len(text)), text)
	}
}

// encode is set for a row of some columns, which it writes straight into its page.
func (t *texts) encode(id int32, codec *Codec, columns []*vec.Vector, row int) string {
	t.drop(id)
	room := t.reserve(id, codec.size(columns, row))
	codec.put(room, columns, row)
	return vec.View(room)
}

func (t *texts) drop(id int32) {
	t.places.Grow(int(id) + 1)
	if at := t.places.At(id); at.length > 0 {
		old := *at
		*at = place{}
		t.pages[old.page].live -= recordHeader + int(old.length)
		t.reclaim(old.page)
	}
}

// reserve returns the room for a number's string, for the caller to fill.
func (t *texts) reserve(id int32, length int) []byte {
	size := recordHeader + length
	for len(t.pages) == 0 || size > cap(t.pages[t.current].bytes)-len(t.pages[t.current].bytes) {
		t.turnPage(size)
	}
	p := &t.pages[t.current]
	start := len(p.bytes)
	p.bytes = p.bytes[:start+size]
	p.live += size
	binary.LittleEndian.PutUint64(p.bytes[start:], uint64(length)<<32|uint64(id))
	*t.places.At(id) = place{t.current, uint32(start + recordHeader), uint32(length)}
	return p.bytes[start+recordHeader:]
}

func (t *texts) turnPage(need int) {
	if len(t.pages) == 0 {
		t.current, t.pages = t.numbers.Take(), []page{t.newPage(max(need, firstPageSize))}
		return
	}
	full := t.current
	size := min(max(2*t.pages[full].live, firstPageSize), fullPageSize)
	if t.numbers.Len() > 1 {
		size = min(2*cap(t.pages[full].bytes), fullPageSize)
	}
	if t.current = t.numbers.Take(); int(t.current) == len(t.pages) {
		t.pages = append(t.pages, page{})
	}
	t.pages[t.current] = t.newPage(max(need, size))
	t.reclaim(full)
}

func (t *texts) newPage(size int) page {
	if last := len(t.spare) - 1; last >= 0 && size == fullPageSize {
		bytes := t.spare[last]
		t.spare[last], t.spare = nil, t.spare[:last]
		return page{bytes: bytes}
	}
	t.space += size
	return page{bytes: paged.Make[byte](size)[:0]}
}

// reclaim frees a finished page that is at least two thirds dead.
func (t *texts) reclaim(number int32) {
	if p := &t.pages[number]; number != t.current && 3*p.live <= len(p.bytes) && (p.live == 0 || !t.passing) {
		t.free(number)
	}
}

func (t *texts) free(number int32) {
	old := t.pages[number]
	for offset, left := uint32(0), old.live; left > 0; {
		header := binary.LittleEndian.Uint64(old.bytes[offset:])
		id, at := int32(header), place{number, offset + recordHeader, uint32(header >> 32)}
		if *t.places.At(id) == at {
			copy(t.reserve(id, int(at.length)), old.bytes[at.offset:])
			left -= recordHeader + int(at.length)
		}
		offset = at.offset + at.length
	}
	t.pages[number] = page{}
	t.numbers.Give(number)
	if t.passing && !old.lent && cap(old.bytes) == fullPageSize {
		t.spare = append(t.spare, old.bytes[:0])
	} else {
		t.space -= cap(old.bytes)
	}
	// No more pages are spare than in use.
	for last := len(t.spare) - 1; last >= t.numbers.Len(); last-- {
		t.spare[last], t.spare, t.space = nil, t.spare[:last], t.space-fullPageSize
	}
}

// SetEncoded stores a row of some columns as a value of the String layout, and returns it.
func (c *Column) SetEncoded(id int32, codec *Codec, columns []*vec.Vector, row int) string {
	return c.texts.encode(id, codec, columns, row)
}
