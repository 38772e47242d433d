package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// decorrelate rewrites a join whose right input reads the left's columns, as a subquery or LATERAL
// does, until it no longer does. Filters and projections move above the join. For anything else the
// right input is computed at once for every value of those columns, and joined on them.
func decorrelate(c *Context, join *plan.Join) plan.Node {
	left := plan.Outputs(join.Left)
	outer := slices.DeleteFunc(plan.OuterColumns(join.Right).Sorted(), func(column *expr.Column) bool { return !left.Has(column) })
	if len(outer) == 0 {
		return nil
	}
	d := &domain{Context: c, join: join, outer: outer}
	switch right := join.Right.(type) {
	case *plan.Filter:
		return plan.WithInputs(withCondition(join, right.Condition, join.Condition), join.Left, right.Input)
	case *plan.Project:
		if pulled := pullProject(join, right); pulled != nil {
			return pulled
		}
	case *plan.Aggregate:
		if len(right.Keys) == 0 {
			return d.joinOneRow(right)
		}
	}
	right, values := d.parameterize(join.Right)
	return plan.WithInputs(withCondition(join, d.matches(plan.AsExprs(outer), values), join.Condition), join.Left, right)
}

// pullProject moves the right input's projection above a join. For a left join it returns nil
// unless each column would still be NULL where there is no partner, which a constant would not.
func pullProject(join *plan.Join, project *plan.Project) plan.Node {
	below := withCondition(join, expr.Substitute(join.Condition, project.Definitions()))
	if below.Right = project.Input; !join.Kind.Pairs() {
		return below
	}
	inner := plan.Outputs(project.Input)
	alwaysMatched := expr.IsBool(join.Condition, true) && hasOneRow(project.Input)
	above := plan.Keep(below, join.Left.Columns())
	for i, e := range project.Exprs {
		if join.Kind == plan.LeftJoin && !alwaysMatched && !nullWith(e, inner) {
			return nil
		}
		above.Add(project.Output[i], e)
	}
	return above
}

func hasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Project:
		return hasOneRow(n.Input)
	}
	return false
}

// domain is the distinct values of the left columns that a join's right input reads.
type domain struct {
	*Context
	join  *plan.Join
	outer []*expr.Column
	// someNull means that a row of the parameterized input may stand for a NULL.
	someNull bool
}

// mostCopiedNodes ends a chain of LATERAL joins in which each doubles the plan.
const mostCopiedNodes = 10_000

// table returns a node that lists the domain.
func (d *domain) table() (plan.Node, []*expr.Column) {
	project := &plan.Project{Input: origin(d.join.Left, d.outer)}
	for _, column := range d.outer {
		project.Add(d.IDs.Copy(column), column)
	}
	d.overspent(d.Effort.Spend(plan.ChainedJoins(d.join) * len(d.join.Left.Columns())))
	size := 0
	// The left input runs a second time for this, and must give the same values.
	if plan.Any(project, func(plan.Node) bool { size++; return size > mostCopiedNodes }) {
		d.refuse(d.join.Wrap(diag.Errorf(diag.ErrLimit, "with its correlated subqueries written as joins, the statement has more than %d steps", mostCopiedNodes)))
	} else if plan.Any(d.prune(project, needs{columns: plan.Outputs(project)}), isVolatile) {
		d.refuse(d.join.Errorf("this subquery reads columns that depend on a function like RAND or NOW, " +
			"so it must set each of them equal to a column of its own; or write it as a join"))
	}
	d.someNull = true
	// With a time to live it must update, so that a value which comes again renews the joins above.
	return &plan.Aggregate{Input: project, Keys: project.Output, Auxiliary: d.Env.TTL == 0, TTL: d.Env.TTL}, project.Output
}

func isVolatile(n plan.Node) bool { return slices.ContainsFunc(plan.Exprs(n), expr.IsVolatile) }

// origin goes below the nodes that neither add nor remove a value of some columns. Those of earlier
// subqueries are among them, so without this each subquery would double the plan.
func origin(n plan.Node, columns []*expr.Column) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
	case *plan.Filter:
		if !isVolatile(n) { // else a second run might reject other rows, and spare values do no harm
			return n
		}
	case *plan.Join:
		if n.Kind != plan.LeftJoin && n.Kind != plan.MarkJoin {
			return n
		}
	default:
		return n
	}
	input := n.Inputs()[0]
	if !slices.Contains(expr.Positions(input.Columns(), columns), -1) {
		return origin(input, columns)
	}
	return n
}

