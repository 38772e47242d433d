package function

import (
	"cmp"
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func mathematics() section {
	return section{title: "Mathematics", signatures: []signature{
		{"ABS", "@(x:{numeric|interval})", "as x", bindAbs, "The magnitude. That of the lowest integer wraps around to itself."},
		{"SIGN", "@(x:numeric)", "as x", rowwise(pure, sign), "-1, 0 or 1."},
		{"FLOOR", "@(x:numeric)", "the type of x, with scale 0", bindWhole(towardNegative), "Rounds down."},
		{"CEIL, CEILING", "@(x:numeric)", "the type of x, with scale 0", bindWhole(towardPositive), "Rounds up."},
		{"ROUND", "@(x:numeric[, places:integer])", "the type of x, with that scale", bindRound(halfAway),
			"Rounds half away from zero. Negative places round to tens, hundreds and so on."},
		{"TRUNCATE", "@(x:numeric[, places:integer])", "the type of x, with that scale", bindRound(towardZero), "Like ROUND, but toward zero."},
		{"POWER", "@(x:double, y:double)", "DOUBLE", ofTwoDoubles(power), "x to the power y."},
		{"SQRT", "@(double)", "DOUBLE", ofDouble(math.Sqrt), "The square root. Here and below, an argument outside the domain gives NaN."},
		{"EXP", "@(x:double)", "DOUBLE", ofDouble(math.Exp), "e to the power x."},
		{"LN, LOG", "@(double)", "DOUBLE", ofDouble(math.Log), "The natural logarithm."},
		{"LOG", "@(base:double, double)", "DOUBLE", ofTwoDoubles(func(base, x float64) float64 { return math.Log(x) / math.Log(base) }), "The logarithm to that base."},
		{"LOG2", "@(double)", "DOUBLE", ofDouble(func(x float64) float64 { return math.Log(x) / math.Ln2 }), "The logarithm to base 2."},
		{"LOG10", "@(double)", "DOUBLE", ofDouble(log10), "The logarithm to base 10."},
		{"SIN", "@(radians:double)", "DOUBLE", ofDouble(math.Sin), "The sine."},
		{"COS", "@(radians:double)", "DOUBLE", ofDouble(math.Cos), "The cosine."},
		{"TAN", "@(radians:double)", "DOUBLE", ofDouble(math.Tan), "The tangent."},
		{"COT", "@(radians:double)", "DOUBLE", ofDouble(func(x float64) float64 { return 1 / math.Tan(x) }), "The cotangent."},
		{"ASIN", "@(double)", "DOUBLE", ofDouble(math.Asin), "The arc sine."},
		{"ACOS", "@(double)", "DOUBLE", ofDouble(math.Acos), "The arc cosine."},
		{"ATAN", "@(double)", "DOUBLE", ofDouble(math.Atan), "The arc tangent."},
		{"ATAN2", "@(y:double, x:double)", "DOUBLE", ofTwoDoubles(math.Atan2), "The angle of the point (x, y)."},
		{"SINH", "@(double)", "DOUBLE", ofDouble(math.Sinh), "The hyperbolic sine."},
		{"COSH", "@(double)", "DOUBLE", ofDouble(math.Cosh), "The hyperbolic cosine."},
		{"TANH", "@(double)", "DOUBLE", ofDouble(math.Tanh), "The hyperbolic tangent."},
		{"DEGREES", "@(radians:double)", "DOUBLE", ofDouble(func(x float64) float64 { return x * (180 / math.Pi) }), "The angle in degrees."},
		{"RADIANS", "@(degrees:double)", "DOUBLE", ofDouble(func(x float64) float64 { return x * (math.Pi / 180) }), "The angle in radians."},
		{"PI", "@()", "DOUBLE", double(math.Pi), "π."},
		{"E", "@()", "DOUBLE", double(math.E), "The base of the natural logarithm."},
		{"RAND", "@([seed:integer])", "DOUBLE", random(1, nextDouble), "A random number from 0 to less than 1. A literal seed gives Flink's sequence."},
		{"RAND_INTEGER", "@({seed:integer, bound:integer|bound:integer})", "INT", random(2, nextInteger), "A random integer from 0 to less than the bound."},
		{"UUID", "@()", "STRING", rowwise(total|volatile, randomUUID), "A random UUID of version 4."},
	}}
}

func ofDouble(f func(float64) float64) binder {
	return direct(pure, shared(unary(func(x float64) float64 { return vec.CanonicalFloat(f(x)) })))
}

func ofTwoDoubles(f func(a, b float64) float64) binder {
	return direct(pure, shared(binary(func(a, b float64) float64 { return vec.CanonicalFloat(f(a, b)) })))
}

func double(value float64) binder {
	return func(*call) (expr.Expr, error) {
		return &expr.Literal{Value: vec.FloatValue(value), DataType: types.Double}, nil
	}
}

func bindAbs(c *call) (expr.Expr, error) {
	kernel := signKernel(c.result, func(v int64) int64 { return max(v, -v) }, math.Abs, decimal.Int128.Abs)
	return direct(pure, shared(kernel))(c)
}

func sign(r *row) (vec.Value, error) {
	x, t := r.value(0), r.call.DataType
	if !types.IsFloating(t) {
		return fromExact(decimal.FromInt64(int64(x.Wide().Sign())), 0, t), nil
	}
	if math.IsNaN(x.Float()) || x.Float() == 0 {
		return x, nil
	}
	return vec.FloatValue(float64(cmp.Compare(x.Float(), 0))), nil
}

// log10 rounds once where math.Log10 does twice, and is exact for powers of ten.
func log10(x float64) float64 {
	const log10Of2 = math.Ln2 / math.Ln10
	fraction, exponent := math.Frexp(x)
	if exponent > 0 { // with both terms of one sign, neither cancels the other
		fraction, exponent = 2*fraction, exponent-1
	}
	result := math.FMA(float64(exponent), log10Of2, math.Log(fraction)/math.Ln10)
	if whole := math.Round(result); isFinite(whole) && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

// power multiplies out whole exponents at twice the precision, since the errors of math.Pow add up.
func power(x, y float64) float64 {
	const mostExact, safeRange = 1 << 20, 1e280
	rough := math.Pow(x, y)
	if math.Abs(x) == 1 && !isFinite(y) {
		return math.NaN()
	}
	if size := math.Abs(rough); y != math.Trunc(y) || math.Abs(y) > mostExact || !(size < safeRange && size > 1/safeRange) {
		return rough
	}
	result, square := doubleDouble{high: 1}, doubleDouble{high: x}
	for n := int(math.Abs(y)); n > 0; n, square = n/2, square.times(square) {
		if n%2 == 1 {
			result = result.times(square)
		}
	}
	if y >= 0 {
		return result.high
	}
	inverse := 1 / result.high
	return math.FMA(inverse, math.FMA(-inverse, result.high, 1)-inverse*result.low, inverse)
}

// doubleDouble is a number with the error of its rounding.
type doubleDouble struct{ high, low float64 }

func (a doubleDouble) times(b doubleDouble) doubleDouble {
	product := float64(a.high * b.high) // the conversion forbids a fused operation
	rest := math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high
	high := product + rest
	return doubleDouble{high, rest - (high - product)}
}

func bindWhole(mode rounding) binder {
	return func(c *call) (expr.Expr, error) {
		switch c.result = c.args[0].Type(); {
		case c.result.ID == changelog.TypeDecimal:
			c.result.Scale = 0
			return rowwise(pure, roundExact(mode))(c)
		case types.IsInteger(c.result):
			return c.args[0], nil
		case mode == towardPositive:
			return ofDouble(math.Ceil)(c)
		}
		return ofDouble(math.Floor)(c)
	}
}
