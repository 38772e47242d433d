package gofunc

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Scalar gives one value for each row.
type Scalar struct{ rowwise }

// NewScalar takes a func([context.Context,] arguments...) (result[, error]).
func NewScalar(name string, fn any, options Options) (*Scalar, error) {
	f := &Scalar{rowwise{named: named{name}, deterministic: options.Deterministic}}
	var err error
	if f.signature, err = functionSignature(fn); err != nil {
		return nil, f.refuse(err)
	}
	if len(f.signature.results) != 1 {
		return nil, f.refuse(errors.New("it must return one value, or a value and an error"))
	}
	out, err := newOutput(f.signature.results[0], options)
	f.sqlType = out.sqlType
	f.value = func(_ context.Context, result reflect.Value) (vec.Value, error) { return out.value(result) }
	return f, f.refuse(err)
}

// Usage implements [Function].
func (f *Scalar) Usage() string {
	return f.name + " is a scalar function, which stands in an expression"
}

// rowwise is a function that an expression calls for each row.
type rowwise struct {
	named
	signature     *signature
	deterministic bool
	sqlType       changelog.Type
	value         func(context.Context, reflect.Value) (vec.Value, error)
}

// Call applies the function to arguments.
func (f *rowwise) Call(args []expr.Expr) (expr.Expr, error) {
	bound, err := f.signature.bind(typesOf(args))
	if err != nil {
		return nil, f.refuse(err)
	}
	newKernel := func(_ *expr.Call, env *expr.Env) (expr.Kernel, error) {
		if env.Lifetime == nil {
			return nil, f.refuse(errors.New("it runs only in a query, and this value is needed to plan one"))
		}
		c := bound.newCaller(env.Lifetime)
		return func(args []*vec.Vector, out *vec.Vector) error {
			return f.run(func() error { return f.fill(env.Lifetime, c, args, out) })
		}, nil
	}
	called := &expr.Function{Name: strings.ToUpper(f.name), Volatile: !f.deterministic, Foreign: true, NewKernel: newKernel}
	return &expr.Call{Func: called, Args: args, DataType: f.sqlType}, nil
}

func (f *rowwise) fill(ctx context.Context, c *caller, args []*vec.Vector, out *vec.Vector) error {
	for row := range out.Len() {
		value, err := f.evaluate(ctx, c, args, row)
		if err != nil {
			return err
		}
		out.Set(row, value)
	}
	return nil
}

func (f *rowwise) evaluate(ctx context.Context, c *caller, args []*vec.Vector, row int) (vec.Value, error) {
	// A slow function would otherwise hold up Close for the rest of its batch.
	if ctx.Err() != nil {
		return vec.Null, context.Cause(ctx)
	}
	if c.skips(args, row) {
		return vec.Null, nil
	}
	if err := c.load(args, row); err != nil {
		return vec.Null, err
	}
	results, err := c.invoke()
	if err != nil {
		return vec.Null, err
	}
	return f.value(ctx, results[0])
}

func typesOf(args []expr.Expr) []changelog.Type {
	all := make([]changelog.Type, len(args))
	for i, arg := range args {
		all[i] = arg.Type()
	}
	return all
}
