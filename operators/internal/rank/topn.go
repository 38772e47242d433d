package rank

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// topN keeps the leading rows of each partition in a sorted slice. If the input is updating it also
// keeps the rest, from which a vacated place is refilled. It emits the difference between a
// partition's leaders as they were last shown and as they are.
type topN struct {
	partitions
	updating bool
	// shifts means that each change is an insert whose effect on the places is emitted at once, with no snapshot.
	shifts bool
	// crosses means that changes are emitted at once, and are noted as crossings rather than by a snapshot.
	crosses  bool
	rows     *state.Rows
	arrivals paged.Array[int64] // by row
	arrived  int64
	leaders  paged.Array[leaders] // by partition
	rest     *state.Ordered

	// Since changes were last released:
	changed      []snapshot
	shown        []state.Item // what the snapshots index
	crossings    []crossing
	removed      []removedRow // rows that a snapshot may still need
	lastShownRow int64        // the arrival of the newest row that can be in a snapshot
	vacated      []int32      // partitions that may be empty

	contenders []int32 // the rows of the batch in hand that may win a place
	places     [2][]placed
}

type leaders struct {
	items    []state.Item
	changed  bool
	position int32 // among the partitions that have changed
}

type snapshot struct {
	key        int32
	start, end int
}

type removedRow struct{ key, id int32 }

func newTopN(base partitions, updating bool) *topN {
	t := &topN{partitions: base, updating: updating, rows: state.NewRows()}
	t.shifts = !updating && t.host.Release == plan.EachRow && t.node.Positional()
	t.crosses = t.host.Release == plan.EachRow && t.node.Function == plan.RowNumber && !t.node.Positional()
	if updating {
		t.rows = state.NewRetractableRows()
	}
	t.rest = state.NewOrdered(func(a, b int32) int {
		if order := t.compareValues(a, b); order != 0 {
			return order
		}
		if t.node.LaterFirst {
			a, b = b, a
		}
		return cmp.Compare(*t.arrivals.At(a), *t.arrivals.At(b))
	})
	t.track()
	return t
}

func (t *topN) compareValues(a, b int32) int {
	return t.codec.Compare(t.rows.Get(a), t.rows.Get(b), t.order)
}

func (t *topN) Process(_ int, batch *vec.Batch) error {
	keys := t.identify(batch)
	t.leaders.Grow(t.keys.Bound())
	prefixes := t.abbreviate(batch)
	t.contenders = t.contenders[:0]
	for i, prefix := range prefixes {
		if !t.isOutranked(keys[i], prefix) {
			t.contenders = append(t.contenders, int32(i))
		}
	}
	t.codec.Warm(batch.Columns, t.contenders)
	for _, row := range t.contenders {
		i := int(row)
		kind, prefix := batch.Kind(i), prefixes[i]
		if !kind.Retracts() {
			t.add(keys[i], prefix, batch, i)
		} else if !t.retract(keys[i], prefix, t.codec.EncodeRow(batch.Columns, i)) {
			t.host.Drop(dataflow.Unmatched, 0, batch, i)
		}
		// Between the halves of an update, the runner-up would seem for a moment to have moved up.
		if !t.shifts && t.host.Release == plan.EachRow && (kind != changelog.UpdateBefore || i+1 == batch.Len) {
			t.showChanges()
		}
	}
	if t.host.Release == plan.EachRow {
		t.release()
	}
	return nil
}

// isOutranked reports whether a row's prefix alone shows that it can never have a place.
func (t *topN) isOutranked(key int32, prefix uint64) bool {
	items := t.leaders.At(key).items
	if t.updating || t.node.Function != plan.RowNumber || int64(len(items)) != t.node.Places.To {
		return false
	}
	last := items[len(items)-1].Prefix
	return prefix > last || prefix == last && !t.node.LaterFirst && t.isWhole(prefix)
}

func (t *topN) add(key int32, prefix uint64, batch *vec.Batch, row int) {
	if t.isOutranked(key, prefix) {
		return
	}
	item := state.Item{Prefix: prefix, ID: t.rows.AddEncoded(key, t.codec, batch.Columns, row)}
	if t.shifts {
		t.shiftIn(key, item)
	} else {
		t.place(key, item)
	}
}

// shiftIn is [topN.place] that emits the new row at its place, and each row after it one place further down.
func (t *topN) shiftIn(key int32, item state.Item) {
	top, places := t.leaders.At(key), t.node.Places
	t.noteArrival(item.ID)
	at := t.search(top.items, item)
	top.items = append(t.withRoom(top.items), state.Item{ID: state.None})
	row := t.rows.Get(item.ID)
	for count := len(top.items); at < count && int64(at) < places.To; at++ {
		displaced, old := top.items[at], ""
		if at < count-1 {
			old = t.rows.Get(displaced.ID)
		}
		if place := int64(at) + 1; place >= places.From {
			t.replace(old, row, place)
		}
		top.items[at], item, row = item, displaced, old
	}
	if item.ID != state.None {
		top.items = top.items[:places.To]
		t.rows.Remove(key, item.ID)
	}
}

