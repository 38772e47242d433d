package window

import (
	"github.com/google/btree"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// Inner is an operator that knows nothing of time, and emits its final rows when its input is complete.
type Inner interface {
	dataflow.Operator
	dataflow.Finisher
	dataflow.Sizer
}

// closing runs an instance of another operator for each window end, on rows that already carry their
// window. That makes a window Top-N of a Top-N, a window join of a join, and so on.
type closing struct {
	dataflow.Keeper
	host      op.Host
	clock     wallClock
	ends      []int // the position of window_end in each input
	newInner  func(*state.Journal) Inner
	open      *btree.BTreeG[openWindow]
	watermark int64
	tally     tally
}

type openWindow struct {
	end   int64
	inner Inner
	scope *state.Journal
}

// NewClosing returns an operator that finishes and drops each window's instance when the window closes.
func NewClosing(node *plan.Closing, host op.Host, newInner func(*state.Journal) Inner, ends ...int) dataflow.Operator {
	const degree = 8
	c := &closing{
		host: host, clock: newWallClock(node.Local, host.Env.Zone), ends: ends, newInner: newInner, watermark: dataflow.BeforeAll,
		open: btree.NewG(degree, func(a, b openWindow) bool { return a.end < b.end }),
	}
	c.track()
	return c
}

// window returns the window with an end, opening it if need be.
func (c *closing) window(end int64) openWindow {
	window, found := c.open.Get(openWindow{end: end})
	if !found {
		scope := c.host.Journal.Scope(end)
		window = openWindow{end, c.newInner(scope), scope}
		c.open.ReplaceOrInsert(window)
		c.tally.add(window.inner, 1)
	}
	return window
}

func (c *closing) Process(input int, batch *vec.Batch) error {
	for end, rows := range byValue(batch, batch.Columns[c.ends[input]].Ints) {
		if c.clock.closesAt(end) <= c.watermark {
			dropLate(c.host, input, rows)
			continue
		}
		window := c.window(end)
		c.tally.add(window.inner, -1)
		if err := window.inner.Process(input, rows); err != nil {
			return err
		}
		c.tally.add(window.inner, 1)
	}
	return nil
}

func (c *closing) Advance(watermark int64) (int64, error) {
	c.watermark = watermark
	for first, ok := c.open.Min(); ok && c.clock.closesAt(first.end) <= watermark; first, ok = c.open.Min() {
		c.open.DeleteMin()
		first.scope.Close()
		c.tally.add(first.inner, -1)
		if err := first.inner.Finish(); err != nil {
			return 0, err
		}
	}
	return watermark, nil
}
