package bind

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// subqueries are the joins that expressions need below them, each still without its left input.
type subqueries []*plan.Join

func (s subqueries) attach(node plan.Node) plan.Node {
	for _, join := range s {
		join.Left, node = node, join
	}
	return node
}

// filter applies a condition that reads the subqueries. Its leading conjuncts that do not are applied
// below them, since they may guard a subquery against the rows for which it would fail.
func (s subqueries) filter(node plan.Node, condition expr.Expr) plan.Node {
	conjuncts, own := expr.Conjuncts(condition), plan.Outputs(node)
	guards := max(0, slices.IndexFunc(conjuncts, func(e expr.Expr) bool { return expr.IsVolatile(e) || !expr.ColumnsOf(e).SubsetOf(own) }))
	if len(s) == 0 || guards == 0 {
		return plan.NewFilter(s.attach(node), condition)
	}
	return plan.NewFilter(s.attach(plan.NewFilter(node, conjuncts[:guards]...)), conjuncts[guards:]...)
}

func (c clause) subquery(e ast.Expr) (expr.Expr, error) {
	if c.subqueries == nil {
		return nil, e.Position().Errorf("a subquery is not allowed in %s", c.name)
	}
	switch e := e.(type) {
	case *ast.Exists:
		r, err := c.nested(e.Query)
		if err != nil {
			return nil, err
		}
		return c.mark(e.Pos, r.Node, expr.Bool(true)), nil
	case *ast.Quantified:
		decided, unknown, err := c.quantified(e, true)
		if err != nil {
			return nil, err
		}
		return expr.Case(decided, expr.Bool(!e.All), unknown, expr.Null(types.Boolean), expr.Bool(e.All)), nil
	}
	return c.scalar(e.(*ast.Subquery))
}

func (c clause) nested(query *ast.Query) (Relation, error) {
	inner := c.binder
	inner.outer = c.scope
	return inner.query(query)
}

func (c clause) join(join *plan.Join) {
	join.TTL = [2]plan.TTL{c.TTL, c.TTL}
	*c.subqueries = append(*c.subqueries, join)
}

// mark returns a column that says whether some row of a subquery satisfies a condition.
func (c clause) mark(at diag.Pos, subquery plan.Node, condition expr.Expr) expr.Expr {
	mark := c.IDs.New("$exists", types.Boolean)
	c.join(&plan.Join{Pos: at, Kind: plan.MarkJoin, Right: subquery, Condition: condition, Mark: mark})
	return mark
}

func (c clause) scalar(e *ast.Subquery) (expr.Expr, error) {
	r, err := c.nested(e.Query)
	if err != nil {
		return nil, err
	}
	if len(r.Columns) != 1 {
		return nil, e.Errorf("a subquery that is used as a single value must have one column, but this has %d", len(r.Columns))
	}
	node, value := r.Node, r.Columns[0].Value
	if !plan.AtMostOneRow(node) {
		call := plan.AggregateCall{Name: plan.SingleValue, Args: []expr.Expr{value}, Output: c.IDs.Copy(value)}
		node, value = &plan.Aggregate{Input: node, Calls: []plan.AggregateCall{call}}, call.Output
	}
	c.join(&plan.Join{Pos: e.Pos, Kind: plan.LeftJoin, Right: node, Condition: expr.Bool(true)})
	return value, nil
}