func (d *domain) matches(a []expr.Expr, b []*expr.Column) expr.Expr {
	operator := "="
	if d.someNull {
		operator = "IS NOT DISTINCT FROM"
	}
	var terms []expr.Expr
	for i := range a {
		terms = append(terms, plan.Compare(operator, a[i], b[i]))
	}
	return expr.And(terms...)
}

func (d *domain) newJoin(kind plan.JoinKind, left, right plan.Node, condition expr.Expr) *plan.Join {
	return &plan.Join{Pos: d.join.Pos, Kind: kind, Left: left, Right: right, Condition: condition, TTL: d.join.TTL}
}

func (d *domain) reads(n plan.Node) bool {
	return plan.OuterColumns(n).Intersects(expr.SetOf(d.outer...))
}

// over returns n on other inputs, reading values in place of the outer columns.
func (d *domain) over(n plan.Node, values []*expr.Column, inputs ...plan.Node) plan.Node {
	names := (&plan.Project{Output: d.outer, Exprs: plan.AsExprs(values)}).Definitions()
	return plan.WithInputs(n, inputs...).Map(plan.Mapper{Expr: func(e expr.Expr) expr.Expr { return expr.Substitute(e, names) }})
}

// parameterize returns a node with n's rows for every value of the domain, and the added columns that hold that value.
func (d *domain) parameterize(n plan.Node) (plan.Node, []*expr.Column) {
	if !d.reads(n) {
		table, values := d.table()
		if hasOneRow(n) && len(n.Columns()) == 0 { // what UNNEST or a SELECT without FROM stands on
			return table, values
		}
		return d.newJoin(plan.InnerJoin, table, n, expr.Bool(true)), values
	}
	switch n := n.(type) {
	case *plan.Join:
		return d.parameterizeJoin(n)
	case *plan.Union:
		return d.parameterizeUnion(n)
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			table, values := d.table()
			return d.withAggregate(table, plan.AsExprs(values), n), values
		}
	case *plan.Filter:
		if equated, values := d.equate(n); equated != nil {
			return equated, values
		}
	}
	input, values := d.parameterize(n.Inputs()[0])
	return d.apartBy(d.over(n, values, input), values), values
}

// apartBy makes a fresh copy of a node pass values on, and keep rows that differ in them apart.
func (d *domain) apartBy(n plan.Node, values []*expr.Column) plan.Node {
	switch n := n.(type) {
	case *plan.Filter, *plan.Unnest, *plan.Expand:
	case *plan.Project:
		n.Output, n.Exprs = slices.Concat(n.Output, values), slices.Concat(n.Exprs, plan.AsExprs(values))
	case *plan.Aggregate:
		n.Keys = slices.Concat(n.Keys, values)
	case *plan.Over:
		n.PartitionBy = slices.Concat(n.PartitionBy, values)
	case *plan.Rank:
		n.PartitionBy = slices.Concat(n.PartitionBy, values)
	case *plan.Sort:
		if n.Places == plan.AllPlaces {
			return n.Input
		}
		return d.topN(n.Input, plan.Rank{Function: plan.RowNumber, PartitionBy: values, OrderBy: n.OrderBy, Places: n.Places})
	default:
		d.refuse(d.join.Errorf("a window or a pattern cannot read the columns of an enclosing query"))
	}
	return n
}

// equate handles a filter that sets each outer column equal to something of its own input.
// That something then serves as the column, and no domain table is needed.
func (d *domain) equate(filter *plan.Filter) (plan.Node, []*expr.Column) {
	if d.reads(filter.Input) {
		return nil, nil
	}
	project := plan.Extend(filter.Input)
	values, outer, inner := make([]*expr.Column, len(d.outer)), expr.SetOf(d.outer...), plan.Outputs(filter.Input)
	for _, conjunct := range expr.Conjuncts(filter.Condition) {
		equal, ok := asEquality(conjunct, outer, inner)
		if column, bare := equal.left.(*expr.Column); ok && bare && !equal.nullSafe && !expr.CanFail(equal.right) {
			if at := expr.IndexOf(d.outer, column); values[at] == nil {
				values[at] = d.IDs.Copy(column)
				project.Add(values[at], equal.right)
			}
		}
	}
	if slices.Contains(values, nil) {
		return nil, nil
	}
	return d.over(filter, values, project), values
}

