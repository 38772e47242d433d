package window

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// sessions finds each key's runs of rows that are at most a gap apart. As in Flink, a session
// only ever grows: retracting a row takes it out of the result, but leaves the bounds.
type sessions struct {
	dataflow.Keeper
	input
	contents contents
	keys     op.Keyed
	newest   paged.Array[int32] // by key: its latest session plus one
	all      paged.Array[session]
	numbers  paged.Numbers

	timers    state.Timers
	watermark int64

	names *sessionNames
	log   *state.Log

	rows, ids []int32 // of the batch in hand, not yet given to contents
}

// session is in a list of its key's, in time order.
type session struct {
	start, end int64
	// due is the time of its timer, which is set anew only when it rings. It is BeforeAll for a free number.
	due               int64
	key, older, newer int32
}

// contents is what is kept of the rows of each session.
type contents interface {
	add(batch *vec.Batch, sessions []int32, bound int) error
	// merge moves everything from one session to an earlier one.
	merge(into, from int32) error
	// emit gives the result of closed sessions, and forgets them.
	emit(closed *closedSessions) error
	// track returns the section for the sessions' own entries, and what those start with.
	track(sessions state.Namer) (saved.Section, state.Contents)
	size() int
	bytes() int
}

type closedSessions struct {
	ids    []int32
	keys   []*vec.Vector
	bounds []*vec.Vector
}

func newSessions(in input, key []*expr.Column, contents contents) *sessions {
	s := &sessions{input: in, contents: contents, keys: op.NewKeyed(in.layout, key), watermark: dataflow.BeforeAll}
	s.track()
	return s
}

func (s *sessions) Process(_ int, batch *vec.Batch) error {
	times, err := s.times(batch)
	if err != nil {
		return err
	}
	keys := s.keys.Of(batch)
	s.newest.Grow(s.keys.Bound())
	for row, key := range keys {
		id := s.assign(key, s.grid.wall(times[row]))
		if id == state.None {
			s.host.Drop(dataflow.Late, 0, batch, row)
			continue
		}
		s.rows, s.ids = append(s.rows, int32(row)), append(s.ids, id)
		if err := s.bridge(id, batch); err != nil {
			return err
		}
	}
	if len(s.rows) < batch.Len {
		s.forgetIdle(keys)
	}
	return s.store(batch)
}

// store gives contents the rows that have been assigned.
func (s *sessions) store(batch *vec.Batch) error {
	if len(s.rows) == 0 {
		return nil
	}
	if len(s.rows) < batch.Len {
		batch = batch.Take(s.rows)
	}
	ids := s.ids
	s.log.ChangeAll(ids)
	s.rows, s.ids = s.rows[:0], s.ids[:0]
	return s.contents.add(batch, ids, s.numbers.Bound())
}

// assign returns the earliest session that a time touches, extended to hold it, or a new one, or None if it is late.
func (s *sessions) assign(key int32, t int64) int32 {
	end, newer, older := t+s.grid.Size, state.None, *s.newest.At(key)-1
	for older != state.None && s.all.At(older).end >= t {
		newer, older = older, s.all.At(older).older
	}
	if newer != state.None && s.all.At(newer).start <= end {
		touched := s.all.At(newer)
		touched.start, touched.end = min(touched.start, t), max(touched.end, end)
		return newer
	}
	due := s.grid.closesAt(end)
	if due <= s.watermark {
		return state.None
	}
	id := s.numbers.Take()
	s.all.Grow(s.numbers.Bound())
	*s.all.At(id) = session{start: t, end: end, due: due, key: key}
	s.names.add(id)
	s.link(key, older, id)
	s.link(key, id, newer)
	s.timers.Set(due, id)
	return id
}

// link makes two sessions of a key neighbours. Either may be None.
func (s *sessions) link(key, older, newer int32) {
	if older != state.None {
		s.all.At(older).newer = newer
	}
	if newer != state.None {
		s.all.At(newer).older = older
	} else {
		*s.newest.At(key) = older + 1
	}
}

func (s *sessions) remove(id int32) {
	gone := s.all.At(id)
	s.link(gone.key, gone.older, gone.newer)
	gone.due = dataflow.BeforeAll
	s.log.Remove(id)
	s.numbers.Give(id)
}

// bridge joins a session to the next, if the latest row has closed the gap between them.
// The rows so far are stored first, so the outcome is the same wherever batches are cut.
func (s *sessions) bridge(id int32, batch *vec.Batch) error {
	first := s.all.At(id)
	next := first.newer
	if next == state.None || s.all.At(next).start > first.end {
		return nil
	}
	if err := s.store(batch); err != nil {
		return err
	}
	first.end = s.all.At(next).end
	s.remove(next)
	return s.contents.merge(id, next)
}

// forgetIdle deletes those of the keys that have no session.
func (s *sessions) forgetIdle(keys []int32) {
	for _, key := range keys {
		if *s.newest.At(key) == 0 {
			s.keys.Delete(key)
		}
	}
}

func (s *sessions) Due() (int64, bool) { return s.timers.Next() }

// lingering returns the watermark by which sessions close.
func (s *sessions) lingering(watermark int64) int64 {
	if s.window.Lingers && watermark < dataflow.AfterAll {
		return watermark - datetime.Millisecond
	}
	return watermark
}

func (s *sessions) Advance(watermark int64) (int64, error) {
	watermark = s.lingering(watermark)
	s.watermark = watermark
	var closed []int32
	for at, id := range s.timers.Due(watermark) {
		switch ringing := s.all.At(id); {
		case ringing.due != at:
		case s.grid.closesAt(ringing.end) > at:
			ringing.due = s.grid.closesAt(ringing.end)
			s.timers.Set(ringing.due, id)
		default:
			s.remove(id)
			closed = append(closed, id)
		}
	}
	var keys []int32
	for ids := range slices.Chunk(closed, s.host.BatchSize()) {
		var windows bounds
		for _, id := range ids {
			gone := s.all.At(id)
			keys = append(keys, gone.key)
			windows.add(gone.start, gone.end, s.grid.lastTime(gone.end))
		}
		if err := s.contents.emit(&closedSessions{ids, s.keys.Take(keys[len(keys)-len(ids):]), windows.take()}); err != nil {
			return 0, err
		}
	}
	s.forgetIdle(keys)
	return watermark, nil
}

func (s *sessions) StateSize() int {
	return s.keys.Len() + s.numbers.Len() + s.contents.size()
}
