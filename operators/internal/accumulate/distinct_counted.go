package accumulate

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
)

// countedValues is [distinctValues] for an input that retracts. It counts how often each value occurs.
type countedValues struct {
	entries
	counts  paged.Array[int32] // by entry, then by call
	listed  paged.Array[bool]  // whether some count is not zero, and the entry in its group's list
	ofGroup state.Lists
}

func (c *countedValues) at(entry int32, call int) *int32 {
	return c.counts.At(entry*int32(len(c.calls)) + int32(call))
}

func (c *countedValues) count(entry int32, call int) int32 { return *c.at(entry, call) }

func (c *countedValues) grow() {
	c.counts.Grow(c.keys.Bound() * len(c.calls))
	c.listed.Grow(c.keys.Bound())
}

func (c *countedValues) keepFirsts(feeds []feed, _ bool) {
	in := feeds[c.calls[0]]
	ids := c.keys.Add(c.keyOf(in.groups, in.args), len(in.groups))
	c.grow()
	for i, call := range c.calls {
		c.weights[i] = append(c.weights[i][:0], feeds[call].weights...)
		feeds[call].weights = c.weights[i]
	}
	c.rows = c.rows[:0] // the entries that may be out of use; a later row may still need their numbers
	for row, entry := range ids {
		inUse := c.apply(entry, row)
		if c.list(in.groups[row], entry, inUse); !inUse {
			c.rows = append(c.rows, entry)
		}
		if len(in.emptied) > 0 && int(in.emptied[0]) == row {
			c.rows, in.emptied = c.unlist(in.groups[row], c.rows), in.emptied[1:]
		}
	}
	c.deleteUnlisted(c.rows)
}

// apply counts a row for each call, and reports whether its value is then in use.
func (c *countedValues) apply(entry int32, row int) (inUse bool) {
	for i := range c.calls {
		before, weight := c.count(entry, i), &c.weights[i][row]
		after := max(before+*weight, 0)
		*weight, inUse = min(after, 1)-min(before, 1), inUse || after > 0
		c.set(entry, i, after)
	}
	return inUse
}

func (c *countedValues) set(entry int32, call int, count int32) {
	switch *c.at(entry, call) = count; {
	case c.logs == nil:
	case count > 0:
		c.logs[call].Change(entry)
	default:
		c.logs[call].Remove(entry)
	}
}

func (c *countedValues) list(group, entry int32, inUse bool) {
	listed := c.listed.At(entry)
	switch {
	case inUse && !*listed:
		c.ofGroup.Append(group, entry)
	case !inUse && *listed:
		c.ofGroup.Remove(group, entry)
	}
	*listed = inUse
}

// unlist zeroes the counts of a group, and appends their entries to some others.
func (c *countedValues) unlist(group int32, unlisted []int32) []int32 {
	for entry := c.ofGroup.First(group); entry != state.None; entry = c.ofGroup.First(group) {
		for call := range c.calls {
			c.set(entry, call, 0)
		}
		c.list(group, entry, false)
		unlisted = append(unlisted, entry)
	}
	return unlisted
}

func (c *countedValues) deleteUnlisted(ids []int32) {
	for _, entry := range ids {
		if !*c.listed.At(entry) {
			c.unlog(entry)
			c.keys.Delete(entry)
		}
	}
}

func (c *countedValues) clear(group int32) {
	c.rows = c.unlist(group, c.rows[:0])
	c.deleteUnlisted(c.rows)
}

func (c *countedValues) replay(feeds []feed, groups, into []int32) {
	var ids, targets []int32
	for i, group := range groups {
		for entry := c.ofGroup.First(group); entry != state.None; entry = c.ofGroup.Next(entry) {
			ids, targets = append(ids, entry), append(targets, into[i])
		}
	}
	c.asRows(feeds, ids, targets, c.count)
}

func (c *countedValues) track(journal *state.Journal, groups state.Namer) {
	c.trackCounts(journal, groups, c.count, func(entry int32, call int, count int32) {
		c.grow()
		*c.at(entry, call) = count
		c.list(c.groupOf(entry), entry, true)
	})
}
