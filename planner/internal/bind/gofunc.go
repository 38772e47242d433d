package bind

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/internal/plan"
)

func (b binder) isAggregate(name string) bool {
	_, inGo := b.Catalog.Functions[name].(*gofunc.Aggregate)
	return inGo || function.IsAggregate(name)
}

// scalarCall applies a function that is built in, or one of the host's.
func (b binder) scalarCall(name string, args []expr.Expr) (expr.Expr, error) {
	switch f := b.Catalog.Functions[name].(type) {
	case *gofunc.Scalar:
		return f.Call(args)
	case gofunc.Function:
		return nil, diag.Errorf(diag.ErrInvalid, "%s", f.Usage())
	}
	if !function.IsBuiltIn(name) {
		return nil, diag.Errorf(diag.ErrInvalid, "unknown function %s%s", diag.Quote(name), diag.Suggest(name, b.Catalog.Functions.AllNames()))
	}
	return function.Call(name, args...)
}

// resolveAggregate returns a call without its DISTINCT and FILTER.
func (b binder) resolveAggregate(call *ast.Call, args []expr.Expr) (bound plan.AggregateCall, err error) {
	resolved := function.Aggregate{Name: call.Name, Args: args}
	if f, ok := b.Catalog.Functions[call.Name].(*gofunc.Aggregate); ok {
		resolved.Type = f.Type()
		bound.Go, err = f.Call(args)
	} else if resolved, err = function.ResolveAggregate(call.Name, args...); err == nil && resolved.Name == "JSON_OBJECTAGG" {
		resolved.Args[0], err = function.Call("JSON_STRING", resolved.Args[0])
	}
	bound.Pos, bound.Name, bound.Args = call.Pos, resolved.Name, resolved.Args
	bound.Output = b.IDs.New("$"+strings.ToLower(call.Name), resolved.Type)
	return bound, call.Wrap(err)
}

// unnested returns an item of FROM as the UNNEST that it is, or that gives the rows of its Go function, and otherwise nil.
func (b binder) unnested(item ast.Table) *unnesting {
	switch item := item.(type) {
	case *ast.Unnest:
		return &unnesting{item, func(c clause) ([]expr.Expr, error) { return c.bindAll(item.Args) }}
	case *ast.TableFunction:
		if f, ok := b.Catalog.Functions[item.Name].(*gofunc.Table); ok {
			return &unnesting{&ast.Unnest{Pos: item.Pos}, func(c clause) ([]expr.Expr, error) { return c.rowsOf(f, item) }}
		}
	}
	return nil
}

type unnesting struct {
	*ast.Unnest
	collections func(clause) ([]expr.Expr, error)
}

// rowsOf binds a call of a table function, as one ARRAY.
func (c clause) rowsOf(f *gofunc.Table, call *ast.TableFunction) ([]expr.Expr, error) {
	c.name = "the arguments of " + f.Name()
	var written []ast.Expr
	for _, arg := range call.Args {
		if arg.Value == nil || arg.Name.Text != "" {
			return nil, arg.Errorf("%s must be values, without names", c.name)
		}
		written = append(written, arg.Value)
	}
	args, err := c.bindAll(written)
	if err != nil {
		return nil, err
	}
	rows, err := f.Call(args)
	return []expr.Expr{rows}, call.Wrap(err)
}

func (b binder) unknownTableFunction(call *ast.TableFunction) error {
	if f := b.Catalog.Functions[call.Name]; f != nil {
		return call.Errorf("%s", f.Usage())
	}
	known := []string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}
	for _, f := range b.Catalog.Functions {
		if _, ok := f.(*gofunc.Table); ok {
			known = append(known, f.Name())
		}
	}
	return call.Errorf("unknown table function %s%s", call.Name, diag.Suggest(call.Name, known))
}
