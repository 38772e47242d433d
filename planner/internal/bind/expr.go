package bind

import (
	"cmp"
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// clause is where an expression stands, and so what it may hold.
// What needs a node of its own is set aside, and a column takes its place in the expression.
type clause struct {
	binder
	name  string // for messages
	scope *scope
	// Each of these is nil where that kind of expression is not allowed.
	subqueries *subqueries
	grouping   *grouping
	overs      *overs
	// special, if not nil, binds the forms that only this clause knows, and returns nil for the others.
	special func(clause, ast.Expr) (expr.Expr, error)
}

func (b binder) clause(name string, scope *scope) clause {
	return clause{binder: b, name: name, scope: scope}
}

func (c clause) bind(e ast.Expr) (expr.Expr, error) {
	before := c.size.terms
	bound, err := c.term(e)
	if err != nil {
		return nil, err
	}
	// Its arguments have been counted, but not how often a function or an alias repeats them.
	return bound, c.countTerms(e.Position(), before+c.size.weigh(bound))
}

func (c clause) term(e ast.Expr) (expr.Expr, error) {
	if c.special != nil {
		if bound, err := c.special(c, e); bound != nil || err != nil {
			return bound, err
		}
	}
	switch e := e.(type) {
	case *ast.Name:
		return c.column(e.Path)
	case *ast.Literal:
		return &expr.Literal{Value: e.Value, DataType: e.Type}, nil
	case *ast.Param:
		if e.Index >= len(c.params) {
			return nil, e.Errorf("there is no value for this ? in %s", c.name)
		}
		return c.params[e.Index], nil
	case *ast.Keyword:
		return expr.Keyword(e.Word), nil
	case *ast.TypeName:
		return expr.Null(e.Type), nil
	case *ast.Field:
		row, err := c.bind(e.Row)
		if err != nil {
			return nil, err
		}
		return field(row, e.Name)
	case *ast.Call:
		return c.call(e)
	case *ast.Star:
		return nil, e.Errorf("* stands only in a select list and in COUNT(*)")
	}
	return c.subquery(e)
}

func (c clause) bindAll(exprs []ast.Expr) ([]expr.Expr, error) {
	bound := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if bound[i], err = c.bind(e); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func (c clause) column(path ast.Path) (expr.Expr, error) {
	if err := c.Effort.Spend(c.scope.width() / searchesPerTerm); err != nil {
		return nil, path.Position().Wrap(err)
	}
	column, fields, err := c.scope.resolve(path)
	if err != nil {
		return nil, err
	}
	c.grouping.noteUse(column, path.Position())
	return fieldsOf(column, fields)
}

func fieldsOf(e expr.Expr, fields ast.Path) (_ expr.Expr, err error) {
	for _, name := range fields {
		if e, err = field(e, name); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (c clause) call(call *ast.Call) (expr.Expr, error) {
	switch _, _, describesWindow := windowProperty(call.Name); {
	case call.Over != nil:
		return c.over(call)
	case describesWindow:
		return c.groupWindowProperty(call)
	case c.isAggregate(call.Name):
		return c.aggregate(call)
	case call.Name == plan.CurrentWatermark:
		return c.currentWatermark(call)
	}
	args, err := c.bindAll(call.Args)
	if err != nil {
		return nil, err
	}
	bound, err := c.scalarCall(call.Name, args)
	if err == nil && (call.Distinct || call.Filter != nil) {
		return nil, call.Errorf("%s is not an aggregate function, so it takes neither DISTINCT nor FILTER", call.Name)
	}
	return bound, call.Wrap(err)
}

// boolean binds an expression that must be a BOOLEAN.
func (c clause) boolean(e ast.Expr) (expr.Expr, error) {
	bound, err := c.bind(e)
	switch {
	case err != nil:
		return nil, err
	case bound.Type().ID == changelog.TypeNull:
		return expr.Null(types.Boolean), nil
	case bound.Type().ID != changelog.TypeBoolean:
		return nil, e.Position().Errorf("%s needs a condition, but this has the type %s", c.name, bound.Type())
	}
	return bound, nil
}

// constant binds an expression that must not depend on any row, and is not NULL.
func (b binder) constant(what string, e ast.Expr) (*expr.Literal, error) {
	bound, err := b.clause(what, nil).bind(e)
	if err != nil {
		return nil, err
	}
	tooCostly := diag.Errorf(diag.ErrLimit, "%s takes too long to compute; write its value", what)
	if expr.Any(bound, func(term expr.Expr) bool { call, ok := term.(*expr.Call); return ok && !b.Effort.Afford(call) }) {
		return nil, e.Position().Wrap(tooCostly)
	}
	value, text, err := expr.ShortConstant(bound, b.Expr, plan.LongestOperands)
	if errors.Is(err, expr.ErrBatchText) {
		return nil, e.Position().Wrap(tooCostly)
	}
	if err = cmp.Or(err, b.Effort.Spend(text)); err == nil && (value.IsNull() || expr.IsVolatile(bound)) {
		return nil, e.Position().Errorf("%s must be a constant other than NULL", what)
	}
	return &expr.Literal{Value: value, DataType: bound.Type()}, e.Position().Wrap(err)
}

// maxCount is far above any real number of rows or microseconds, and low enough to add two of them.
const maxCount = 1 << 60

func (b binder) rowCount(what string, e ast.Expr) (int64, error) {
	count, err := b.constant(what, e)
	if err != nil {
		return 0, err
	}
	if !types.IsInteger(count.DataType) || count.Value.Int() < 0 {
		return 0, e.Position().Errorf("%s must be a whole number that is not negative", what)
	}
	return min(count.Value.Int(), maxCount), nil
}

// interval binds a constant length of time, in microseconds.
func (b binder) interval(what string, e ast.Expr) (int64, error) {
	length, err := b.constant(what, e)
	if err != nil {
		return 0, err
	}
	if length.DataType.ID != changelog.TypeIntervalTime {
		return 0, e.Position().Errorf("%s must be an interval of days or less, such as INTERVAL '10' MINUTE, but has the type %s", what, length.DataType)
	}
	if micros := length.Value.Int(); micros > maxCount || micros < -maxCount {
		return 0, e.Position().Wrap(diag.Errorf(diag.ErrLimit, "%s is longer than 36,000 years", what))
	}
	return length.Value.Int(), nil
}

// operands returns the items of a list in parentheses, or else the expression alone.
func operands(e ast.Expr) []ast.Expr {
	if row, ok := e.(*ast.Call); ok && row.Name == "ROW" {
		return slices.Clip(row.Args)
	}
	return []ast.Expr{e}
}
