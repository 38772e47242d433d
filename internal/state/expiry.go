package state

import (
	"iter"

	"github.com/freshet-sql/freshet/internal/paged"
)

// Expiry finds the numbers that have gone untouched for a time to live.
// A nil Expiry is that of state which is kept for good.
type Expiry struct {
	ttl       int64
	queue     Lists // one list, from least to most recently touched
	deadlines paged.Array[deadline]
}

type deadline struct {
	at     int64
	queued bool
}

// NewExpiry returns an Expiry, or nil if ttl is zero.
func NewExpiry(ttl int64) *Expiry {
	if ttl == 0 {
		return nil
	}
	return &Expiry{ttl: ttl}
}

// Touch starts a number's time to live afresh.
func (e *Expiry) Touch(id int32, now int64) {
	if e != nil {
		e.Forget(id)
		e.deadlines.Grow(int(id) + 1)
		*e.deadlines.At(id) = deadline{now + e.ttl, true}
		e.queue.Append(0, id)
	}
}

// Has reports whether a number is being followed.
func (e *Expiry) Has(id int32) bool {
	return e != nil && int(id) < e.deadlines.Len() && e.deadlines.At(id).queued
}

// Forget stops following a number.
func (e *Expiry) Forget(id int32) {
	if e.Has(id) {
		e.queue.Remove(0, id)
		e.deadlines.At(id).queued = false
	}
}

// Next returns when the next number expires, if any does.
func (e *Expiry) Next() (at int64, ok bool) {
	if e == nil || e.queue.First(0) == None {
		return 0, false
	}
	return e.deadlines.At(e.queue.First(0)).at, true
}

// Expired forgets and yields each number whose time is up.
func (e *Expiry) Expired(now int64) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at, ok := e.Next(); ok && at <= now; at, ok = e.Next() {
			id := e.queue.First(0)
			if e.Forget(id); !yield(id) {
				return
			}
		}
	}
}
