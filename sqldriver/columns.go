package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"reflect"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
)

// columns describes a result to [sql.Rows.ColumnTypes].
type columns []changelog.Field

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = (*rows)(nil)

func (c columns) Columns() []string { return types.Names(c) }

func (c columns) ColumnTypeDatabaseTypeName(i int) string { return c[i].Type.ID.String() }

func (c columns) ColumnTypeNullable(i int) (nullable, ok bool) { return !c[i].NotNull, true }

func (c columns) ColumnTypeLength(i int) (length int64, ok bool) {
	switch t := c[i].Type; {
	case t.ID != changelog.TypeString && t.ID != changelog.TypeBytes:
		return 0, false
	case t.Precision == 0:
		return math.MaxInt64, true
	default:
		return int64(t.Precision), true
	}
}

func (c columns) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	if t := c[i].Type; t.ID == changelog.TypeDecimal {
		return int64(t.Precision), int64(t.Scale), true
	}
	return 0, 0, false
}

// ColumnTypeScanType returns a type that takes every value of the column, NULL included.
func (c columns) ColumnTypeScanType(i int) reflect.Type {
	switch t := c[i].Type; {
	case t.ID == changelog.TypeBoolean:
		return reflect.TypeFor[sql.NullBool]()
	case types.IsInteger(t), t.ID == changelog.TypeIntervalMonths:
		return reflect.TypeFor[sql.NullInt64]()
	case types.IsFloating(t):
		return reflect.TypeFor[sql.NullFloat64]()
	case types.IsText(t), t.ID == changelog.TypeDecimal:
		return reflect.TypeFor[sql.NullString]()
	case types.IsBinary(t):
		return reflect.TypeFor[[]byte]()
	case types.IsTimestamp(t), t.ID == changelog.TypeDate:
		return reflect.TypeFor[sql.NullTime]()
	case t.ID == changelog.TypeTime, t.ID == changelog.TypeIntervalTime:
		return reflect.TypeFor[sql.Null[time.Duration]]()
	}
	return reflect.TypeFor[any]()
}
