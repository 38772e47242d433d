package gofunc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// A call through reflection costs many times what a short function does, and allocates. So the commonest
// signatures are called directly, where no conversion can fail. Each function here returns nil for the others.

// reader takes a Go value from an argument that is not NULL.
type reader[T any] func(*vec.Vector, int) T

// readers holds a reader for each Go type that the arguments all fit.
type readers struct {
	int    reader[int]
	int64  reader[int64]
	float  reader[float64]
	string reader[string]
}

func readersFor(args []changelog.Type) (r readers) {
	all := func(test func(changelog.Type) bool) bool {
		return !slices.ContainsFunc(args, func(t changelog.Type) bool { return !test(t) })
	}
	switch {
	case all(types.IsInteger):
		r.int64 = func(v *vec.Vector, row int) int64 { return v.Ints[row] }
		if strconv.IntSize == 64 {
			r.int = func(v *vec.Vector, row int) int { return int(v.Ints[row]) }
		}
	case all(types.IsFloating):
		r.float = func(v *vec.Vector, row int) float64 { return v.Floats[row] }
	case all(types.IsText):
		r.string = func(v *vec.Vector, row int) string { return v.Strings[row] }
	}
	return r
}

func intValue(n int) vec.Value { return vec.IntValue(int64(n)) }

func floatValue(f float64) vec.Value { return vec.FloatValue(vec.CanonicalFloat(f)) }

// newDirectScalar serves one or two parameters of the same type, and a result of its default SQL type.
func newDirectScalar(fn any, args []changelog.Type) evaluator {
	r := readersFor(args)
	return firstOf(scalarFrom(fn, r.int), scalarFrom(fn, r.int64), scalarFrom(fn, r.float), scalarFrom(fn, r.string))
}

func scalarFrom[T any](fn any, read reader[T]) evaluator {
	if read == nil {
		return nil
	}
	return firstOf(scalarOf(fn, read, intValue), scalarOf(fn, read, vec.IntValue), scalarOf(fn, read, floatValue),
		scalarOf(fn, read, vec.StringValue), scalarOf(fn, read, vec.BoolValue))
}

func scalarOf[T, R any](fn any, read reader[T], value func(R) vec.Value) evaluator {
	switch fn := fn.(type) {
	case func(T) R:
		return func(args []*vec.Vector, row int) (vec.Value, error) { return value(fn(read(args[0], row))), nil }
	case func(T, T) R:
		return func(args []*vec.Vector, row int) (vec.Value, error) {
			return value(fn(read(args[0], row), read(args[1], row))), nil
		}
	case func(T) (R, error):
		return func(args []*vec.Vector, row int) (vec.Value, error) {
			result, err := fn(read(args[0], row))
			return value(result), err
		}
	}
	return nil
}

type directChange func(a Accumulator, args []*vec.Vector, row int)

// newDirectChange serves an Add or a Retract with one or two parameters of the same type.
func newDirectChange[A any](method any, args []changelog.Type) directChange {
	r := readersFor(args)
	if r.string != nil {
		r.string = func(v *vec.Vector, row int) string { return strings.Clone(v.Strings[row]) } // as in [caller.load]
	}
	return firstOf(changeOf[A](method, r.int), changeOf[A](method, r.int64), changeOf[A](method, r.float), changeOf[A](method, r.string))
}

func changeOf[A, T any](method any, read reader[T]) directChange {
	if read == nil {
		return nil
	}
	switch method := method.(type) {
	case func(*A, T):
		return func(a Accumulator, args []*vec.Vector, row int) { method(typed[A](a), read(args[0], row)) }
	case func(*A, T, T):
		return func(a Accumulator, args []*vec.Vector, row int) {
			method(typed[A](a), read(args[0], row), read(args[1], row))
		}
	}
	return nil
}

type directResult func(Accumulator) vec.Value

// newDirectResult serves a Result of its default SQL type.
func newDirectResult[A any](method any) directResult {
	return firstOf(resultOf[A](method, intValue), resultOf[A](method, vec.IntValue), resultOf[A](method, floatValue), resultOf[A](method, vec.StringValue))
}

func resultOf[A, R any](method any, value func(R) vec.Value) directResult {
	if method, ok := method.(func(*A) R); ok {
		return func(a Accumulator) vec.Value { return value(method(typed[A](a))) }
	}
	return nil
}

func firstOf[F evaluator | directChange | directResult](candidates ...F) F {
	for _, f := range candidates {
		if f != nil {
			return f
		}
	}
	return nil
}
