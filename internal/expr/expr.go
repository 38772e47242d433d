// Package expr is typed scalar expressions: their tree, and their evaluation a column at a time.
// The functions that they call come from package function.
package expr

import (
	"context"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Expr is a [Column], [Literal], [Keyword] or [Call]. Expressions are immutable.
type Expr interface {
	Type() changelog.Type
}

// ColumnID identifies a column throughout one plan, wherever rewriting moves it.
type ColumnID int32

// Column is a value of the input row.
type Column struct {
	ID       ColumnID
	Name     string
	DataType changelog.Type
}

// Literal is a constant.
type Literal struct {
	Value    vec.Value
	DataType changelog.Type
	// InUTC marks a TIMESTAMP that was given as an instant, and shows it in UTC.
	// As a TIMESTAMP_LTZ it is that instant, whatever the session's zone.
	InUTC bool
}

// Keyword is a word that picks a variant of a function, such as HOUR in EXTRACT.
// A kernel reads it from its call; the vector in its place is all NULL.
type Keyword string

// Call applies a function to arguments that already have the types it needs.
// Rewriting may replace an argument with any other expression of the same type.
type Call struct {
	Func     *Function
	Args     []Expr
	DataType changelog.Type
}

// Type returns the column's type.
func (c *Column) Type() changelog.Type { return c.DataType }

// Type returns the constant's type.
func (l *Literal) Type() changelog.Type { return l.DataType }

// Type returns the NULL type: a keyword has no value.
func (Keyword) Type() changelog.Type { return types.Null }

// Type returns the type of the result.
func (c *Call) Type() changelog.Type { return c.DataType }

// Function is what the planner and the evaluator know about something callable. Two calls with
// the same function name, arguments and result type must compute the same thing, unless just one is Foreign.
type Function struct {
	Name string
	// Strict means that the result is NULL whenever an argument is.
	Strict bool
	// Volatile means that equal arguments may give different results.
	Volatile bool
	// Total means that the kernel never fails, short of [MaxBatchText], so it may run on rows that do not need it.
	Total bool
	// Matches means that the kernel can take as long as its first argument's length times that of a pattern.
	// It may give up once [Env.Stopped], and then its results are not used.
	Matches bool
	// PatternSize is the number of instructions that the pattern compiles to, or 0 unless it was a literal.
	PatternSize int
	// FindsZones means that the kernel may look time zones up by name, which reads files.
	FindsZones bool
	// Cheap means that the kernel is total, not volatile, and takes about as long as copying its arguments would.
	Cheap bool
	// Foreign means that the kernel runs the host's code, which only a running job may do.
	Foreign bool
	// NewKernel prepares one call for use by one goroutine. This is the place to choose a loop by
	// type, and to compile a pattern if that argument is a [Literal].
	NewKernel func(call *Call, env *Env) (Kernel, error)
	// Shortcut, unless nil, returns the call or a faster expression with the same values.
	// Only the evaluator takes it, so no plan changes.
	Shortcut func(call *Call) Expr
}

// Kernel computes a column. out arrives with one arbitrary value for each row; for a strict
// function it is already NULL wherever an argument is, and otherwise nowhere. The kernel must not
// change or keep args. Strings that it returns must last: parts of its arguments, or from a [vec.Arena].
type Kernel func(args []*vec.Vector, out *vec.Vector) error

// Env is what a function may depend on besides its arguments.
type Env struct {
	Zone *time.Location // 'table.local-time-zone'
	Now  func() time.Time
	// Watermark returns that of the operator which evaluates the expression, or NULL.
	Watermark func() vec.Value
	// Lifetime ends with the job, and is nil while that is planned.
	Lifetime context.Context
	// Compiled is the job's memory for compiled patterns and the like, and is nil while that is planned.
	Compiled *Allowance
}

// Stopped reports whether the job has ended. It never has for a nil Env.
func (e *Env) Stopped() bool { return e != nil && e.Lifetime != nil && e.Lifetime.Err() != nil }

// Null returns the NULL of a type.
func Null(t changelog.Type) *Literal { return &Literal{DataType: t} }

// Bool returns TRUE or FALSE.
func Bool(v bool) *Literal { return &Literal{Value: vec.BoolValue(v), DataType: types.Boolean} }

// BigInt returns a BIGINT constant.
func BigInt(v int64) *Literal { return &Literal{Value: vec.IntValue(v), DataType: types.BigInt} }

// Text returns a STRING constant.
func Text(v string) *Literal { return &Literal{Value: vec.StringValue(v), DataType: types.String} }

// AsCall returns e if it calls the named function.
func AsCall(e Expr, name string) (*Call, bool) {
	call, ok := e.(*Call)
	return call, ok && call.Func.Name == name
}
