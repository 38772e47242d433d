package accumulate

import (
	"math"
	"math/big"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// spread says which of the four measures of variance a call asks for.
type spread struct {
	result changelog.Type
	sample int64 // 1 to divide by one less than the count
	root   bool
}

func newVariance(name string, arg, result changelog.Type) accumulator {
	s := spread{result: result, sample: vec.Bit(strings.HasSuffix(name, "SAMP")), root: strings.HasPrefix(name, "STDDEV")}
	if types.IsFloating(arg) {
		return &floatVariance{spread: s}
	}
	return &exactVariance{spread: s, scale: arg.Scale}
}

type floatVariance struct {
	cells[floatMoments]
	spread
}

// floatMoments sums distances from the group's first value, so that a large mean does not swamp a small variance.
type floatMoments struct {
	origin       float64
	sum, squares floatTotal
}

func (v *floatVariance) add(group int32, args []*vec.Vector, row int, weight int64) {
	m, x := v.At(group), args[0].Floats[row]
	if m.sum.count == 0 && x-x == 0 {
		m.origin = x
	}
	m.sum.add(x-m.origin, weight)
	m.squares.add((x-m.origin)*(x-m.origin), weight)
}

func (v *floatVariance) value(group int32) (vec.Value, error) {
	m := v.At(group)
	if m.sum.count <= v.sample {
		return vec.Null, nil
	}
	sum := m.sum.total(true)
	result := max(m.squares.total(true)-sum*sum/float64(m.sum.count), 0) / float64(m.sum.count-v.sample)
	if v.root {
		result = math.Sqrt(result)
	}
	return vec.RoundedFloat(result, v.result), nil
}

func (v *floatVariance) merge(into int32, from accumulator, group int32) {
	m, other := v.At(into), *from.(*floatVariance).At(group)
	if m.sum.count == 0 {
		*m = other
		return
	}
	shift, n := other.origin-m.origin, float64(other.sum.count)
	other.squares.addFinite(shift * (2*other.sum.total(true) + n*shift))
	other.sum.addFinite(n * shift)
	m.sum.merge(other.sum)
	m.squares.merge(other.squares)
}

// exactVariance serves integers and decimals. It is NULL while a square or a sum needs more than 128 bits.
type exactVariance struct {
	cells[exactMoments]
	spread
	scale int
}

type exactMoments struct {
	sum, squares    exactSum
	count, tooLarge int64
}

func (v *exactVariance) add(group int32, args []*vec.Vector, row int, weight int64) {
	m, x := v.At(group), args[0].Get(row).Wide()
	m.count += weight
	m.sum.add(x, weight)
	if square, fits := x.Mul(x); fits {
		m.squares.add(square, weight)
	} else {
		m.tooLarge += weight
	}
}

func (v *exactVariance) value(group int32) (vec.Value, error) {
	m := v.At(group)
	if m.count <= v.sample || m.tooLarge != 0 || m.squares.wraps != 0 {
		return vec.Null, nil
	}
	sum, squares := m.sum.low.Big(), m.squares.low.Big()
	n, divisor := big.NewInt(m.count), big.NewInt(m.count-v.sample)
	if sum.Mul(sum, sum).Cmp(new(big.Int).Mul(squares, n)) > 0 {
		return vec.Null, nil // no rows have these moments: one that was never added has been retracted
	}
	if types.IsInteger(v.result) {
		// Flink truncates at each division of (squares - sum² / n) / divisor.
		result := squares.Quo(squares.Sub(squares, sum.Quo(sum, n)), divisor)
		if v.root {
			result.Sqrt(result)
		}
		return vec.IntValue(types.WrapInteger(int64(result.Uint64()), v.result)), nil
	}
	return v.decimal(squares.Sub(squares.Mul(squares, n), sum), divisor.Mul(divisor, n)), nil
}

// decimal returns the variance over / under, whose scale is twice the argument's, or its root.
func (v *exactVariance) decimal(over, under *big.Int) vec.Value {
	shift := v.result.Scale - 2*v.scale
	if v.root {
		// The root gets one digit more than the result has, for rounding.
		over.Mul(over, decimal.BigPow10(2*v.result.Scale+2))
		over.Sqrt(over.Quo(over, under.Mul(under, decimal.BigPow10(2*v.scale))))
		under, shift = big.NewInt(10), 0
	}
	if result, fits := decimal.QuoBig(over, under, shift); fits {
		return vec.DecimalValue(result, v.result)
	}
	return vec.Null
}

func (v *exactVariance) merge(into int32, from accumulator, group int32) {
	m, other := v.At(into), *from.(*exactVariance).At(group)
	m.sum.merge(other.sum)
	m.squares.merge(other.squares)
	m.count, m.tooLarge = m.count+other.count, m.tooLarge+other.tooLarge
}