// withRoom takes a partition that gets a second row straight to its full size, if that is small.
func (t *topN) withRoom(items []state.Item) []state.Item {
	const small = 16
	if cap(items) == 1 {
		return slices.Grow(items, int(min(t.node.Places.To, small-1)))
	}
	return items
}

// search returns how many of the sorted items come before one.
func (t *topN) search(items []state.Item, item state.Item) int {
	low, high := 0, len(items)
	for low < high {
		middle := (low + high) / 2
		if other := items[middle]; other.Prefix < item.Prefix || other.Prefix == item.Prefix && t.rest.Compare(other, item) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (t *topN) noteArrival(id int32) {
	t.arrived++
	t.arrivals.Grow(int(id) + 1)
	*t.arrivals.At(id) = t.arrived
}

// place ranks a stored row as the latest to arrive.
func (t *topN) place(key int32, item state.Item) {
	top := t.leaders.At(key)
	t.noteArrival(item.ID)
	if next, ok := t.runnerUp(key); ok && t.rest.Compare(item, next) > 0 {
		t.rest.Insert(key, item)
		return
	}
	t.takeSnapshot(key)
	at := t.search(top.items, item)
	top.items = slices.Insert(t.withRoom(top.items), at, item)
	fit := t.fitting(top.items)
	t.cross(top, at, entering)
	t.cross(top, fit, leaving)
	for _, displaced := range top.items[fit:] {
		if t.updating {
			t.rest.Insert(key, displaced)
		} else {
			t.remove(key, displaced.ID)
		}
	}
	top.items = top.items[:fit]
}

func (t *topN) runnerUp(key int32) (state.Item, bool) {
	if !t.updating {
		return state.Item{}, false
	}
	return t.rest.Min(key)
}

func (t *topN) retract(key int32, prefix uint64, row string) bool {
	t.vacated = append(t.vacated, key)
	item := state.Item{Prefix: prefix, ID: t.rows.Withdraw(key, row)}
	if item.ID == state.None {
		return false
	}
	top := t.leaders.At(key)
	if at := t.search(top.items, item); at < len(top.items) && top.items[at] == item {
		t.takeSnapshot(key)
		t.cross(top, at, leaving)
		top.items = slices.Delete(top.items, at, at+1)
		t.refill(key, top)
	} else {
		t.rest.Delete(key, item)
	}
	t.remove(key, item.ID)
	return true
}

func (t *topN) refill(key int32, top *leaders) {
	for next, ok := t.rest.Min(key); ok; next, ok = t.rest.Min(key) {
		count := len(top.items)
		if top.items = append(top.items, next); t.fitting(top.items) == count {
			top.items = top.items[:count]
			return
		}
		t.rest.Delete(key, next)
		t.cross(top, count, entering)
	}
}

func (t *topN) remove(key, id int32) {
	if t.crosses || *t.arrivals.At(id) <= t.lastShownRow {
		t.removed = append(t.removed, removedRow{key, id})
	} else {
		t.rows.Remove(key, id)
	}
}

// fitting returns how many of the sorted items have a place within the limit.
func (t *topN) fitting(items []state.Item) int {
	if limit := t.node.Places.To; t.node.Function == plan.RowNumber || int64(len(items)) <= limit {
		return int(min(int64(len(items)), limit))
	}
	var place int64
	for i := range items {
		if place = t.placeOf(items, i, place); place > t.node.Places.To {
			return i
		}
	}
	return len(items)
}

// placeOf returns the place of the i-th item, given that of the one before.
func (t *topN) placeOf(items []state.Item, i int, previous int64) int64 {
	switch {
	case t.node.Function == plan.RowNumber || i == 0:
	case items[i].Prefix == items[i-1].Prefix && t.compareValues(items[i].ID, items[i-1].ID) == 0:
		return previous
	case t.node.Function == plan.DenseRank:
		return previous + 1
	}
	return int64(i) + 1
}

func (t *topN) EndEpoch() error {
	if t.host.Release != plan.AtEnd {
		t.release()
	}
	return nil
}

func (t *topN) Finish() error {
	t.release()
	return nil
}

// release emits what has changed, and drops the partitions that have no rows left.
func (t *topN) release() {
	t.showChanges()
	t.out.Flush()
	for _, key := range t.vacated {
		if t.rows.First(key) == state.None {
			*t.leaders.At(key) = leaders{}
			t.expiry.Forget(key)
			t.keys.Delete(key)
		}
	}
	t.vacated = t.vacated[:0]
}

func (t *topN) Wake(now int64) error {
	t.release()
	t.expire(now, func(key int32) {
		*t.leaders.At(key) = leaders{}
		t.rest.Clear(key)
		t.rows.Clear(key)
	})
	return nil
}

func (t *topN) StateSize() int { return t.keys.Len() + t.rows.Len() }
