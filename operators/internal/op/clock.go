package op

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Timed is an operator that goes by the times in its rows, and by no watermarks but those passed to Advance.
type Timed interface {
	dataflow.Operator
	dataflow.WatermarkHandler
	dataflow.Sizer
	// Due returns the least watermark at which it may have something to do, if there is one.
	Due() (int64, bool)
}

// OnClock runs a [Timed] operator in processing time. It stamps each row with the time of its arrival,
// and keeps the operator's watermark just behind the clock, so no row is ever late.
// Its output's watermarks, if it is told to have any, are also the clock's.
type OnClock struct {
	dataflow.Keeper
	host  Host
	inner Timed
	// times holds the position of the time column in each input.
	times []int
	now   int64
	// Tick, if not nil, returns the next time after now at which the output needs a watermark.
	Tick func(now int64) int64
}

// NewOnClock wraps an operator, given the position of the time column in each of its inputs.
// The two share the host's journal.
func NewOnClock(host Host, inner Timed, times ...int) *OnClock {
	c := &OnClock{Keeper: host.Journal, host: host, inner: inner, times: times, now: dataflow.BeforeAll}
	host.Journal.TrackMark(saved.Clock, &c.now)
	return c
}

// Process implements [dataflow.Operator].
func (c *OnClock) Process(input int, batch *vec.Batch) error {
	if err := c.catchUp(c.host.Now()); err != nil {
		return err
	}
	stamped := *batch
	stamped.Columns = slices.Clone(batch.Columns)
	times := c.host.Pool().Vector(vec.Int, batch.Len)
	for row := range times.Ints {
		times.Ints[row] = c.now
	}
	stamped.Columns[c.times[input]] = times
	if stamped.Hold(); c.Borrows() {
		defer stamped.Release()
	}
	defer c.Schedule()
	return c.inner.Process(input, &stamped)
}

// Borrows implements [vec.Borrower].
func (c *OnClock) Borrows() vec.Borrowing { return vec.Borrows(c.inner) }

// Rest implements [dataflow.Rester].
func (c *OnClock) Rest() {
	if rester, ok := c.inner.(dataflow.Rester); ok {
		rester.Rest()
	}
}

func (c *OnClock) catchUp(now int64) error {
	if now <= c.now {
		return nil
	}
	c.now = now
	watermark, err := c.inner.Advance(now - datetime.Millisecond)
	if c.Tick != nil && err == nil {
		c.host.EmitWatermark(watermark)
	}
	return err
}

// Schedule asks to be woken when there is next something to do.
func (c *OnClock) Schedule() {
	if due, ok := c.inner.Due(); ok {
		c.host.WakeAt(max(due, c.now) + datetime.Millisecond)
	}
	if c.Tick != nil {
		c.host.WakeAt(c.Tick(max(c.now, c.host.Now())))
	}
}

// Wake implements [dataflow.Waker].
func (c *OnClock) Wake(now int64) error {
	defer c.Schedule()
	return c.catchUp(now)
}

// Advance ignores the input's watermarks, which are of another time, except the last.
func (c *OnClock) Advance(watermark int64) (int64, error) {
	if watermark < dataflow.AfterAll {
		return dataflow.BeforeAll, nil
	}
	return c.inner.Advance(watermark)
}

// StateSize implements [dataflow.Sizer].
func (c *OnClock) StateSize() int { return c.inner.StateSize() }
