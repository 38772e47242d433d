package function

import (
	"errors"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// binder builds the expression for a call whose arguments fit its signature.
type binder func(c *call) (expr.Expr, error)

// preparer is an [expr.Function.NewKernel].
type preparer func(call *expr.Call, env *expr.Env) (expr.Kernel, error)

// traits are the promises of an [expr.Function].
type traits uint8

const (
	strict traits = 1 << iota
	total
	volatile
	cheap
	findsZones

	lenient traits = 0 // sees NULL arguments, and may fail
	pure           = strict | total
	trivial        = pure | cheap
)

// totalIf returns the traits of a strict function that cannot fail under some condition.
func totalIf(condition bool) traits {
	if condition {
		return pure
	}
	return strict
}

// apply builds a call of a kernel.
func apply(name string, t traits, prepare preparer, result changelog.Type, args ...expr.Expr) expr.Expr {
	for _, arg := range args {
		if t&strict != 0 && isNull(arg) {
			return expr.Null(result)
		}
	}
	f := &expr.Function{
		Name: name, Strict: t&strict != 0, Total: t&total != 0, Volatile: t&volatile != 0, Cheap: t&cheap != 0,
		FindsZones: t&findsZones != 0, NewKernel: prepare,
	}
	return &expr.Call{Func: f, Args: args, DataType: result}
}

// withShortcut gives a call that [apply] has just built an [expr.Function.Shortcut].
func withShortcut(e expr.Expr, shortcut func(*expr.Call) expr.Expr) expr.Expr {
	if call, ok := e.(*expr.Call); ok {
		call.Func.Shortcut = shortcut
	}
	return e
}

// direct binds a signature whose arguments go to a kernel as they are.
func direct(t traits, prepare preparer) binder {
	return func(c *call) (expr.Expr, error) { return apply(c.name, t, prepare, c.result, c.args...), nil }
}

// rowwise is [direct] for a function written a row at a time.
func rowwise(t traits, f rowFunc) binder { return direct(t, perRow(f)) }

// shared prepares a kernel that has no state, so that every goroutine can use the same one.
func shared(kernel expr.Kernel) preparer {
	return func(*expr.Call, *expr.Env) (expr.Kernel, error) { return kernel, nil }
}

// constant returns the value of a literal that is not NULL.
func constant(e expr.Expr) (vec.Value, bool) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, !literal.Value.IsNull()
	}
	return vec.Null, false
}

func isNull(e expr.Expr) bool {
	literal, ok := e.(*expr.Literal)
	return ok && literal.Value.IsNull()
}

// stored is what the four layouts hold.
type stored interface {
	int64 | float64 | decimal.Int128 | string
}

// valuesOf returns the slice of a vector whose layout holds T.
func valuesOf[T stored](v *vec.Vector) (values []T) {
	switch slice := any(&values).(type) {
	case *[]int64:
		*slice = v.Ints
	case *[]float64:
		*slice = v.Floats
	case *[]decimal.Int128:
		*slice = v.Wides
	case *[]string:
		*slice = v.Strings
	}
	return values
}

// The compiler inlines nothing into a closure whose enclosing function it has itself inlined,
// so the loops that matter most are named functions and methods.

// unary is the kernel of a strict function that never fails.
func unary[A, R stored](f func(A) R) expr.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		mapValues(f, valuesOf[R](out), out.Nulls, valuesOf[A](args[0]))
		return nil
	}
}

func mapValues[A, R stored](f func(A) R, results []R, nulls []bool, values []A) {
	for i, a := range values[:len(results)] {
		if i >= len(nulls) || !nulls[i] {
			results[i] = f(a)
		}
	}
}

// binary is [unary] for two arguments.
func binary[A, B, R stored](f func(A, B) R) expr.Kernel {
	return func(args []*vec.Vector, out *vec.Vector) error {
		second, results, nulls := valuesOf[B](args[1]), valuesOf[R](out), out.Nulls
		for i, a := range valuesOf[A](args[0]) {
			if i >= len(nulls) || !nulls[i] {
				results[i] = f(a, second[i])
			}
		}
		return nil
	}
}

