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
	f.sqlType, f.plain = out.sqlType, options.Returns == nil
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
	// plain means that the result is a value of its default type.
	plain bool
	value func(context.Context, reflect.Value) (vec.Value, error)
}

// Call applies the function to arguments.
func (f *rowwise) Call(args []expr.Expr) (expr.Expr, error) {
	bound, err := f.signature.bind(expr.Types(args))
	if err != nil {
		return nil, f.refuse(err)
	}
	var direct evaluator
	if f.plain {
		direct = newDirectScalar(f.signature.fn.Interface(), expr.Types(args))
	}
	newKernel := func(_ *expr.Call, env *expr.Env) (expr.Kernel, error) {
		if env.Lifetime == nil {
			return nil, f.refuse(errors.New("it runs only in a query, and this value is needed to plan one"))
		}
		evaluate := direct
		if evaluate == nil {
			evaluate = f.reflected(env.Lifetime, bound)
		}
		return func(args []*vec.Vector, out *vec.Vector) error {
			return f.run(env.Lifetime, func() error { return fill(env.Lifetime, bound, evaluate, args, out) })
		}, nil
	}
	called := &expr.Function{Name: strings.ToUpper(f.name), Volatile: !f.deterministic, Foreign: true, NewKernel: newKernel}
	return &expr.Call{Func: called, Args: args, DataType: f.sqlType}, nil
}

// evaluator calls a function for a row that is not skipped.
type evaluator func(args []*vec.Vector, row int) (vec.Value, error)

func (f *rowwise) reflected(ctx context.Context, bound *binding) evaluator {
	c := bound.newCaller(ctx)
	return func(args []*vec.Vector, row int) (vec.Value, error) {
		if err := c.load(args, row); err != nil {
			return vec.Null, err
		}
		results, err := c.invoke()
		if err != nil {
			return vec.Null, err
		}
		return f.value(ctx, results[0])
	}
}

func fill(ctx context.Context, bound *binding, evaluate evaluator, args []*vec.Vector, out *vec.Vector) error {
	for row := range out.Len() {
		// A slow function would otherwise hold up Close for the rest of its batch.
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if bound.skips(args, row) {
			out.SetNull(row)
			continue
		}
		value, err := evaluate(args, row)
		if err != nil {
			return err
		}
		out.Set(row, value)
	}
	return nil
}
