package rules

import (
	"math"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/planner/internal/infer"
)

// recognizeIntervalJoin lets a join of insert-only inputs forget rows as time passes, if its condition
// bounds the distance between their time attributes from both sides.
func recognizeIntervalJoin(c *Context, join *plan.Join) plan.Node {
	left, right := c.Of(join.Left), c.Of(join.Right)
	if !join.Regular() || !join.Kind.Pairs() || left.Updating() || right.Updating() {
		return nil
	}
	condition := withoutNegatedOrs(join.Condition)
	for _, conjunct := range expr.Conjuncts(condition) {
		first, ok := asTimeBound(conjunct, left.Roles, right.Roles)
		if !ok {
			continue
		}
		interval := &plan.Interval{
			Left: first.left, Right: first.right, Lower: math.MinInt64, Upper: math.MaxInt64,
			Processing: left.Roles[first.left.ID].Time == plan.ProcessingTime,
		}
		_, rest := split(condition, func(e expr.Expr) bool {
			bound, ok := asTimeBound(e, left.Roles, right.Roles)
			return ok && bound.left == first.left && bound.right == first.right && bound.narrow(interval)
		})
		if interval.Lower > math.MinInt64 && interval.Upper < math.MaxInt64 {
			interval.Lower += datetime.FloorMod(-interval.Lower, datetime.Millisecond)
			interval.Upper -= datetime.FloorMod(interval.Upper, datetime.Millisecond)
			bounded := withCondition(join, rest...)
			bounded.Interval, bounded.TTL = interval, [2]plan.TTL{}
			return bounded
		}
	}
	return nil
}

// withoutNegatedOrs writes each conjunct NOT (a OR b) as NOT a AND NOT b.
func withoutNegatedOrs(condition expr.Expr) expr.Expr {
	var conjuncts []expr.Expr
	for _, conjunct := range expr.Conjuncts(condition) {
		or, ok := expr.AsCall(plan.Not(conjunct), "OR")
		if !ok {
			conjuncts = append(conjuncts, conjunct)
			continue
		}
		for _, term := range or.Args {
			conjuncts = append(conjuncts, plan.Not(term))
		}
	}
	return expr.And(conjuncts...)
}

// timeBound says: right - left operator distance.
type timeBound struct {
	left, right *expr.Column
	operator    string
	distance    timeSpan
}

// timeSpan is the least and the most that a length of time can be. They differ if it counts months.
type timeSpan struct{ least, most int64 }

// narrow applies the bound to an interval, and reports whether that now says all that the bound does.
func (b timeBound) narrow(interval *plan.Interval) bool {
	var ignored int64
	tighten(&interval.Lower, &ignored, b.operator, b.distance.least)
	tighten(&ignored, &interval.Upper, b.operator, b.distance.most)
	return b.distance.least == b.distance.most
}

func asTimeBound(e expr.Expr, left, right infer.Roles) (timeBound, bool) {
	operator, a, b, _ := comparison(e)
	if not, ok := expr.AsCall(e, "NOT"); ok {
		operator, a, b, _ = comparison(not.Args[0])
		operator = map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<"}[operator]
	}
	x, xShift := shiftedColumn(a)
	y, yShift := shiftedColumn(b)
	if operator == "" || x == nil || y == nil {
		return timeBound{}, false
	}
	if right[x.ID].Time == plan.NoTime {
		operator, x, xShift, y, yShift = mirrored(operator), y, yShift, x, xShift
	}
	distance := timeSpan{yShift.least - xShift.most, yShift.most - xShift.least}
	return timeBound{y, x, operator, distance}, right[x.ID].Time != plan.NoTime && right[x.ID].Time == left[y.ID].Time
}

// shiftedColumn recognises a column with constant intervals added, and returns their sum.
func shiftedColumn(e expr.Expr) (*expr.Column, timeSpan) {
	const mostMonths = farthest / 8 / (31 * datetime.Day)
	base, shift := unshifted(e)
	span := timeSpan{shift, shift}
	if inner, months, ok := plusConstant(base, changelog.TypeIntervalMonths); ok && max(months, -months) < mostMonths {
		base, shift = unshifted(inner)
		short, long := months*28*datetime.Day, months*31*datetime.Day
		span = timeSpan{span.least + shift + min(short, long), span.most + shift + max(short, long)}
	}
	column, _ := base.(*expr.Column)
	return column, span
}

