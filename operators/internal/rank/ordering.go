package rank

import (
	"math"

	"github.com/freshet-sql/freshet/internal/vec"
)

// ordering abbreviates rows to prefixes of their place in an order, which settle most comparisons.
type ordering struct {
	order     []vec.SortKey
	oneNumber bool     // the order is by a single key of the Int layout
	prefixes  []uint64 // of the batch in hand
}

func newOrdering(order []vec.SortKey) ordering {
	return ordering{order: order, oneNumber: len(order) == 1 && vec.LayoutOf(order[0].Type) == vec.Int}
}

// abbreviate returns the prefix of each row. It is valid until the next call.
func (o *ordering) abbreviate(batch *vec.Batch) []uint64 {
	prefixes := vec.Resized(o.prefixes, batch.Len)
	if o.prefixes = prefixes; len(o.order) == 0 {
		clear(prefixes)
		return prefixes
	}
	by := &o.order[0]
	column := batch.Columns[by.Column]
	if column.Layout == vec.Int && !column.HasNulls() {
		flip := by.Prefix(vec.IntValue(0))
		for row, value := range column.Ints {
			prefixes[row] = uint64(value) ^ flip
		}
		return prefixes
	}
	for row := range prefixes {
		prefixes[row] = by.Prefix(column.Get(row))
	}
	return prefixes
}

// isWhole reports whether all rows with a prefix are equal in the order.
// NULL shares its prefix with the least or the greatest number.
func (o *ordering) isWhole(prefix uint64) bool {
	return len(o.order) == 0 || o.oneNumber && prefix != 0 && prefix != math.MaxUint64
}
