package sqldb

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
)

// Class is a family of a database's column types.
type Class uint8

// The classes.
const (
	Text Class = iota
	Bytes
	Boolean
	Integer
	Decimal
	Float
	Date
	Time
	// DateTime is a reading of a clock, and Instant a moment.
	DateTime
	Instant
)

// Fits reports whether values of the class can be read as a type. One may still be out of its range.
func (c Class) Fits(t changelog.Type) bool {
	switch {
	case types.IsText(t):
		return c != Bytes && c != Float
	case types.IsBinary(t):
		return c == Bytes
	case types.IsNumeric(t):
		return c == Integer || c == Decimal || c == Float && types.IsFloating(t)
	case types.IsTimestamp(t):
		return c == DateTime || c == Instant
	case t.ID == changelog.TypeBoolean:
		return c == Boolean || c == Integer
	}
	return t.ID == changelog.TypeDate && c == Date || t.ID == changelog.TypeTime && c == Time
}
