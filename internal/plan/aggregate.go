package plan

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/gofunc"
)

// SingleValue is the aggregate behind a scalar subquery: the only row's value, and an error if there are more.
const SingleValue = "SINGLE_VALUE"

// AggregateCall is an aggregate or ranking function in the normal form of package function.
type AggregateCall struct {
	diag.Pos
	Name     string
	Args     []expr.Expr
	Distinct bool
	Filter   expr.Expr // nil to take every row
	Output   *expr.Column
	// Monotonic marks a MIN or MAX in which each retracted value is replaced by one that is at least as extreme.
	Monotonic bool
	// Go is nil for a built-in function.
	Go *gofunc.AggregateCall
}

// Retracts reports whether a row can be taken out of the call's state again.
func (c AggregateCall) Retracts() bool { return c.Go == nil || c.Go.Retracts() }

// Merges reports whether the states of two groups can be made one. With DISTINCT that is done by adding values.
func (c AggregateCall) Merges() bool { return c.Go == nil || c.Go.Merges() || c.Distinct }

// KeepsValues reports whether the call's state grows with the rows of a group.
func (c AggregateCall) KeepsValues(updating bool) bool {
	switch c.Name {
	case "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE":
		return updating && !c.Monotonic
	case "COLLECT", "ARRAY_AGG", "LISTAGG", "JSON_ARRAYAGG", "JSON_OBJECTAGG":
		return true
	}
	return c.Distinct
}

// Calls applies the mapper to the arguments and filters of calls.
func (m Mapper) Calls(calls []AggregateCall) []AggregateCall {
	return mapped(calls, func(c AggregateCall) AggregateCall {
		c.Args, c.Filter = m.exprs(c.Args), m.expr(c.Filter)
		return c
	})
}

func (d *Description) addCalls(calls []AggregateCall) {
	d.Add("compute", mapped(calls, func(c AggregateCall) string {
		args := strings.Join(mapped(c.Args, d.Expr), ", ")
		if c.Distinct {
			args = "DISTINCT " + args
		}
		text := c.Name + "(" + args + ")"
		if c.Filter != nil {
			text += " FILTER " + d.Expr(c.Filter)
		}
		return d.definition(text, c.Output)
	})...)
}

// CallOutputs returns the column of each call.
func CallOutputs(calls []AggregateCall) []*expr.Column {
	return mapped(calls, func(c AggregateCall) *expr.Column { return c.Output })
}

// Aggregate gives one row for each group: its keys, then its calls' values.
type Aggregate struct {
	Input Node
	Keys  []*expr.Column
	Calls []AggregateCall
	// Closing, if not nil, makes each group final when its window closes.
	Closing *Closing
	// Auxiliary marks a DISTINCT that the planner added. Unlike one in the query, which Flink calls
	// updating whatever its input, it may be insert-only.
	Auxiliary bool
	// OmitBefore leaves out UPDATE_BEFORE, which no one needs.
	OmitBefore bool
	TTL        TTL
}

// Inputs implements [Node].
func (a *Aggregate) Inputs() []Node { return []Node{a.Input} }

// Columns implements [Node].
func (a *Aggregate) Columns() []*expr.Column { return slices.Concat(a.Keys, CallOutputs(a.Calls)) }

// Map implements [Node].
func (a Aggregate) Map(m Mapper) Node {
	a.Input, a.Keys, a.Calls, a.Closing = m.input(a.Input), m.columns(a.Keys), m.Calls(a.Calls), m.closing(a.Closing)
	return &a
}

// Describe implements [Node].
func (a *Aggregate) Describe(d *Description) {
	d.Title = "Aggregate"
	d.addColumns("groupBy", a.Keys...)
	d.addCalls(a.Calls)
	d.addClosing(a.Closing)
	d.addTTL(a.TTL)
}
