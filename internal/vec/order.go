package vec

import (
	"encoding/binary"
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
)

// SortKey is one key of an ordering.
type SortKey struct {
	Column     int
	Type       changelog.Type
	Descending bool
	NullsFirst bool
}

// Compare orders two values of the key.
func (k *SortKey) Compare(a, b Value) int {
	reversed := k.Descending
	if a.IsNull() || b.IsNull() {
		reversed = !k.NullsFirst
	}
	if reversed {
		a, b = b, a
	}
	return Compare(a, b, k.Type)
}

// Prefix abbreviates a value of the key. Values whose prefixes differ sort as those do,
// so most comparisons need not fetch the values.
func (k *SortKey) Prefix(v Value) uint64 {
	var prefix uint64
	switch {
	case v.IsNull() && k.NullsFirst:
		return 0
	case v.IsNull():
		return math.MaxUint64
	case v.Layout() == Int:
		prefix = v.low ^ 1<<63
	case v.Layout() == Float:
		prefix = orderedFloatBits(v.Float())
	case v.Layout() == Wide:
		prefix = widePrefix(v, k.Type)
	case !types.IsNested(k.Type):
		var head [8]byte
		copy(head[:], v.text)
		prefix = binary.BigEndian.Uint64(head[:])
	}
	if k.Descending {
		return ^prefix
	}
	return prefix
}

func widePrefix(v Value, t changelog.Type) uint64 {
	if types.IsTimestamp(t) {
		return uint64(v.Wide().Hi) ^ 1<<63
	}
	if short, fits := v.Wide().Int64(); fits {
		return uint64(short) ^ 1<<63
	}
	return ^uint64(v.Wide().Hi >> 63)
}

// SameRows reports whether rows i and j agree in every column.
func SameRows(columns []*Vector, i, j int) bool {
	for _, column := range columns {
		if column.Get(i) != column.Get(j) {
			return false
		}
	}
	return true
}

// Layouts returns the layout of each type.
func Layouts(columns []changelog.Type) []Layout {
	layouts := make([]Layout, len(columns))
	for i, t := range columns {
		layouts[i] = LayoutOf(t)
	}
	return layouts
}

// Concat joins batches of the same columns into one.
func Concat(batches []*Batch) *Batch {
	if len(batches) == 1 {
		return batches[0]
	}
	rows := 0
	for _, b := range batches {
		rows += b.Len
	}
	joined := &Batch{Columns: make([]*Vector, len(batches[0].Columns))}
	for i, column := range batches[0].Columns {
		joined.Columns[i] = &Vector{Layout: column.Layout}
		joined.Columns[i].Resize(rows)
		joined.Columns[i].Resize(0)
	}
	for _, b := range batches {
		joined.AppendBatch(b)
	}
	return joined
}
