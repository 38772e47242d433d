package function

import (
	"math"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// rounding is where a number goes when digits are dropped.
type rounding int

const (
	towardNegative rounding = iota - 1
	towardZero
	towardPositive
	halfAway
)

// drop divides v by 10^n.
func (mode rounding) drop(v decimal.Int128, n int) decimal.Int128 {
	n = min(n, decimal.MaxDigits+1)
	if mode == halfAway {
		rounded, _ := decimal.Rescale(v, n, 0)
		return rounded
	}
	quotient := dropDigits(v, n)
	if restored, _ := decimal.Rescale(quotient, 0, n); restored != v && int(mode) == v.Sign() {
		quotient, _ = quotient.Add(decimal.FromInt64(int64(mode)))
	}
	return quotient
}

func bindRound(mode rounding) binder {
	return func(c *call) (expr.Expr, error) {
		t := c.args[0].Type()
		if c.result = t; types.IsFloating(t) {
			return rowwise(pure, roundFloat(mode))(c)
		}
		places, known := vec.IntValue(0), true
		if len(c.args) > 1 {
			places, known = constant(c.args[1])
		}
		if t.ID == changelog.TypeDecimal && known && places.Int() < int64(t.Scale) {
			scale := int(max(places.Int(), 0))
			c.result = types.Decimal(min(wholeDigits(t)+1+scale, decimal.MaxDigits), scale)
		}
		return rowwise(pure, roundExact(mode))(c)
	}
}

func roundExact(mode rounding) rowFunc {
	return func(r *row) (vec.Value, error) {
		scale := r.typeOf(0).Scale
		places := min(clamp(r.intOr(1, 0)), scale)
		result, fits := decimal.Rescale(mode.drop(r.value(0).Wide(), scale-places), places, r.call.DataType.Scale)
		if !fits {
			return vec.Null, nil
		}
		return fromExact(result, r.call.DataType.Scale, r.call.DataType), nil
	}
}

// roundFloat rounds the shortest decimal spelling, as Flink does: 2.675 becomes 2.68, though the float is a little less.
func roundFloat(mode rounding) rowFunc {
	return func(r *row) (vec.Value, error) {
		x, places := r.value(0).Float(), clamp(r.intOr(1, 0))
		switch {
		case !isFinite(x):
		case places != 0:
			x = roundSpelling(x, places, mode)
		case mode == halfAway:
			x = math.Round(x)
		default:
			x = math.Trunc(x)
		}
		if x == 0 {
			x = 0 // without a sign
		}
		return vec.RoundedFloat(x, r.call.DataType), nil
	}
}

func roundSpelling(x float64, places int, mode rounding) float64 {
	var buffer [48]byte
	mantissa, exponent, _ := strings.Cut(vec.View(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)), "e")
	number, _ := decimal.ParseExact(mantissa)
	shift, _ := strconv.Atoi(exponent)
	unscaled, scale := number.Parts()
	if scale -= shift; places >= scale {
		return x
	}
	rounded := mode.drop(unscaled, scale-places)
	if places > 0 && places <= decimal.MaxDigits {
		return decimal.Float64(rounded, places)
	}
	spelt := strconv.AppendInt(append(decimal.Append(buffer[:0], rounded, 0), 'e'), int64(-places), 10)
	x, _ = strconv.ParseFloat(string(spelt), 64)
	return x
}
