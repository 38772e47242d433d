package accumulate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The ids and times of a stream mostly rise. While a group's values do, [seenValues] keeps its list sorted,
// greatest first, and finds a value's place near the head. That spares a large index, where each new value
// misses the cache. A group whose values do otherwise goes into the index, for as long as it has any.
const (
	deepestWalk = 8
	// cachedEntries is how many of the latest entries are quicker to visit than the index.
	cachedEntries = 1 << 17
)

// sortDistinct chooses sorted lists where there is one integer argument, and the order of rows matters to no call.
func (p *Program) sortDistinct() {
	for _, s := range p.sharings {
		s.sorts = slices.Equal(s.layouts[1:], []vec.Layout{vec.Int}) && !slices.ContainsFunc(s.calls, func(call int) bool {
			return p.calls[call].Go != nil || !slices.Contains([]string{"COUNT", "SUM", "AVG", "MIN", "MAX"}, p.calls[call].Name)
		})
	}
}

// markSorted does the work of [seenValues.mark] for the groups with sorted lists, and returns the other rows.
func (s *seenValues) markSorted(key []*vec.Vector, groups []int32, calls []callSet) []int32 {
	s.warmHeads(groups)
	rest := s.rest[:0]
	for row, group := range groups {
		entry := state.None
		if head := s.heads.At(group); !head.indexed {
			if entry = s.place(head, key, row); entry == state.None {
				s.index(head)
			}
		}
		if entry == state.None {
			rest = append(rest, int32(row))
		} else {
			calls[row] = s.see(entry, calls[row])
		}
	}
	s.rest = rest
	return rest
}

// warmHeads brings the first entry of each sorted list into the cache, which walking them one by one would wait for in turn.
func (s *seenValues) warmHeads(groups []int32) {
	firsts, count := vec.Resized(s.rest, len(groups)), 0
	for _, group := range groups {
		head := s.heads.At(group)
		firsts[count] = head.first - 1
		count += int(vec.Bit(!head.indexed))
	}
	s.rest = firsts
	s.keys.Column(1).Warm(firsts[:count])
}

// place returns the entry of a row in a sorted list, adding it if it is new, or None if its place is too far down.
func (s *seenValues) place(head *listHead, key []*vec.Vector, row int) int32 {
	value, values, link := key[1].Ints[row], s.keys.Column(1), &head.first
	for range deepestWalk {
		next := *link - 1
		switch {
		case next != state.None && int(next) < s.keys.Bound()-cachedEntries:
			return state.None
		case next == state.None || values.Int(next) < value:
			entry := s.keys.Store(key, row)
			*s.links.At(entry), *link = *link, entry+1
			return entry
		case values.Int(next) == value:
			return next
		}
		link = s.links.At(next)
	}
	return state.None
}

func (s *seenValues) index(head *listHead) {
	head.indexed = true
	for next := head.first; next != 0; next = *s.links.At(next - 1) {
		s.keys.Index(next - 1)
	}
}
