package rank

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/state"
)

// crossing is a row's move into or out of the places that are shown. Where rows are shown without
// their number, a change causes at most two, so they spare it a snapshot of all the leaders.
type crossing struct {
	state.Item
	partition int32 // its position among those that have changed
	weight    int32 // entering or leaving
}

const entering, leaving = 1, -1

// cross notes that the leader at an index, or else the first that is shown after it, enters or leaves.
func (t *topN) cross(top *leaders, at int, weight int32) {
	if index := max(int64(at), t.node.Places.From-1); t.crosses && index < int64(len(top.items)) {
		t.crossings = append(t.crossings, crossing{top.items[index], top.position, weight})
	}
}

// showCrossings emits what [topN.showByRow] would for each partition that has changed.
func (t *topN) showCrossings() {
	slices.SortFunc(t.crossings, func(a, b crossing) int {
		if a.partition != b.partition {
			return cmp.Compare(a.partition, b.partition)
		}
		return t.rest.Compare(a.Item, b.Item)
	})
	net := t.crossings[:0]
	for _, c := range t.crossings {
		if last := len(net) - 1; last >= 0 && net[last].ID == c.ID {
			net[last].weight += c.weight
		} else {
			net = append(net, c)
		}
	}
	slices.SortStableFunc(net, func(a, b crossing) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.weight, b.weight))
	})
	for _, c := range net {
		switch c.weight {
		case leaving:
			t.out.Add(changelog.Delete, t.rows.Get(c.ID))
		case entering:
			t.out.Add(changelog.Insert, t.rows.Get(c.ID))
		}
	}
	t.crossings = t.crossings[:0]
}
