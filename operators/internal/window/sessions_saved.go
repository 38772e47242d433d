package window

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// sessionNames names each session by its key and a serial, since its bounds change.
type sessionNames struct {
	*sessions
	serials    paged.Array[int64]
	lastSerial int64
	restored   *state.Keys // the number of a key and a serial, during a restore
}

func (s *sessions) track() {
	journal := s.host.Journal
	if journal == nil {
		return
	}
	s.Keeper, s.names = journal, &sessionNames{sessions: s, restored: state.NewKeys([]vec.Layout{vec.Int, vec.Int})}
	section, totals := s.contents.track(s.names)
	s.log = journal.Track(section, s.names, state.Contents{
		Append: func(b []byte, id int32) []byte {
			if totals.Append != nil {
				b = totals.Append(b, id)
			}
			return saved.AppendInt(saved.AppendInt(b, s.all.At(id).start), s.all.At(id).end)
		},
		Read: func(r *saved.Reader, id int32) {
			if totals.Read != nil {
				totals.Read(r, id)
			}
			s.all.At(id).start, s.all.At(id).end = r.Int64(), r.Int64()
		},
	})
	journal.AfterRestore(s.relink)
}

// add names a new session. Without checkpoints there are no names.
func (n *sessionNames) add(id int32) {
	if n != nil {
		n.set(id, n.lastSerial+1)
	}
}

func (n *sessionNames) set(id int32, serial int64) {
	n.serials.Grow(int(id) + 1)
	*n.serials.At(id), n.lastSerial = serial, max(n.lastSerial, serial)
}

func (n *sessionNames) Name(e *saved.Entry, id int32) {
	n.keys.Name(e, n.all.At(id).key)
	e.Item = saved.AppendInt(e.Item, *n.serials.At(id))
}

func (n *sessionNames) Identify(entries []saved.Entry) ([]int32, error) {
	ids, err := n.restored.Within(n.keys).Identify(entries)
	// Both count up from zero, so the sessions get the numbers of their names.
	for n.numbers.Bound() < n.restored.Bound() {
		id := n.numbers.Take()
		n.all.Grow(int(id) + 1)
		n.all.At(id).key = int32(n.restored.Column(0).Get(id).Int())
		n.set(id, n.restored.Column(1).Get(id).Int())
	}
	return ids, err
}

// relink puts the restored sessions into their keys' lists, and sets their timers.
func (s *sessions) relink() error {
	s.names.restored = nil
	if watermark := s.restoredWatermark(); watermark != dataflow.BeforeAll {
		s.watermark = s.lingering(watermark)
	}
	byStart := make([]state.Item, s.numbers.Bound())
	for id := range int32(len(byStart)) {
		byStart[id] = state.Item{Prefix: uint64(s.all.At(id).start) ^ 1<<63, ID: id}
	}
	slices.SortFunc(byStart, func(a, b state.Item) int { return cmp.Or(cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(a.ID, b.ID)) })
	s.newest.Grow(s.keys.Bound())
	for _, item := range byStart {
		restored := s.all.At(item.ID)
		restored.due = s.grid.closesAt(restored.end)
		s.link(restored.key, *s.newest.At(restored.key)-1, item.ID)
		s.link(restored.key, item.ID, state.None)
		s.timers.Set(restored.due, item.ID)
	}
	return nil
}

func (t *sessionTotals) track(sessions state.Namer) (saved.Section, state.Contents) {
	t.set.Track(t.host.Journal, sessions)
	return saved.Totals, t.set.Contents()
}

func (r *sessionRows) track(sessions state.Namer) (saved.Section, state.Contents) {
	r.rows.TrackIn(r.host.Journal, saved.Rows, state.RowForm{Keys: sessions, Coding: r.codec})
	return saved.Keys, state.Contents{}
}
