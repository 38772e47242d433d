package catalog

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/expr"
)

// Table is a declared table. It does not change once it is in a catalog.
type Table struct {
	Header
	// Columns all have a type, the computed ones too.
	Columns       []ast.ColumnDef
	PrimaryKey    []string
	Watermark     *ast.Watermark
	PartitionedBy []string
	Options       map[string]string
	// Materialized is the query that keeps the table up, if it is a materialized view.
	Materialized *View
}

// Kind implements [Object].
func (t *Table) Kind() string {
	if t.Materialized != nil {
		return "materialized view"
	}
	return "table"
}

// ColumnNames lists the name of every column.
func (t *Table) ColumnNames() []string { return columnNames(t.Columns) }

// Position returns where the column of a name stands, or -1.
func (t *Table) Position(name string) int {
	return slices.IndexFunc(t.Columns, func(column ast.ColumnDef) bool { return column.Name.Text == name })
}

// Readable returns the columns that a source provides: all but the computed ones.
func (t *Table) Readable() Columns {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c ast.ColumnDef) bool { return c.Computed != nil })
}

// Writable returns the columns that a sink takes: the readable ones that are not virtual.
func (t *Table) Writable() Columns {
	return slices.DeleteFunc(t.Readable(), func(c ast.ColumnDef) bool { return c.Virtual })
}

// Columns are some of a table's columns.
type Columns []ast.ColumnDef

// Names lists the name of each column.
func (columns Columns) Names() []string { return columnNames(columns) }

func columnNames(columns []ast.ColumnDef) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name.Text
	}
	return names
}

// Fields describes each column.
func (columns Columns) Fields() []changelog.Field {
	fields := make([]changelog.Field, len(columns))
	for i, column := range columns {
		fields[i] = changelog.Field{Name: column.Name.Text, Type: column.Type, NotNull: column.NotNull}
	}
	return fields
}

// Positions returns where each of the named columns stands.
func (columns Columns) Positions(names []string) []int {
	all := columns.Names()
	var positions []int
	for _, name := range names {
		positions = append(positions, slices.Index(all, name))
	}
	return positions
}

// View is a named query. The query is bound anew wherever the view is used.
type View struct {
	Header
	Fields []changelog.Field
	Query  *ast.Query
	Text   string
	// Database and Params are what unqualified names and each ? stood for when the view was made.
	Database string
	Params   []*expr.Literal
}

// Kind implements [Object].
func (*View) Kind() string { return "view" }
