package function

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// isNumberLike includes BOOLEAN, which casts as 0 and 1.
func isNumberLike(t changelog.Type) bool { return types.IsNumeric(t) || t.ID == changelog.TypeBoolean }

// numberCastKernel returns a loop for the commonest casts of numbers, or nil.
func numberCastKernel(from, to changelog.Type) preparer {
	if !isExact(from) {
		return nil
	}
	short := vec.LayoutOf(from) == vec.Int
	switch {
	case types.IsInteger(from) && types.IsInteger(to):
		return shared(func(args []*vec.Vector, out *vec.Vector) error {
			copy(out.Ints, args[0].Ints)
			wrapAll(out.Ints, to)
			return nil
		})
	case types.IsInteger(from) && to.ID == changelog.TypeDouble:
		return shared(func(args []*vec.Vector, out *vec.Vector) error {
			for i, v := range args[0].Ints {
				out.Floats[i] = float64(v)
			}
			return nil
		})
	case types.IsInteger(from) && to.Equal(types.String):
		return func(*expr.Call, *expr.Env) (expr.Kernel, error) { return unary(new(integerWriter).write), nil }
	case short && to.ID == changelog.TypeDouble:
		return shared(unary(func(v int64) float64 { return decimal.Float64(decimal.FromInt64(v), from.Scale) }))
	case short && to.ID == changelog.TypeDecimal && wholeDigits(from) <= wholeDigits(to) &&
		from.Scale <= to.Scale && to.Scale-from.Scale <= decimal.MaxShortDigits:
		return shared(scaleUp(powerOfTen(to.Scale - from.Scale)).kernel)
	}
	return nil
}

// scaleUp multiplies short numbers into a DECIMAL that has room for them all.
type scaleUp int64

func (factor scaleUp) kernel(args []*vec.Vector, out *vec.Vector) error {
	in := args[0].Ints
	for i := range out.Ints {
		out.Ints[i] = in[i] * int64(factor)
	}
	for i := range out.Wides {
		out.Wides[i] = decimal.Mul64(in[i], int64(factor))
	}
	return nil
}

type integerWriter struct{ arena vec.Arena }

func (w *integerWriter) write(v int64) string {
	return w.arena.Finish(strconv.AppendInt(w.arena.Begin(), v, 10))
}

// powerOfTen returns 10^n for n up to 18.
func powerOfTen(n int) int64 { return int64(decimal.Pow10(n).Lo) }

func numberConversion(from, to changelog.Type) converter {
	if types.IsFloating(from) {
		return func(_ *row, v vec.Value) (vec.Value, error) { return fromFloat(v.Float(), to) }
	}
	return func(_ *row, v vec.Value) (vec.Value, error) { return fromExact(v.Wide(), from.Scale, to), nil }
}

func fromExact(v decimal.Int128, scale int, to changelog.Type) vec.Value {
	switch to.ID {
	case changelog.TypeBoolean:
		return vec.BoolValue(v.Sign() != 0)
	case changelog.TypeFloat, changelog.TypeDouble:
		return vec.RoundedFloat(decimal.Float64(v, scale), to)
	case changelog.TypeDecimal:
		if rescaled, ok := decimal.Rescale(v, scale, to.Scale); ok {
			return vec.DecimalValue(rescaled, to)
		}
		return vec.Null
	}
	return vec.IntValue(types.WrapInteger(int64(dropDigits(v, scale).Lo), to))
}

// dropDigits divides by 10^n, rounding toward zero.
func dropDigits(v decimal.Int128, n int) decimal.Int128 {
	for ; n > 0; n -= decimal.MaxShortDigits {
		v, _ = v.QuoRem64(decimal.Pow10(min(n, decimal.MaxShortDigits)).Lo)
	}
	return v
}

func fromFloat(f float64, to changelog.Type) (vec.Value, error) {
	switch to.ID {
	case changelog.TypeBoolean:
		return vec.BoolValue(f != 0), nil
	case changelog.TypeFloat, changelog.TypeDouble:
		return vec.RoundedFloat(f, to), nil
	case changelog.TypeBigInt:
		return vec.IntValue(saturate(f, math.MaxInt64)), nil
	case changelog.TypeDecimal:
		if !isFinite(f) {
			return vec.Null, fmt.Errorf("%s is not a valid %s", decimal.AppendFloat(nil, f, 64), to)
		}
		if unscaled, err := decimal.FromFloat64(f, 64, to.Precision, to.Scale); err == nil {
			return vec.DecimalValue(unscaled, to), nil
		}
		return vec.Null, nil
	}
	// As in Java, the narrower integers are reached through INT.
	return vec.IntValue(types.WrapInteger(saturate(f, math.MaxInt32), to)), nil
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// saturate truncates f to an integer from -most-1 to most. NaN is 0.
func saturate(f float64, most int64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(most):
		return most
	case f <= float64(-most-1):
		return -most - 1
	}
	return int64(f)
}

// parseInteger reads a whole number between spaces, and ignores any digits after a point.
func parseInteger(text string, to changelog.Type) (int64, bool) {
	whole, fraction, pointed := strings.Cut(strings.Trim(text, " "), ".")
	if pointed && !allDigits(fraction) {
		return 0, false
	}
	if fraction != "" && (whole == "" || whole == "-" || whole == "+") {
		return 0, true
	}
	v, err := strconv.ParseInt(whole, 10, int(types.IntegerBits(to)))
	return v, err == nil
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// parseFloat reads what Java's Double.parseDouble does.
func parseFloat(text string, bits int) (float64, bool) {
	text = trimControls(text)
	switch text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	case "":
		return 0, false
	}
	if suffix := text[len(text)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		text = text[:len(text)-1]
	}
	if text == "" || (!isDigit(text[len(text)-1]) && text[len(text)-1] != '.') || strings.Contains(text, "_") {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, bits)
	return f, err == nil || math.IsInf(f, 0)
}

// trimControls is Java's String.trim.
func trimControls(text string) string {
	return strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
}

func parseBoolean(text string) (value, ok bool) {
	for i, word := range [...]string{"true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"} {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return i%2 == 0, true
		}
	}
	return false, false
}