func (d *domain) parameterizeJoin(join *plan.Join) (plan.Node, []*expr.Column) {
	left, values := d.parameterize(join.Left)
	if !d.reads(join.Right) && !join.Kind.KeepsUnmatched(1) {
		return d.over(join, values, left, join.Right), values
	}
	right, rightValues := d.parameterize(join.Right)
	joined := d.over(join, values, left, right).(*plan.Join)
	joined.Condition = expr.And(d.matches(plan.AsExprs(values), rightValues), joined.Condition)
	if !join.Kind.KeepsUnmatched(1) {
		return joined, values
	}
	project := plan.Extend(joined)
	var either []*expr.Column
	for i, value := range values {
		either = append(either, project.Ensure(d.IDs, value.Name, expr.Case(plan.IsNull(value), rightValues[i], value)))
	}
	return project, either
}

func (d *domain) parameterizeUnion(union *plan.Union) (plan.Node, []*expr.Column) {
	all := &plan.Union{Output: slices.Clip(union.Output)}
	for _, column := range d.outer {
		all.Output = append(all.Output, d.IDs.Copy(column))
	}
	for _, branch := range union.Branches {
		input, values := d.parameterize(branch.Input)
		all.Branches = append(all.Branches, plan.Branch{Input: input, Values: slices.Concat(branch.Values, values)})
	}
	return all, all.Output[len(union.Output):]
}

// withAggregate adds to each row of left the values of an aggregate without GROUP BY, for the outer
// columns' values in that row. Grouping by them gives no row for an empty group, where COUNT must be 0.
func (d *domain) withAggregate(left plan.Node, values []expr.Expr, aggregate *plan.Aggregate) plan.Node {
	input, keys := d.parameterize(aggregate.Input)
	grouped := d.over(aggregate, keys, input).(*plan.Aggregate)
	grouped.Keys, grouped.TTL = keys, d.Env.TTL
	project := plan.Keep(d.newJoin(plan.LeftJoin, left, grouped, d.matches(values, keys)), left.Columns())
	for i, call := range aggregate.Calls {
		var value expr.Expr = call.Output
		if empty := valueOfNoRows(call); !empty.IsNull() {
			found := d.IDs.Copy(call.Output)
			grouped.Calls[i].Output = found
			value = expr.Case(plan.IsNull(found), &expr.Literal{Value: empty, DataType: found.DataType}, found)
		}
		project.Add(call.Output, value)
	}
	return project
}

func valueOfNoRows(call plan.AggregateCall) vec.Value {
	switch call.Name {
	case "COUNT":
		return vec.IntValue(0)
	case "JSON_ARRAYAGG":
		return vec.StringValue("[]")
	case "JSON_OBJECTAGG":
		return vec.StringValue("{}")
	case "COLLECT":
		return vec.StringValue("")
	}
	return vec.Null
}

// joinOneRow rewrites a join with an aggregate that gives each left row exactly one partner to test.
func (d *domain) joinOneRow(aggregate *plan.Aggregate) plan.Node {
	join := d.join
	both := d.withAggregate(join.Left, plan.AsExprs(d.outer), aggregate)
	project := plan.Keep(both, join.Left.Columns())
	switch join.Kind {
	case plan.MarkJoin:
		project.Add(join.Mark, plan.IsTrue(join.Condition))
	case plan.LeftJoin:
		if expr.IsBool(join.Condition, true) {
			return both
		}
		renamed := plan.Keep(both, join.Left.Columns())
		holds := renamed.Ensure(d.IDs, "$holds", join.Condition)
		project.Input = renamed
		for _, column := range aggregate.Columns() {
			value := d.IDs.Copy(column)
			renamed.Add(value, column)
			project.Add(column, expr.Case(holds, value, expr.Null(column.DataType)))
		}
	default:
		return plan.NewFilter(both, join.Condition)
	}
	return project
}
