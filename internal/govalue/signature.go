package govalue

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Parameter takes the values of one SQL type for a parameter of a Go function.
type Parameter struct {
	// Store sets an addressable Go value, which starts as zero.
	Store func(v vec.Value, to reflect.Value) error
	// TakesNull means that the Go type has a value for NULL.
	TakesNull bool
}

// NewParameter plans a conversion. It widens only as the built-in functions do: any integer goes to
// a Go integer and any number to a float, but no DECIMAL to an integer or a string.
func NewParameter(goType reflect.Type, t changelog.Type) (Parameter, error) {
	store, err := planOut(goType, t)
	if err != nil {
		return Parameter{}, err
	}
	if inner, _, _ := unwrap(goType, t.ID); t.ID != changelog.TypeNull && !admits(classOf(inner), t) {
		return Parameter{}, fmt.Errorf("%s does not go into a Go %s without a CAST", t, inner)
	}
	return Parameter{Store: store, TakesNull: store(vec.Null, reflect.New(goType).Elem()) == nil}, nil
}

func admits(c class, t changelog.Type) bool {
	switch c {
	case signed, unsigned:
		return t.ID != changelog.TypeDecimal
	case text:
		return types.IsText(t)
	case duration:
		return !types.IsNumeric(t)
	default:
		return true
	}
}

// Result converts what a Go function returns. The value shares nothing with it that can change.
type Result func(reflect.Value) (vec.Value, error)

// NewResult plans a conversion.
func NewResult(goType reflect.Type, field changelog.Field) (Result, error) {
	convert, err := planIn(goType, field)
	return Result(convert), err
}

// NewRowResult is [NewResult] for a row, which it gives as a ROW of the columns.
// The Go type is a struct, a slice or map of any, or for one column a plain value.
func NewRowResult(goType reflect.Type, columns []changelog.Field) (Result, error) {
	whole, err := NewResult(goType, changelog.Field{Type: types.Row(columns...)})
	if err == nil || len(columns) != 1 {
		return whole, err
	}
	only, plainErr := planIn(goType, columns[0])
	if inner, _, _ := unwrap(goType, columns[0].Type.ID); plainErr != nil && inner != nil && isRecord(inner) {
		return nil, err
	}
	return func(v reflect.Value) (vec.Value, error) {
		return pack(1, func(int) (vec.Value, error) { return only(v) })
	}, plainErr
}

// HasColumn reports whether a type is a struct, or a pointer to one, with a field for a column.
func HasColumn(goType reflect.Type, column string) bool {
	inner, _, err := unwrap(goType, changelog.TypeRow)
	if err != nil || !isRecord(inner) {
		return false
	}
	members, _ := membersOf(inner)
	return slices.ContainsFunc(members, func(m member) bool { return m.name == column || !m.tagged && fold(m.name) == fold(column) })
}

// TypeFor returns the SQL type for every value of a Go type. A struct is a ROW whose fields
// are named by their tags, or else in snake case.
func TypeFor(goType reflect.Type) (changelog.Type, error) { return typeFor(goType, nil) }

func typeFor(wrapped reflect.Type, outer []reflect.Type) (t changelog.Type, err error) {
	goType, _, err := unwrap(wrapped, changelog.TypeRow)
	if err != nil || slices.Contains(outer, goType) {
		return t, fmt.Errorf("a Go %s contains itself, and no SQL type does", wrapped)
	}
	if t, ok := scalarTypeFor(goType); ok {
		return t, nil
	}
	switch outer = append(outer, goType); {
	case isRecord(goType):
		return rowTypeFor(goType, outer)
	case isList(goType):
		t, err = typeFor(goType.Elem(), outer)
		return types.Array(t), err
	case goType.Kind() == reflect.Map:
		key, err := typeFor(goType.Key(), outer)
		if err == nil {
			t, err = typeFor(goType.Elem(), outer)
		}
		return types.Map(key, t), err
	}
	return t, fmt.Errorf("a Go %s has no SQL type", goType)
}

func scalarTypeFor(goType reflect.Type) (changelog.Type, bool) {
	switch c, kind := classOf(goType), goType.Kind(); {
	case kind == reflect.Int:
		return types.BigInt, true
	case kind == reflect.Uint || kind == reflect.Uint64:
		return types.Decimal(20, 0), true
	case c == exact:
		return types.Decimal(decimal.MaxDigits, 18), true
	case c == instant:
		return types.Timestamp(6), true
	}
	return scalarTypeOf(reflect.Zero(goType))
}

func rowTypeFor(goType reflect.Type, outer []reflect.Type) (changelog.Type, error) {
	members, err := membersOf(goType)
	if err != nil {
		return types.Null, err
	}
	if len(members) == 0 {
		return types.Null, fmt.Errorf("a Go %s has no exported field", goType)
	}
	fields := make([]changelog.Field, len(members))
	for i, m := range members {
		if fields[i].Name = m.name; !m.tagged {
			fields[i].Name = snakeCase(m.name)
		}
		if fields[i].Type, err = typeFor(m.goType, outer); err != nil {
			return types.Null, within(err, "field %s", m.goName)
		}
	}
	return types.Row(fields...), nil
}

// snakeCase turns UserID into user_id, HTTPCode into http_code, and URLs into urls.
func snakeCase(name string) string {
	var snake strings.Builder
	letters := []rune(name)
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' {
			rest := letters[i+1:]
			if !unicode.IsUpper(letters[i-1]) || len(rest) > 0 && unicode.IsLower(rest[0]) && string(rest) != "s" {
				snake.WriteByte('_')
			}
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
