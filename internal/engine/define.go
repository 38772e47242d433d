package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/planner"
)

// define builds and checks the table of a CREATE TABLE. With AS, it also returns the columns that the query fills.
func (x *execution) define(name catalog.Name, statement *ast.CreateTable) (table *catalog.Table, filled []ast.Ident, err error) {
	table = &catalog.Table{
		Header:  catalog.Header{Name: name, Temporary: statement.Temporary, Comment: statement.Comment},
		Columns: slices.Clone(statement.Columns), Watermark: statement.Watermark, Options: map[string]string{},
		PrimaryKey: ast.Texts(statement.PrimaryKey), PartitionedBy: ast.Texts(statement.PartitionedBy),
	}
	for _, option := range statement.Options {
		table.Options[option.Key] = option.Value
	}
	var names []ast.Ident
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	switch err = cmp.Or(ast.CheckWidth(len(names)), ast.CheckDistinct(names)); {
	case err != nil:
	case statement.Like != nil:
		err = x.inherit(table, statement.Like)
	case statement.As != nil:
		filled, err = x.addQueryColumns(table, statement.As)
	}
	if err = cmp.Or(err, ast.CheckWidth(len(table.Columns))); err != nil {
		return nil, nil, err
	}
	if len(table.Columns) == 0 {
		return nil, nil, statement.Name[0].Errorf("the table %s needs at least one column", diag.Quote(name.String()))
	}
	if err := cmp.Or(checkPhysical(table, "PRIMARY KEY", statement.PrimaryKey), checkPhysical(table, "PARTITIONED BY", statement.PartitionedBy)); err != nil {
		return nil, nil, err
	}
	for i, column := range table.Columns {
		table.Columns[i].NotNull = column.NotNull || slices.Contains(table.PrimaryKey, column.Name.Text)
	}
	return table, filled, planner.CompleteTable(x.env, table)
}

func checkPhysical(table *catalog.Table, clause string, names []ast.Ident) error {
	all := table.ColumnNames()
	for _, name := range names {
		at := slices.Index(all, name.Text)
		if at < 0 {
			return name.Errorf("unknown column %s in %s%s", diag.Quote(name.Text), clause, diag.Suggest(name.Text, all))
		}
		if column := table.Columns[at]; column.Computed != nil || column.Metadata != "" {
			return name.Errorf("%s needs physical columns, and %s is computed or metadata", clause, diag.Quote(name.Text))
		}
	}
	return ast.CheckDistinct(names)
}

// addQueryColumns completes the columns of CREATE TABLE AS. As in Flink, declared columns that the query
// lacks come first, and one that it has takes the declared type.
func (x *execution) addQueryColumns(table *catalog.Table, query *ast.Query) (filled []ast.Ident, err error) {
	fields, err := planner.Columns(x.checkingEnv(), query)
	if err != nil {
		return nil, err
	}
	var queried []ast.ColumnDef
	for _, field := range fields {
		column := ast.ColumnDef{Name: ast.Ident{Pos: query.Pos, Text: field.Name}, Type: field.Type}
		if at := table.Position(field.Name); at >= 0 {
			column = table.Columns[at]
			table.Columns = slices.Delete(table.Columns, at, at+1)
		}
		if column.Computed == nil && column.Type.ID == changelog.TypeNull {
			return nil, query.Errorf("the column %s is a bare NULL, which has no type; CAST it to one", diag.Quote(field.Name))
		}
		queried, filled = append(queried, column), append(filled, column.Name)
	}
	table.Columns = append(table.Columns, queried...)
	return filled, nil
}

// inheritance says what LIKE does with each part of the other table.
type inheritance struct{ *ast.Like }

func (like inheritance) strategy(part string) string {
	strategy := "INCLUDING"
	if part == "OPTIONS" {
		strategy = "OVERWRITING"
	}
	for _, wanted := range []string{"ALL", part} {
		for _, option := range like.Options {
			if option.Part == wanted {
				strategy = option.Strategy
			}
		}
	}
	return strategy
}

// takes reports whether the new table gets a piece of the other one, given whether it has its own.
func (like inheritance) takes(part, piece string, hasOwn bool) (bool, error) {
	strategy := like.strategy(part)
	if hasOwn && strategy == "INCLUDING" {
		return false, like.Table[0].Errorf("both the new table and %s have %s; add EXCLUDING %s to LIKE, or OVERWRITING where that is allowed",
			diag.Quote(like.Table.String()), piece, part)
	}
	return !hasOwn && strategy != "EXCLUDING", nil
}

func (x *execution) inherit(table *catalog.Table, clause *ast.Like) error {
	object, err := x.catalog.Find(clause.Table, x.database)
	if err != nil {
		return err
	}
	base, ok := object.(*catalog.Table)
	if !ok {
		return clause.Table[0].Errorf("LIKE needs a table, and %s is a view", diag.Quote(clause.Table.String()))
	}
	like := inheritance{clause}
	var faults []error
	take := func(part, piece string, baseHas, hasOwn bool) bool {
		taken, err := like.takes(part, piece, baseHas && hasOwn)
		faults = append(faults, err)
		return taken && baseHas
	}
	if take("CONSTRAINTS", "a primary key", len(base.PrimaryKey) > 0, len(table.PrimaryKey) > 0) {
		table.PrimaryKey = base.PrimaryKey
	}
	if take("PARTITIONS", "partitions", len(base.PartitionedBy) > 0, len(table.PartitionedBy) > 0) {
		table.PartitionedBy = base.PartitionedBy
	}
	if take("WATERMARKS", "a watermark", base.Watermark != nil, table.Watermark != nil) {
		table.Watermark = base.Watermark
	}
	for _, key := range slices.Sorted(maps.Keys(base.Options)) {
		if _, own := table.Options[key]; take("OPTIONS", "the option "+diag.Quote(key), true, own) {
			table.Options[key] = base.Options[key]
		}
	}
	return cmp.Or(append(faults, like.columns(table, base))...)
}

// columns puts the other table's columns first. One that is overwritten keeps its place.
func (like inheritance) columns(table, base *catalog.Table) error {
	var inherited []ast.ColumnDef
	for _, column := range base.Columns {
		at, part := table.Position(column.Name.Text), columnPart(column)
		if part != "" && like.strategy(part) == "EXCLUDING" {
			continue
		}
		if at >= 0 {
			own := table.Columns[at]
			if part == "" || columnPart(own) != part || like.strategy(part) != "OVERWRITING" {
				return own.Name.Errorf("the column %s is already in %s", diag.Quote(own.Name.Text), diag.Quote(like.Table.String()))
			}
			column, table.Columns = own, slices.Delete(table.Columns, at, at+1)
		}
		inherited = append(inherited, column)
	}
	table.Columns = append(inherited, table.Columns...)
	return nil
}

// columnPart returns the part of a LIKE clause that governs a column. Physical ones are always inherited.
func columnPart(column ast.ColumnDef) string {
	switch {
	case column.Computed != nil:
		return "GENERATED"
	case column.Metadata != "":
		return "METADATA"
	}
	return ""
}