// quantified returns whether some row decides the comparison (by satisfying it for SOME, by failing
// it for ALL), and if asked, whether it is unknown for some row.
func (c clause) quantified(e *ast.Quantified, wantUnknown bool) (decided, unknown expr.Expr, err error) {
	values, err := c.bindAll(operands(e.Value))
	if err != nil {
		return nil, nil, err
	}
	r, comparison, err := c.compareWithQuery(e, values)
	if err != nil {
		return nil, nil, err
	}
	if e.All {
		comparison = plan.Not(comparison)
	}
	if decided = c.mark(e.Pos, r.Node, comparison); !wantUnknown {
		return decided, nil, nil
	}
	if r, comparison, err = c.compareWithQuery(e, values); err != nil {
		return nil, nil, err
	}
	if len(values) > 1 {
		return decided, c.mark(e.Pos, r.Node, plan.IsNull(comparison)), nil
	}
	// All that matters of a row here is whether it is NULL, so the join keeps two rows at most.
	nullness := &plan.Project{Input: r.Node}
	isNull := nullness.Ensure(&c.IDs, "$null", plan.IsNull(r.Columns[0].Value))
	return decided, c.mark(e.Pos, nullness, expr.Or(isNull, plan.IsNull(values[0]))), nil
}

func (c clause) compareWithQuery(e *ast.Quantified, values []expr.Expr) (Relation, expr.Expr, error) {
	r, err := c.nested(e.Query)
	if err != nil {
		return r, nil, err
	}
	if len(values) != len(r.Columns) {
		return r, nil, e.Errorf("the subquery has %d columns, but is compared with %d", len(r.Columns), len(values))
	}
	if len(values) > 1 && e.Op != "=" && e.Op != "<>" {
		return r, nil, e.Errorf("several columns can be compared with a subquery only by =, <> and IN")
	}
	terms := make([]expr.Expr, len(values))
	for i, value := range values {
		if terms[i], err = function.Call(e.Op, value, r.Columns[i].Value); err != nil {
			return r, nil, e.Wrap(err)
		}
	}
	if e.Op == "<>" {
		return r, expr.Or(terms...), nil
	}
	return r, expr.And(terms...), nil
}

// condition binds a predicate of which only TRUE matters. Knowing that, a comparison with a
// subquery need not tell FALSE from unknown, which often saves a join.
func (c clause) condition(e ast.Expr) (expr.Expr, error) { return c.holds(e, true) }

// holds returns an expression that is TRUE exactly when e has the given truth value.
func (c clause) holds(e ast.Expr, truth bool) (expr.Expr, error) {
	if quantified, ok := e.(*ast.Quantified); ok && c.subqueries != nil {
		decided, unknown, err := c.quantified(quantified, quantified.All == truth)
		if err != nil || unknown == nil {
			return decided, err
		}
		return expr.And(plan.Not(decided), plan.Not(unknown)), nil
	}
	if call, ok := e.(*ast.Call); ok && holdsQuantified(call) {
		return c.connectiveHolds(call, truth)
	}
	bound, err := c.boolean(e)
	if err != nil || truth {
		return bound, err
	}
	return plan.Not(bound), nil
}

func holdsQuantified(e ast.Expr) bool {
	if call, ok := e.(*ast.Call); ok && (call.Name == "NOT" || call.Name == "AND" || call.Name == "OR") {
		return slices.ContainsFunc(call.Args, holdsQuantified)
	}
	_, ok := e.(*ast.Quantified)
	return ok
}

func (c clause) connectiveHolds(call *ast.Call, truth bool) (expr.Expr, error) {
	if call.Name == "NOT" {
		return c.holds(call.Args[0], !truth)
	}
	terms := make([]expr.Expr, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if terms[i], err = c.holds(arg, truth); err != nil {
			return nil, err
		}
	}
	if (call.Name == "AND") == truth {
		return expr.And(terms...), nil
	}
	return expr.Or(terms...), nil
}

// filter applies a condition, with the subqueries that it needs.
func (b binder) filter(r Relation, clauseName string, condition ast.Expr) (Relation, error) {
	c := b.clause(clauseName, b.scope(r.Columns))
	c.subqueries = &subqueries{}
	bound, err := c.condition(condition)
	if err == nil {
		r.Node = c.subqueries.filter(r.Node, bound)
		if filter, ok := r.Node.(*plan.Filter); ok && b.LiveViews && (b.views != nil || b.Materialized) && b.outer == nil && expr.IsVolatile(bound) {
			filter.Live, b.HasLiveFilter = true, true
		}
	}
	return r, err
}
