package function

import (
	"errors"
	"math"
	"math/bits"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func arithmetic() section {
	return section{title: "Arithmetic", signatures: []signature{
		{"+, -, *", "numeric @ numeric", "the wider type", bindArithmetic, "Integers wrap around on overflow. A DECIMAL that overflows is NULL."},
		{"/", "numeric @ numeric", "the wider type", bindArithmetic, "Integers round toward zero. Dividing an integer or a DECIMAL by zero is an error."},
		{"%", "a:exact @ b:exact", "the type of b, or DECIMAL", bindRemainder, "The remainder, with the sign of a."},
		{"MOD", "@(a:exact, b:exact)", "the type of b, or DECIMAL", bindRemainder, "`a % b`."},
		{"-", "@ x:{numeric|interval}", "as x", bindNegation, "The opposite."},
		{"+", "@ x:{numeric|interval}", "as x", func(c *call) (expr.Expr, error) { return c.args[0], nil }, "The value itself."},
		{"+, -", "t:datetime @ interval", "as t", bindShift, "Months keep the day, or take the last day of a shorter month. A DATE moves by whole days, and a TIME wraps around."},
		{"+", "interval @ t:datetime", "as t", swapped(bindShift), "`t + interval`."},
		{"+, -", "a:interval @ b:interval", "as a", bindIntervalSum, "Both must count months, or both days and time."},
		{"*, /", "a:interval @ numeric", "as a", bindIntervalScale, "Rounds toward zero, to months or milliseconds."},
		{"*", "numeric @ a:interval", "as a", swapped(bindIntervalScale), "`a * numeric`."},
	}}
}

var errDivisionByZero = errors.New("division by zero")

func swapped(bind binder) binder {
	return func(c *call) (expr.Expr, error) {
		c.args[0], c.args[1] = c.args[1], c.args[0]
		return bind(c)
	}
}

func bindArithmetic(c *call) (expr.Expr, error) {
	a, b := c.args[0], c.args[1]
	result := byOperator.mergeNumbers(a.Type(), b.Type())
	switch {
	case types.IsFloating(result):
		return apply(c.name, pure, shared(floatArithmetic(c.name, result)), result, coerce(a, result), coerce(b, result)), nil
	case result.ID == changelog.TypeDecimal:
		return decimalArithmetic(c.name, a, b), nil
	case c.name == "/":
		return apply(c.name, totalIf(isNonZero(b)), integerDivision, result, a, b), nil
	}
	return apply(c.name, trivial, shared(integerArithmetic(c.name, result)), result, a, b), nil
}

func bindRemainder(c *call) (expr.Expr, error) {
	a, b := c.args[0], c.args[1]
	if !types.IsInteger(a.Type()) || !types.IsInteger(b.Type()) {
		return decimalArithmetic("%", a, b), nil
	}
	return apply("%", totalIf(isNonZero(b)), integerDivision, b.Type(), a, b), nil
}

func isNonZero(e expr.Expr) bool {
	value, ok := constant(e)
	return ok && value.Wide().Sign() != 0
}

func calculate[T int64 | float64](op string, results, a, b []T) {
	a, b = a[:len(results)], b[:len(results)]
	switch op {
	case "+":
		for i := range results {
			results[i] = a[i] + b[i]
		}
	case "-":
		for i := range results {
			results[i] = a[i] - b[i]
		}
	case "*":
		for i := range results {
			results[i] = a[i] * b[i]
		}
	default:
		for i := range results {
			results[i] = a[i] / b[i]
		}
	}
}

// integerArithmetic adds, subtracts or multiplies any type of the Int layout.
func integerArithmetic(op string, result changelog.Type) expr.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		calculate(op, out.Ints, args[0].Ints, args[1].Ints)
		wrapAll(out.Ints, result)
		return nil
	}
}

// wrapAll makes values overflow as an integer type narrower than BIGINT does.
func wrapAll(values []int64, t changelog.Type) {
	if !types.IsInteger(t) || t.ID == changelog.TypeBigInt {
		return
	}
	spare := (64 - types.IntegerBits(t)) & 63
	for i, v := range values {
		values[i] = v << spare >> spare
	}
}

func floatArithmetic(op string, result changelog.Type) expr.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		calculate(op, out.Floats, args[0].Floats, args[1].Floats)
		roundAll(out.Floats, result)
		return nil
	}
}

// roundAll is [floatValue] for a column.
func roundAll(values []float64, t changelog.Type) {
	for i, f := range values {
		if math.IsNaN(f) {
			values[i] = math.NaN()
		} else if t.ID == changelog.TypeFloat {
			values[i] = float64(float32(f))
		}
	}
}

// integerDivision prepares / and %.
func integerDivision(call *expr.Call, _ *expr.Env) (expr.Kernel, error) {
	remainder := call.Func.Name == "%"
	if divisor, _ := constant(call.Args[1]); divisor.Int() > 1 {
		return newReciprocal(divisor.Int()).kernel(remainder), nil
	}
	return func(args []*vec.Vector, out *vec.Vector) error {
		for i, a := range args[0].Ints {
			switch b := args[1].Ints[i]; {
			case b == 0 && !out.IsNull(i):
				return failure(call, errDivisionByZero)
			case b != 0 && remainder:
				out.Ints[i] = a % b
			case b != 0:
				out.Ints[i] = a / b
			}
		}
		wrapAll(out.Ints, call.DataType)
		return nil
	}, nil
}

// reciprocal divides by a constant greater than 1 with a multiplication, which is exact for magnitudes up to 2^63.
type reciprocal struct {
	divisor int64
	factor  uint64 // 2^(64+shift) / divisor, rounded up
	shift   int
}

func newReciprocal(divisor int64) reciprocal {
	shift := bits.Len64(uint64(divisor-1)) - 1
	factor, _ := bits.Div64(1<<shift, 0, uint64(divisor))
	return reciprocal{divisor, factor + 1, shift}
}

func (r reciprocal) divide(a int64) int64 {
	sign := a >> 63
	high, _ := bits.Mul64(r.factor, uint64(a^sign-sign))
	return int64(high>>(r.shift&63)) ^ sign - sign
}

func (r reciprocal) kernel(remainder bool) expr.Kernel {
	if remainder {
		return r.remainders
	}
	return r.quotients
}

func (r reciprocal) quotients(args []*vec.Vector, out *vec.Vector) error {
	results := out.Ints
	for i, a := range args[0].Ints[:len(results)] {
		results[i] = r.divide(a)
	}
	return nil
}

func (r reciprocal) remainders(args []*vec.Vector, out *vec.Vector) error {
	results := out.Ints
	for i, a := range args[0].Ints[:len(results)] {
		results[i] = a - r.divide(a)*r.divisor
	}
	return nil
}

func bindNegation(c *call) (expr.Expr, error) {
	kernel := signKernel(c.result, func(v int64) int64 { return -v }, func(f float64) float64 { return vec.CanonicalFloat(-f) }, decimal.Int128.Neg)
	return apply(c.name, pure, shared(kernel), c.result, c.args...), nil
}

// signKernel picks the function for the layout of a number or interval. Integers wrap.
func signKernel(t changelog.Type, short func(int64) int64, float func(float64) float64, wide func(decimal.Int128) decimal.Int128) expr.Kernel {
	switch vec.LayoutOf(t) {
	case vec.Float:
		return unary(float)
	case vec.Wide:
		return unary(wide)
	}
	kernel := unary(short)
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := kernel(args, out)
		wrapAll(out.Ints, t)
		return err
	}
}
