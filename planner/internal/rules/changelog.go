package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner/internal/infer"
)

// rememberVolatile computes the volatile calls of a node over an updating input once for each row,
// so that the row's retraction carries the same values and matches it.
func rememberVolatile(c *Context, n plan.Node) plan.Node {
	_, done := n.(*plan.Remember)
	if done || len(n.Inputs()) != 1 || !c.Of(n.Inputs()[0]).Updating() || !isVolatile(n) {
		return nil
	}
	remember := &plan.Remember{Input: n.Inputs()[0]}
	var replace func(expr.Expr) expr.Expr
	replace = func(e expr.Expr) expr.Expr {
		call, ok := e.(*expr.Call)
		if !ok {
			return e
		}
		// A Go function goes with all that is around it, which may guard it from some rows.
		if call.Func.Volatile || expr.IsVolatile(call) && expr.IsForeign(call) {
			column := c.IDs.New("$"+call.Func.Name, call.DataType)
			remember.Added, remember.Exprs = append(remember.Added, column), append(remember.Exprs, call)
			return column
		}
		args := make([]expr.Expr, len(call.Args))
		for i, arg := range call.Args {
			args[i] = replace(arg)
		}
		return call.WithArgs(args)
	}
	return plan.Keep(n.Map(plan.Mapper{Input: func(plan.Node) plan.Node { return remember }, Expr: replace}), n.Columns())
}

// fitSink makes a plan give the encoding that its target takes, or refuses it.
func fitSink(c *Context, sink *plan.Sink) plan.Node {
	fitted := *sink
	if c.Batch && c.Of(sink.Input).Updating() {
		fitted.Input = &plan.Reencode{Input: sink.Input, How: plan.Settle}
	}
	input, target := c.Of(fitted.Input), sink.Target
	if target.Name == "" && len(input.Keys) > 0 {
		target.Key = append([]int{}, expr.Positions(sink.Values, input.Keys[0].Sorted())...)
		slices.Sort(target.Key)
	}
	if target.Kept {
		c.keyView(sink)
	}
	switch {
	case !input.Updating() || target.Mode.Has(changelog.UpdateBefore):
	case target.Mode == changelog.Append:
		return c.refuse(sink.Errorf("%s takes only inserts, but the query updates its rows because of %s; %s",
			describeTarget(target), c.causeOfUpdates(sink.Input), waysOutOfUpdates(target)))
	case target.Name == "" && target.Key == nil:
		return c.refuse(sink.Errorf("the result cannot be read as upserts, because no key identifies its rows; " +
			"select all of its GROUP BY or PARTITION BY columns, or read it as a retract stream"))
	default:
		c.fitUpserts(&fitted)
	}
	return c.final(&fitted)
}

// keyView lets a materialized view take upserts if it has a key. It shows only the ends of epochs,
// so a key will do that may be shared for a while in between.
func (c *Context) keyView(sink *plan.Sink) {
	target, settled := sink.Target, (&infer.Cache{Settled: true}).Of(sink.Input)
	if target.Key == nil && len(settled.Keys) > 0 {
		shortest := slices.MinFunc(settled.Keys, func(a, b expr.ColumnSet) int { return len(a) - len(b) })
		target.Key = append([]int{}, expr.Positions(sink.Values, shortest.Sorted())...)
		slices.Sort(target.Key)
	}
	key := expr.ColumnSet{}
	for _, position := range target.Key {
		key.Add(sink.Values[position])
	}
	if target.Mode, target.Unique = changelog.Upsert, settled.UniqueOn(key); target.Key == nil {
		target.Mode = changelog.Retract
	}
}

func describeTarget(target *plan.Target) string {
	if target.Name == "" {
		return "an append stream"
	}
	return "the table " + diag.Quote(target.Name)
}

func waysOutOfUpdates(target *plan.Target) string {
	way := "write to a table with a primary key or a change-data format"
	if target.Name == "" {
		way = "read it as a retract or upsert stream"
	}
	return way + ", use a window, or for bounded input SET 'execution.runtime-mode' = 'batch'"
}

// causeOfUpdates describes a node that updates though its inputs do not.
func (c *Context) causeOfUpdates(n plan.Node) string {
	for _, input := range n.Inputs() {
		if c.Of(input).Updating() {
			return c.causeOfUpdates(input)
		}
	}
	return plan.Describe(n).String()
}

// fitUpserts serves a target that replaces rows by key. If that is not also the query's key,
// several rows may have it at once, and retracting one must not delete the others.
func (c *Context) fitUpserts(sink *plan.Sink) {
	var key []*expr.Column
	for _, position := range sink.Target.Key {
		key = append(key, sink.Values[position])
	}
	input, keyless := c.Of(sink.Input), sink.Target.Key == nil
	switch {
	case !keyless && c.Env.Materialize == catalog.MaterializeAlways,
		!keyless && c.Env.Materialize == catalog.MaterializeIfNeeded && !input.UniqueOn(expr.SetOf(key...)):
		sink.Conversion = plan.Materialize
		return
	case !input.Mode.Has(changelog.UpdateBefore):
		return
	}
	sameKey := keyless || input.HasKey(expr.SetOf(key...))
	if without := c.withoutBefore(sink.Input); sameKey && without != nil {
		sink.Input = without
		return
	}
	switch {
	case keyless || sameKey && input.Paired:
		sink.Input = &plan.Reencode{Input: sink.Input, How: plan.DropBefore}
	case sameKey && input.Mode.Has(changelog.Delete):
		sink.Input = &plan.Reencode{Input: sink.Input, How: plan.BeforeToDelete, Key: key}
	default:
		sink.Conversion = plan.ToUpserts
	}
}

// withoutBefore returns a plan that never makes the UPDATE_BEFOREs of n, or nil if a node needs them.
func (c *Context) withoutBefore(n plan.Node) plan.Node {
	switch n := n.Map(plan.Mapper{}).(type) {
	case *plan.Aggregate:
		n.OmitBefore = true
		return n
	case *plan.Rank:
		n.OmitBefore = true
		return n
	case *plan.Reencode:
		if !c.Of(n.Input).Mode.Has(changelog.UpdateBefore) {
			return n.Input
		}
	case *plan.Project, *plan.Filter:
		if input := c.withoutBefore(n.Inputs()[0]); input != nil && c.Of(n).Paired {
			return plan.WithInputs(n, input)
		}
	}
	return nil
}
