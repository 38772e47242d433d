package function

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func logic() section {
	return section{title: "Logic", signatures: []signature{
		{"AND", "boolean @ boolean...", "BOOLEAN", func(c *call) (expr.Expr, error) { return expr.And(c.args...), nil },
			"FALSE if either side is, else NULL if either side is."},
		{"OR", "boolean @ boolean...", "BOOLEAN", func(c *call) (expr.Expr, error) { return expr.Or(c.args...), nil },
			"TRUE if either side is, else NULL if either side is."},
		{"NOT", "@ boolean", "BOOLEAN", func(c *call) (expr.Expr, error) { return not(c.args[0]), nil }, "NOT NULL is NULL."},
		{"IS TRUE", "boolean @", "BOOLEAN", direct(total|cheap, shared(isTrue)), "Never NULL."},
		{"IS FALSE", "boolean @", "BOOLEAN", direct(total|cheap, shared(isFalse)), "Never NULL."},
	}}
}

func conditionals() section {
	return section{title: "Conditions", signatures: []signature{
		{"CASE", "@ {'WHEN' boolean 'THEN' any}... 'ELSE' any 'END'", "common type", bindCase,
			"The result of the first condition that is TRUE; the others are not computed. Without ELSE, NULL. `CASE x WHEN a, b THEN ...` tests `x IN (a, b)`."},
		{"IF", "@(condition:boolean, then:any, else:any)", "common type", bindCase, "A CASE with one condition."},
		{"COALESCE", "@(any...)", "common type", bindCoalesce, "The first argument that is not NULL."},
		{"IFNULL", "@(x:any, otherwise:any)", "common type", bindCoalesce, "COALESCE of two arguments."},
		{"NULLIF", "@(x:any, y:any)", "as x", bindNullIf, "NULL if x = y, else x."},
		{"GREATEST", "@(any...)", "common type", bindExtreme(1), "The largest argument, or NULL if any is NULL."},
		{"LEAST", "@(any...)", "common type", bindExtreme(-1), "The smallest argument, or NULL if any is NULL."},
	}}
}

func not(e expr.Expr) expr.Expr {
	if value, ok := constant(e); ok {
		return expr.Bool(!value.Bool())
	}
	return apply("NOT", trivial, shared(isFalse), types.Boolean, e)
}

func isTrue(args []*vec.Vector, out *vec.Vector) error {
	markTruth(out.Ints, args[0], true)
	return nil
}

func isFalse(args []*vec.Vector, out *vec.Vector) error {
	markTruth(out.Ints, args[0], false)
	return nil
}

func markTruth(results []int64, truths *vec.Vector, wanted bool) {
	for i, bit := range truths.Ints[:len(results)] {
		results[i] = vec.Bit((bit != 0) == wanted)
	}
	for i, null := range truths.Nulls {
		results[i] &^= vec.Bit(null)
	}
}

func bindCase(c *call) (expr.Expr, error) {
	last := len(c.args) - 1
	var results []expr.Expr
	for i := 1; i < last; i += 2 {
		results = append(results, c.args[i])
	}
	results, common, err := byOperator.unify(c.name, append(results, c.args[last]))
	if err != nil {
		return nil, err
	}
	if common.ID == changelog.TypeNull {
		return nil, invalid("%s needs a result that is not a bare NULL; CAST one to a type", c.name)
	}
	for i, result := range results {
		c.args[min(2*i+1, last)] = result
	}
	return expr.Case(c.args...), nil
}

func bindCoalesce(c *call) (expr.Expr, error) {
	args, common, err := byFunction.unify(c.name, c.args)
	if err != nil {
		return nil, err
	}
	switch args = slices.DeleteFunc(args, isNull); {
	case len(args) == 0:
		return expr.Null(common), nil
	case len(args) == 1:
		return args[0], nil
	case !slices.ContainsFunc(args[1:], expr.CanFail):
		return apply("COALESCE", total, shared(coalesce), common, args...), nil
	}
	var arms []expr.Expr
	for _, arg := range args[:len(args)-1] {
		if err := checkRepeated(c.name, arg, 2); err != nil {
			return nil, err
		}
		arms = append(arms, not(testNull(arg)), arg)
	}
	return expr.Case(append(arms, args[len(args)-1])...), nil
}

func coalesce(args []*vec.Vector, out *vec.Vector) error {
	err := copyColumn(args, out)
	for _, arg := range args[1:] {
		for i, null := range out.Nulls {
			if null {
				out.Set(i, arg.Get(i))
			}
		}
	}
	if !slices.Contains(out.Nulls, true) {
		out.Nulls = out.Nulls[:0]
	}
	return err
}

func bindNullIf(c *call) (expr.Expr, error) {
	equal, err := compare("=", c.args[0], c.args[1])
	if err != nil {
		return nil, invalid("NULLIF cannot compare %s with %s", c.args[0].Type(), c.args[1].Type())
	}
	if err := checkRepeated(c.name, c.args[0], 2); err != nil {
		return nil, err
	}
	return expr.Case(equal, expr.Null(c.result), c.args[0]), nil
}

// bindExtreme picks the largest argument for a direction of 1, and the smallest for -1.
func bindExtreme(direction int) binder {
	return func(c *call) (expr.Expr, error) {
		args, common, err := byFunction.unify(c.name, c.args)
		if err != nil {
			return nil, err
		}
		return apply(c.name, pure, perRow(func(r *row) (vec.Value, error) {
			best := r.value(0)
			for i := 1; i < len(r.args); i++ {
				if next := r.value(i); vec.Compare(next, best, common)*direction > 0 {
					best = next
				}
			}
			return best, nil
		}), common, args...), nil
	}
}
