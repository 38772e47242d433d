package govalue

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// scalarIn converts a Go value that is not NULL to a type that is not nested.
type scalarIn func(v reflect.Value, t changelog.Type) (vec.Value, error)

// The range of SQL's dates and timestamps, years 0 to 9999, in seconds from 1970.
const (
	firstSecond = -62167219200
	lastSecond  = 253402300799
)

// findScalarIn returns nil if values of a Go type cannot have the SQL type. It does not allocate.
func findScalarIn(goType reflect.Type, t changelog.Type) scalarIn {
	c := classOf(goType)
	if types.IsNumeric(t) || (t.ID == changelog.TypeIntervalMonths && c != duration) {
		return findNumberIn(goType, c, t)
	}
	switch {
	case c == boolean && t.ID == changelog.TypeBoolean:
		return func(v reflect.Value, _ changelog.Type) (vec.Value, error) { return vec.BoolValue(v.Bool()), nil }
	case (c == text || c == binary) && (types.IsText(t) || types.IsBinary(t)):
		return stringIn
	case c == instant && (types.IsTimestamp(t) || t.ID == changelog.TypeDate):
		return timeIn
	case c == duration && (t.ID == changelog.TypeTime || t.ID == changelog.TypeIntervalTime):
		return durationIn
	}
	return nil
}

func findNumberIn(goType reflect.Type, c class, t changelog.Type) scalarIn {
	switch {
	case c == signed, c == duration:
		return func(v reflect.Value, t changelog.Type) (vec.Value, error) {
			return fitNumber(decimal.FromInt64(v.Int()), 0, t)
		}
	case c == unsigned:
		return func(v reflect.Value, t changelog.Type) (vec.Value, error) {
			return fitNumber(decimal.Int128{Lo: v.Uint()}, 0, t)
		}
	case c == floating:
		return floatIn
	case c == exact:
		return func(v reflect.Value, t changelog.Type) (vec.Value, error) {
			unscaled, scale := decimal.Number(get[changelog.Decimal](v)).Parts()
			return fitNumber(unscaled, scale, t)
		}
	case c == text && (t.ID == changelog.TypeDecimal || goType == reflect.TypeFor[json.Number]()):
		return numeralIn
	}
	return nil
}

// misfit reports a value that a type has no room for.
func misfit(value, target any) error { return fmt.Errorf("%v does not fit %v", value, target) }

func goDecimal(unscaled decimal.Int128, scale int) changelog.Decimal {
	return changelog.Decimal(decimal.NewNumber(unscaled, scale))
}

// rescaleExactly reports false if moving to another scale overflows or drops a digit that is not 0.
func rescaleExactly(unscaled decimal.Int128, from, to int) (decimal.Int128, bool) {
	scaled, ok := decimal.Rescale(unscaled, from, to)
	if ok && to < from {
		back, fits := decimal.Rescale(scaled, to, from)
		ok = fits && back == unscaled
	}
	return scaled, ok
}

// toFloat rounds a number to bits, and reports false if that changes a whole one, such as an ID.
func toFloat(unscaled decimal.Int128, scale, bits int) (float64, bool) {
	f := decimal.Float64(unscaled, scale)
	if bits == 32 {
		f = float64(float32(f))
	}
	n, short := unscaled.Int64()
	return f, scale > 0 || !short || (f < 1<<63 && int64(f) == n)
}

// fitNumber converts unscaled / 10^scale to a numeric type or to months.
func fitNumber(unscaled decimal.Int128, scale int, t changelog.Type) (vec.Value, error) {
	if types.IsFloating(t) {
		if f, ok := toFloat(unscaled, scale, types.FloatBits(t)); ok {
			return vec.FloatValue(f), nil
		}
	} else if scaled, ok := rescaleExactly(unscaled, scale, t.Scale); ok {
		if t.ID == changelog.TypeDecimal && decimal.Fits(scaled, t.Precision) {
			return vec.DecimalValue(scaled, t), nil
		}
		n, short := scaled.Int64()
		if t.ID == changelog.TypeIntervalMonths {
			ok = int64(int32(n)) == n
		} else {
			ok = types.IsInteger(t) && types.WrapInteger(n, t) == n
		}
		if short && ok {
			return vec.IntValue(n), nil
		}
	}
	return vec.Null, misfit(goDecimal(unscaled, scale), t)
}

