package changelog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/quote"
)

// TypeID names a SQL type apart from its parameters.
type TypeID uint8

// The SQL types.
const (
	TypeNull TypeID = iota // the type of a bare NULL
	TypeBoolean
	TypeTinyInt
	TypeSmallInt
	TypeInt
	TypeBigInt
	TypeDecimal
	TypeFloat
	TypeDouble
	TypeChar
	TypeString // VARCHAR(n), or STRING when Precision is 0
	TypeBinary
	TypeBytes // VARBINARY(n), or BYTES when Precision is 0
	TypeDate
	TypeTime
	TypeTimestamp
	TypeTimestampLTZ
	TypeIntervalMonths // INTERVAL YEAR TO MONTH
	TypeIntervalTime   // INTERVAL DAY TO SECOND
	TypeArray
	TypeMap
	TypeMultiset
	TypeRow
)

// String returns the type's SQL name without parameters.
func (id TypeID) String() string {
	if id > TypeRow {
		return fmt.Sprintf("TypeID(%d)", uint8(id))
	}
	return [...]string{
		"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE",
		"CHAR", "STRING", "BINARY", "BYTES", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ",
		"INTERVAL YEAR TO MONTH", "INTERVAL DAY TO SECOND", "ARRAY", "MAP", "MULTISET", "ROW",
	}[id]
}

// Type is a SQL type. Treat it as immutable.
type Type struct {
	ID TypeID
	// Precision counts the digits of a DECIMAL, the fractional digits of a time,
	// or the length of a character or binary string.
	Precision int
	// Scale counts a DECIMAL's digits after the point.
	Scale int
	// Fields holds a ROW's fields, the element of an ARRAY or MULTISET, or a MAP's key and value.
	Fields []Field
}

// Field is a column of a table or a part of a nested type.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
}

// Equal reports whether two types are the same, nullability aside.
func (t Type) Equal(other Type) bool {
	return t.ID == other.ID && t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.Type.Equal(b.Type)
		})
}

// String spells the type as in a CREATE TABLE statement.
func (t Type) String() string {
	switch t.ID {
	case TypeDecimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case TypeChar, TypeBinary, TypeTime, TypeTimestamp, TypeTimestampLTZ:
		return fmt.Sprintf("%s(%d)", t.ID, t.Precision)
	case TypeString:
		if t.Precision > 0 {
			return fmt.Sprintf("VARCHAR(%d)", t.Precision)
		}
	case TypeBytes:
		if t.Precision > 0 {
			return fmt.Sprintf("VARBINARY(%d)", t.Precision)
		}
	case TypeArray, TypeMap, TypeMultiset, TypeRow:
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = field.Type.String()
			if t.ID == TypeRow {
				parts[i] = quote.Name(field.Name) + " " + parts[i]
			}
			if field.NotNull {
				parts[i] += " NOT NULL"
			}
		}
		return t.ID.String() + "<" + strings.Join(parts, ", ") + ">"
	}
	return t.ID.String()
}
