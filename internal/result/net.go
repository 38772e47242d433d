package result

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/state"
)

// net sums a retract stream by distinct row, so it never holds more than the table before and the table after.
type net struct {
	layouts []vec.Layout
	rows    *state.Keys
	weights paged.Array[int64]
}

func newNet(layouts []vec.Layout) *net { return &net{layouts: layouts, rows: state.NewKeys(layouts)} }

func (n *net) add(batch *vec.Batch) {
	ids := n.rows.Add(batch.Columns, batch.Len)
	n.weights.Grow(n.rows.Bound())
	for row, id := range ids {
		*n.weights.At(id) += 1 - 2*vec.Bit(batch.Kind(row).Retracts())
	}
	for _, id := range ids {
		if *n.weights.At(id) == 0 {
			n.rows.Delete(id)
		}
	}
}

// changes returns the deletes, then the inserts and updates. It knows an update by its key, if that is not nil.
func (n *net) changes(key []int) *vec.Batch {
	var retracted, added []int32
	for id := range int32(n.rows.Bound()) {
		for range *n.weights.At(id) {
			added = append(added, id)
		}
		for range -*n.weights.At(id) {
			retracted = append(retracted, id)
		}
	}
	replaced := n.pair(retracted, added, key)
	var ids []int32
	var kinds []changelog.Kind
	for _, id := range retracted {
		if id != state.None {
			ids, kinds = append(ids, id), append(kinds, changelog.Delete)
		}
	}
	for _, id := range added {
		if old, ok := replaced[id]; ok {
			ids, kinds = append(ids, old, id), append(kinds, changelog.UpdateBefore, changelog.UpdateAfter)
		} else {
			ids, kinds = append(ids, id), append(kinds, changelog.Insert)
		}
	}
	return &vec.Batch{Len: len(ids), Columns: n.rows.Take(ids), Kinds: kinds}
}

// pair returns the retracted row that each added one replaces, and blanks those in retracted.
func (n *net) pair(retracted, added []int32, key []int) map[int32]int32 {
	if key == nil {
		return nil
	}
	keysOf := func(ids []int32) []*vec.Vector { return (&vec.Batch{Columns: n.rows.Take(ids)}).Pick(key) }
	var layouts []vec.Layout
	for _, position := range key {
		layouts = append(layouts, n.layouts[position])
	}
	keys, positions, replaced := state.NewKeys(layouts), map[int32]int{}, map[int32]int32{}
	for i, id := range keys.Add(keysOf(retracted), len(retracted)) {
		positions[id] = i
	}
	for i, id := range keys.Find(keysOf(added), len(added)) {
		if at, ok := positions[id]; ok {
			replaced[added[i]], retracted[at] = retracted[at], state.None
			delete(positions, id)
		}
	}
	return replaced
}
