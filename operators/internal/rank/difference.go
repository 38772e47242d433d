package rank

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
)

// placed is a leader with its place.
type placed struct {
	state.Item
	place int64
}

// takeSnapshot notes a partition's leaders as they were shown, before their first change since.
func (t *topN) takeSnapshot(key int32) {
	if top := t.leaders.At(key); !top.changed {
		start := len(t.shown)
		if !t.crosses {
			t.shown = append(t.shown, top.items...)
		}
		top.changed, top.position = true, int32(len(t.changed))
		t.changed = append(t.changed, snapshot{key, start, len(t.shown)})
	}
}

func (t *topN) showChanges() {
	for _, old := range t.changed {
		top := t.leaders.At(old.key)
		if top.changed = false; !t.crosses {
			t.show(t.shown[old.start:old.end], top.items)
		}
	}
	if len(t.crossings) > 0 {
		t.showCrossings()
	}
	for _, row := range t.removed {
		t.rows.Remove(row.key, row.id)
	}
	t.changed, t.shown, t.removed, t.lastShownRow = t.changed[:0], t.shown[:0], t.removed[:0], t.arrived
}

// show emits what turns some leaders of a partition into others.
func (t *topN) show(before, after []state.Item) {
	if t.node.Positional() {
		t.showByPlace(before, after)
	} else {
		t.showByRow(before, after)
	}
}

// showByPlace updates each place whose row has changed.
func (t *topN) showByPlace(before, after []state.Item) {
	row := func(items []state.Item, i int) string {
		if i < len(items) {
			return t.rows.Get(items[i].ID)
		}
		return ""
	}
	for i := int(t.node.Places.From - 1); i < max(len(before), len(after)); i++ {
		if i >= min(len(before), len(after)) || before[i].ID != after[i].ID {
			t.replace(row(before, i), row(after, i), int64(i)+1)
		}
	}
}

// showByRow deletes the rows that have lost their place, and then inserts those that have won one.
func (t *topN) showByRow(before, after []state.Item) {
	if t.node.Function == plan.RowNumber {
		skip := int(t.node.Places.From - 1)
		before, after = withoutCommonEnds(before[min(skip, len(before)):], after[min(skip, len(after)):])
	}
	lost, won := t.withPlaces(0, before), t.withPlaces(1, after)
	arrivals := won[:0]
	for len(lost) > 0 || len(won) > 0 {
		order := t.compareHeads(lost, won)
		kept := order == 0 && (t.node.Number == nil || lost[0].place == won[0].place)
		if order <= 0 {
			if !kept {
				t.emit(changelog.Delete, t.rows.Get(lost[0].ID), lost[0].place)
			}
			lost = lost[1:]
		}
		if order >= 0 {
			if !kept {
				arrivals = append(arrivals, won[0])
			}
			won = won[1:]
		}
	}
	for _, row := range arrivals {
		t.emit(changelog.Insert, t.rows.Get(row.ID), row.place)
	}
}

func withoutCommonEnds(a, b []state.Item) (restOfA, restOfB []state.Item) {
	for len(a) > 0 && len(b) > 0 && a[0].ID == b[0].ID {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].ID == b[len(b)-1].ID {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// withPlaces numbers items and drops those before the first place shown. Row numbers were cut already.
func (t *topN) withPlaces(scratch int, items []state.Item) []placed {
	shown := t.places[scratch][:0]
	var place int64
	for i, item := range items {
		if place = t.placeOf(items, i, place); place >= t.node.Places.From || t.node.Function == plan.RowNumber {
			shown = append(shown, placed{item, place})
		}
	}
	t.places[scratch] = shown
	return shown
}

func (t *topN) compareHeads(a, b []placed) int {
	switch {
	case len(a) == 0:
		return 1
	case len(b) == 0:
		return -1
	}
	return t.rest.Compare(a[0].Item, b[0].Item)
}
