package over

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// NewByTime returns the operator for a window in event time or processing time. It takes and emits only inserts.
func NewByTime(node *plan.Over, host op.Host) (dataflow.Operator, error) {
	if takesRowsAsTheyCome(node) {
		s, err := newSlider(node, host, nil)
		if err != nil {
			return nil, err
		}
		s.track(state.Contents{})
		return onArrival{s}, nil
	}
	t, err := newTimed(node, host)
	if err != nil {
		return nil, err
	}
	if t.track(node.Time); node.Time == plan.EventTime {
		return t, nil
	}
	return op.NewOnClock(host, t, t.time), nil
}

func takesRowsAsTheyCome(node *plan.Over) bool {
	return node.Time == plan.ProcessingTime && !measuresTime(node.Frame)
}

// onArrival finishes each row as it comes. No two rows arrive together, so none has a peer.
type onArrival struct{ *slider }

func (o onArrival) Process(_ int, batch *vec.Batch) error { return o.finish(batch, o.keys.Of(batch)) }

// Finish implements [dataflow.Finisher].
func (o onArrival) Finish() error {
	o.forgetAll()
	return nil
}

// timed holds rows until the watermark has passed them, and then finishes them in order.
//
// Its late rows are Flink's. A frame without a start drops every row at or behind the watermark.
// A frame with a start drops only those that are no newer than their partition's last finished row;
// it finishes the others with the next watermark.
type timed struct {
	*slider
	time      int // the position of the time column
	pending   *op.Pending
	watermark int64
	// partitions is kept only for a frame with a start, and expiries only if that is a RANGE.
	partitions paged.Array[progress]
	expiries   state.Timers
	timers     *timerLog
}

// progress is how far a partition has come.
type progress struct {
	known   bool
	last    int64 // the time of its last finished row
	closed  int64 // rows up to this time are late
	expires int64
}

func newTimed(node *plan.Over, host op.Host) (*timed, error) {
	layout := node.Input.Columns()
	order := plan.SortKeys(layout, node.OrderBy)
	var peersBy []int
	if !node.Frame.Rows {
		for _, key := range order {
			peersBy = append(peersBy, key.Column)
		}
	}
	s, err := newSlider(node, host, peersBy)
	time := node.OrderBy[0].Column
	return &timed{
		slider: s, time: expr.IndexOf(layout, time), pending: op.NewPending(host, layout, time, order[1:]), watermark: dataflow.BeforeAll,
	}, err
}

func (t *timed) Process(_ int, batch *vec.Batch) error {
	var keys []int32
	if t.bounded() {
		keys = t.keys.Of(batch)
		t.partitions.Grow(t.keys.Bound())
		t.log.ChangeAll(keys)
	}
	t.pending.Add(batch, func(row int, time int64) bool {
		inTime := time > t.watermark
		if t.bounded() {
			inTime = t.admit(keys[row], time)
		}
		if !inTime {
			t.host.Drop(dataflow.Late, 0, batch, row)
		}
		return inTime
	})
	return nil
}

// admit reports whether a partition can still take a row, and if so keeps it for as long as the row can be in a frame.
func (t *timed) admit(key int32, time int64) bool {
	p := t.partitions.At(key)
	if !p.known {
		*p = progress{known: true, last: dataflow.BeforeAll, closed: dataflow.BeforeAll, expires: dataflow.BeforeAll}
	}
	if time <= p.closed {
		return false
	}
	// Half a frame of slack saves most timers. It is Flink's, and shows in which late rows are kept.
	if length := -t.frame.Start; !t.frame.Rows && p.expires <= time+length {
		p.expires = time + length + length/2 + datetime.Millisecond
		t.expiries.Set(p.expires, key)
		t.timers.set(key, p.expires)
	}
	return true
}

// Advance implements [dataflow.WatermarkHandler].
func (t *timed) Advance(watermark int64) (int64, error) {
	t.watermark = watermark
	if err := t.pending.Release(watermark, t.release); err != nil {
		return watermark, err
	}
	for at, key := range t.expiries.Due(watermark) {
		t.expire(key, at)
	}
	if watermark == dataflow.AfterAll {
		t.forgetAll()
	}
	return watermark, nil
}

func (t *timed) release(batch *vec.Batch) error {
	keys := t.keys.Of(batch)
	if t.bounded() {
		for row, time := range batch.Columns[t.time].Ints {
			p := t.partitions.At(keys[row])
			p.last, p.closed = time, time
		}
	}
	return t.finish(batch, keys)
}

func (t *timed) expire(key int32, at int64) {
	t.timers.fired(key)
	t.log.Change(key)
	switch p := t.partitions.At(key); {
	case at == p.expires:
		t.forget(key)
		*p = progress{}
	case p.last < at+t.frame.Start:
		// Only rows beyond this time have renewed the partition. Whether they came just before
		// the watermark or just after depends on where batches were cut, so it must not matter.
		t.empty(key)
		p.closed = dataflow.BeforeAll
	default:
		// In Flink, a timer that has been put off still closes the partition up to its time.
		p.closed = max(p.closed, at)
	}
}

// Due implements [op.Timed].
func (t *timed) Due() (int64, bool) {
	row, waiting := t.pending.Due()
	if expiry, ok := t.expiries.Next(); ok && (!waiting || expiry < row) {
		return expiry, true
	}
	return row, waiting
}

// StateSize implements [dataflow.Sizer].
func (t *timed) StateSize() int { return t.slider.StateSize() + t.pending.Len() }