// unshifted strips constant day-time intervals from an expression, and returns their sum.
func unshifted(e expr.Expr) (base expr.Expr, shift int64) {
	inner, step, ok := plusConstant(e, changelog.TypeIntervalTime)
	if !ok {
		return e, 0
	}
	if base, shift = unshifted(inner); max(step, -step) > farthest/8 || max(shift, -shift) > farthest/8 {
		return e, 0
	}
	return base, shift + step
}

// plusConstant recognises the sum or difference of something and a constant interval of one type.
func plusConstant(e expr.Expr, interval changelog.TypeID) (base expr.Expr, added int64, ok bool) {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) != 2 || call.Func.Name != "+" && call.Func.Name != "-" {
		return nil, 0, false
	}
	length, ok := call.Args[1].(*expr.Literal)
	if !ok || length.DataType.ID != interval || length.Value.IsNull() {
		return nil, 0, false
	}
	if call.Func.Name == "-" {
		return call.Args[0], -length.Value.Int(), true
	}
	return call.Args[0], length.Value.Int(), true
}

// resolveTemporalJoin finds the key of the right input's rows, and in event time when each version began.
func resolveTemporalJoin(c *Context, join *plan.Join) plan.Node {
	if join.Temporal == nil || len(join.Temporal.Key) > 0 {
		return nil
	}
	resolved, temporal, name := *join, *join.Temporal, diag.Quote(join.Temporal.Table)
	resolved.Temporal, resolved.TTL = &temporal, [2]plan.TTL{}
	switch {
	case c.timeOf(join.Left, temporal.AsOf, join.Pos, "FOR SYSTEM_TIME AS OF") == plan.ProcessingTime:
		temporal.AsOf, temporal.Loading = nil, loadingOf(join.Right)
		resolved.Right = &plan.Timeless{Input: join.Right}
	case c.err != nil:
		return nil
	default:
		if err := c.findVersions(&resolved); err != nil {
			return c.refuse(err)
		}
	}
	keys := c.Of(join.Right).Keys
	if len(keys) == 0 {
		return c.refuse(join.Errorf("%s needs a primary key, or must be a view that deduplicates by one, to have versions", name))
	}
	for _, key := range keys {
		if keyed := c.keyedBy(&resolved, key.Sorted()); len(key) > 0 && len(keyed.Keys) == len(key) {
			temporal.Key = key.Sorted()
			return keyed
		}
	}
	if len(keys[0]) == 0 {
		return c.refuse(join.Errorf("%s has a single row, and so no key to join on; give it one with GROUP BY", name))
	}
	return c.refuse(join.Errorf("the condition must set each column of the key of %s equal to a value of its own type: %s",
		name, plan.Spell(plan.AsExprs(keys[0].Sorted())...)))
}

// findVersions completes a temporal join in event time that is still being built.
func (c *Context) findVersions(join *plan.Join) error {
	temporal, roles, name := join.Temporal, c.Of(join.Right).Roles, diag.Quote(join.Temporal.Table)
	if c.Batch {
		return join.Errorf("FOR SYSTEM_TIME AS OF an event time needs streaming mode, since in batch mode %s has no history", name)
	}
	at := slices.IndexFunc(join.Right.Columns(), func(column *expr.Column) bool { return roles[column.ID].Time == plan.EventTime })
	if at < 0 {
		return join.Errorf("%s needs an event time, declared by WATERMARK, to tell when each version began", name)
	}
	temporal.Version = join.Right.Columns()[at]
	if a, b := temporal.AsOf.DataType, temporal.Version.DataType; a.ID != b.ID {
		return join.Errorf("the event time of %s is a %s, but that of the rows joined to it is a %s", name, b, a)
	}
	right, filters, ok := c.unfiltered(join.Right)
	if !ok {
		return join.Errorf("%s filters its versions before a computation that can fail; move the filter or the computation out of the view", name)
	}
	join.Right, join.Condition = right, expr.And(append(filters, join.Condition)...)
	return nil
}

