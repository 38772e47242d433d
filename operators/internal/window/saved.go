package window

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// restoredWatermark returns where event time stood at the checkpoint. By the clock, op.OnClock tells later.
func (in *input) restoredWatermark() int64 {
	if in.window.Processing {
		return dataflow.BeforeAll
	}
	return in.host.Watermark()
}

// track makes each window a scope of the journal, named by its end.
func (c *closing) track() {
	journal := c.host.Journal
	c.Keeper = journal
	journal.Scopes(1, func(name []int64) (*state.Journal, error) { return c.window(name[0]).scope, nil })
	journal.AfterRestore(func() error {
		c.watermark, c.tally = c.host.Watermark(), tally{}
		return nil
	})
}

func (s *sorter) track() {
	journal := s.host.Journal
	s.Keeper = journal
	s.pending.Track(journal, saved.Rows, nil)
	journal.TrackMark(saved.Progress, &s.emitted)
	journal.AfterRestore(func() error {
		s.watermark = s.host.Watermark()
		return nil
	})
}

func (e *expiring) track() {
	journal := e.host.Journal
	e.Keeper = journal
	e.rows.TrackIn(journal, saved.Rows, state.RowForm{Coding: e.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte {
			s := e.spans.At(id)
			return saved.AppendBool(saved.AppendInt(saved.AppendInt(b, s.from), s.until), s.shown)
		},
		Read: func(r *saved.Reader, id int32) {
			e.spans.Grow(int(id) + 1)
			*e.spans.At(id) = span{from: r.Int64(), until: r.Int64(), shown: r.Bool()}
			e.agenda.Insert(0, e.entry(id))
		},
	}})
	journal.TrackMark(saved.Clock, &e.now)
	journal.AfterRestore(func() error {
		e.schedule()
		return nil
	})
}
