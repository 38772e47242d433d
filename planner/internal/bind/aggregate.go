package bind

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// aggregate binds a call without OVER, and returns the column that will hold its value.
func (c clause) aggregate(call *ast.Call) (expr.Expr, error) {
	g := c.grouping
	if needsOver(call.Name) {
		return nil, call.Errorf("%s needs an OVER clause", call.Name)
	}
	if g == nil {
		return nil, call.Errorf("the aggregate function %s is not allowed in %s", call.Name, c.name)
	}
	rows := g.clause
	if rows.name = "the arguments of " + call.Name; call.Name == "GROUPING" || call.Name == "GROUPING_ID" {
		return g.absentKeys(call)
	}
	bound, err := rows.aggregateCall(call)
	if err = cmp.Or(err, c.search(call.Pos, len(g.calls))); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(g.calls, func(old plan.AggregateCall) bool { return sameCall(old, bound) }); at >= 0 {
		return g.calls[at].Output, nil
	}
	g.calls = append(g.calls, bound)
	return bound.Output, nil
}

func needsOver(name string) bool { return plan.IsRanking(name) || name == "LAG" || name == "LEAD" }

func sameCall(a, b plan.AggregateCall) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

// aggregateCall binds the arguments and filter of an aggregate function in this clause.
func (c clause) aggregateCall(call *ast.Call) (bound plan.AggregateCall, err error) {
	written := call.Args
	if len(written) == 1 && call.Name == "COUNT" && !call.Distinct {
		// Only a pattern gives a meaning to a qualifier here.
		if star, ok := written[0].(*ast.Star); ok && (len(star.Qualifier) == 0 || c.special != nil) {
			written = nil
		}
	}
	args, err := c.bindAll(written)
	if err != nil {
		return bound, err
	}
	if bound, err = c.resolveAggregate(call, args); err != nil {
		return bound, err
	}
	if bound.Distinct = call.Distinct && call.Name != "MIN" && call.Name != "MAX"; call.Filter == nil {
		return bound, nil
	}
	c.name = "FILTER"
	if bound.Filter, err = c.condition(call.Filter); err != nil {
		return bound, err
	}
	for i, arg := range bound.Args {
		// Such an argument may be computed before the aggregate, and must not meet the rows that the filter rejects.
		if expr.IsVolatile(arg) && expr.IsForeign(arg) {
			bound.Args[i] = expr.Case(bound.Filter, arg, expr.Null(arg.Type()))
		}
	}
	return bound, nil
}