// unfiltered takes the filters off the top of a versioned view, since hiding a version would leave
// the one before it valid. It reports false if a projection might fail on the rows that they hid.
func (c *Context) unfiltered(n plan.Node) (_ plan.Node, filters []expr.Expr, ok bool) {
	switch n := n.(type) {
	case *plan.Filter:
		input, filters, ok := c.unfiltered(n.Input)
		if slices.ContainsFunc(c.Of(n).Keys, expr.ColumnsOf(n.Condition).SubsetOf) {
			return plan.WithInputs(n, input), filters, ok // it hides all the versions of a key, or none
		}
		return input, append(filters, n.Condition), ok
	case *plan.Project:
		input, filters, ok := c.unfiltered(n.Input)
		project := &plan.Project{Input: input, Output: slices.Clone(n.Output), Exprs: slices.Clone(n.Exprs)}
		for _, column := range expr.ColumnsOf(filters...).Sorted() {
			if expr.IndexOf(project.Output, column) < 0 {
				project.Add(column, column)
			}
		}
		return project, filters, ok && (filters == nil || !slices.ContainsFunc(n.Exprs, expr.CanFail))
	}
	return n, nil, true
}

// loadingOf decides how long a join in processing time waits for its right input, and tells the tables that it waits for.
func loadingOf(right plan.Node) plan.Loading {
	var sources []*plan.Source
	plan.Any(right, func(n plan.Node) bool {
		if scan, ok := n.(*plan.Scan); ok {
			sources = append(sources, scan.Source)
		}
		return false
	})
	switch {
	case !slices.ContainsFunc(sources, func(source *plan.Source) bool { return !source.Bounded }):
		for _, source := range sources {
			source.Whole = true
		}
		return plan.UntilEnd
	case slices.ContainsFunc(sources, func(source *plan.Source) bool { return source.Fed }):
		for _, source := range sources {
			source.Awaited = true
		}
		return plan.UntilFirstEpoch
	}
	return plan.Loaded
}

// keyedBy returns a join with a key for each of some right columns, in their order, that its
// condition sets equal to a constant or to a value of the left row.
func (c *Context) keyedBy(join *plan.Join, columns []*expr.Column) *plan.Join {
	keyed, left, conjuncts := *join, plan.Extend(join.Left), slices.Clone(expr.Conjuncts(join.Condition))
	for _, column := range columns {
		for i, conjunct := range conjuncts {
			if equal, exact := equalTo(column, conjunct, plan.Outputs(join.Left)); equal.left != nil {
				keyed.Keys = append(slices.Clip(keyed.Keys), plan.JoinKey{Left: left.Ensure(c.IDs, "$key", equal.left), Right: column, NullSafe: equal.nullSafe})
				if exact {
					conjuncts = slices.Delete(conjuncts, i, i+1)
				}
				break
			}
		}
	}
	keyed.Left, keyed.Condition = left.Simplest(), expr.And(conjuncts...)
	return &keyed
}

// equalTo finds the value that a conjunct requires of a column, in the column's own type. If it
// had to be narrowed for that, it is not exact: a row that has it must still be tested.
func equalTo(column *expr.Column, conjunct expr.Expr, left expr.ColumnSet) (_ equality, exact bool) {
	call, ok := conjunct.(*expr.Call)
	if !ok || call.Func.Name != "=" && call.Func.Name != "IS NOT DISTINCT FROM" || expr.IsVolatile(call) {
		return equality{}, false
	}
	for i, value := range call.Args {
		other, numbers := call.Args[1-i], isExactNumber(value.Type()) && isExactNumber(column.DataType)
		if cast, ok := expr.AsCall(other, "CAST"); ok && numbers && isExactNumber(cast.DataType) && cast.DataType.Scale >= column.DataType.Scale &&
			cast.DataType.ID >= column.DataType.ID {
			other = cast.Args[0]
		}
		if !expr.Equal(other, column) || !expr.ColumnsOf(value).SubsetOf(left) {
			continue
		}
		equal := equality{value, column, call.Func.Name != "="}
		if !numbers || value.Type().Equal(column.DataType) && other == call.Args[1-i] {
			return equal, true
		}
		equal.left, _ = function.Cast(value, column.DataType) // any number can be cast to any other
		return equal, false
	}
	return equality{}, false
}

func isExactNumber(t changelog.Type) bool { return types.IsNumeric(t) && !types.IsFloating(t) }
