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
	rows     *state.Rows
	arrivals paged.Array[int64] // by row
	arrived  int64
	leaders  paged.Array[leaders] // by partition
	rest     *state.Ordered

	// Since changes were last released:
	changed      []snapshot
	shown        []state.Item // what the snapshots index
	removed      []removedRow // rows that a snapshot may still need
	lastShownRow int64        // the arrival of the newest row that can be in a snapshot
	vacated      []int32      // partitions that may be empty

	places [2][]placed
}

type leaders struct {
	items   []state.Item
	changed bool
}

type snapshot struct {
	key        int32
	start, end int
}

type removedRow struct{ key, id int32 }

func newTopN(base partitions, updating bool) *topN {
	t := &topN{partitions: base, updating: updating, rows: state.NewRows()}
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
	for i, row := range t.codec.Encode(batch.Columns, batch.Len) {
		kind := batch.Kind(i)
		if !kind.Retracts() {
			t.add(keys[i], t.prefix(batch, i), row)
		} else if !t.retract(keys[i], t.prefix(batch, i), row) {
			t.host.Drop(dataflow.Unmatched, 0, batch, i)
		}
		// Between the halves of an update, the runner-up would seem for a moment to have moved up.
		if t.host.Release == plan.EachRow && (kind != changelog.UpdateBefore || i+1 == batch.Len) {
			t.showChanges()
		}
	}
	if t.host.Release == plan.EachRow {
		t.release()
	}
	return nil
}

func (t *topN) add(key int32, prefix uint64, row string) {
	top := t.leaders.At(key)
	count := len(top.items)
	if !t.updating && t.node.Function == plan.RowNumber && int64(count) == t.node.Places.To && prefix > top.items[count-1].Prefix {
		return
	}
	t.place(key, state.Item{Prefix: prefix, ID: t.rows.Add(key, row)})
}

// place ranks a stored row as the latest to arrive.
func (t *topN) place(key int32, item state.Item) {
	top := t.leaders.At(key)
	t.arrived++
	t.arrivals.Grow(t.rows.Bound())
	*t.arrivals.At(item.ID) = t.arrived
	if next, ok := t.runnerUp(key); ok && t.rest.Compare(item, next) > 0 {
		t.rest.Insert(key, item)
		return
	}
	t.takeSnapshot(key)
	at, _ := slices.BinarySearchFunc(top.items, item, t.rest.Compare)
	top.items = slices.Insert(top.items, at, item)
	fit := t.fitting(top.items)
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
	if at, leads := slices.BinarySearchFunc(top.items, item, t.rest.Compare); leads {
		t.takeSnapshot(key)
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
	}
}

func (t *topN) remove(key, id int32) {
	if *t.arrivals.At(id) <= t.lastShownRow {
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
