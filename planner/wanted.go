package planner

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// offerFilters tells each scan which rows the steps that read it would keep. Those still test every row.
// One reader that is not a filter wants them all: a watermark, for one, is also advanced by rows that are rejected later.
func (g *grapher) offerFilters() {
	wishes := map[*plan.Step][]*plan.Wanted{}
	for _, step := range g.graph {
		for _, input := range step.Inputs {
			scan, ok := input.Node.(*plan.Scan)
			if !ok || !scan.Source.Filters {
				continue
			}
			var wish *plan.Wanted
			if calc, ok := step.Node.(*plan.Calc); ok {
				wish = simplifier{calc.Input.Columns(), scan.Positions}.implied(calc.Condition, true)
			}
			wishes[input] = append(wishes[input], wish)
		}
	}
	for step, wished := range wishes {
		scan := *step.Node.(*plan.Scan)
		scan.Wanted, step.Node = plan.WantAny(wished...), &scan
	}
}

// simplifier weakens conditions on the columns of a scan.
type simplifier struct {
	columns   []*expr.Column
	positions []int
}

// implied returns a condition that holds for every row for which e has the given truth.
func (s simplifier) implied(e expr.Expr, truth bool) *plan.Wanted {
	call, ok := e.(*expr.Call)
	if !ok {
		return s.test("IN", e, types.Boolean, vec.BoolValue(truth))
	}
	switch name, args := call.Func.Name, call.Args; name {
	case "NOT":
		return s.implied(args[0], !truth)
	case "AND", "OR":
		terms := make([]*plan.Wanted, len(args))
		for i, arg := range args {
			terms[i] = s.implied(arg, truth)
		}
		if (name == "AND") == truth {
			return plan.WantAll(terms...)
		}
		return plan.WantAny(terms...)
	case "IS NULL":
		if !truth {
			name = "IS NOT NULL"
		}
		return s.test(name, args[0], types.Null)
	case "IN":
		return s.membership(args[0], args[1], truth)
	case "=", "<>", "<", "<=", ">", ">=":
		return s.comparison(name, args[0], args[1], truth)
	}
	return nil
}

func (s simplifier) membership(x, list expr.Expr, truth bool) *plan.Wanted {
	literal, ok := list.(*expr.Literal)
	if !ok || !truth || literal.DataType.ID != changelog.TypeArray {
		return nil
	}
	var values []vec.Value
	for _, value := range vec.Items(literal.Value.Text()) {
		values = append(values, value)
	}
	return s.test("IN", x, types.Element(literal.DataType), values...)
}

func (s simplifier) comparison(op string, x, y expr.Expr, truth bool) *plan.Wanted {
	// Each operator is as far from the start as its mirror image is from the end.
	ops := []string{"<", "<=", "=", ">=", ">"}
	if _, first := x.(*expr.Literal); first {
		if x, y = y, x; op != "<>" {
			op = ops[len(ops)-1-slices.Index(ops, op)]
		}
	}
	literal, ok := y.(*expr.Literal)
	if !ok || !truth && types.IsFloating(x.Type()) { // NaN is neither less nor greater
		return nil
	}
	if !truth {
		op = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[op]
	}
	if op == "=" {
		op = "IN"
	}
	return s.test(op, x, literal.DataType, literal.Value)
}

// test returns nil unless x is a column, at most widened, whose type has each of the values.
func (s simplifier) test(op string, x expr.Expr, of changelog.Type, values ...vec.Value) *plan.Wanted {
	if cast, ok := expr.AsCall(x, "CAST"); ok && widens(cast.Args[0].Type(), cast.DataType) {
		x = cast.Args[0]
	}
	column, ok := x.(*expr.Column)
	if !ok {
		return nil
	}
	for i, value := range values {
		if values[i] = sameValue(value, of, column.DataType); values[i].IsNull() {
			return nil
		}
	}
	return &plan.Wanted{Op: op, Position: s.positions[expr.IndexOf(s.columns, column)], Values: values}
}

// widens reports whether a cast leaves every value as it is.
func widens(from, to changelog.Type) bool {
	switch {
	case types.IsInteger(from) && types.IsInteger(to):
		return types.IntegerBits(to) >= types.IntegerBits(from)
	case types.IsText(from):
		return to.ID == changelog.TypeString && to.Precision == 0
	}
	return from.ID == to.ID && (types.IsTimestamp(to) || to.ID == changelog.TypeDecimal) && to.Precision >= from.Precision && to.Scale == from.Scale
}

// sameValue returns a value in another type, or NULL unless that is sure to have it.
func sameValue(v vec.Value, from, to changelog.Type) vec.Value {
	exact := func(t changelog.Type) bool { return types.IsInteger(t) || t.ID == changelog.TypeDecimal }
	switch {
	case v.IsNull() || types.IsNested(to):
	case from.Equal(to), types.IsText(from) && types.IsText(to):
		return v
	case exact(from) && to.ID == changelog.TypeDecimal && from.Scale == to.Scale:
		return vec.DecimalValue(v.Wide(), to)
	case types.IsInteger(from) && types.IsInteger(to) && types.WrapInteger(v.Int(), to) == v.Int():
		return v
	case types.IsTimestamp(from) && from.ID == to.ID && v.Stamp().Truncate(to.Precision) == v.Stamp():
		return vec.StampValue(v.Stamp(), to.Precision)
	}
	return vec.Null
}
