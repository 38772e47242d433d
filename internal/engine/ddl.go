package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner"
)

// newName qualifies the name of something to create. It reports false if that exists, which is an error unless ifNotExists.
func (x *execution) newName(path ast.Path, temporary, ifNotExists bool) (name catalog.Name, free bool, err error) {
	if name, err = x.catalog.Qualify(path, x.database); err != nil {
		return name, false, err
	}
	old := x.catalog.Get(name, temporary)
	if old != nil && !ifNotExists {
		err = path[0].Errorf("the %s %s already exists", old.Kind(), diag.Quote(name.String()))
	}
	return name, old == nil, err
}

func (x *execution) createTable(ctx context.Context, statement *ast.CreateTable) (outcome Outcome, err error) {
	name, free, err := x.newName(statement.Name, statement.Temporary, statement.IfNotExists)
	if !free {
		return outcome, err
	}
	table, filled, err := x.define(name, statement)
	if err != nil {
		return outcome, err
	}
	_, connected := table.Options["connector"]
	if connected && x.Sandboxed {
		return outcome, notAllowed("a new table with a 'connector'")
	}
	if !connected && !x.config.Unfed {
		if err := x.addFedTable(ctx, table); err != nil {
			return outcome, err
		}
	}
	if x.catalog.Put(table); statement.As == nil {
		return outcome, nil
	}
	insert := &ast.Insert{Pos: statement.Pos, Table: statement.Name, Columns: filled, Query: statement.As}
	if outcome, err = x.planAndStart(ctx, insert); err != nil {
		x.remove(table)
	}
	return outcome, err
}

func (x *execution) addFedTable(ctx context.Context, table *catalog.Table) error {
	created, err := x.newFedTable(table)
	switch c := x.checkpoints; {
	case err != nil:
	case c == nil:
		err = x.checkSavepointIsUsed()
	case c.store == nil:
		x.mismatches[created] = x.options.OnMismatch
		created.Seal(errNotStarted) // no one else has the table yet
	default:
		err = x.restoreTable(ctx, created, x.options.OnMismatch)
	}
	if err == nil {
		x.fed[table] = created
	}
	return err
}

func (x *execution) newFedTable(table *catalog.Table) (*fed.Table, error) {
	columns := table.Readable()
	fields := columns.Fields()
	for i, column := range columns {
		if column.Metadata != "" {
			return nil, column.Name.Errorf("the METADATA column %s needs a table with a connector", diag.Quote(column.Name.Text))
		}
		// Refusing the write spares the queries, which a NULL event time would fail.
		fields[i].NotNull = column.NotNull || table.Watermark != nil && table.Watermark.Column.Text == column.Name.Text
	}
	created, err := fed.New(table.Name.String(), fields, columns.Positions(table.PrimaryKey), withoutTiming(table.Options), x.config.Clock, &x.timeline)
	if err != nil {
		return nil, fmt.Errorf("the table %s has no 'connector', so it is fed from Go: %w", diag.Quote(table.Name.String()), err)
	}
	created.Memory, created.Engine = x.budget.NewShare(), x.ctx
	if table.Watermark != nil {
		created.EventTime = &catalog.Columns(table.Columns).Fields()[slices.Index(table.ColumnNames(), table.Watermark.Column.Text)]
	}
	return created, nil
}

// FedTable returns a table that has no connector.
func (e *Engine) FedTable(path ast.Path) (*fed.Table, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	table, err := e.findTable(path)
	if err != nil || e.fed[table] != nil {
		return e.fed[table], err
	}
	return nil, diag.Errorf(diag.ErrInvalid, "only a table without a connector is written from Go, and %s is not one", diag.Quote(path.String()))
}

func (x *execution) createView(statement *ast.CreateView) error {
	name, free, err := x.newName(statement.Name, statement.Temporary, statement.IfNotExists)
	if !free {
		return err
	}
	view, err := x.defineView(name, statement)
	if err == nil {
		x.catalog.Put(view)
	}
	return err
}

func (x *execution) defineView(name catalog.Name, statement *ast.CreateView) (*catalog.View, error) {
	fields, err := planner.Columns(x.checkingEnv(), statement.Query)
	if err != nil {
		return nil, err
	}
	if statement.Columns != nil && len(statement.Columns) != len(fields) {
		return nil, statement.Name[0].Errorf("the view %s names %d columns, but its query has %d", diag.Quote(name.String()), len(statement.Columns), len(fields))
	}
	if err := ast.CheckDistinct(writtenNames(statement)); err != nil {
		return nil, err
	}
	for i, column := range statement.Columns {
		fields[i].Name = column.Text
	}
	return &catalog.View{
		Header: catalog.Header{Name: name, Temporary: statement.Temporary, Comment: statement.Comment},
		Fields: fields, Query: statement.Query, Text: statement.Text, Database: x.database, Params: x.Params,
	}, nil
}

// writtenNames returns the names that a view's text gives its columns. A query would add a number to one that comes again.
func writtenNames(view *ast.CreateView) (names []ast.Ident) {
	body, ok := view.Query.Body.(*ast.Select)
	if !ok || view.Columns != nil {
		return view.Columns
	}
	for _, item := range body.Items {
		if item.Alias.Text != "" {
			names = append(names, item.Alias)
		} else if name, ok := item.Expr.(*ast.Name); ok {
			names = append(names, name.Path.Last())
		}
	}
	return names
}

// checkingEnv binds a query without asking connectors, whose options matter only when it runs.
func (x *execution) checkingEnv() *catalog.Env {
	env := *x.env
	env.Tables = unconnected{x.ends}
	return &env
}

type unconnected struct{ catalog.Tables }

func (unconnected) Source(table *catalog.Table, _ map[string]string) (*plan.Source, error) {
	return &plan.Source{Name: table.Name.String(), Fields: table.Readable().Fields()}, nil
}

func (x *execution) createDatabase(statement *ast.CreateDatabase) error {
	name, err := catalog.DatabaseName(statement.Name)
	switch {
	case err != nil:
		return err
	case !x.catalog.HasDatabase(name):
		x.catalog.AddDatabase(name)
	case !statement.IfNotExists:
		return statement.Name.Last().Errorf("the database %s already exists", diag.Quote(name))
	}
	return nil
}

func (x *execution) use(statement *ast.Use) error {
	if statement.Catalog {
		return catalog.CheckCatalog(ast.Ident{Pos: statement.Name.Position(), Text: statement.Name.String()})
	}
	name, err := x.catalog.Database(statement.Name)
	if err == nil {
		x.database = name
	}
	return err
}
