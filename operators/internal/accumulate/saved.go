package accumulate

import (
	"fmt"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// cellKeeper is an accumulator whose state for a group is written whole, within the group's entry.
type cellKeeper interface {
	appendCell(b []byte, group int32) []byte
	// readCell is not called for a cell of no bytes, which leaves the group empty.
	readCell(r *saved.Reader, group int32)
}

// tracker is an accumulator that needs the journal: for entries of its own, or for [state.Journal.Fail].
type tracker interface{ track(place) }

// place is where the entries of one call go.
type place struct {
	journal *state.Journal
	section saved.Section
	groups  state.Namer
	args    []vec.Layout
}

// Track gives an entry to each value that the calls of an empty set keep one by one. The rest of their
// state is for the owner to put into an entry for each group, by [Set.AppendCells].
// A group must keep its name until it has been cleared.
func (s *Set) Track(journal *state.Journal, groups state.Namer) {
	if journal == nil {
		return
	}
	for i, a := range s.accumulators {
		at := place{journal: journal, section: saved.Elements(i), groups: groups, args: layoutsOf(s.program.calls[i].Args)}
		if t, ok := a.(tracker); ok {
			t.track(at)
		} else if _, ok := a.(cellKeeper); !ok {
			journal.Fail(fmt.Errorf("the state of %s cannot be saved", s.program.calls[i].Name))
		}
	}
	for _, values := range s.distinct {
		values.track(journal, groups)
	}
}

// AppendCells writes a part for each call, as an entry of [saved.Totals] starts.
func (s *Set) AppendCells(b []byte, group int32) []byte {
	for _, a := range s.accumulators {
		var start int
		b, start = saved.BeginPart(b)
		if keeper, ok := a.(cellKeeper); ok {
			b = keeper.appendCell(b, group)
		}
		b = saved.EndPart(b, start)
	}
	return b
}

// warmCells is the [state.Contents.Warm] of [Set.AppendCells].
func (s *Set) warmCells(groups []int32) {
	for _, a := range s.accumulators {
		if cells, ok := a.(interface{ Warm([]int32) }); ok {
			cells.Warm(groups)
		}
	}
}

// ReadCells reads what [Set.AppendCells] wrote into an empty group, for which there must be room.
func (s *Set) ReadCells(r *saved.Reader, group int32) {
	for _, a := range s.accumulators {
		// The part is read through r itself, since a reader of its own would be allocated.
		part, rest := r.Part(), *r
		*r = saved.NewReader(part)
		if keeper, ok := a.(cellKeeper); ok && r.More() {
			keeper.readCell(r, group)
		}
		rest.Require(!r.More() && r.Err() == nil)
		*r = rest
	}
}

// items is the coding of rows that are packed like nested values.
type items struct {
	layouts []vec.Layout
	packed  []byte
}

func (*items) AppendSaved(b []byte, packed string) []byte {
	for _, item := range vec.Items(packed) {
		b = saved.AppendValue(b, item)
	}
	return b
}

func (c *items) ReadSaved(r *saved.Reader) string {
	c.packed = c.packed[:0]
	for _, layout := range c.layouts {
		c.packed = vec.AppendItem(c.packed, r.ValueOf(layout))
	}
	return vec.View(c.packed)
}

func (s *sequence) track(at place) {
	s.rows.TrackIn(at.journal, at.section, state.RowForm{Keys: at.groups, Coding: &items{layouts: at.args[:s.width]}})
}

func (b *bag) track(at place) {
	count := state.Contents{
		Append: func(bytes []byte, id int32) []byte { return saved.AppendInt(bytes, *b.counts.At(id)) },
		Read: func(r *saved.Reader, id int32) {
			b.counts.Grow(int(id) + 1)
			*b.counts.At(id) = r.Int64()
			if r.Require(*b.counts.At(id) > 0); b.ordered != nil {
				b.ordered.Insert(b.values.KeyOf(id), state.Item{Prefix: b.key.Prefix(b.get(id)), ID: id})
			}
		},
	}
	b.values.TrackIn(at.journal, at.section, state.RowForm{Keys: at.groups, Coding: &items{layouts: at.args[:1]}, More: count})
}
