package plan

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// JoinKind says what a join emits.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin // each left row that has a partner
	AntiJoin // each left row that has none
	MarkJoin // each left row, with a column that says whether it has one
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "mark"}[k]
}

// Pairs reports whether the join emits pairs of rows, rather than left rows alone.
func (k JoinKind) Pairs() bool { return k <= FullJoin }

// KeepsUnmatched reports whether a row of an input (0 is the left) is emitted even without a partner.
func (k JoinKind) KeepsUnmatched(input int) bool {
	if input == 0 {
		return k == LeftJoin || k == FullJoin || k == AntiJoin || k == MarkJoin
	}
	return k == RightJoin || k == FullJoin
}

// JoinKey is a pair of columns that must be equal. Both have the same layout and scale.
type JoinKey struct {
	Left, Right *expr.Column
	// NullSafe makes NULL equal to NULL.
	NullSafe bool
}

// Join pairs the rows of two inputs that agree in Keys and satisfy Condition.
// Until the plan is decorrelated, Right may read the columns of Left.
type Join struct {
	diag.Pos
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	Condition   expr.Expr
	Mark        *expr.Column // for a MarkJoin
	// Select, once columns are pruned, is the part of the output that is needed.
	Select []*expr.Column
	TTL    [2]TTL

	// At most one of these is set. Without any, the join keeps both inputs for good.
	Closing  *Closing // on the left input; the window's columns are among the keys
	Interval *Interval
	Temporal *Temporal
}

// Interval limits a join to the pairs with Lower <= Right - Left <= Upper, in microseconds.
// The bounds are whole milliseconds, as time attributes are.
type Interval struct {
	Left, Right  *expr.Column
	Lower, Upper int64
	// Processing means that times are those of arrival, whatever the columns hold.
	Processing bool
}

// Temporal joins each left row to the right input as it was at that row's time.
type Temporal struct {
	Table string // the right input's name, for messages
	// Key identifies a right row through its versions. It is empty until the join is resolved.
	Key []*expr.Column
	// AsOf is the time of a left row, and Version is when a right row began.
	// In processing time a resolved join has neither.
	AsOf, Version *expr.Column
	Loading       Loading
}

// Loading says how long a temporal join in processing time waits for the right input before it joins any row.
type Loading uint8

// The times to wait for.
const (
	Loaded          Loading = iota // not at all, since a stream has no point at which it is all there
	UntilFirstEpoch                // for the rows that tables hold when the query starts
	UntilEnd                       // for all of a bounded input
)

// Timeless passes rows on, and keeps its reader from waiting for its watermarks.
type Timeless struct{ Input Node }

// Inputs implements [Node].
func (t *Timeless) Inputs() []Node { return []Node{t.Input} }

// Columns implements [Node].
func (t *Timeless) Columns() []*expr.Column { return t.Input.Columns() }

// Map implements [Node].
func (t *Timeless) Map(m Mapper) Node { return &Timeless{m.input(t.Input)} }

// Describe implements [Node].
func (*Timeless) Describe(d *Description) { d.Title = "IgnoreWatermarks" }

// Regular reports whether the join is not bound by time.
func (j *Join) Regular() bool { return j.Closing == nil && j.Interval == nil && j.Temporal == nil }

// KeyColumns returns one input's side of the keys.
func (j *Join) KeyColumns(input int) []*expr.Column {
	return mapped(j.Keys, func(k JoinKey) *expr.Column { return [...]*expr.Column{k.Left, k.Right}[input] })
}

// Inputs implements [Node].
func (j *Join) Inputs() []Node { return []Node{j.Left, j.Right} }

// Columns implements [Node].
func (j *Join) Columns() []*expr.Column {
	switch {
	case j.Select != nil:
		return j.Select
	case j.Kind.Pairs():
		return slices.Concat(j.Left.Columns(), j.Right.Columns())
	}
	return extended(j.Left, j.Mark)
}

// Map implements [Node].
func (j Join) Map(m Mapper) Node {
	j.Left, j.Right = m.input(j.Left), m.input(j.Right)
	j.Condition, j.Closing = m.expr(j.Condition), m.closing(j.Closing)
	j.Keys = mapped(j.Keys, func(k JoinKey) JoinKey { return JoinKey{m.column(k.Left), m.column(k.Right), k.NullSafe} })
	if i := j.Interval; i != nil {
		j.Interval = &Interval{m.column(i.Left), m.column(i.Right), i.Lower, i.Upper, i.Processing}
	}
	if t := j.Temporal; t != nil {
		j.Temporal = &Temporal{t.Table, m.columns(t.Key), m.column(t.AsOf), m.column(t.Version), t.Loading}
	}
	return &j
}

// Describe implements [Node].
func (j *Join) Describe(d *Description) {
	d.Title = "Join"
	d.Add("type", j.Kind.String())
	d.Add("on", mapped(j.Keys, func(k JoinKey) string {
		if k.NullSafe {
			return d.Name(k.Left) + " IS NOT DISTINCT FROM " + d.Name(k.Right)
		}
		return d.Name(k.Left) + " = " + d.Name(k.Right)
	})...)
	d.addCondition(j.Condition)
	if i := j.Interval; i != nil {
		d.Title = "IntervalJoin"
		d.Add("bounds", fmt.Sprintf("%s <= %s - %s <= %s", duration(i.Lower), d.Name(i.Right), d.Name(i.Left), duration(i.Upper)))
		d.addProcessing(i.Processing)
	}
	if t := j.Temporal; t != nil {
		d.Title = "TemporalJoin"
		d.addColumns("asOf", t.AsOf)
		d.addColumns("versionKey", t.Key...)
		d.addColumns("version", t.Version)
		d.addProcessing(t.AsOf == nil)
	}
	d.addClosing(j.Closing)
	d.addColumns("select", j.Columns()...)
	if j.TTL != [2]TTL{} {
		d.Add("ttl", duration(int64(j.TTL[0])), duration(int64(j.TTL[1])))
	}
}
