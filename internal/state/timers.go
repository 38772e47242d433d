package state

import (
	"iter"

	"github.com/freshet-sql/freshet/internal/paged"
)

// Timers is a queue of numbers, each due at a time. Those due at the same time keep the order in
// which they were set. A timer cannot be cancelled: its owner ignores one that has gone stale.
// The zero value is empty.
type Timers struct {
	heap []timer // by hand, since container/heap would allocate for each timer
	set  uint64
}

type timer struct {
	at    int64
	order uint64
	id    int32
}

func (a timer) before(b timer) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

// Len returns how many timers are waiting.
func (t *Timers) Len() int { return len(t.heap) }

// Set adds a timer.
func (t *Timers) Set(at int64, id int32) {
	t.set++
	added, hole := timer{at, t.set, id}, len(t.heap)
	for t.heap = append(t.heap, added); hole > 0 && added.before(t.heap[(hole-1)/2]); hole = (hole - 1) / 2 {
		t.heap[hole] = t.heap[(hole-1)/2]
	}
	t.heap[hole] = added
}

// Next returns the time of the earliest timer, if there is one.
func (t *Timers) Next() (at int64, ok bool) {
	if len(t.heap) == 0 {
		return 0, false
	}
	return t.heap[0].at, true
}

// Due removes and yields, earliest first, the time and number of each timer that is due at or
// before now. That includes those which the loop itself sets.
func (t *Timers) Due(now int64) iter.Seq2[int64, int32] {
	return func(yield func(int64, int32) bool) {
		for len(t.heap) > 0 && t.heap[0].at <= now {
			first := t.heap[0]
			if t.removeFirst(); !yield(first.at, first.id) {
				return
			}
		}
	}
}

func (t *Timers) removeFirst() {
	count := len(t.heap) - 1
	last, hole := t.heap[count], 0
	for child := 1; child < count; child = 2*hole + 1 {
		if child+1 < count && t.heap[child+1].before(t.heap[child]) {
			child++
		}
		if !t.heap[child].before(last) {
			break
		}
		t.heap[hole], hole = t.heap[child], child
	}
	t.heap[hole] = last
	t.heap = t.heap[:count]
}

// Bytes returns the memory that the timers take.
func (t *Timers) Bytes() int { return paged.SliceBytes(t.heap) }
