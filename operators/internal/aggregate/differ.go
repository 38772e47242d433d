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
	// repeats means that every update is emitted. One that changes nothing renews the time to live of later state.
	repeats bool

	same               []int32
	kinds              []changelog.Kind
	keyRows, valueRows []int32
}

// emit takes over the vectors of values, and any of keys that no one holds.
func (d *differ) emit(keys, values []*vec.Vector, steps []transition) {
	given := &vec.Batch{Len: len(steps), Columns: slices.Concat(keys, values)}
	given.Hold()
	defer given.Release()
	kinds := d.choose(steps, d.unchanged(values, steps))
	out := given
	if len(kinds) == len(steps) && !slices.ContainsFunc(kinds, changelog.Kind.Retracts) {
		for _, column := range values {
			column.Truncate(len(steps))
		}
	} else {
		pool := d.host.Pool()
		out = &vec.Batch{Len: len(kinds), Columns: append(pool.TakeAll(keys, d.keyRows), pool.TakeAll(values, d.valueRows)...)}
	}
	if slices.ContainsFunc(kinds, func(kind changelog.Kind) bool { return kind != changelog.Insert }) {
		out.Kinds = slices.Clone(kinds)
	}
	d.host.Emit(out)
}

// choose returns the kind of each change, and sets where its key and its values are.
func (d *differ) choose(steps []transition, same []int32) []changelog.Kind {
	most := 2 * len(steps)
	kinds, keyRows, valueRows := vec.Resized(d.kinds, most), vec.Resized(d.keyRows, most), vec.Resized(d.valueRows, most)
	count := 0
	add := func(kind changelog.Kind, row, valueRow int32) {
		kinds[count], keyRows[count], valueRows[count] = kind, row, valueRow
		count++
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
	d.kinds, d.keyRows, d.valueRows = kinds[:count], keyRows[:count], valueRows[:count]
	return d.kinds
}

// unchanged lists the updates that change no value. Each column narrows the list, often to nothing.
func (d *differ) unchanged(values []*vec.Vector, steps []transition) []int32 {
	if d.repeats {
		return nil
	}
	same := d.same[:0]
	for row, step := range steps {
		if step.existed && step.exists {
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
