package state

import (
	"runtime"

	"github.com/freshet-sql/freshet/internal/paged"
)

// Lists keeps for each key a list of numbers in the order they were added.
// A number is in at most one list. The zero value has only empty lists.
type Lists struct {
	ends  paged.Array[link] // by key: the first as next, the last as previous
	links paged.Array[link]
}

// link holds two numbers plus one, so that zero means None.
type link struct{ next, previous int32 }

// Append adds a number to the end of a key's list.
func (l *Lists) Append(key, id int32) {
	l.ends.Grow(int(key) + 1)
	l.links.Grow(int(id) + 1)
	ends := l.ends.At(key)
	*l.links.At(id) = link{previous: ends.previous}
	l.neighbour(key, ends.previous).next = id + 1
	ends.previous = id + 1
}

// warmToAppend reads the ends of some keys' lists, and then their last links, in loops whose cache misses overlap.
func (l *Lists) warmToAppend(keys []int32) {
	var sum int32
	for _, key := range keys {
		if uint(key) < uint(l.ends.Len()) {
			sum += l.ends.At(key).previous
		}
	}
	for _, key := range keys {
		if uint(key) < uint(l.ends.Len()) {
			sum += l.links.At(max(l.ends.At(key).previous-1, 0)).next
		}
	}
	runtime.KeepAlive(sum)
}

// Remove takes a number out of the list that it is in.
func (l *Lists) Remove(key, id int32) {
	gone := *l.links.At(id)
	l.neighbour(key, gone.previous).next = gone.next
	l.neighbour(key, gone.next).previous = gone.previous
}

func (l *Lists) neighbour(key, idPlusOne int32) *link {
	if idPlusOne == 0 {
		return l.ends.At(key)
	}
	return l.links.At(idPlusOne - 1)
}

// First returns the oldest number of a key, or None.
func (l *Lists) First(key int32) int32 {
	if int(key) >= l.ends.Len() {
		return None
	}
	return l.ends.At(key).next - 1
}

// Last returns the newest number of a key, or None.
func (l *Lists) Last(key int32) int32 {
	if int(key) >= l.ends.Len() {
		return None
	}
	return l.ends.At(key).previous - 1
}

// Next returns the number after one in its list, or None.
func (l *Lists) Next(id int32) int32 { return l.links.At(id).next - 1 }
