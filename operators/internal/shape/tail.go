package shape

import (
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
)

// tail spells which rows the step gives, from those of the nearest stateful operators and tables.
// Projections are left out, since the origins of columns tell them.
func (d *describer) tail(outputs map[*plan.Step]output) string {
	below := func(input *plan.Step) string { return outputs[input].tail }
	switch n := d.step.Node.(type) {
	case *plan.Scan:
		return "table:" + n.Source.Name
	case *plan.Values:
		return "VALUES " + d.tuples(n.Rows)
	case *plan.Union:
		return "UNION(" + joined(d.step.Inputs, below) + ")"
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			return d.shape.ID + d.where(n.Condition)
		}
	case *plan.Watermark, *plan.Sink:
		return below(d.step.Inputs[0])
	}
	if d.shape.Kind != "" {
		return d.shape.ID
	}
	return joined(d.step.Inputs, below) + d.choice()
}

func (d *describer) repeats(outputs map[*plan.Step]output) string {
	below := strings.Join(mapped(d.step.Inputs, func(input *plan.Step) string { return outputs[input].repeats }), "")
	switch n := d.step.Node.(type) {
	case *plan.Calc, *plan.Watermark, *plan.Sink:
		return below
	case *plan.Values:
		return " VALUES " + d.tuples(n.Rows)
	}
	if d.shape.Kind != "" {
		return ""
	}
	return below + d.choice()
}

// choice spells how a step without state drops or repeats rows, if it does.
func (d *describer) choice() string {
	switch n := d.step.Node.(type) {
	case *plan.Calc:
		return d.where(n.Condition)
	case *plan.Expand:
		return " EXPAND " + d.tuples(n.Variants)
	case *plan.Unnest:
		return outer(n.Outer) + " UNNEST(" + d.list(n.Collections) + ")"
	case *plan.AssignWindows:
		return " " + d.window(&n.Window)
	case *plan.Lookup:
		return fmt.Sprintf("%s LOOKUP %s(%s)%s", outer(n.Kind != plan.InnerJoin), n.Scan.Source.Name, d.lookupKeys(n), d.where(n.Condition))
	}
	return ""
}

func outer(is bool) string { return map[bool]string{true: " OUTER"}[is] }

func (o origins) where(condition expr.Expr) string {
	if condition == nil || expr.IsBool(condition, true) {
		return ""
	}
	return " WHERE " + o.spell(condition)
}

func (o origins) tuples(rows [][]expr.Expr) string {
	return "(" + strings.Join(mapped(rows, o.list), "), (") + ")"
}

func (o origins) lookupKeys(n *plan.Lookup) string {
	return joined(n.Keys, func(k plan.JoinKey) string { return o.spell(k.Left) + " = " + o.spell(k.Right) })
}

// view says where the rows of a materialized view come from.
func (d *describer) view(sink *plan.Sink, out output) *saved.Shape {
	view := &saved.Shape{
		Inputs: []saved.Input{{From: d.shape.Inputs[0].From, Updating: d.step.Updating(0)}},
		Added:  d.columns(sink.Values), Tail: out.tail, Traits: map[string]string{},
	}
	if out.repeats != "" {
		view.Traits["way of making more rows"] = strings.TrimSpace(out.repeats)
	}
	if sink.Target.Key != nil && !sink.Target.Unique {
		view.Traits[saved.SharedKey] = "the newest"
	}
	return view
}
