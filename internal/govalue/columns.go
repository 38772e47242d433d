package govalue

import (
	"reflect"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// FieldsOf returns a column for each field of a struct, as [TypeFor] names and types them.
// The error matches [diag.ErrInvalid].
func FieldsOf[T any]() ([]changelog.Field, error) {
	t, err := TypeFor(reflect.TypeFor[T]())
	switch {
	case err != nil:
		return nil, diag.Errorf(diag.ErrInvalid, "%w", err)
	case t.ID != changelog.TypeRow:
		return nil, diag.Errorf(diag.ErrInvalid, "a Go %s has no fields to name columns by; use a struct", reflect.TypeFor[T]())
	}
	return t.Fields, nil
}

// MakeEventTime gives one of the columns from [FieldsOf] the type of a time attribute.
// The error matches [diag.ErrInvalid].
func MakeEventTime(fields []changelog.Field, name string) error {
	names := types.Names(fields)
	switch at := slices.Index(names, name); {
	case at < 0:
		return diag.Errorf(diag.ErrInvalid, "unknown column %s for the event time%s", diag.Quote(name), diag.Suggest(name, names))
	case !types.IsTimestamp(fields[at].Type):
		return diag.Errorf(diag.ErrInvalid, "the event time %s must be a time.Time", diag.Quote(name))
	default:
		fields[at].Type, fields[at].NotNull = types.Timestamp(3), true
		return nil
	}
}

// SharesMemory reports whether a copy of a value can still be changed through the original.
func SharesMemory(t reflect.Type) bool {
	switch c := classOf(t); {
	case t.Kind() == reflect.Array:
		return SharesMemory(t.Elem())
	case c != other:
		return c == binary
	case t.Kind() == reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return SharesMemory(f.Type) })
	}
	return true
}
