// Package types holds shorthands for building and classifying SQL types.
package types

import "github.com/freshet-sql/freshet/changelog"

// Type is the public description of a SQL type.
type Type = changelog.Type

// Field is the public description of a column.
type Field = changelog.Field

// The types that take no parameters. Never assign to them.
var (
	Null           = Type{ID: changelog.TypeNull}
	Boolean        = Type{ID: changelog.TypeBoolean}
	TinyInt        = Type{ID: changelog.TypeTinyInt}
	SmallInt       = Type{ID: changelog.TypeSmallInt}
	Int            = Type{ID: changelog.TypeInt}
	BigInt         = Type{ID: changelog.TypeBigInt}
	Float          = Type{ID: changelog.TypeFloat}
	Double         = Type{ID: changelog.TypeDouble}
	String         = Type{ID: changelog.TypeString}
	Bytes          = Type{ID: changelog.TypeBytes}
	Date           = Type{ID: changelog.TypeDate}
	IntervalMonths = Type{ID: changelog.TypeIntervalMonths}
	IntervalTime   = Type{ID: changelog.TypeIntervalTime}
)

// Decimal returns DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{ID: changelog.TypeDecimal, Precision: precision, Scale: scale}
}

// Time returns TIME(precision).
func Time(precision int) Type { return Type{ID: changelog.TypeTime, Precision: precision} }

// Timestamp returns TIMESTAMP(precision).
func Timestamp(precision int) Type { return Type{ID: changelog.TypeTimestamp, Precision: precision} }

// TimestampLTZ returns TIMESTAMP_LTZ(precision).
func TimestampLTZ(precision int) Type {
	return Type{ID: changelog.TypeTimestampLTZ, Precision: precision}
}

// Array returns ARRAY<element>.
func Array(element Type) Type { return Type{ID: changelog.TypeArray, Fields: []Field{{Type: element}}} }

// Multiset returns MULTISET<element>.
func Multiset(element Type) Type {
	return Type{ID: changelog.TypeMultiset, Fields: []Field{{Type: element}}}
}

// Map returns MAP<key, value>.
func Map(key, value Type) Type {
	return Type{ID: changelog.TypeMap, Fields: []Field{{Type: key}, {Type: value}}}
}

// Row returns ROW<fields>.
func Row(fields ...Field) Type { return Type{ID: changelog.TypeRow, Fields: fields} }

// Of returns the type of each field.
func Of(fields []Field) []Type {
	all := make([]Type, len(fields))
	for i, field := range fields {
		all[i] = field.Type
	}
	return all
}

// Names returns the name of each field.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// Element returns the element type of an ARRAY or MULTISET.
func Element(t Type) Type { return t.Fields[0].Type }

// Entry returns the key and value types of a MAP, or of a MULTISET seen as a map to counts.
func Entry(t Type) (key, value Type) {
	if t.ID == changelog.TypeMultiset {
		return Element(t), Int
	}
	return t.Fields[0].Type, t.Fields[1].Type
}

// IsInteger reports whether t is one of TINYINT to BIGINT.
func IsInteger(t Type) bool { return t.ID >= changelog.TypeTinyInt && t.ID <= changelog.TypeBigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func IsFloating(t Type) bool { return t.ID == changelog.TypeFloat || t.ID == changelog.TypeDouble }

// FloatBits returns the width of FLOAT or DOUBLE.
func FloatBits(t Type) int {
	if t.ID == changelog.TypeFloat {
		return 32
	}
	return 64
}

// IsNumeric reports whether t is an integer, decimal or floating-point type.
func IsNumeric(t Type) bool { return t.ID >= changelog.TypeTinyInt && t.ID <= changelog.TypeDouble }

// IsText reports whether t is a character string.
func IsText(t Type) bool { return t.ID == changelog.TypeChar || t.ID == changelog.TypeString }

// IsBinary reports whether t is a string of bytes.
func IsBinary(t Type) bool { return t.ID == changelog.TypeBinary || t.ID == changelog.TypeBytes }

// IsTimestamp reports whether t is TIMESTAMP or TIMESTAMP_LTZ.
func IsTimestamp(t Type) bool {
	return t.ID == changelog.TypeTimestamp || t.ID == changelog.TypeTimestampLTZ
}

// IsNested reports whether t is an ARRAY, MAP, MULTISET or ROW.
func IsNested(t Type) bool { return t.ID >= changelog.TypeArray }

// IntegerBits returns the width of an integer type.
func IntegerBits(t Type) uint { return 8 << (t.ID - changelog.TypeTinyInt) }

// WrapInteger drops the bits of v that an integer type has no room for, as overflow does in Flink.
func WrapInteger(v int64, t Type) int64 {
	spare := 64 - IntegerBits(t)
	return v << spare >> spare
}
