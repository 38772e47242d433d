package aggregate

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// transition is one step in the life of a group. Its new values are at its own position in the
// vectors that come with it, and its old ones at before.
type transition struct {
	before          int32
	existed, exists bool
}

// differ turns transitions into changes.
type differ struct {
	host       op.Host
	omitBefore bool
	// repeats means that an update which changes nothing is emitted too, to renew the time to live of later state.
	repeats bool

	same               []int32
	keyRows, valueRows []int32
}

func (d *differ) emit(keys, values []*vec.Vector, steps []transition) {
	same := d.unchanged(values, steps)
	kinds := make([]changelog.Kind, 0, 2*(len(steps)-len(same)))
	d.keyRows, d.valueRows = d.keyRows[:0], d.valueRows[:0]
	add := func(kind changelog.Kind, row, valueRow int32) {
		kinds, d.keyRows, d.valueRows = append(kinds, kind), append(d.keyRows, row), append(d.valueRows, valueRow)
	}
	for i, step := range steps {
		switch row := int32(i); {
		case len(same) > 0 && same[0] == row:
			same = same[1:]
		case step.existed && step.exists:
			if !d.omitBefore {
				add(changelog.UpdateBefore, row, step.before)
			}
			add(changelog.UpdateAfter, row, row)
		case step.exists:
			add(changelog.Insert, row, row)
		case step.existed:
			add(changelog.Delete, row, step.before)
		}
	}
	if !slices.ContainsFunc(kinds, func(kind changelog.Kind) bool { return kind != changelog.Insert }) {
		kinds = nil
	}
	columns := append(d.host.Pool().TakeAll(keys, d.keyRows), d.host.Pool().TakeAll(values, d.valueRows)...)
	d.host.Emit(&vec.Batch{Len: len(d.keyRows), Columns: columns, Kinds: kinds})
}

// unchanged lists the updates that change no value. Each column narrows the list, often to nothing.
func (d *differ) unchanged(values []*vec.Vector, steps []transition) []int32 {
	same := d.same[:0]
	for row, step := range steps {
		if step.existed && step.exists && !d.repeats {
			same = append(same, int32(row))
		}
	}
	for _, column := range values {
		if column.Layout == vec.Int && !column.HasNulls() {
			same = slices.DeleteFunc(same, func(row int32) bool { return column.Ints[row] != column.Ints[steps[row].before] })
		} else {
			same = slices.DeleteFunc(same, func(row int32) bool { return column.Get(int(row)) != column.Get(int(steps[row].before)) })
		}
	}
	d.same = same
	return same
}
