package function

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func conversions() section {
	return section{title: "Conversion", signatures: []signature{
		{"CAST", "@(x:any AS to:type)", "as to", bindCast, "Converts x. A string that spells no value of the type is an error."},
		{"TRY_CAST", "@(x:any AS to:type)", "as to", bindTryCast, "Like CAST, with NULL in place of the error."},
	}}
}

func bindCast(c *call) (expr.Expr, error) { return Cast(c.args[0], c.result) }

func bindTryCast(c *call) (expr.Expr, error) {
	cast, err := bindCast(c)
	if _, folded := cast.(*expr.Literal); err != nil || folded || cast == c.args[0] || !castCanFail(c.args[0].Type(), c.result) {
		return cast, err
	}
	from, to := c.args[0].Type(), c.result
	return apply(c.name, strict, perRowWith(func(*expr.Env) rowFunc {
		convert := conversion(from, to)
		return func(r *row) (vec.Value, error) {
			value, err := convert(r, r.value(0))
			if isLimit(err) {
				return vec.Null, err
			}
			return value, nil
		}
	}), to, c.args[0]), nil
}

// Cast converts a value by the rules of CAST. It returns e itself if that has the type already.
func Cast(e expr.Expr, to changelog.Type) (expr.Expr, error) {
	from := e.Type()
	switch {
	case from.Equal(to) || conversion(from, to) != nil:
		return coerce(e, to), nil
	case types.IsNumeric(from) && types.IsTimestamp(to):
		return nil, invalid("cannot cast %s to %s; use TO_TIMESTAMP_LTZ", from, to)
	case types.IsTimestamp(from) && types.IsNumeric(to):
		return nil, invalid("cannot cast %s to %s; use UNIX_TIMESTAMP or EXTRACT(EPOCH FROM ...)", from, to)
	}
	return nil, invalid("cannot cast %s to %s", from, to)
}

// coerce is [Cast] between types that are known to allow it. It converts a literal at once, if it can.
func coerce(e expr.Expr, to changelog.Type) expr.Expr {
	from := e.Type()
	if from.Equal(to) {
		return e
	}
	if from.ID == changelog.TypeNull {
		return expr.Null(to)
	}
	if value, ok := constant(e); ok && !dependsOnZone(from) && !dependsOnZone(to) {
		if converted, err := conversion(from, to)(&row{}, value); err == nil {
			return &expr.Literal{Value: converted, DataType: to, InUTC: e.(*expr.Literal).InUTC && types.IsTimestamp(to)}
		}
	}
	return apply("CAST", totalIf(!castCanFail(from, to)), castKernel(from, to), to, e)
}

func dependsOnZone(t changelog.Type) bool {
	return t.ID == changelog.TypeTimestampLTZ ||
		slices.ContainsFunc(t.Fields, func(f changelog.Field) bool { return dependsOnZone(f.Type) })
}

func castCanFail(from, to changelog.Type) bool {
	switch {
	case from.ID == changelog.TypeNull || sameBits(from, to):
		return false
	case types.IsNested(from), to.ID == changelog.TypeChar, to.ID == changelog.TypeBinary:
		return true // if only by the size of the result
	case types.IsText(from):
		return !types.IsText(to) && !types.IsBinary(to)
	}
	return types.IsFloating(from) && to.ID == changelog.TypeDecimal
}

// sameBits reports whether a cast leaves every value as it is stored.
func sameBits(from, to changelog.Type) bool {
	switch {
	case from.Equal(to):
		return true
	case vec.LayoutOf(from) != vec.LayoutOf(to):
		return false
	case types.IsInteger(from) && types.IsInteger(to), types.IsFloating(from) && types.IsFloating(to):
		return from.ID <= to.ID
	case isExact(from) && to.ID == changelog.TypeDecimal:
		return from.Scale == to.Scale && digits(from) <= to.Precision
	case types.IsText(from) && to.ID == changelog.TypeString, types.IsBinary(from) && to.ID == changelog.TypeBytes:
		return longer(from, to) == to.Precision
	case isDatetime(from):
		return from.ID == to.ID && from.Precision <= to.Precision
	}
	return types.IsNested(from) && from.ID == to.ID && slices.EqualFunc(from.Fields, to.Fields,
		func(a, b changelog.Field) bool { return a.Type.ID == changelog.TypeNull || sameBits(a.Type, b.Type) })
}

func castKernel(from, to changelog.Type) preparer {
	if sameBits(from, to) {
		return shared(copyColumn)
	}
	if prepare := numberCastKernel(from, to); prepare != nil {
		return prepare
	}
	return perRowWith(func(*expr.Env) rowFunc {
		convert := conversion(from, to)
		return func(r *row) (vec.Value, error) { return convert(r, r.value(0)) }
	})
}

func copyColumn(args []*vec.Vector, out *vec.Vector) error {
	out.Resize(0)
	out.AppendVector(args[0])
	return nil
}

// converter casts a value that is not NULL. It returns NULL with an error. Of the row it uses
// only the arena and, for TIMESTAMP_LTZ, the zone. A converter serves one goroutine.
type converter func(r *row, v vec.Value) (vec.Value, error)

// conversion returns nil if there is no cast between the types.
func conversion(from, to changelog.Type) converter {
	switch {
	case from.ID == changelog.TypeNull || sameBits(from, to):
		return func(_ *row, v vec.Value) (vec.Value, error) { return v, nil }
	case types.IsText(to):
		return toText(from, to)
	case types.IsBinary(to) && (types.IsText(from) || types.IsBinary(from)):
		return toBinary(to)
	case types.IsText(from):
		return fromText(to)
	case isNumberLike(from) && isNumberLike(to):
		return numberConversion(from, to)
	case isDatetime(from) && isDatetime(to):
		return datetimeConversion(from, to)
	case types.IsInteger(from) && isInterval(to):
		return toInterval(to)
	case types.IsNested(from) && from.ID == to.ID && len(from.Fields) == len(to.Fields):
		return nestedConversion(from, to)
	}
	return nil
}

func fromText(to changelog.Type) converter {
	parse := textParser(to)
	if parse == nil {
		return nil
	}
	return func(r *row, v vec.Value) (vec.Value, error) {
		if value, ok := parse(r, v.Text()); ok {
			return value, nil
		}
		return vec.Null, &misspelt{v.Text(), to}
	}
}

// misspelt words its message only on demand, since TRY_CAST never asks.
type misspelt struct {
	text string
	as   changelog.Type
}

func (m *misspelt) Error() string {
	return fmt.Sprintf("%s is not a valid %s", diag.Quote(m.text), m.as)
}

func nestedConversion(from, to changelog.Type) converter {
	converters := make([]converter, len(from.Fields))
	for i := range converters {
		if converters[i] = conversion(from.Fields[i].Type, to.Fields[i].Type); converters[i] == nil {
			return nil
		}
	}
	if from.ID == changelog.TypeMultiset {
		converters = append(converters, conversion(types.Int, types.Int))
	}
	var items []vec.Value
	return func(r *row, v vec.Value) (_ vec.Value, err error) {
		items = unpack(items, v.Text())
		size := 0
		for i, item := range items {
			if item.IsNull() {
				continue
			}
			if items[i], err = converters[i%len(converters)](r, item); err != nil {
				return vec.Null, err
			}
			if size += len(items[i].Text()); size > maxValueSize {
				return vec.Null, errValueSize
			}
		}
		return r.pack(items, to)
	}
}
