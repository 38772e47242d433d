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
	totals := g.set.Contents()
	g.log = g.keys.Track(journal, saved.Totals, state.Contents{
		Append: func(b []byte, id int32) []byte { return g.appendRest(totals.Append(b, id), id) },
		Read: func(r *saved.Reader, id int32) {
			totals.Read(r, id)
			g.readRest(r, id)
			restored(id)
		},
		Warm: func(ids []int32) { totals.Warm(ids); g.expiry.Warm(ids) },
	})
	g.set.Track(journal, g.keys)
	g.host.TrackExpiry(g.expiry)
}

func (g *groups) appendRest(b []byte, id int32) []byte {
	if b = g.expiry.AppendTouched(b, id); g.global {
		b = saved.AppendBool(b, g.showsEmpty)
	}
	return b
}

func (g *groups) readRest(r *saved.Reader, id int32) {
	if g.expiry.ReadTouched(r, id); g.global {
		g.showsEmpty = r.Bool()
	}
}

// restored makes a group that was held for the end of the input one that has yet to be shown.
func (f *folding) restored(id int32) {
	if f.host.Release == plan.AtEnd {
		f.marked.Grow(int(id) + 1)
		*f.marked.At(id), f.touched, f.existed = true, append(f.touched, id), append(f.existed, false)
	}
}
