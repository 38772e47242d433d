package state

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Net sums the changes of a retract stream for each distinct row, and forgets a row whose sum is zero.
// So it never holds more than the table before and the table after.
type Net struct {
	codec   *Codec
	rows    *Rows
	weights paged.Array[int64]
	key     []int
	keys    *Keys // nil without a key
}

// NewNet returns an empty sum of rows of a codec. key holds the positions of the columns that identify a row, or is nil.
func NewNet(codec *Codec, key []int) *Net {
	n := &Net{codec: codec, rows: NewRetractableRows(), key: key}
	if key != nil {
		layouts := make([]vec.Layout, len(key))
		for i, position := range key {
			layouts[i] = codec.layouts[position]
		}
		n.keys = NewKeys(layouts)
	}
	return n
}

// Len returns how many distinct rows there are.
func (n *Net) Len() int { return n.rows.Len() }

// Add sums up the changes of a batch.
func (n *Net) Add(batch *vec.Batch) {
	for i, row := range n.codec.Encode(batch.Columns, batch.Len) {
		id := n.rows.Find(0, row)
		if id == None {
			id = n.rows.Add(0, row)
			n.weights.Grow(n.rows.Bound())
			*n.weights.At(id) = 0
		}
		weight := n.weights.At(id)
		if *weight += 1 - 2*vec.Bit(batch.Kind(i).Retracts()); *weight == 0 {
			n.rows.Retract(0, row)
		}
	}
}

// Drain returns the rows that are left, each as often as its sum says, and forgets them.
func (n *Net) Drain() (retracted, added []string) {
	for id := n.rows.First(0); id != None; id = n.rows.Next(id) {
		for range *n.weights.At(id) {
			added = append(added, n.rows.Get(id))
		}
		for range -*n.weights.At(id) {
			retracted = append(retracted, n.rows.Get(id))
		}
	}
	n.rows.Clear(0)
	return retracted, added
}

// DrainChanges is [Net.Drain] as changes: the deletes first, then the inserts and updates. It knows an update by its key.
func (n *Net) DrainChanges(each func(kind changelog.Kind, row string)) {
	retracted, added := n.Drain()
	replaced := n.pair(retracted, added)
	for _, row := range retracted {
		if row != "" {
			each(changelog.Delete, row)
		}
	}
	for i, row := range added {
		if replaced[i] == "" {
			each(changelog.Insert, row)
		} else {
			each(changelog.UpdateBefore, replaced[i])
			each(changelog.UpdateAfter, row)
		}
	}
}

// pair returns the retracted row that each added one replaces, and blanks those in retracted.
func (n *Net) pair(retracted, added []string) []string {
	replaced := make([]string, len(added))
	if n.keys == nil || len(retracted) == 0 {
		return replaced
	}
	oldKeys := slices.Clone(n.keys.Add(n.keyColumns(retracted), len(retracted)))
	positions := make([]int, n.keys.Bound())
	for i, key := range oldKeys {
		positions[key] = i
	}
	for i, key := range n.keys.Find(n.keyColumns(added), len(added)) {
		if key != None {
			replaced[i], retracted[positions[key]] = retracted[positions[key]], ""
		}
	}
	for _, key := range oldKeys {
		n.keys.Delete(key)
	}
	return replaced
}

func (n *Net) keyColumns(rows []string) []*vec.Vector {
	columns := make([]*vec.Vector, len(n.key))
	for i, position := range n.key {
		columns[i] = &vec.Vector{}
		n.codec.DecodeColumn(position, rows, columns[i])
	}
	return columns
}
