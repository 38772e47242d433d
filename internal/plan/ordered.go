package plan

import (
	"fmt"
	"math"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Order is one key of an ordering.
type Order struct {
	Column     *expr.Column
	Descending bool
	NullsFirst bool
}

func (m Mapper) orders(orders []Order) []Order {
	return mapped(orders, func(o Order) Order { o.Column = m.column(o.Column); return o })
}

func (d *Description) addOrder(orders []Order) {
	d.Add("orderBy", mapped(orders, func(o Order) string {
		text := d.Name(o.Column)
		if o.Descending {
			text += " DESC"
		}
		switch {
		case o.NullsFirst && o.Descending:
			return text + " NULLS FIRST"
		case !o.NullsFirst && !o.Descending:
			return text + " NULLS LAST"
		}
		return text
	})...)
}

// SortKeys locates an ordering in a layout.
func SortKeys(layout []*expr.Column, orders []Order) []vec.SortKey {
	return mapped(orders, func(o Order) vec.SortKey {
		return vec.SortKey{Column: expr.IndexOf(layout, o.Column), Type: o.Column.DataType, Descending: o.Descending, NullsFirst: o.NullsFirst}
	})
}

// Places is a range of positions in an order, counted from 1 and including both ends.
type Places struct{ From, To int64 }

// NoLimit is the To of [Places] that have no end.
const NoLimit = math.MaxInt64

// AllPlaces leaves no row out.
var AllPlaces = Places{1, NoLimit}

func (d *Description) addPlaces(p Places) {
	switch {
	case p.To != NoLimit:
		d.Add("places", fmt.Sprintf("%d to %d", p.From, p.To))
	case p.From > 1:
		d.Add("places", fmt.Sprintf("from %d", p.From))
	}
}

// Sort emits some places of its input in order. The planner leaves it in a plan only where that
// can be done: when the input ends, in batch mode, or as the watermark passes the first key.
type Sort struct {
	diag.Pos
	Input   Node
	OrderBy []Order
	Places  Places
	// Final marks the ORDER BY of a whole statement. Any other only chooses rows.
	Final bool
	// ByEventTime means that the first key is an ascending event time.
	ByEventTime bool
	// DropsLate drops every row that is behind the watermark, even one that could still be emitted in order.
	DropsLate bool
}

// Inputs implements [Node].
func (s *Sort) Inputs() []Node { return []Node{s.Input} }

// Columns implements [Node].
func (s *Sort) Columns() []*expr.Column { return s.Input.Columns() }

// Map implements [Node].
func (s Sort) Map(m Mapper) Node {
	s.Input, s.OrderBy = m.input(s.Input), m.orders(s.OrderBy)
	return &s
}

// Describe implements [Node].
func (s *Sort) Describe(d *Description) {
	switch d.Title = "Sort"; {
	case s.ByEventTime:
		d.Title = "EventTimeSort"
	case len(s.OrderBy) == 0:
		d.Title = "Limit"
	}
	d.addOrder(s.OrderBy)
	d.addPlaces(s.Places)
	if s.DropsLate {
		d.Add("late", "dropped")
	}
}

// The ranking functions.
const (
	RowNumber = "ROW_NUMBER"
	RankFunc  = "RANK"
	DenseRank = "DENSE_RANK"
)

// IsRanking reports whether a function name is that of a ranking function.
func IsRanking(name string) bool { return name == RowNumber || name == RankFunc || name == DenseRank }

// Rank keeps the rows of each partition that hold certain places: Top-N, and deduplication.
type Rank struct {
	Input       Node
	Function    string
	PartitionBy []*expr.Column
	OrderBy     []Order
	Places      Places
	// Number, if not nil, is an added column with the row's place.
	Number *expr.Column
	// LaterFirst puts the later of two equal rows first.
	LaterFirst bool
	// Closing, if not nil, makes each partition final when its window closes.
	Closing *Closing
	// OmitBefore leaves out UPDATE_BEFORE, which no one needs.
	OmitBefore bool
	TTL        TTL
}

// Positional reports whether each row of the output is identified by its partition and place.
func (r *Rank) Positional() bool {
	return r.Function == RowNumber && (r.Number != nil || r.Places.From == r.Places.To)
}

// KeepsOnlyKeys reports whether each partition's first row can be passed on and forgotten.
func (r *Rank) KeepsOnlyKeys(updating bool) bool {
	return !updating && r.Function == RowNumber && r.Places == Places{1, 1} && len(r.OrderBy) == 0 && !r.LaterFirst && r.Closing == nil
}

// Inputs implements [Node].
func (r *Rank) Inputs() []Node { return []Node{r.Input} }

// Columns implements [Node].
func (r *Rank) Columns() []*expr.Column { return extended(r.Input, r.Number) }

// Map implements [Node].
func (r Rank) Map(m Mapper) Node {
	r.Input, r.PartitionBy = m.input(r.Input), m.columns(r.PartitionBy)
	r.OrderBy, r.Closing = m.orders(r.OrderBy), m.closing(r.Closing)
	return &r
}

// Describe implements [Node].
func (r *Rank) Describe(d *Description) {
	d.Title = "Rank"
	d.Add("function", r.Function)
	d.addColumns("partitionBy", r.PartitionBy...)
	d.addOrder(r.OrderBy)
	d.addPlaces(r.Places)
	d.addColumns("number", r.Number)
	if r.LaterFirst {
		d.Add("ties", "later first")
	}
	d.addClosing(r.Closing)
	d.addTTL(r.TTL)
}

// Over adds to each row the values of calls over a frame of its partition.
type Over struct {
	diag.Pos
	Input       Node
	PartitionBy []*expr.Column
	OrderBy     []Order
	Frame       Frame
	Calls       []AggregateCall
	// Time says whether rows can be finished one by one, because they come in the order of OrderBy
	// and the calls look only back. With NoTime, earlier results are corrected as rows arrive.
	Time TimeKind
}

// Frame is the rows that an [Over] aggregates for one row. Its ends are distances from that row,
// negative before it: a number of rows, or for RANGE a difference in the only ordering column, which is
// in microseconds for dates and times and otherwise in units of the column's last digit.
type Frame struct {
	Rows       bool
	Start, End int64
}

// The ends of a frame that has none.
const (
	UnboundedPreceding = math.MinInt64
	UnboundedFollowing = math.MaxInt64
)

// Inputs implements [Node].
func (o *Over) Inputs() []Node { return []Node{o.Input} }

// Columns implements [Node].
func (o *Over) Columns() []*expr.Column { return extended(o.Input, CallOutputs(o.Calls)...) }

// Map implements [Node].
func (o Over) Map(m Mapper) Node {
	o.Input, o.PartitionBy = m.input(o.Input), m.columns(o.PartitionBy)
	o.OrderBy, o.Calls = m.orders(o.OrderBy), m.Calls(o.Calls)
	return &o
}

// Describe implements [Node].
func (o *Over) Describe(d *Description) {
	d.Title = "Over"
	d.addColumns("partitionBy", o.PartitionBy...)
	d.addOrder(o.OrderBy)
	unit := "range"
	if o.Frame.Rows {
		unit = "rows"
	}
	d.Add(unit, frameBound(o.Frame.Start), frameBound(o.Frame.End))
	d.addCalls(o.Calls)
	d.addProcessing(o.Time == ProcessingTime)
}

func frameBound(distance int64) string {
	if distance == UnboundedPreceding || distance == UnboundedFollowing {
		return "unbounded"
	}
	return fmt.Sprint(distance)
}
