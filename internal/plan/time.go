package plan

import (
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// TimeKind says what kind of time attribute a column is.
type TimeKind uint8

// The kinds of time.
const (
	NoTime TimeKind = iota
	EventTime
	ProcessingTime
)

// CurrentWatermark is the function that reads the watermark.
const CurrentWatermark = "CURRENT_WATERMARK"

// IsProcessingTime reports whether an expression is PROCTIME().
func IsProcessingTime(e expr.Expr) bool {
	_, ok := expr.AsCall(e, "PROCTIME")
	return ok
}

// NotTimeAttribute is the error for a column that is used as a time attribute but is none.
func NotTimeAttribute(at diag.Pos, user string, column *expr.Column) error {
	return at.Errorf("%s needs a time attribute, and %s is none; declare a WATERMARK for it, or use a PROCTIME() column. "+
		"An expression, an aggregate or a regular join turns one into a plain timestamp", user, diag.Quote(column.Name))
}

// ReadsWatermarks reports whether what a node emits depends on the watermarks of its inputs.
func ReadsWatermarks(n Node) bool {
	switch n := n.(type) {
	case *Aggregate:
		return n.Closing != nil
	case *Rank:
		return n.Closing != nil
	case *Join:
		return n.Closing != nil || n.Interval != nil && !n.Interval.Processing || n.Temporal != nil && n.Temporal.Version != nil
	case *Sort:
		return n.ByEventTime
	case *Match:
		return !n.Processing
	case *Over:
		return n.Time == EventTime
	case *AssignWindows:
		return n.Window.Kind == Session && !n.Window.Processing
	case *WindowAggregate:
		return !n.Window.Processing
	case *Process:
		return n.Function.Timed()
	}
	return false
}

// WindowOf returns the window into which a node puts its rows, or nil.
func WindowOf(n Node) *Window {
	switch n := n.(type) {
	case *AssignWindows:
		return &n.Window
	case *WindowAggregate:
		return &n.Window
	}
	return nil
}

// TTL is how many microseconds of processing time untouched state is kept. Zero is for good.
type TTL int64

func duration(micros int64) string { return (time.Duration(micros) * time.Microsecond).String() }

func (d *Description) addTTL(ttl TTL) { d.addDuration("ttl", int64(ttl)) }

func (d *Description) addProcessing(processing bool) {
	if processing {
		d.Add("time", "processing")
	}
}

// Watermark makes a column the event time of its input, and issues watermarks from Expr.
type Watermark struct {
	Input  Node
	Source *Source
	Time   *expr.Column
	Expr   expr.Expr
	// Reach is how many microseconds ahead of the watermark a row may be and yet depend on it.
	// Such a row is sent only after the watermark that the rows before it have set.
	Reach int64
	// Stamps means that it cuts no batch, but adds a column with the watermark that comes before each row.
	Stamps bool
}

// Inputs implements [Node].
func (w *Watermark) Inputs() []Node { return []Node{w.Input} }

// Columns implements [Node].
func (w *Watermark) Columns() []*expr.Column { return w.Input.Columns() }

// Map implements [Node].
func (w Watermark) Map(m Mapper) Node {
	w.Input, w.Time, w.Expr = m.input(w.Input), m.column(w.Time), m.expr(w.Expr)
	return &w
}

// Describe implements [Node].
func (w *Watermark) Describe(d *Description) {
	d.Title = "Watermark"
	d.addColumns("eventTime", w.Time)
	d.Add("watermark", d.Expr(w.Expr))
}

// WindowKind is a way to cut time into windows.
type WindowKind uint8

// The kinds of window.
const (
	Tumble WindowKind = iota
	Hop
	Cumulate
	Session
)

func (k WindowKind) String() string { return [...]string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}[k] }

// WindowShape is which windows there are. Its lengths are in microseconds.
type WindowShape struct {
	Kind WindowKind
	// Size is the gap of a Session. Step is the slide of a Hop, and equals Size for a Tumble.
	Size, Step, Offset int64
	// Local means that the time is an instant, and the windows are laid on the zone's wall clock.
	Local      bool
	Processing bool
}

// Window puts rows in windows by their Time, and names the columns that describe each window.
type Window struct {
	WindowShape
	Pos         diag.Pos
	Time        *expr.Column
	PartitionBy []*expr.Column // of a Session
	// Ticks means that something above waits for these windows of processing time to close, so they must issue watermarks.
	Ticks bool
	// Lingers keeps a session open for one more millisecond. An operator below holds rows until the
	// watermark reaches them, so one exactly a gap after the session comes only then.
	Lingers bool
	// Last is window_time: the window's last millisecond, as a time attribute.
	Start, End, Last *expr.Column
}

