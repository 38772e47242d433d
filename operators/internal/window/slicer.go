package window

import (
	"cmp"
	"iter"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// slicer aggregates each row once, into its slice, and merges a window's slices when it closes.
type slicer struct {
	dataflow.Keeper
	input
	keys      []*expr.Column
	program   *accumulate.Program
	open      []*slice // in time order
	watermark int64
	// uneven means that open has come from instances that had got to different windows, and is in order of those.
	uneven bool
	tally  tally

	sliceOfRow []int64
	weights    []int32
	bounds     bounds
}

type slice struct {
	*groups
	end int64
	// next and last are the first and last open windows that hold it.
	next, last int64
	scope      *state.Journal
}

// groups is the accumulators of some span of time. It is dropped whole, never key by key.
type groups struct {
	keys  op.Keyed
	set   *accumulate.Set
	sizes paged.Array[int64]
	log   *state.Log
}

func (s *slicer) newGroups() *groups {
	return &groups{keys: op.NewKeyed(s.layout, s.keys), set: s.program.NewSet()}
}

func (g *groups) grow() {
	g.set.Grow(g.keys.Bound())
	g.sizes.Grow(g.keys.Bound())
}

func (s *slicer) Process(_ int, batch *vec.Batch) error {
	times, err := s.times(batch)
	if err != nil {
		return err
	}
	s.sliceOfRow = s.grid.slices(s.sliceOfRow, times)
	for end, rows := range byValue(batch, s.sliceOfRow) {
		switch first, last := s.grid.windowsOf(end); {
		case first > last: // between two windows
		case s.grid.closesAt(last) <= s.watermark:
			dropLate(s.host, 0, rows)
		default:
			if err := s.add(s.slice(end, first, last), rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// slice returns a slice that is in some open window, making it if need be.
func (s *slicer) slice(end, first, last int64) *slice {
	if s.grid.Kind == plan.Cumulate && len(s.open) > 0 {
		// The closed steps of a CUMULATE have become one slice, which holds whatever a row for them may retract.
		if oldest := s.open[0]; oldest.last == last && max(end, oldest.end) < oldest.next {
			return oldest
		}
	}
	at, found := slices.BinarySearchFunc(s.open, end, func(s *slice, end int64) int { return cmp.Compare(s.end, end) })
	if !found {
		for s.grid.closesAt(first) <= s.watermark {
			first += s.grid.Step
		}
		s.open = slices.Insert(s.open, at, s.newSlice(end, first, last))
		s.tally.add(s.open[at], 1)
	}
	return s.open[at]
}

func (s *slicer) add(to *slice, batch *vec.Batch) error {
	s.tally.add(to, -1)
	defer s.tally.add(to, 1)
	ids := to.keys.Of(batch)
	to.grow()
	to.log.ChangeAll(ids)
	s.weights = countRows(s.host, &to.sizes, batch, ids, s.weights)
	return to.set.Update(batch, ids, s.weights, nil)
}

func (s *slicer) Due() (int64, bool) {
	if len(s.open) == 0 {
		return 0, false
	}
	return s.grid.closesAt(s.open[0].next), true
}

func (s *slicer) Advance(watermark int64) (int64, error) {
	s.watermark = watermark
	for due, ok := s.Due(); ok && due <= watermark; due, ok = s.Due() {
		if err := cmp.Or(s.host.Lifetime().Err(), s.close(s.open[0].next)); err != nil {
			return 0, err
		}
		if s.uneven {
			slices.SortFunc(s.open, byNextWindow)
		}
	}
	if s.uneven {
		return watermark, s.coalesce()
	}
	return watermark, nil
}

// close emits a window, and frees the slices that no later one holds.
func (s *slicer) close(window int64) error {
	s.tally.counted = false
	count := 1
	for count < len(s.open) && s.open[count].next == window {
		count++
	}
	// The first slice can take in the others if this is its last window, or if each of its later ones holds them all.
	total, rest := s.open[0].groups, s.open[1:count]
	if s.grid.Kind != plan.Cumulate && s.open[0].last > window && count > 1 {
		total, rest = s.newGroups(), s.open[:count]
	}
	for _, part := range rest {
		if err := s.merge(total, part.groups); err != nil {
			return err
		}
	}
	finished := 0
	for i, part := range s.open[:count] {
		if part.next += s.grid.Step; part.next > part.last || s.grid.Kind == plan.Cumulate && i > 0 {
			finished++
			part.scope.Close()
		} else if s.window.Processing {
			part.scope.Rename(s.nameOf(part)...)
		}
	}
	if s.grid.Kind == plan.Cumulate {
		s.open[count-1] = s.open[0]
	}
	clear(s.open[:finished])
	s.open = s.open[finished:]
	return s.emit(total, window)
}

// inUse yields the numbers of the groups that have rows, a batch at a time.
func (s *slicer) inUse(g *groups) iter.Seq[[]int32] {
	var ids []int32
	for id := range int32(g.keys.Bound()) {
		if *g.sizes.At(id) > 0 {
			ids = append(ids, id)
		}
	}
	return slices.Chunk(ids, s.host.BatchSize())
}

func (s *slicer) merge(total, part *groups) error {
	for ids := range s.inUse(part) {
		into := total.keys.Add(part.keys.Take(ids), len(ids))
		total.grow()
		total.log.ChangeAll(into)
		for i, id := range ids {
			*total.sizes.At(into[i]) += *part.sizes.At(id)
		}
		if err := total.set.Merge(into, part.set, ids); err != nil {
			return err
		}
	}
	return nil
}

func (s *slicer) emit(g *groups, window int64) error {
	start, last := s.grid.startOf(window), s.grid.lastTime(window)
	for ids := range s.inUse(g) {
		values := s.program.NewVectors()
		if err := g.set.AppendValues(values, ids); err != nil {
			return err
		}
		for range ids {
			s.bounds.add(start, window, last)
		}
		s.host.Emit(&vec.Batch{Len: len(ids), Columns: slices.Concat(g.keys.Take(ids), values, s.bounds.take())})
	}
	return nil
}
