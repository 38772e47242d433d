package op

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// Track gives each held change an entry, whose Group is the row's columns at key.
func (p *Pending) Track(journal *state.Journal, section saved.Section, key []int) {
	p.rows.TrackIn(journal, section, state.RowForm{Group: p.codec.GroupBy(key), Coding: p.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte { return saved.AppendInt(b, int64(*p.kinds.At(id))) },
		Read: func(r *saved.Reader, id int32) {
			kind := r.Int64()
			r.Require(uint64(kind) <= uint64(changelog.Delete))
			p.kinds.Grow(int(id) + 1)
			*p.kinds.At(id) = changelog.Kind(kind)
		},
	}})
	journal.AfterRestore(func() error {
		for id := range p.rows.All(0) {
			p.timers.Set(p.codec.Value(p.rows.Get(id), p.time).Int(), id)
		}
		return nil
	})
}

// Open implements [dataflow.Opener]. After a restore it brings the operator to the latest time that any instance
// had reached, so that a clock which has been set back opens no window again.
func (c *OnClock) Open() error {
	reached := c.now
	c.now = dataflow.BeforeAll
	return c.Wake(reached)
}
