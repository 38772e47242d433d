package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/planner"
)

// report is a result that is known without running anything. Its columns are named as Flink's are.
type report struct {
	fields []changelog.Field
	rows   [][]vec.Value
}

func list(column string, texts ...string) *report {
	r := &report{fields: []changelog.Field{{Name: column, Type: types.String}}}
	for _, text := range texts {
		r.rows = append(r.rows, []vec.Value{vec.StringValue(text)})
	}
	return r
}

func (r *report) result() *Result {
	batch := vec.NewBatch(types.Of(r.fields), len(r.rows))
	for _, row := range r.rows {
		for i, column := range batch.Columns {
			column.Append(row[i])
		}
		batch.EndRow(changelog.Insert)
	}
	return knownResult(r.fields, batch)
}

func (x *execution) report() (*report, error) {
	switch statement := x.Statement.(type) {
	case *ast.Explain:
		graph, err := x.plan(statement.Statement)
		return list("result", planner.Explain(graph)), err
	case *ast.Describe:
		if statement.File != nil {
			return x.describeFile(statement.File)
		}
		return x.describe(statement.Name)
	case *ast.Show:
		r, err := x.show(statement)
		if err != nil || statement.Filter == nil {
			return r, err
		}
		matches, err := function.Like(statement.Filter.Pattern, statement.Filter.IgnoreCase)
		if err != nil {
			return nil, err
		}
		r.rows = slices.DeleteFunc(r.rows, func(row []vec.Value) bool { return matches(row[0].Text()) == statement.Filter.Not })
		return r, nil
	}
	r := &report{fields: []changelog.Field{{Name: "key", Type: types.String}, {Name: "value", Type: types.String}}}
	for _, key := range slices.Sorted(maps.Keys(x.settings)) {
		r.rows = append(r.rows, []vec.Value{vec.StringValue(key), vec.StringValue(diag.Redact(key, x.settings[key]))})
	}
	return r, nil
}

func (x *execution) show(statement *ast.Show) (*report, error) {
	switch statement.What {
	case "CATALOGS":
		return list("catalog name", catalog.DefaultCatalog), nil
	case "CURRENT CATALOG":
		return list("current catalog name", catalog.DefaultCatalog), nil
	case "CURRENT DATABASE":
		return list("current database name", x.database), nil
	case "DATABASES":
		if statement.Name != nil {
			if err := catalog.CheckCatalog(statement.Name.Last()); err != nil {
				return nil, err
			}
		}
		return list("database name", x.catalog.Databases()...), nil
	case "FUNCTIONS":
		return list("function name", x.catalog.Functions.AllNames()...), nil
	case "USER FUNCTIONS":
		return list("function name", x.catalog.Functions.Names()...), nil
	case "COLUMNS":
		return x.describe(statement.Name)
	case "TABLES", "VIEWS", "MATERIALIZED VIEWS":
		return x.showObjects(statement)
	}
	object, err := x.catalog.Find(statement.Name, x.database)
	if err != nil {
		return nil, err
	}
	if kind := strings.ToUpper(object.Kind()); statement.What != "CREATE "+kind {
		return nil, statement.Name[0].Errorf("%s is a %s; use SHOW CREATE %s", diag.Quote(statement.Name.String()), object.Kind(), kind)
	}
	return list("result", x.createStatement(object)), nil
}

func (x *execution) showObjects(statement *ast.Show) (_ *report, err error) {
	database := x.database
	if statement.Name != nil {
		if database, err = x.catalog.Database(statement.Name); err != nil {
			return nil, err
		}
	}
	names := x.catalog.Names(database)
	if statement.What == "TABLES" {
		return list("table name", names...), nil
	}
	return list("view name", slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(strings.ToUpper(x.catalog.Visible(catalog.Name{Database: database, Object: name}).Kind())+"S", statement.What)
	})...), nil
}

func (x *execution) describe(path ast.Path) (*report, error) {
	object, err := x.catalog.Find(path, x.database)
	if err != nil {
		return nil, err
	}
	table, ok := object.(*catalog.Table)
	if !ok {
		table = &catalog.Table{}
		for _, field := range object.(*catalog.View).Fields {
			table.Columns = append(table.Columns, ast.ColumnDef{Name: ast.Ident{Text: field.Name}, Type: field.Type})
		}
	}
	r := &report{}
	for _, name := range []string{"name", "type", "null", "key", "extras", "watermark", "comment"} {
		r.fields = append(r.fields, changelog.Field{Name: name, Type: types.String})
	}
	r.fields[2].Type = types.Boolean
	if !slices.ContainsFunc(table.Columns, func(column ast.ColumnDef) bool { return column.Comment != "" }) {
		r.fields = r.fields[:len(r.fields)-1]
	}
	for _, column := range table.Columns {
		r.rows = append(r.rows, describeColumn(table, column))
	}
	return r, nil
}

func describeColumn(table *catalog.Table, column ast.ColumnDef) []vec.Value {
	name, typeName, key, watermark, notNull := column.Name.Text, column.Type.String(), "", "", column.NotNull
	if slices.Contains(table.PrimaryKey, name) {
		key = "PRI(" + strings.Join(table.PrimaryKey, ", ") + ")"
	}
	if table.Watermark != nil && table.Watermark.Column.Text == name {
		typeName, watermark = typeName+" *ROWTIME*", table.Watermark.Text
	}
	if column.Computed != nil {
		if call, ok := column.Computed.Expr.(*ast.Call); ok && call.Name == "PROCTIME" {
			typeName, notNull = typeName+" *PROCTIME*", true
		}
	}
	return []vec.Value{
		vec.StringValue(name), vec.StringValue(typeName), vec.BoolValue(!notNull),
		textOrNull(key), textOrNull(columnOrigin(column)), textOrNull(watermark), textOrNull(column.Comment),
	}
}

func textOrNull(text string) vec.Value {
	if text == "" {
		return vec.Null
	}
	return vec.StringValue(text)
}
