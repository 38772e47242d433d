package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Register makes a Go function known to later statements. A lookup function becomes a connector of its name.
func (e *Engine) Register(f gofunc.Function) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Load() {
		return errClosed
	}
	lookup, isLookup := f.(*gofunc.Lookup)
	if _, taken := e.connectors[f.Name()]; isLookup && taken {
		return diag.Errorf(diag.ErrInvalid, "there is already a connector or a lookup function named %s", f.Name())
	}
	if err := e.catalog.Functions.Add(f); err != nil || !isLookup {
		return err
	}
	e.connectors[f.Name()] = connectors.Connector{Name: f.Name(), NewSource: func(table connectors.Table) (connectors.Source, error) {
		return e.functionSource(lookup, table)
	}}
	return nil
}

func (e *Engine) functionSource(f *gofunc.Lookup, table connectors.Table) (connectors.Source, error) {
	var fields []changelog.Field
	for _, column := range table.Columns {
		if column.Metadata != "" {
			return nil, diag.Errorf(diag.ErrInvalid, "the lookup function %s has no metadata for the column %s", f.Name(), diag.Quote(column.Name))
		}
		fields = append(fields, column.Field)
	}
	key, err := lookupKey(table)
	if err != nil {
		return nil, err
	}
	unique := len(table.PrimaryKey) > 0 && !slices.ContainsFunc(table.PrimaryKey, func(at int) bool { return !slices.Contains(key, at) })
	bound, err := f.For(fields, key, unique, e.config.Clock.Now)
	return connectors.LookupOnly{LookupSource: functionTable{bound, fields}}, err
}

// lookupKey returns the positions of the columns that are a lookup function's arguments.
func lookupKey(table connectors.Table) (key []int, err error) {
	listed, given := table.Options.Lookup("lookup.key")
	if !given && len(table.PrimaryKey) == 0 {
		return nil, diag.Errorf(diag.ErrInvalid, "it needs a PRIMARY KEY or the option 'lookup.key', to say which columns its function takes")
	}
	if !given {
		return table.PrimaryKey, nil
	}
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	for name := range strings.SplitSeq(listed, ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(names, name) {
			return nil, diag.Errorf(diag.ErrInvalid, "the option 'lookup.key' names the unknown column %s%s", diag.Quote(name), diag.Suggest(name, names))
		}
		key = append(key, slices.Index(names, name))
	}
	return key, nil
}

// functionTable is a lookup function as a [connectors.LookupSource].
type functionTable struct {
	*gofunc.LookupTable
	fields []changelog.Field
}

func (t functionTable) OpenLookup(ctx context.Context, key, columns []int) (connectors.Lookup, error) {
	finder, err := t.Open(ctx, key, columns)
	return functionLookup{finder, fieldsAt(t.fields, columns)}, err
}

type functionLookup struct {
	finder *gofunc.Finder
	fields []changelog.Field
}

func (l functionLookup) Find(keys connectors.Batch) (connectors.Batch, error) {
	rows, err := l.finder.Find(vec.Handle(keys).Batch())
	return connectors.Batch(vec.NewHandle(rows, l.fields)), err
}

func (functionLookup) Close() error { return nil }
