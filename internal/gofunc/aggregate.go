package gofunc

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/gostate"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Aggregate folds the rows of each group into a value of the host's own type.
type Aggregate struct {
	named
	add, result    *signature
	retract, merge *signature // nil if the type has none
	out            output
	state          stateType
}

// Accumulator is a pointer to the host's value for one group.
type Accumulator struct{ pointer reflect.Value }

// stateType is what only generic code can do with an accumulator.
type stateType struct {
	goType reflect.Type
	layout string
	size   func(Accumulator) int
	append func([]byte, Accumulator) ([]byte, error)
	decode func([]byte, Accumulator) error
}

// NewAggregate takes a type whose pointer has the methods Add and Result, and perhaps Retract and Merge.
func NewAggregate[A any](name string, options Options) (*Aggregate, error) {
	f := &Aggregate{named: named{name}}
	if err := f.readMethods(reflect.TypeFor[*A](), options); err != nil {
		return nil, f.refuse(err)
	}
	codec, err := gostate.NewCodec[A]()
	typed := func(a Accumulator) *A { return (*A)(a.pointer.UnsafePointer()) }
	f.state = stateType{
		goType: reflect.TypeFor[A](), layout: codec.Layout(),
		size:   func(a Accumulator) int { return gostate.Size(typed(a)) },
		append: func(b []byte, a Accumulator) ([]byte, error) { return codec.Append(b, typed(a)) },
		decode: func(b []byte, a Accumulator) error { return codec.Decode(b, typed(a)) },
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
	adding, retracting *binding
}

// Call checks the arguments.
func (f *Aggregate) Call(args []expr.Expr) (*AggregateCall, error) {
	adding, err := f.add.bind(typesOf(args))
	call := &AggregateCall{Aggregate: f, adding: adding}
	if err == nil && f.Retracts() {
		call.retracting, err = f.retract.bind(typesOf(args))
	}
	return call, f.refuse(err)
}

// Type returns the type of the result.
func (f *Aggregate) Type() changelog.Type { return f.out.sqlType }

// Folder works on accumulators, for one goroutine.
type Folder struct {
	*Aggregate
	lifetime            context.Context
	adder, retractor    *caller
	resultIn, mergingIn []reflect.Value
}

// NewFolder returns a folder whose calls get ctx.
func (c *AggregateCall) NewFolder(ctx context.Context) *Folder {
	f := &Folder{Aggregate: c.Aggregate, lifetime: ctx, adder: c.adding.newCaller(ctx), resultIn: make([]reflect.Value, c.result.leading)}
	if c.Retracts() {
		f.retractor = c.retracting.newCaller(ctx)
	}
	if c.Merges() {
		f.mergingIn = make([]reflect.Value, c.merge.leading+1)
	}
	return f
}

// New returns an empty accumulator.
func (f *Folder) New() Accumulator { return Accumulator{reflect.New(f.state.goType)} }

// Skips reports whether a row has a NULL that the function cannot take.
func (f *Folder) Skips(args []*vec.Vector, row int) bool { return f.adder.skips(args, row) }

// Add takes in a row that is not skipped.
func (f *Folder) Add(a Accumulator, args []*vec.Vector, row int) error {
	return f.change(f.adder, a, args, row)
}

// Retract takes such a row out.
func (f *Folder) Retract(a Accumulator, args []*vec.Vector, row int) error {
	return f.change(f.retractor, a, args, row)
}

func (f *Folder) change(c *caller, a Accumulator, args []*vec.Vector, row int) error {
	return f.run(func() error {
		if f.lifetime.Err() != nil {
			return context.Cause(f.lifetime)
		}
		if err := c.load(args, row); err != nil {
			return err
		}
		c.in[0] = a.pointer
		_, err := c.invoke()
		return err
	})
}

// Merge adds the rows of from to into, and leaves from as it was. If the function cannot merge, into must be empty.
func (f *Folder) Merge(into, from Accumulator) error {
	if !f.Merges() {
		copied, err := f.Append(nil, from)
		if err != nil {
			return err
		}
		return f.Decode(copied, into)
	}
	return f.run(func() error {
		f.mergingIn[0], f.mergingIn[len(f.mergingIn)-1] = into.pointer, from.pointer
		_, err := f.merge.call(f.adder.ctx, f.mergingIn)
		return err
	})
}

// Result returns an accumulator's value.
func (f *Folder) Result(a Accumulator) (value vec.Value, err error) {
	err = f.run(func() error {
		f.resultIn[0] = a.pointer
		results, err := f.result.call(f.adder.ctx, f.resultIn)
		if err == nil {
			value, err = f.out.value(results[0])
		}
		return err
	})
	return value, err
}

// Size estimates an accumulator's bytes.
func (f *Folder) Size(a Accumulator) int { return f.state.size(a) }

// Append adds an accumulator's encoding to b.
func (f *Folder) Append(b []byte, a Accumulator) ([]byte, error) {
	err := f.run(func() (err error) {
		b, err = f.state.append(b, a)
		return err
	})
	return b, err
}

// Decode is the inverse of [Folder.Append].
func (f *Folder) Decode(b []byte, a Accumulator) error {
	return f.run(func() error { return f.state.decode(b, a) })
}