// Bounds returns the columns that describe each window.
func (w *Window) Bounds() []*expr.Column { return []*expr.Column{w.Start, w.End, w.Last} }

func (m Mapper) window(w Window) Window {
	w.Time, w.PartitionBy = m.column(w.Time), m.columns(w.PartitionBy)
	return w
}

func (d *Description) addWindow(w *Window) {
	d.Add("window", w.Kind.String())
	d.addColumns("on", w.Time)
	d.addColumns("partitionBy", w.PartitionBy...)
	d.addDuration("size", w.Size)
	if w.Kind == Hop || w.Kind == Cumulate {
		d.addDuration("step", w.Step)
	}
	d.addDuration("offset", w.Offset)
	d.addProcessing(w.Processing)
	if w.Ticks {
		d.Add("watermark", "clock")
	}
}

// AssignWindows is a window table function: it gives each row once for each window that holds it.
type AssignWindows struct {
	Input  Node
	Window Window
}

// Inputs implements [Node].
func (a *AssignWindows) Inputs() []Node { return []Node{a.Input} }

// Columns implements [Node].
func (a *AssignWindows) Columns() []*expr.Column { return extended(a.Input, a.Window.Bounds()...) }

// Map implements [Node].
func (a *AssignWindows) Map(m Mapper) Node {
	return &AssignWindows{m.input(a.Input), m.window(a.Window)}
}

// Describe implements [Node].
func (a *AssignWindows) Describe(d *Description) {
	d.Title = "AssignWindows"
	d.addWindow(&a.Window)
}

// WindowAggregate gives one row for each window and group when the window closes:
// the keys, the calls' values, and the window's bounds.
type WindowAggregate struct {
	Input  Node
	Window Window
	Keys   []*expr.Column
	Calls  []AggregateCall
}

// Inputs implements [Node].
func (a *WindowAggregate) Inputs() []Node { return []Node{a.Input} }

// Columns implements [Node].
func (a *WindowAggregate) Columns() []*expr.Column {
	return slices.Concat(a.Keys, CallOutputs(a.Calls), a.Window.Bounds())
}

// Map implements [Node].
func (a *WindowAggregate) Map(m Mapper) Node {
	return &WindowAggregate{m.input(a.Input), m.window(a.Window), m.columns(a.Keys), m.Calls(a.Calls)}
}

// Describe implements [Node].
func (a *WindowAggregate) Describe(d *Description) {
	d.Title = "WindowAggregate"
	d.addWindow(&a.Window)
	d.addColumns("groupBy", a.Keys...)
	d.addCalls(a.Calls)
}

// Closing says that each row already belongs to a window, which ends at End. An operator
// then emits a window's result once, when the watermark closes it, and forgets the window.
type Closing struct {
	End *expr.Column
	// Local means that End is on the zone's wall clock, while watermarks are instants.
	Local bool
}

func (m Mapper) closing(c *Closing) *Closing {
	if c == nil {
		return nil
	}
	return &Closing{m.column(c.End), c.Local}
}

func (d *Description) addClosing(c *Closing) {
	if c != nil {
		d.Title = "Window" + d.Title
		d.addColumns("windowEnd", c.End)
	}
}

// EndOfTime is later than any timestamp, in microseconds.
const EndOfTime = 1 << 60

// Expiring keeps each row only while the clock lies between two instants that are computed from it:
// at or after From, and before Until.
type Expiring struct {
	Input       Node
	From, Until expr.Expr
}

// Inputs implements [Node].
func (e *Expiring) Inputs() []Node { return []Node{e.Input} }

// Columns implements [Node].
func (e *Expiring) Columns() []*expr.Column { return e.Input.Columns() }

// Map implements [Node].
func (e *Expiring) Map(m Mapper) Node {
	return &Expiring{m.input(e.Input), m.expr(e.From), m.expr(e.Until)}
}

// Describe implements [Node].
func (e *Expiring) Describe(d *Description) {
	d.Title = "Expiring"
	for i, limit := range []expr.Expr{e.From, e.Until} {
		if literal, ok := limit.(*expr.Literal); !ok || max(literal.Value.Int(), -literal.Value.Int()) < EndOfTime {
			d.Add([...]string{"from", "until"}[i], d.Expr(limit))
		}
	}
}
