package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// Insert binds an INSERT statement.
func (e *Env) Insert(insert *ast.Insert) (*plan.Sink, error) {
	object, err := e.Catalog.Find(insert.Table, e.Database)
	if err = cmp.Or(err, e.binder().checkHints(insert.Hints)); err != nil {
		return nil, err
	}
	table, ok := object.(*catalog.Table)
	if !ok {
		return nil, insert.Table[0].Errorf("cannot insert into %s, which is a view", diag.Quote(insert.Table.String()))
	}
	given, partition, err := e.binder().staticPartition(insert, table)
	if err != nil {
		return nil, err
	}
	r, err := e.Query(insert.Query)
	if err != nil {
		return nil, err
	}
	if err := matchColumns(insert, table, r, given); err != nil {
		return nil, err
	}
	target, err := e.Tables.Target(table, hintedOptions(insert.Hints), insert.Overwrite, partition)
	if err != nil {
		return nil, insert.Table[0].Wrap(err)
	}
	project := &plan.Project{Input: r.Node}
	sink := &plan.Sink{Pos: insert.Table.Position(), Input: project, Target: target}
	for _, f := range target.Fields {
		value, ok := given[f.Name]
		if !ok && f.NotNull {
			return nil, sink.Errorf("the column %s of %s is NOT NULL, but is given no value", diag.Quote(f.Name), diag.Quote(target.Name))
		} else if !ok {
			value = expr.Null(f.Type)
		}
		if value, err = function.Assign(value, f.Type); err != nil {
			return nil, sink.Wrap(fmt.Errorf("the column %s of %s: %w", diag.Quote(f.Name), diag.Quote(target.Name), err))
		}
		sink.Values = append(sink.Values, project.Ensure(&e.IDs, f.Name, value))
	}
	return sink, nil
}

// staticPartition returns the values of the PARTITION clause, by column, as constants and as text.
func (b binder) staticPartition(insert *ast.Insert, table *catalog.Table) (map[string]expr.Expr, map[string]string, error) {
	values, texts := map[string]expr.Expr{}, map[string]string{}
	for _, entry := range insert.Partition {
		name := entry.Column.Text
		if !slices.Contains(table.PartitionedBy, name) {
			return nil, nil, entry.Column.Errorf("%s is not partitioned by %s%s",
				diag.Quote(table.Name.String()), diag.Quote(name), diag.Suggest(name, table.PartitionedBy))
		}
		literal, err := b.constant("the value of a partition", entry.Value)
		if err != nil {
			return nil, nil, err
		}
		if values[name], err = function.Cast(literal, table.Columns[slices.Index(table.ColumnNames(), name)].Type); err != nil {
			return nil, nil, entry.Value.Position().Wrap(err)
		}
		if texts[name], err = b.text(values[name]); err != nil {
			return nil, nil, entry.Value.Position().Wrap(err)
		}
	}
	return values, texts, nil
}

func (b binder) text(constant expr.Expr) (string, error) {
	text, err := function.Cast(constant, types.String)
	if err != nil {
		return "", err
	}
	value, err := expr.Constant(text, b.Expr)
	return value.Text(), err
}

// matchColumns adds to given the query's column for each of the table's that it fills.
func matchColumns(insert *ast.Insert, table *catalog.Table, r Relation, given map[string]expr.Expr) error {
	name := diag.Quote(table.Name.String())
	open := slices.DeleteFunc(table.Writable().Names(), func(column string) bool { return given[column] != nil })
	for _, column := range insert.Columns {
		if !slices.Contains(open, column.Text) {
			return column.Errorf("%s has no column %s to write%s", name, diag.Quote(column.Text), diag.Suggest(column.Text, open))
		}
	}
	if insert.Columns != nil {
		open = ast.Texts(insert.Columns)
	}
	if len(open) != len(r.Columns) {
		return insert.Table[0].Errorf("%s takes %d columns, but the query gives %d", name, len(open), len(r.Columns))
	}
	for i, column := range open {
		given[column] = r.Columns[i].Value
	}
	return ast.CheckDistinct(insert.Columns)
}
