package gofunc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/gostate"
)

// Aggregate folds the rows of each group into a value of the host's own type.
type Aggregate struct {
	named
	add, result    *signature
	retract, merge *signature // nil if the type has none
	out            output
	directResult   directResult
	state          stateType
}

// Accumulator is a pointer to the host's value for one group.
type Accumulator struct{ pointer reflect.Value }

func typed[A any](a Accumulator) *A { return (*A)(a.pointer.UnsafePointer()) }

// stateType is what only generic code can do with an accumulator.
type stateType struct {
	goType reflect.Type
	layout string
	size   func(Accumulator) int
	append func([]byte, Accumulator) ([]byte, error)
	decode func([]byte, Accumulator) error
	direct func(method any, args []changelog.Type) directChange
}

// NewAggregate takes a type whose pointer has the methods Add and Result, and perhaps Retract and Merge.
func NewAggregate[A any](name string, options Options) (*Aggregate, error) {
	f := &Aggregate{named: named{name}}
	if err := f.readMethods(reflect.TypeFor[*A](), options); err != nil {
		return nil, f.refuse(err)
	}
	codec, err := gostate.NewCodec[A]()
	if options.Returns == nil {
		f.directResult = newDirectResult[A](f.result.fn.Interface())
	}
	f.state = stateType{
		goType: reflect.TypeFor[A](), layout: codec.Layout(), direct: newDirectChange[A],
		size:   func(a Accumulator) int { return gostate.Size(typed[A](a)) },
		append: func(b []byte, a Accumulator) ([]byte, error) { return codec.Append(b, typed[A](a)) },
		decode: func(b []byte, a Accumulator) error { return codec.Decode(b, typed[A](a)) },
	}
	return f, f.refuse(err)
}

func (f *Aggregate) readMethods(t reflect.Type, options Options) (err error) {
	f.add, f.retract = methodSignature(t, "Add"), methodSignature(t, "Retract")
	f.result, f.merge = methodSignature(t, "Result"), methodSignature(t, "Merge")
	switch {
	case t.Elem().Kind() == reflect.Pointer:
		return fmt.Errorf("its accumulator must be %s itself, not a pointer", t.Elem().Elem())
	case f.add == nil || len(f.add.results) > 0:
		return fmt.Errorf("%s needs a method Add that takes the arguments, and returns nothing or an error", t)
	case f.result == nil || len(f.result.params) > 0 || len(f.result.results) != 1:
		return fmt.Errorf("%s needs a method Result that takes no argument, and returns a value, or a value and an error", t)
	case f.retract != nil && (len(f.retract.results) > 0 || f.retract.spell() != f.add.spell()):
		return fmt.Errorf("the method Retract of %s must take (%s) as Add does, and return nothing or an error", t, f.add.spell())
	case f.merge != nil && (len(f.merge.results) > 0 || !slices.Equal(f.merge.params, []reflect.Type{t})):
		return fmt.Errorf("the method Merge of %s must take a %[1]s, and return nothing or an error", t)
	}
	for _, name := range []string{"Add", "Retract", "Merge"} {
		// A value receiver would change a copy, unless it only refers to the state, which the zero value cannot.
		if _, byValue := t.Elem().MethodByName(name); byValue {
			return errors.New("its method " + name + " must have a pointer receiver")
		}
	}
	f.out, err = newOutput(f.result.results[0], options)
	return err
}

// Usage implements [Function].
func (f *Aggregate) Usage() string {
	return f.name + " is an aggregate function, which stands in a select list"
}

// Retracts reports whether rows can be taken out of an accumulator again.
func (f *Aggregate) Retracts() bool { return f.retract != nil }

// Merges reports whether an accumulator that has rows can take in another.
func (f *Aggregate) Merges() bool { return f.merge != nil }

// Layout describes the bytes of a saved accumulator.
func (f *Aggregate) Layout() string { return f.state.layout }

// Lacks returns the error for a query that needs a method which the function does not have.
func (f *Aggregate) Lacks(method, why string) error {
	return f.refuse(fmt.Errorf("*%s needs a method %s, because %s", f.state.goType, method, why))
}

// AggregateCall is an aggregate function with the conversions for arguments of certain types.
type AggregateCall struct {
	*Aggregate
	args               []changelog.Type
	adding, retracting *binding
}

// Call checks the arguments.
func (f *Aggregate) Call(args []expr.Expr) (*AggregateCall, error) {
	adding, err := f.add.bind(expr.Types(args))
	call := &AggregateCall{Aggregate: f, args: expr.Types(args), adding: adding}
	if err == nil && f.Retracts() {
		call.retracting, err = f.retract.bind(expr.Types(args))
	}
	return call, f.refuse(err)
}

// Type returns the type of the result.
func (f *Aggregate) Type() changelog.Type { return f.out.sqlType }
