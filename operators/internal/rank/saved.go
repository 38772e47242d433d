package rank

import (
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// trackKeys gives partitions entries of their own, which end in when they were last touched.
func (p *partitions) trackKeys(section saved.Section, contents state.Contents) {
	p.log = p.keys.Track(p.host.Journal, section, contents)
	p.host.TrackExpiry(p.expiry)
}

func (p *partitions) storedPrefix(row string) uint64 {
	if len(p.order) == 0 {
		return 0
	}
	return p.order[0].Prefix(p.codec.Value(row, p.order[0].Column))
}

func (k *keepFirst) track() {
	k.trackKeys(saved.Keys, state.Contents{Append: k.expiry.AppendTouched, Read: func(r *saved.Reader, key int32) {
		k.seen.Grow(int(key) + 1)
		*k.seen.At(key) = true
		k.expiry.ReadTouched(r, key)
	}})
}

func (k *keepBest) track() {
	k.trackKeys(saved.Rows, state.Contents{
		Append: func(b []byte, key int32) []byte {
			return k.expiry.AppendTouched(k.codec.AppendSaved(b, k.best.Text(key)), key)
		},
		Read: func(r *saved.Reader, key int32) {
			row, unshown := k.codec.ReadSaved(r), k.host.Release == plan.AtEnd
			k.best.Set(key, vec.StringValue(row))
			k.holders.Grow(int(key) + 1)
			*k.holders.At(key) = holder{prefix: k.storedPrefix(row), filled: true, stored: true, changed: unshown}
			if k.expiry.ReadTouched(r, key); unshown {
				k.changed = append(k.changed, shownRow{key: key})
			}
		},
		Warm: k.best.Warm,
	})
}

func (t *topN) track() {
	t.rows.TrackIn(t.host.Journal, saved.Rows, state.RowForm{Keys: t.keys, Coding: t.codec})
	t.host.Journal.AfterRestore(t.rerank)
	t.trackKeys(saved.Keys, state.Contents{Append: t.expiry.AppendTouched, Read: t.expiry.ReadTouched})
}

// rerank places the restored rows as if they arrived again.
func (t *topN) rerank() error {
	t.leaders.Grow(t.keys.Bound())
	for key := range int32(t.keys.Bound()) {
		for next := t.rows.First(key); next != state.None; {
			id := next
			next = t.rows.Next(id)
			t.place(key, state.Item{Prefix: t.storedPrefix(t.rows.Get(id)), ID: id})
		}
		if t.expiry != nil && !t.expiry.Has(key) {
			t.expiry.Touch(key, t.host.Now())
			t.log.Change(key)
		}
		if t.host.Release != plan.AtEnd { // the leaders have been shown
			t.leaders.At(key).changed, t.changed, t.crossings = false, t.changed[:0], t.crossings[:0]
		}
	}
	if t.host.Release != plan.AtEnd {
		t.lastShownRow = t.arrived
	}
	return nil
}
