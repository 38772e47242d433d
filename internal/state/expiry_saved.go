package state

import (
	"cmp"
	"math"
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// untimed is the deadline of a restored number that had no time to live, until [Expiry.Restored].
const untimed = math.MinInt64

// AppendTouched writes when a number was last touched, or NULL if it is kept for good.
func (e *Expiry) AppendTouched(b []byte, id int32) []byte {
	if e == nil {
		return saved.AppendValue(b, vec.Null)
	}
	return saved.AppendInt(b, e.deadlines.At(id).at-e.ttl)
}

// ReadTouched reads what [Expiry.AppendTouched] wrote, maybe for another time to live.
func (e *Expiry) ReadTouched(r *saved.Reader, id int32) {
	touched := r.ValueOf(vec.Int)
	if e.Touch(id, touched.Int()); e != nil && touched.IsNull() {
		e.deadlines.At(id).at = untimed
	}
}

// Restored puts the numbers that were read in order. Those without a time count as touched now.
func (e *Expiry) Restored(now int64) {
	if e == nil {
		return
	}
	var queue []Item
	for id := e.queue.First(0); id != None; id = e.queue.Next(id) {
		deadline := e.deadlines.At(id)
		if deadline.at == untimed {
			deadline.at = now + e.ttl
		}
		queue = append(queue, Item{Prefix: uint64(deadline.at) ^ 1<<63, ID: id})
	}
	slices.SortFunc(queue, func(a, b Item) int { return cmp.Or(cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(a.ID, b.ID)) })
	e.queue = Lists{}
	for _, item := range queue {
		e.queue.Append(0, item.ID)
	}
}
