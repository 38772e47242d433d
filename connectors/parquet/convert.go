package parquet

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// converter turns a file's value that is not null into a column's.
type converter func(*pq.Value) (vec.Value, error)

// converter returns nil if a column of type t cannot hold what is stored.
func (d *decoder) converter(stored pq.Type, t types.Type) converter {
	var logical format.LogicalTypeValue
	if annotation := stored.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.NullType:
		return func(*pq.Value) (vec.Value, error) { return vec.Null, nil }
	case *format.DecimalType:
		return exactNumbers(unscaled, int(logical.Scale), t)
	case *format.IntType:
		if !logical.IsSigned {
			return exactNumbers(unsigned, 0, t)
		}
	case *format.DateType:
		return only(t.ID == changelog.TypeDate, func(v *pq.Value) (vec.Value, error) { return vec.IntValue(integer(v)), nil })
	case *format.TimeType:
		return only(t.ID == changelog.TypeTime, func(v *pq.Value) (vec.Value, error) {
			return vec.IntValue(stampOf(integer(v), logical.Unit).Truncate(t.Precision).Micros()), nil
		})
	case *format.TimestampType:
		return only(types.IsTimestamp(t), func(v *pq.Value) (vec.Value, error) {
			return inZone(stampOf(integer(v), logical.Unit), logical.IsAdjustedToUTC, d.zone, &t), nil
		})
	case *format.UUIDType:
		if types.IsText(t) {
			return func(v *pq.Value) (vec.Value, error) {
				id := v.ByteArray()
				return vec.StringValue(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])), nil
			}
		}
	}
	return d.physical(stored.Kind(), t)
}

func only(fits bool, c converter) converter {
	if !fits {
		return nil
	}
	return c
}

func (d *decoder) physical(kind pq.Kind, t types.Type) converter {
	switch kind {
	case pq.Boolean:
		return only(t.ID == changelog.TypeBoolean, func(v *pq.Value) (vec.Value, error) { return vec.BoolValue(v.Boolean()), nil })
	case pq.Int32, pq.Int64:
		if t.ID == changelog.TypeBigInt || (t.ID == changelog.TypeInt && kind == pq.Int32) {
			return func(v *pq.Value) (vec.Value, error) { return vec.IntValue(integer(v)), nil }
		}
		return exactNumbers(unscaled, 0, t)
	case pq.Float, pq.Double:
		return floats(kind, t)
	case pq.Int96:
		return only(types.IsTimestamp(t), func(v *pq.Value) (vec.Value, error) {
			words := v.Int96()
			s := datetime.Instant(time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0])))
			return inZone(s, true, d.int96Zone, &t), nil
		})
	}
	text := types.IsText(t)
	return only(text || types.IsBinary(t), func(v *pq.Value) (vec.Value, error) {
		if text && !utf8.Valid(v.ByteArray()) {
			return vec.Null, scalar.Mismatch(string(v.ByteArray()), &t, errors.New("it is not UTF-8"))
		}
		return vec.StringValue(d.arena.Copy(v.ByteArray())), nil
	})
}

func integer(v *pq.Value) int64 {
	if v.Kind() == pq.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsigned(v *pq.Value) (decimal.Int128, bool) {
	if v.Kind() == pq.Int32 {
		return decimal.Int128{Lo: uint64(v.Uint32())}, true
	}
	return decimal.Int128{Lo: v.Uint64()}, true
}

// unscaled reads a signed number, which as bytes is big-endian, and reports whether it fits 128 bits.
func unscaled(v *pq.Value) (n decimal.Int128, fits bool) {
	if v.Kind() == pq.Int32 || v.Kind() == pq.Int64 {
		return decimal.FromInt64(integer(v)), true
	}
	for i, c := range v.ByteArray() {
		switch {
		case i == 0:
			n = decimal.FromInt64(int64(int8(c)))
		case n.Hi<<8>>8 != n.Hi:
			return n, false
		default:
			n = decimal.Int128{Hi: n.Hi<<8 | int64(n.Lo>>56), Lo: n.Lo<<8 | uint64(c)}
		}
	}
	return n, true
}

func exactNumbers(read func(*pq.Value) (decimal.Int128, bool), scale int, t types.Type) converter {
	return only(types.IsNumeric(t) && scale >= 0 && scale <= decimal.MaxDigits, func(v *pq.Value) (vec.Value, error) {
		n, ok := read(v)
		switch short, isShort := n.Int64(); {
		case !ok:
			return vec.Null, diag.Errorf(diag.ErrBadValue, "the number has more than %d digits", decimal.MaxDigits)
		case types.IsInteger(t) && scale == 0 && isShort && types.WrapInteger(short, t) == short:
			return vec.IntValue(short), nil
		case t.ID == changelog.TypeDecimal && scale == t.Scale && decimal.Fits(n, t.Precision):
			return vec.DecimalValue(n, t), nil
		}
		return respelled(string(decimal.Append(nil, n, scale)), &t)
	})
}

func floats(kind pq.Kind, t types.Type) converter {
	return only(types.IsNumeric(t), func(v *pq.Value) (vec.Value, error) {
		f, bits := v.Double(), 64
		if kind == pq.Float {
			f, bits = float64(v.Float()), 32
		}
		if t.ID == changelog.TypeDouble || (t.ID == changelog.TypeFloat && bits == 32) {
			return vec.FloatValue(vec.CanonicalFloat(f)), nil
		}
		if f == math.Trunc(f) && types.IsInteger(t) { // every digit counts, not only those that identify it
			return respelled(strconv.FormatFloat(f, 'f', 0, bits), &t)
		}
		return respelled(string(decimal.AppendFloat(nil, f, bits)), &t)
	})
}

// respelled converts between numeric types by the rules of the text formats.
func respelled(text string, t *types.Type) (vec.Value, error) {
	value, err := scalar.Number(text, t)
	if err != nil {
		return vec.Null, scalar.Mismatch(text, t, err)
	}
	return value, nil
}

func stampOf(n int64, unit format.TimeUnit) datetime.Stamp {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return datetime.Instant(time.UnixMilli(n))
	case *format.MicroSeconds:
		return datetime.FromMicros(n)
	}
	return datetime.Instant(time.Unix(0, n))
}

// inZone converts between an instant and a wall clock where the file and the column differ.
func inZone(s datetime.Stamp, instant bool, zone *time.Location, t *types.Type) vec.Value {
	switch {
	case instant && t.ID == changelog.TypeTimestamp:
		s = s.ToWall(zone)
	case !instant && t.ID == changelog.TypeTimestampLTZ:
		s = s.ToInstant(zone)
	}
	return vec.StampValue(s, t.Precision)
}
