package rules

import (
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// foldConstants computes each call whose arguments are all constants. One that fails is left alone,
// since no row may ever reach it: CASE WHEN a > 0 THEN 1 / 0 END.
func foldConstants(c *Context, n plan.Node) plan.Node {
	changed := false
	folded := n.Map(plan.Mapper{Expr: func(e expr.Expr) expr.Expr {
		simpler := expr.Rewrite(e, c.fold)
		changed = changed || simpler != e
		return simpler
	}})
	if !changed {
		return nil
	}
	if filter, ok := folded.(*plan.Filter); ok {
		return plan.NewFilter(filter.Input, filter.Condition)
	}
	return folded
}

// The effort of folding. What it makes stays in memory, and one that passes a limit has first worked up to that.
const (
	perFold       = 10
	bytesPerTerm  = 16
	perFailedFold = 1_000_000
)

func (c *Context) fold(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || c.err != nil || call.Func.Volatile || call.Func.Foreign || slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return !isConstant(arg) }) {
		return e
	}
	if !c.Effort.Afford(call) {
		return e
	}
	value, err := expr.Constant(call, c.Env.Expr)
	work := perFold + len(value.Text())/bytesPerTerm
	if errors.Is(err, diag.ErrLimit) {
		work = perFailedFold
	}
	if c.overspent(c.Effort.Spend(work)) || err != nil {
		return e
	}
	return &expr.Literal{Value: value.Clone(), DataType: call.DataType}
}

func isConstant(e expr.Expr) bool {
	switch e.(type) {
	case *expr.Literal, expr.Keyword:
		return true
	}
	return false
}

func isCall(e expr.Expr) bool {
	_, ok := e.(*expr.Call)
	return ok
}

// dropInnerSort removes an ORDER BY without a limit from a subquery or view, where it means nothing.
func dropInnerSort(_ *Context, sort *plan.Sort) plan.Node {
	if sort.Final || sort.Places != plan.AllPlaces {
		return nil
	}
	return sort.Input
}

// mergeProjects makes one projection of two, and none of one that changes nothing.
//
//	Project(outer, Project(inner, in)) => Project(outer with inner written in, in)
func mergeProjects(_ *Context, outer *plan.Project) plan.Node {
	if simplest := outer.Simplest(); simplest != plan.Node(outer) {
		return simplest
	}
	inner, ok := outer.Input.(*plan.Project)
	if !ok || !canInline(inner, outer.Exprs) {
		return nil
	}
	definitions := inner.Definitions()
	return outer.Map(plan.Mapper{
		Input: func(plan.Node) plan.Node { return inner.Input },
		Expr:  func(e expr.Expr) expr.Expr { return expr.Substitute(e, definitions) },
	})
}

// mostInlined bounds how many nodes writing a projection into others may copy. Without it,
// n views that each use the last one's column twice would give an expression of size 2ⁿ.
const mostInlined = 500

// largestInlined keeps views that each add to the last one's column from making an expression of any depth.
const largestInlined = 10_000

// canInline reports whether a projection's expressions can replace its columns in users.
// A volatile one must not be copied, since its copies would disagree.
func canInline(project *plan.Project, users []expr.Expr) bool {
	uses := map[expr.ColumnID]int{}
	if slices.ContainsFunc(users, isCall) && slices.ContainsFunc(project.Exprs, func(e expr.Expr) bool { return expr.Size(e) > largestInlined }) {
		return false
	}
	for _, user := range users {
		expr.Any(user, func(e expr.Expr) bool {
			if column, ok := e.(*expr.Column); ok {
				uses[column.ID]++
			}
			return false
		})
	}
	copied := 0
	for i, e := range project.Exprs {
		if extra := uses[project.Output[i].ID] - 1; extra > 0 && isCall(e) {
			if copied += extra * expr.Size(e); copied > mostInlined || expr.IsVolatile(e) {
				return false
			}
		}
	}
	return true
}

// mergeFilters makes one filter of two. The inner condition stays first, as it may guard the outer.
func mergeFilters(_ *Context, outer *plan.Filter) plan.Node {
	if inner, ok := outer.Input.(*plan.Filter); ok {
		return plan.NewFilter(inner.Input, inner.Condition, outer.Condition)
	}
	return nil
}
