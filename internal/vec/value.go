// Package vec holds the columns and batches in which rows travel.
//
// Every SQL type is stored in one of four layouts, so that code which only moves, hashes or
// stores values has four cases:
//
//	Int     BOOLEAN (0 or 1), the integers, DECIMAL up to 18 digits (unscaled), DATE (days),
//	        TIME and day-time intervals (microseconds), year-month intervals (months),
//	        timestamps up to 6 digits (microseconds), and the type of a bare NULL
//	Float   FLOAT (a float32's value) and DOUBLE
//	Wide    longer DECIMALs (unscaled) and finer timestamps (Hi seconds, Lo nanoseconds)
//	String  text, bytes, and nested values packed by [AppendItem]
//
// Equal values of one type have equal bits. Values that are not nested sort as their bits do.
package vec

import (
	"cmp"
	"math"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
)

// Layout is how values are stored.
type Layout uint8

// The layouts.
const (
	Int Layout = iota
	Float
	Wide
	String
)

// maxShortTimestampDigits is the finest precision that fits microseconds.
const maxShortTimestampDigits = 6

// LayoutOf returns the layout of a SQL type.
func LayoutOf(t changelog.Type) Layout {
	switch {
	case types.IsFloating(t):
		return Float
	case types.IsText(t), types.IsBinary(t), types.IsNested(t):
		return String
	case t.ID == changelog.TypeDecimal && t.Precision > decimal.MaxShortDigits,
		types.IsTimestamp(t) && t.Precision > maxShortTimestampDigits:
		return Wide
	}
	return Int
}

// Value is a single value, for constants and for work that has no faster column form.
// The zero Value is NULL. Two values of one type are the same exactly when they are ==.
type Value struct {
	text string
	low  uint64
	// high is a tag, or else the high half of a Wide with its top bit flipped. No number of 38 digits
	// comes near the tags. Sharing the word keeps a Value to four, so that the compiler holds it in registers.
	high uint64
}

const (
	nullValue = iota
	intValue
	floatValue
	stringValue
)

// Layout returns the layout of a value that is not NULL.
func (v Value) Layout() Layout {
	switch v.high {
	case intValue:
		return Int
	case floatValue:
		return Float
	case stringValue:
		return String
	}
	return Wide
}

// Null is the NULL of every type.
var Null Value

// IntValue returns a value of the Int layout.
func IntValue(v int64) Value { return Value{low: uint64(v), high: intValue} }

// BoolValue returns a BOOLEAN.
func BoolValue(v bool) Value { return IntValue(Bit(v)) }

// FloatValue returns a value of the Float layout.
func FloatValue(v float64) Value { return Value{low: math.Float64bits(v), high: floatValue} }

// RoundedFloat returns f as a value of t, which is FLOAT or DOUBLE.
func RoundedFloat(f float64, t changelog.Type) Value {
	if t.ID == changelog.TypeFloat {
		f = float64(float32(f))
	}
	return FloatValue(CanonicalFloat(f))
}

// CanonicalFloat gives every NaN the same bits, since values are grouped and joined by theirs.
func CanonicalFloat(f float64) float64 {
	if math.IsNaN(f) {
		return math.NaN()
	}
	return f
}

// WideValue returns a value of the Wide layout.
func WideValue(v decimal.Int128) Value { return Value{low: v.Lo, high: uint64(v.Hi) ^ 1<<63} }

// StringValue returns a value of the String layout.
func StringValue(v string) Value { return Value{text: v, high: stringValue} }

// DecimalValue returns an unscaled number as a value of the DECIMAL type t, or NULL if it does not fit.
func DecimalValue(unscaled decimal.Int128, t changelog.Type) Value {
	switch {
	case !decimal.Fits(unscaled, t.Precision):
		return Null
	case t.Precision > decimal.MaxShortDigits:
		return WideValue(unscaled)
	}
	return IntValue(int64(unscaled.Lo))
}

// StampValue returns s as a timestamp with that many fractional digits, dropping the others.
func StampValue(s datetime.Stamp, precision int) Value {
	s = s.Truncate(precision)
	if precision > maxShortTimestampDigits {
		return WideValue(decimal.Int128{Hi: s.Seconds, Lo: uint64(s.Nanos)})
	}
	return IntValue(s.Micros())
}

// Bit returns how a BOOLEAN is stored.
func Bit(v bool) int64 {
	if v {
		return 1
	}
	return 0
}

// IsNull reports whether v is NULL. The other accessors then return zero.
func (v Value) IsNull() bool { return v.high == nullValue }

// Int returns a value of the Int layout.
func (v Value) Int() int64 { return int64(v.low) }

// Bool reports whether a BOOLEAN is TRUE.
func (v Value) Bool() bool { return v.low != 0 }

// Float returns a value of the Float layout.
func (v Value) Float() float64 { return math.Float64frombits(v.low) }

// Wide returns a value of the Wide or the Int layout: any DECIMAL's unscaled number, for example.
func (v Value) Wide() decimal.Int128 {
	if v.high <= stringValue {
		return decimal.FromInt64(v.Int())
	}
	return decimal.Int128{Hi: int64(v.high ^ 1<<63), Lo: v.low}
}

// Text returns a value of the String layout.
func (v Value) Text() string { return v.text }

// Stamp returns a timestamp of any precision.
func (v Value) Stamp() datetime.Stamp {
	if v.high > stringValue {
		return datetime.Stamp{Seconds: v.Wide().Hi, Nanos: int32(v.low)}
	}
	return datetime.FromMicros(v.Int())
}

// Clone returns v with its own copy of any text, so that keeping it does not pin a larger buffer.
func (v Value) Clone() Value {
	v.text = strings.Clone(v.text)
	return v
}

// Compare orders two values of type t. NULL is lowest, NaN is the highest number,
// and nested values compare item by item.
func Compare(a, b Value, t changelog.Type) int {
	switch {
	case a.high == intValue && b.high == intValue:
		return cmp.Compare(a.Int(), b.Int())
	case a.IsNull() || b.IsNull():
		return cmp.Compare(Bit(b.IsNull()), Bit(a.IsNull()))
	case a.Layout() == Float:
		return cmp.Compare(orderedFloatBits(a.Float()), orderedFloatBits(b.Float()))
	case a.Layout() != String:
		return a.Wide().Compare(b.Wide())
	case !types.IsNested(t):
		return strings.Compare(a.text, b.text)
	}
	left, right := a.text, b.text
	for i := 0; left != "" && right != ""; i++ {
		var x, y Value
		x, left = NextItem(left)
		y, right = NextItem(right)
		if order := Compare(x, y, ItemType(t, i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(left), len(right))
}

// orderedFloatBits maps floats to integers in the order of Java's Double.compare.
func orderedFloatBits(f float64) uint64 {
	if math.IsNaN(f) {
		return math.MaxUint64
	}
	raw := math.Float64bits(f)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}
