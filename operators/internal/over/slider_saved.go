package over

import (
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// expirySection holds the timers of partitions.
const expirySection = saved.Own

// track gives each row an entry under its partition.
func (q *queues) track(journal *state.Journal, section saved.Section, keys state.Namer, coding state.RowCoding) {
	q.rows.TrackIn(journal, section, state.RowForm{Keys: keys, Coding: coding, More: state.Contents{
		Read: func(_ *saved.Reader, id int32) { q.count(q.rows.KeyOf(id)) },
	}})
}

// item is the coding of rows that are one value, packed by [vec.AppendItem].
type item struct {
	layout vec.Layout
	packed []byte
}

func (*item) AppendSaved(b []byte, packed string) []byte {
	value, _ := vec.NextItem(packed)
	return saved.AppendValue(b, value)
}

func (c *item) ReadSaved(r *saved.Reader) string { return c.pack(r.ValueOf(c.layout)) }

// pack returns a row that is valid until the next call.
func (c *item) pack(value vec.Value) string {
	c.packed = vec.AppendItem(c.packed[:0], value)
	return vec.View(c.packed)
}

// track gives each partition an entry, which ends in what more says of it. See [Stores] for the rest.
func (s *slider) track(more state.Contents) {
	journal, tape := s.host.Journal, s.calls.tape
	if s.Keeper = journal; journal == nil {
		return
	}
	cells, lags := 0, 0
	if !s.bounded() {
		cells = len(tape.running)
		tape.set.Track(journal, s.keys)
	}
	for i, call := range s.calls.list {
		if call.function == shifted {
			s.lagging[i].track(journal, saved.Elements(cells+lags), s.keys, &item{layout: tape.decoded.Columns[call.value].Layout})
			lags++
		}
	}
	s.log = s.keys.Track(journal, saved.Totals, s.partitionContents(lags, more))
	s.trackFrames()
	journal.AfterRestore(s.refill)
}

func (s *slider) partitionContents(lags int, more state.Contents) state.Contents {
	tape := s.calls.tape
	return state.Contents{
		Append: func(b []byte, key int32) []byte {
			if !s.bounded() {
				b = tape.set.AppendCells(b, key)
			}
			s.places.Grow(int(key) + 1)
			at := s.places.At(key)
			b = append(b, make([]byte, lags)...) // their cells are empty
			if b = saved.AppendInt(saved.AppendInt(saved.AppendInt(b, at.number), at.rank), at.dense); more.Append != nil {
				b = more.Append(b, key)
			}
			return b
		},
		Read: func(r *saved.Reader, key int32) {
			if tape.reserve(key); !s.bounded() {
				tape.set.ReadCells(r, key)
			}
			for range lags {
				r.Require(len(r.Part()) == 0)
			}
			s.places.Grow(int(key) + 1)
			if *s.places.At(key) = (places{number: r.Int64(), rank: r.Int64(), dense: r.Int64()}); more.Read != nil {
				more.Read(r, key)
			}
		},
	}
}

// trackFrames puts the rows in the frame in scope 0, and those that wait to enter it in scope 1.
func (s *slider) trackFrames() {
	var scopes []*state.Journal
	for name, q := range []*queues{s.framed, s.waiting} {
		scopes = append(scopes, s.host.Journal.Scope(int64(name)))
		q.track(scopes[name], saved.AddedRows, s.keys, s.calls.codec)
	}
	s.host.Journal.Scopes(1, func(name []int64) (*state.Journal, error) {
		if uint64(name[0]) >= uint64(len(scopes)) {
			return nil, saved.ErrMalformed
		}
		return scopes[name[0]], nil
	})
}

// refill computes the aggregates of the restored frames.
func (s *slider) refill() error {
	for key := range int32(s.keys.Bound()) {
		for id := range s.framed.rows.All(key) {
			s.calls.tape.enter(key, s.framed.rows.Get(id))
		}
	}
	_, err := s.calls.take()
	return err
}

func (t *timed) track(time plan.TimeKind) {
	journal := t.host.Journal
	t.pending.Track(journal, saved.Rows, t.keys.Positions)
	if time == plan.EventTime {
		t.host.TrackWatermark(&t.watermark)
	}
	if !t.bounded() || journal == nil {
		t.slider.track(state.Contents{})
		return
	}
	t.slider.track(state.Contents{
		Append: func(b []byte, key int32) []byte {
			p := t.partitions.At(key)
			return saved.AppendInt(saved.AppendInt(saved.AppendInt(b, p.last), p.closed), p.expires)
		},
		Read: func(r *saved.Reader, key int32) {
			t.partitions.Grow(int(key) + 1)
			*t.partitions.At(key) = progress{known: true, last: r.Int64(), closed: r.Int64(), expires: r.Int64()}
		},
	})
	t.timers = &timerLog{queues: newQueues()}
	t.timers.track(journal, expirySection, t.keys, &t.timers.coding)
	journal.AfterRestore(func() error {
		for key := range int32(t.keys.Bound()) {
			for id := range t.timers.rows.All(key) {
				at, _ := vec.NextItem(t.timers.rows.Get(id))
				t.expiries.Set(at.Int(), key)
			}
		}
		return nil
	})
}

// timerLog lists each partition's timers for checkpoints. Even one that has been put off has an effect,
// so they do not follow from the partition. A nil timerLog does nothing.
type timerLog struct {
	*queues
	coding item
}

func (l *timerLog) set(key int32, at int64) {
	if l != nil {
		l.push(key, l.coding.pack(vec.IntValue(at)))
	}
}

func (l *timerLog) fired(key int32) {
	if l != nil {
		l.pop(key)
	}
}
