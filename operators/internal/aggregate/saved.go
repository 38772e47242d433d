package aggregate

import (
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// track gives each group an entry. restored is told of each one that a restore brings.
func (g *groups) track(restored func(id int32)) {
	journal := g.host.Journal
	if journal == nil {
		return
	}
	g.Keeper = journal
	g.log = g.keys.Track(journal, saved.Totals, state.Contents{
		Append: g.appendGroup,
		Read:   func(r *saved.Reader, id int32) { g.readGroup(r, id); restored(id) },
		Warm:   func(ids []int32) { g.set.WarmCells(ids); g.sizes.Warm(ids); g.expiry.Warm(ids) },
	})
	g.set.Track(journal, g.keys)
	g.host.TrackExpiry(g.expiry)
}

func (g *groups) appendGroup(b []byte, id int32) []byte {
	b = g.expiry.AppendTouched(saved.AppendInt(g.set.AppendCells(b, id), *g.sizes.At(id)), id)
	if g.global {
		b = saved.AppendBool(b, g.showsEmpty)
	}
	return b
}

func (g *groups) readGroup(r *saved.Reader, id int32) {
	if int(id) >= g.grown {
		g.grow()
	}
	g.set.ReadCells(r, id)
	*g.sizes.At(id) = r.Int64()
	if g.expiry.ReadTouched(r, id); g.global {
		g.showsEmpty = r.Bool()
	}
}

// restored makes a group that was held for the end of the input one that has yet to be shown.
func (f *folding) restored(id int32) {
	if f.host.Release == plan.AtEnd {
		*f.marks.At(id), f.touched, f.existed = 1, append(f.touched, id), append(f.existed, false)
	}
}
