package function

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
)

// CommonType returns the type that can stand for all the given ones, as in UNION, VALUES and CASE.
func CommonType(ts ...changelog.Type) (changelog.Type, bool) { return byOperator.common(ts) }

// widening is a way to find a common type. Flink has two, which differ in details.
type widening uint8

const (
	// byOperator widens DECIMAL with FLOAT to DOUBLE, and keeps the first kind of timestamp.
	byOperator widening = iota
	// byFunction widens DECIMAL with a later FLOAT to FLOAT, and prefers TIMESTAMP_LTZ.
	byFunction
)

func (w widening) common(ts []changelog.Type) (changelog.Type, bool) {
	common, ok := types.Null, true
	for i := 0; i < len(ts) && ok; i++ {
		common, ok = w.merge(common, ts[i])
	}
	return common, ok
}

func (w widening) merge(a, b changelog.Type) (changelog.Type, bool) {
	switch {
	case a.ID == changelog.TypeNull:
		return b, true
	case b.ID == changelog.TypeNull || a.Equal(b):
		return a, true
	case types.IsNumeric(a) && types.IsNumeric(b):
		return w.mergeNumbers(a, b), true
	case types.IsText(a) && types.IsText(b):
		return changelog.Type{ID: changelog.TypeString, Precision: longer(a, b)}, true
	case types.IsBinary(a) && types.IsBinary(b):
		return changelog.Type{ID: changelog.TypeBytes, Precision: longer(a, b)}, true
	case types.IsTimestamp(a) && types.IsTimestamp(b) && w == byFunction:
		return changelog.Type{ID: max(a.ID, b.ID), Precision: max(a.Precision, b.Precision)}, true
	case types.IsTimestamp(a) && types.IsTimestamp(b), a.ID == b.ID && !types.IsNested(a):
		return changelog.Type{ID: a.ID, Precision: max(a.Precision, b.Precision)}, true
	case a.ID != b.ID || len(a.Fields) != len(b.Fields):
		return types.Null, false
	}
	fields := slices.Clone(a.Fields)
	for i, other := range b.Fields {
		merged, ok := w.merge(fields[i].Type, other.Type)
		if !ok {
			return types.Null, false
		}
		fields[i].Type, fields[i].NotNull = merged, fields[i].NotNull && other.NotNull
	}
	return changelog.Type{ID: a.ID, Fields: fields}, true
}

// longer returns the greater length of two string types, where 0 is no limit.
func longer(a, b changelog.Type) int {
	if a.Precision == 0 || b.Precision == 0 {
		return 0
	}
	return max(a.Precision, b.Precision)
}

func (w widening) mergeNumbers(a, b changelog.Type) changelog.Type {
	swap := a.ID < b.ID
	if swap {
		a, b = b, a
	}
	switch {
	case a.ID == changelog.TypeFloat && b.ID == changelog.TypeDecimal && (w == byOperator || !swap):
		return types.Double
	case a.ID != changelog.TypeDecimal:
		return a
	}
	whole := max(wholeDigits(a), wholeDigits(b))
	scale := min(max(a.Scale, b.Scale), decimal.MaxDigits-whole)
	return types.Decimal(whole+scale, scale)
}

// digits returns the precision of an exact type.
func digits(t changelog.Type) int {
	if types.IsInteger(t) {
		return [...]int{3, 5, 10, 19}[t.ID-changelog.TypeTinyInt]
	}
	return t.Precision
}

func wholeDigits(t changelog.Type) int { return digits(t) - t.Scale }

// unify casts the arguments of a function to their common type.
func (w widening) unify(name string, args []expr.Expr) ([]expr.Expr, changelog.Type, error) {
	common, ok := w.common(expr.Types(args))
	if !ok {
		return nil, common, invalid("%s cannot mix the types %s", name, describe(args))
	}
	unified := make([]expr.Expr, len(args))
	for i, arg := range args {
		unified[i] = coerce(arg, common)
	}
	return unified, common, nil
}

// Assign converts a value for a column of type to, as INSERT INTO does without being asked.
func Assign(e expr.Expr, to changelog.Type) (expr.Expr, error) {
	from := e.Type()
	value, known := constant(e)
	fits := known && types.IsInteger(from) && types.IsInteger(to) && types.WrapInteger(value.Int(), to) == value.Int()
	if !fits && !assignable(from, to) {
		return nil, invalid("a value of type %s does not go into %s without a CAST", from, to)
	}
	return coerce(e, to), nil
}

func assignable(from, to changelog.Type) bool {
	switch {
	case from.ID == changelog.TypeNull:
		return true
	case types.IsNumeric(to):
		return types.IsNumeric(from) && (from.ID <= to.ID || to.ID == changelog.TypeDecimal)
	case types.IsText(to):
		return types.IsText(from)
	case types.IsBinary(to):
		return types.IsBinary(from)
	case types.IsTimestamp(to):
		return types.IsTimestamp(from)
	case to.ID == changelog.TypeDate || to.ID == changelog.TypeTime:
		return from.ID == to.ID || from.ID == changelog.TypeTimestamp
	}
	return from.ID == to.ID &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b changelog.Field) bool { return assignable(a.Type, b.Type) })
}
