package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// split divides the conjuncts of a condition into those that pass a test and the rest.
func split(condition expr.Expr, test func(expr.Expr) bool) (chosen, rest []expr.Expr) {
	for _, conjunct := range expr.Conjuncts(condition) {
		if test(conjunct) {
			chosen = append(chosen, conjunct)
		} else {
			rest = append(rest, conjunct)
		}
	}
	return chosen, rest
}

// movableTo returns a test of whether a conjunct can be evaluated earlier, on rows with just these
// columns. One that can fail must not be: it would meet rows that never reached it.
func movableTo(columns expr.ColumnSet) func(expr.Expr) bool {
	return func(e expr.Expr) bool {
		return !expr.IsVolatile(e) && !expr.CanFail(e) && expr.ColumnsOf(e).SubsetOf(columns)
	}
}

// pushFilterBelowProject filters before computing.
//
//	Filter(p, Project(e, in)) => Project(e, Filter(p with e written in, in))
//
// A conjunct that reads a computed column computes it a second time, which pays only if the
// conjunct can then go on, below an operator with state.
func pushFilterBelowProject(c *Context, filter *plan.Filter) plan.Node {
	project, ok := filter.Input.(*plan.Project)
	if !ok {
		return nil
	}
	definitions := project.Definitions()
	canGoOn := plan.Any(project.Input, func(n plan.Node) bool { return len(n.Inputs()) > 1 })
	blocked := false // by a conjunct that stays, and may guard the later ones
	pushed, rest := split(filter.Condition, func(e expr.Expr) bool {
		below := expr.Substitute(e, definitions)
		if c.overspent(c.Effort.Visit(1, below)) {
			return false
		}
		cheap := expr.Size(below) == expr.Size(e)
		moves := !expr.IsVolatile(below) && (!blocked || !expr.CanFail(below)) &&
			(cheap || canGoOn && !expr.CanFail(below) && expr.Size(below) <= mostInlined)
		blocked = blocked || !moves
		return moves
	})
	if pushed == nil {
		return nil
	}
	below := plan.NewFilter(project.Input, expr.Substitute(expr.And(pushed...), definitions))
	return plan.NewFilter(plan.WithInputs(project, below), rest...)
}

// pushFilterIntoUnion filters each branch of a UNION ALL.
func pushFilterIntoUnion(c *Context, filter *plan.Filter) plan.Node {
	union, ok := filter.Input.(*plan.Union)
	if !ok || c.overspent(c.Effort.Visit(len(union.Branches), filter.Condition)) {
		return nil
	}
	var inputs []plan.Node
	for _, branch := range union.Branches {
		names := (&plan.Project{Output: union.Output, Exprs: plan.AsExprs(branch.Values)}).Definitions()
		inputs = append(inputs, plan.NewFilter(branch.Input, expr.Substitute(filter.Condition, names)))
	}
	return plan.WithInputs(union, inputs...)
}

// pushFilterBelowKeys filters before an operator that treats rows apart by the columns that the filter reads,
// so that rejected keys never occupy state.
//
//	Filter(p, Rank(key, in)) => Rank(key, Filter(p, in))
//
// p may read only key columns. Suppose order 7 goes from 'open' to 'paid' and p is status = 'open':
// filtering before a deduplication would hide the second row, and leave the order open for ever.
// No filter goes below a watermark, which rejected rows must still advance.
func pushFilterBelowKeys(_ *Context, filter *plan.Filter) plan.Node {
	keys := independentBy(filter.Input)
	if len(keys) == 0 {
		return nil
	}
	pushed, rest := split(filter.Condition, movableTo(expr.SetOf(keys...)))
	if pushed == nil {
		return nil
	}
	return plan.NewFilter(plan.WithInputs(filter.Input, plan.NewFilter(filter.Input.Inputs()[0], pushed...)), rest...)
}

// independentBy returns input columns that a node passes on, such that rows which differ in them do not affect each other.
func independentBy(n plan.Node) []*expr.Column {
	switch n := n.(type) {
	case *plan.Aggregate:
		return n.Keys
	case *plan.WindowAggregate:
		return n.Keys
	case *plan.Rank:
		return n.PartitionBy
	case *plan.Match:
		return n.PartitionBy
	case *plan.Over:
		return n.PartitionBy
	case *plan.Reencode:
		return n.Key
	case *plan.Unnest, *plan.Expand:
		return n.Inputs()[0].Columns()
	case *plan.AssignWindows:
		if n.Window.Kind == plan.Session {
			return n.Window.PartitionBy
		}
		return n.Input.Columns()
	}
	return nil
}

// pushFilterIntoJoin makes a filter part of an inner join's condition. For any other join it filters
// an input whose rows are never padded with NULLs.
func pushFilterIntoJoin(_ *Context, filter *plan.Filter) plan.Node {
	join, ok := filter.Input.(*plan.Join)
	if !ok {
		return nil
	}
	if join.Kind == plan.InnerJoin {
		pushed, rest := split(filter.Condition, func(e expr.Expr) bool { return !expr.IsVolatile(e) })
		if pushed == nil || rest != nil && slices.ContainsFunc(pushed, expr.CanFail) {
			return nil
		}
		return plan.NewFilter(withCondition(join, join.Condition, expr.And(pushed...)), rest...)
	}
	for side, input := range join.Inputs() {
		if join.Kind.KeepsUnmatched(1-side) || side == 1 && !join.Kind.Pairs() {
			continue
		}
		if pushed, rest := split(filter.Condition, movableTo(plan.Outputs(input))); pushed != nil {
			return plan.NewFilter(withFilteredInput(join, side, pushed), rest...)
		}
	}
	return nil
}

// pushJoinCondition filters an input by the part of a join's condition that reads only that input.
// It does not if the input's unmatched rows are kept. Nor does it filter the versions of a temporal
// join, since hiding one would bring the one before it back to life.
func pushJoinCondition(_ *Context, join *plan.Join) plan.Node {
	for side, input := range join.Inputs() {
		if join.Kind.KeepsUnmatched(side) || side == 1 && join.Temporal != nil {
			continue
		}
		if pushed, rest := split(join.Condition, movableTo(plan.Outputs(input))); pushed != nil {
			return withFilteredInput(withCondition(join, rest...), side, pushed)
		}
	}
	return nil
}

func withCondition(join *plan.Join, conjuncts ...expr.Expr) *plan.Join {
	changed := *join
	changed.Condition = expr.And(conjuncts...)
	return &changed
}

func withFilteredInput(join *plan.Join, side int, conjuncts []expr.Expr) plan.Node {
	inputs := join.Inputs()
	inputs[side] = plan.NewFilter(inputs[side], conjuncts...)
	return plan.WithInputs(join, inputs...)
}
