package freshet

import (
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/sql"
)

// RegisterScalar lets the engine's later statements call a Go function wherever an expression may stand:
//
//	func([ctx context.Context,] arguments...) (result[, error])
//
// What follows holds for every kind of function. Its name ignores case, must be free, and stays for the life
// of the engine. Arguments and results convert as the columns of [Query] and [Writer] do. A parameter that is
// a pointer, an sql.Null, a slice, a map or any gets NULL; for another, a NULL means that the function is
// not called, and here gives NULL. ctx ends with the query. An error or a panic fails that query alone.
//
// A function is called from several goroutines at once, and never while a statement is planned.
// It must not wait for the engine, as with Flush or Close, since the engine is waiting for it.
func RegisterScalar(e *Engine, name string, fn any, options ...FunctionOption) error {
	return register(e, name, options, func(o gofunc.Options) (gofunc.Function, error) { return gofunc.NewScalar(name, fn, o) })
}

// RegisterTableFunction is [RegisterScalar] for a function that gives any number of rows, for LATERAL TABLE(name(...)):
//
//	func([ctx context.Context,] arguments...) (rows[, error])
//
// rows is a []Row, an iter.Seq[Row] or an iter.Seq2[Row, error]. A Row that is a struct has a column for each
// field, named by its `sql` tag or else in snake case. Any other is one column. One call may give 64 MiB.
func RegisterTableFunction(e *Engine, name string, fn any, options ...FunctionOption) error {
	return register(e, name, options, func(o gofunc.Options) (gofunc.Function, error) { return gofunc.NewTable(name, fn, o) })
}

// RegisterAggregate is [RegisterScalar] for an aggregate function. Each group has an A, which starts as its zero value
// and is used by one goroutine at a time. *A has these methods, each with an optional context and error:
//
//	Add(arguments...)
//	Result() result        // not called for a group without rows, whose result is NULL
//	Retract(arguments...)  // optional: undoes an earlier Add, for updating input and moving OVER frames
//	Merge(other *A)        // optional: adds other's rows, and must neither change nor keep any part of it
//
// A query that needs a missing method is refused when it is planned.
//
// Checkpoints hold an A by its MarshalBinary and UnmarshalBinary, or else by all its fields, the unexported ones too.
// Without those methods it may hold no interface, func or channel, and pointers to one value come back as copies.
func RegisterAggregate[A any](e *Engine, name string, options ...FunctionOption) error {
	return register(e, name, options, func(o gofunc.Options) (gofunc.Function, error) { return gofunc.NewAggregate[A](name, o) })
}

// RegisterLookup is [RegisterScalar] for a function that finds the rows of a key, as by asking a service:
//
//	func([ctx context.Context,] key...) (rows[, found bool][, error])
//
// It serves tables WITH ('connector' = 'name'), which queries join FOR SYSTEM_TIME AS OF a PROCTIME() column.
// The key is the table's PRIMARY KEY, or the columns that its option 'lookup.key' lists. rows is one row, which may
// be nil for none, or several as for [RegisterTableFunction]. A row holds the other columns, and may repeat the key.
// Calls overlap, but the join keeps the order of its input.
func RegisterLookup(e *Engine, name string, fn any, options LookupOptions) error {
	return register(e, name, nil, func(gofunc.Options) (gofunc.Function, error) {
		return gofunc.NewLookup(name, fn, gofunc.LookupOptions(options))
	})
}

// LookupOptions hold for all the queries that use one lookup function, together. The zero value works.
type LookupOptions struct {
	// Concurrency is the most calls in progress at once. The default is 10.
	Concurrency int
	// CacheSize is how many of the most recently used keys keep their answer, even if that was no row.
	// By default none does. An error is never kept.
	CacheSize int
	// CacheTTL is how long an answer is used after it was asked for, on the engine's clock. By default there is no limit.
	CacheTTL time.Duration
}

// FunctionOption says of a function what its signature cannot.
type FunctionOption interface{ describe(*gofunc.Options) error }

type functionOption func(*gofunc.Options) error

func (f functionOption) describe(options *gofunc.Options) error { return f(options) }

// Deterministic promises that a scalar or table function always gives the same result for the same arguments.
// It can then be a join's key, and needs no state over an updating input, where otherwise each row is kept with
// its result so that its retraction matches. If the promise is false, so are the results of such queries.
func Deterministic() FunctionOption {
	return functionOption(func(options *gofunc.Options) error {
		options.Deterministic = true
		return nil
	})
}

// Returns gives the SQL type of a function's result, or of one row of a table function, such as "DECIMAL(10, 2)"
// or "ROW<day DATE, n INT>". By default it follows from the Go type.
func Returns(sqlType string) FunctionOption {
	return functionOption(func(options *gofunc.Options) error {
		parsed, err := sql.ParseType(diag.NewScript(sqlType))
		options.Returns = &parsed
		return err
	})
}

func register(e *Engine, name string, options []FunctionOption, build func(gofunc.Options) (gofunc.Function, error)) error {
	if !isFunctionName(name) {
		return diag.Errorf(diag.ErrInvalid, "%s cannot be the name of a function: it must be one word, and not one that SQL has a use for", diag.Quote(name))
	}
	var described gofunc.Options
	for _, option := range options {
		if err := option.describe(&described); err != nil {
			return diag.Errorf(diag.ErrInvalid, "the function %s: %w", name, err)
		}
	}
	f, err := build(described)
	if err != nil {
		return err
	}
	return e.core.Register(f)
}

// isFunctionName reports whether a query can call a function by this name, without quotes.
func isFunctionName(name string) bool {
	script, err := sql.Parse(diag.NewScript("SELECT " + name + "(x)"))
	if err != nil || strings.ContainsAny(name, ".`") || len(script.Statements) != 1 {
		return false
	}
	query, _ := script.Statements[0].(*ast.Query)
	if query == nil {
		return false
	}
	selection, _ := query.Body.(*ast.Select)
	if selection == nil || len(selection.Items) != 1 {
		return false
	}
	call, _ := selection.Items[0].Expr.(*ast.Call)
	return call != nil && call.Name == strings.ToUpper(name)
}