func fitFloat(f float64, t changelog.Type) (vec.Value, error) {
	switch narrow := float64(float32(f)); {
	case math.IsNaN(f):
		return vec.FloatValue(math.NaN()), nil // one spelling, since equal values must have equal bits
	case t.ID == changelog.TypeDouble:
		return vec.FloatValue(f), nil
	case math.IsInf(narrow, 0) && !math.IsInf(f, 0):
		return vec.Null, misfit(f, t)
	default:
		return vec.FloatValue(narrow), nil
	}
}

func floatIn(v reflect.Value, t changelog.Type) (vec.Value, error) {
	f := v.Float()
	if types.IsFloating(t) {
		return fitFloat(f, t)
	}
	if t.ID != changelog.TypeDecimal && f == math.Trunc(f) && f >= -1<<63 && f < 1<<63 {
		return fitNumber(decimal.FromInt64(int64(f)), 0, t)
	}
	// The shortest spelling is the one that was meant: 0.1, not 0.1000000000000000055.
	var buffer [32]byte
	number, err := decimal.ParseExact(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, v.Type().Bits())))
	if err != nil {
		return vec.Null, misfit(f, t)
	}
	unscaled, scale := number.Parts()
	return fitNumber(unscaled, scale, t)
}

func numeralIn(v reflect.Value, t changelog.Type) (vec.Value, error) {
	if types.IsFloating(t) {
		if f, err := strconv.ParseFloat(v.String(), 64); err == nil {
			return fitFloat(f, t)
		}
	} else if number, err := decimal.ParseExact(v.String()); err == nil {
		unscaled, scale := number.Parts()
		return fitNumber(unscaled, scale, t)
	}
	return vec.Null, misfit(diag.Quote(v.String()), t)
}

func stringIn(v reflect.Value, t changelog.Type) (vec.Value, error) {
	var s string
	switch v.Kind() {
	case reflect.String:
		s = v.String()
	case reflect.Slice:
		s = string(v.Bytes())
	default:
		raw := make([]byte, v.Len())
		for i := range raw {
			raw[i] = byte(v.Index(i).Uint())
		}
		s = vec.View(raw)
	}
	if t.Precision > 0 && len(s) > t.Precision && (types.IsBinary(t) || utf8.RuneCountInString(s) > t.Precision) {
		return vec.Null, misfit(diag.Quote(s), t)
	}
	return vec.StringValue(s), nil
}

func timeIn(v reflect.Value, t changelog.Type) (vec.Value, error) {
	moment := get[time.Time](v)
	stamp := datetime.Instant(moment)
	if t.ID == changelog.TypeDate {
		stamp = datetime.WallClock(moment)
	}
	switch {
	case stamp.Seconds < firstSecond || stamp.Seconds > lastSecond:
		return vec.Null, misfit(moment, t)
	case t.ID == changelog.TypeDate:
		return vec.IntValue(datetime.FloorDiv(stamp.Micros(), datetime.Day)), nil
	}
	return vec.StampValue(stamp, t.Precision), nil
}

func durationIn(v reflect.Value, t changelog.Type) (vec.Value, error) {
	d := time.Duration(v.Int())
	switch {
	case t.ID == changelog.TypeIntervalTime:
		return vec.IntValue(d.Microseconds()), nil
	case d < 0 || d >= 24*time.Hour:
		return vec.Null, misfit(d, t)
	}
	return vec.IntValue(datetime.FromMicros(d.Microseconds()).Truncate(t.Precision).Micros()), nil
}