// row is the arguments of one row, with what a function needs to work on them.
type row struct {
	call  *expr.Call
	env   *expr.Env
	args  []*vec.Vector
	at    int
	arena vec.Arena

	// Scratch space for nested values.
	items   []vec.Value
	entries []vec.Entry
	counts  map[vec.Value]int
}

// rowFunc computes one row. If the function is strict, no argument is NULL.
// An error needs neither the function's name nor a class.
type rowFunc func(r *row) (vec.Value, error)

func (r *row) value(i int) vec.Value       { return r.args[i].Get(r.at) }
func (r *row) null(i int) bool             { return r.args[i].IsNull(r.at) }
func (r *row) int(i int) int64             { return r.args[i].Ints[r.at] }
func (r *row) text(i int) string           { return r.args[i].Strings[r.at] }
func (r *row) typeOf(i int) changelog.Type { return r.call.Args[i].Type() }

// intOr returns an optional integer argument.
func (r *row) intOr(i int, absent int64) int64 {
	if i < len(r.args) {
		return r.int(i)
	}
	return absent
}

// textOr returns an optional string argument.
func (r *row) textOr(i int, absent string) string {
	if i < len(r.args) {
		return r.text(i)
	}
	return absent
}

// finish returns the string built on the buffer from r.arena.Begin.
func (r *row) finish(built []byte) (vec.Value, error) {
	return vec.StringValue(r.arena.Finish(built)), nil
}

func perRow(f rowFunc) preparer {
	return perRowWith(func(*expr.Env) rowFunc { return f })
}

// perRowWith is [perRow] for a function with state, which start makes once for each goroutine.
func perRowWith(start func(*expr.Env) rowFunc) preparer {
	return func(call *expr.Call, env *expr.Env) (expr.Kernel, error) {
		return (&rowKernel{row{call: call, env: env}, start(env)}).run, nil
	}
}

type rowKernel struct {
	row
	compute rowFunc
}

func (k *rowKernel) run(args []*vec.Vector, out *vec.Vector) error {
	k.args = args
	var budget sizeBudget
	for i := range out.Len() {
		if out.IsNull(i) {
			continue
		}
		k.at = i
		value, err := k.compute(&k.row)
		if err == nil {
			err = budget.spend(len(value.Text()), k.call.Func.Total)
		}
		if err != nil {
			return failure(k.call, err)
		}
		out.Set(i, value)
	}
	return nil
}

// failure names the function in a run-time error, which is a bad value unless it is a limit.
func failure(call *expr.Call, err error) error {
	class := diag.ErrBadValue
	if isLimit(err) {
		class = diag.ErrLimit
	}
	return diag.Errorf(class, "%s: %w", call.Func.Name, err)
}

func isLimit(err error) bool { return errors.Is(err, diag.ErrLimit) }

// A function whose result can outgrow its arguments is never total, and keeps within these sizes.
// One that can outgrow them many times over also calls checkSize as it goes.
const (
	maxValueSize = expr.MaxValueText
	mostItems    = maxValueSize / itemSize
	itemSize     = 8 // what an item of a nested value counts for, besides its text
)

var errValueSize = expr.ErrValueText

func checkSize(size int) error {
	if size > maxValueSize {
		return errValueSize
	}
	return nil
}

// sizeBudget counts the bytes of the results for one batch.
type sizeBudget int

// spend lets a total function pass on a value of any size. Even that cannot copy one for each of many rows.
func (b *sizeBudget) spend(size int, total bool) error {
	if *b += sizeBudget(size); *b > expr.MaxBatchText {
		return expr.ErrBatchText
	}
	if total {
		return nil
	}
	return checkSize(size)
}

// checkRepeated guards a rewrite that mentions an expression several times, since
// nesting such rewrites makes the tree grow exponentially.
func checkRepeated(name string, e expr.Expr, times int) error {
	const mostNodes = 1 << 18
	if expr.Size(e)*times > mostNodes {
		return diag.Errorf(diag.ErrLimit, "the arguments of %s are too complex", name)
	}
	return nil
}
