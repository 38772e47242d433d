package window

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// track makes each slice a scope of the journal.
func (s *slicer) track() {
	journal := s.host.Journal
	s.Keeper = journal
	journal.Scopes(len(s.nameOf(&slice{})), s.restoredSlice)
	journal.AfterRestore(func() error {
		if s.watermark = s.restoredWatermark(); s.window.Processing {
			s.uneven = true
			return nil
		}
		return s.coalesce()
	})
}

// nameOf returns the name of a slice's scope. In event time, the watermark tells which windows have closed.
// By the clock, each instance has got to a window of its own when a barrier comes, so the name must tell.
func (s *slicer) nameOf(part *slice) []int64 {
	if s.window.Processing {
		return []int64{part.end, part.next}
	}
	return []int64{part.end}
}

func (s *slicer) newSlice(end, next, last int64) *slice {
	part := &slice{groups: s.newGroups(), end: end, next: next, last: last}
	if s.host.Journal == nil {
		return part
	}
	part.scope = s.host.Journal.Scope(s.nameOf(part)...)
	part.log = part.keys.Track(part.scope, saved.Totals, part.set.Contents())
	part.set.Track(part.scope, part.keys)
	return part
}

func (s *slicer) restoredSlice(name []int64) (*state.Journal, error) {
	end := name[0]
	first, last := s.grid.windowsOf(end)
	next := first
	if s.window.Processing {
		next = name[1]
	}
	for watermark := s.restoredWatermark(); next < last && s.grid.closesAt(next) <= watermark; {
		next += s.grid.Step
	}
	if next < first || next > last || (next-first)%s.grid.Step != 0 {
		return nil, saved.ErrMalformed
	}
	at, found := slices.BinarySearchFunc(s.open, &slice{end: end, next: next}, byNextWindow)
	if !found {
		s.open = slices.Insert(s.open, at, s.newSlice(end, next, last))
	}
	return s.open[at].scope, nil
}

func byNextWindow(a, b *slice) int {
	return cmp.Or(cmp.Compare(a.next, b.next), cmp.Compare(a.end, b.end))
}

// coalesce merges the restored slices that one instance would have as one. All must have got to the same window.
func (s *slicer) coalesce() error {
	s.uneven, s.tally = false, tally{}
	for i := 1; i < len(s.open); {
		into, part := s.open[i-1], s.open[i]
		closedSteps := s.grid.Kind == plan.Cumulate && into.last == part.last && part.end < part.next
		if into.end != part.end && !closedSteps {
			i++
			continue
		}
		part.scope.Close()
		if err := s.merge(into.groups, part.groups); err != nil {
			return err
		}
		s.open = slices.Delete(s.open, i, i+1)
	}
	return nil
}
