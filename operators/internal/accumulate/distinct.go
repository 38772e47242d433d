package accumulate

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// distinctValues counts how often each group has seen each value of the same arguments,
// separately for each call that has them, since each may have its own filter.
type distinctValues struct {
	calls    []int
	retracts bool
	entries  *state.Keys        // the group, then the arguments
	counts   paged.Array[int32] // by entry, then by call
	ofGroup  state.Lists
	listed   paged.Array[bool]
	logs     []*state.Log // by call, if there are checkpoints

	groups vec.Vector
	unused []int32
}

func newDistinctValues(args []expr.Expr, call int, retracts bool) *distinctValues {
	layouts := []vec.Layout{vec.Int}
	for _, arg := range args {
		layouts = append(layouts, vec.LayoutOf(arg.Type()))
	}
	return &distinctValues{calls: []int{call}, retracts: retracts, entries: state.NewKeys(layouts)}
}

func (d *distinctValues) count(entry int32, call int) *int32 {
	return d.counts.At(entry*int32(len(d.calls)) + int32(call))
}

func (d *distinctValues) groupOf(entry int32) int32 {
	return int32(d.entries.Column(0).Get(entry).Int())
}

func (d *distinctValues) grow() {
	d.counts.Grow(d.entries.Bound() * len(d.calls))
	d.listed.Grow(d.entries.Bound())
}

// keepFirsts changes the weights of its calls to 1 for a value's first occurrence in a group,
// -1 for the retraction of its last, and otherwise 0.
func (d *distinctValues) keepFirsts(groups []int32, args []*vec.Vector, weights [][]int32) {
	d.groups.Resize(len(groups))
	for row, group := range groups {
		d.groups.Ints[row] = int64(group)
	}
	entries := d.entries.Add(append([]*vec.Vector{&d.groups}, args...), len(groups))
	d.grow()
	for i, call := range d.calls {
		if d.retracts {
			d.countOccurrences(entries, i, weights[call])
		} else {
			d.markOccurrences(entries, i, weights[call])
		}
	}
	d.logChanges(entries, weights)
	for row, entry := range entries {
		if listed := d.listed.At(entry); !*listed {
			*listed = true
			d.ofGroup.Append(groups[row], entry)
		} else if !d.retracts {
			continue
		}
		if !d.inUse(entry) {
			d.unused = append(d.unused, entry)
		}
	}
	for _, entry := range d.unused {
		d.remove(entry)
	}
	d.unused = d.unused[:0]
}

func (d *distinctValues) markOccurrences(entries []int32, call int, weights []int32) {
	for row, entry := range entries {
		seen := d.count(entry, call)
		*seen, weights[row] = *seen|weights[row], weights[row]&^*seen
	}
}

func (d *distinctValues) countOccurrences(entries []int32, call int, weights []int32) {
	for row, entry := range entries {
		count := d.count(entry, call)
		before := *count
		*count = max(before+weights[row], 0)
		weights[row] = min(*count, 1) - min(before, 1)
	}
}

func (d *distinctValues) inUse(entry int32) bool {
	for call := range d.calls {
		if *d.count(entry, call) > 0 {
			return true
		}
	}
	return false
}

func (d *distinctValues) remove(entry int32) {
	if listed := d.listed.At(entry); *listed {
		*listed = false
		for _, log := range d.logs {
			log.Remove(entry)
		}
		d.ofGroup.Remove(d.groupOf(entry), entry)
		d.entries.Delete(entry)
	}
}

func (d *distinctValues) clear(group int32) {
	for entry := d.ofGroup.First(group); entry != state.None; entry = d.ofGroup.First(group) {
		for call := range d.calls {
			*d.count(entry, call) = 0
		}
		d.remove(entry)
	}
}

// replay returns the values of some groups as rows for other groups, and sets its calls' weights to their counts.
func (d *distinctValues) replay(groups, into []int32, weights [][]int32) (targets []int32, args []*vec.Vector) {
	var entries []int32
	for i, group := range groups {
		for entry := d.ofGroup.First(group); entry != state.None; entry = d.ofGroup.Next(entry) {
			entries, targets = append(entries, entry), append(targets, into[i])
		}
	}
	for i, call := range d.calls {
		weights[call] = vec.Resized(weights[call], len(entries))
		for row, entry := range entries {
			weights[call][row] = *d.count(entry, i)
		}
	}
	return targets, d.entries.Take(entries)[1:]
}
