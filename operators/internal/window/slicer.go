package window

import (
	"cmp"
	"iter"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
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
	spare  []*groups

	sliceOfRow []int64
	ids        []int32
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
	keys op.Keyed
	set  *accumulate.Groups
	log  *state.Log
	most int // keys that it has held, in this use or an earlier one
}

// mostSpare is one for the next slice, and one for the total of the next window.
const mostSpare = 2

func (s *slicer) newGroups() *groups {
	if last := len(s.spare) - 1; last >= 0 {
		g := s.spare[last]
		s.spare = slices.Delete(s.spare, last, last+1)
		return g
	}
	return &groups{keys: op.NewKeyed(s.layout, s.keys), set: s.program.NewGroups()}
}

// retire keeps the memory of groups for a later span of time, which is likely to have as many keys.
// That spares it fresh memory, and a table that grows step by step.
func (s *slicer) retire(g *groups) {
	used := g.keys.Bound()
	if g.most = max(g.most, used); len(s.spare) == mostSpare || used < g.most/8 {
		return
	}
	g.keys.Reset()
	g.set.Reset()
	g.log, s.spare = nil, append(s.spare, g)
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
	to.set.Grow(to.keys.Bound())
	to.log.ChangeAll(ids)
	return to.set.Add(s.host.Context, batch, ids)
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
	if len(s.open) == 0 {
		s.spare = nil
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
		defer s.retire(total)
	}
	for _, part := range rest {
		if err := s.merge(total, part.groups); err != nil {
			return err
		}
	}
	if err := s.emit(total, window); err != nil {
		return err
	}
	finished := 0
	for i, part := range s.open[:count] {
		if part.next += s.grid.Step; part.next > part.last || s.grid.Kind == plan.Cumulate && i > 0 {
			finished++
			part.scope.Close()
			s.retire(part.groups)
		} else if s.window.Processing {
			part.scope.Rename(s.nameOf(part)...)
		}
	}
	if s.grid.Kind == plan.Cumulate {
		s.open[count-1] = s.open[0]
	}
	clear(s.open[:finished])
	s.open = s.open[finished:]
	return nil
}

// inUse yields the numbers of the groups that have rows, a batch at a time.
func (s *slicer) inUse(g *groups) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		s.ids = s.ids[:0]
		for id, last := int32(0), int32(g.keys.Bound()-1); id <= last; id++ {
			if g.set.Size(id) > 0 {
				s.ids = append(s.ids, id)
			}
			if len(s.ids) == s.host.BatchSize() || id == last && len(s.ids) > 0 {
				if !yield(s.ids) {
					return
				}
				s.ids = s.ids[:0]
			}
		}
	}
}

func (s *slicer) merge(total, part *groups) error {
	for ids := range s.inUse(part) {
		keys := vec.Batch{Columns: part.keys.TakeLent(s.host.Pool(), ids)}
		keys.Hold()
		into := total.keys.Add(keys.Columns, len(ids))
		keys.Release()
		total.set.Grow(total.keys.Bound())
		total.log.ChangeAll(into)
		if err := total.set.Merge(into, part.set, ids); err != nil {
			return err
		}
	}
	return nil
}

func (s *slicer) emit(g *groups, window int64) error {
	pool := s.host.Pool()
	for ids := range s.inUse(g) {
		values := s.program.Borrow(pool, len(ids))
		if err := g.set.AppendValues(values, ids); err != nil {
			return err
		}
		columns := append(g.keys.TakeLent(pool, ids), values...)
		for _, bound := range [...]int64{s.grid.startOf(window), window, s.grid.lastTime(window)} {
			column := pool.Vector(vec.Int, len(ids))
			for row := range column.Ints {
				column.Ints[row] = bound
			}
			columns = append(columns, column)
		}
		s.host.Emit(&vec.Batch{Len: len(ids), Columns: columns})
	}
	return nil
}
