package engine

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/planner"
)

// InferFile returns the columns and the options of the table that a path in quotes stands for.
type InferFile func(path string, hinted map[string]string) ([]changelog.Field, map[string]string, error)

// inferredFile is kept for the length of a statement, so that a file which is named twice is read once.
type inferredFile struct {
	hinted map[string]string
	table  *catalog.Table
}

func (x *execution) fileTable(path string, hinted map[string]string) (*catalog.Table, error) {
	if x.config.InferFile == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "only the freshet command reads a file by its path; here, declare it with CREATE TABLE")
	}
	if at := slices.IndexFunc(x.files, func(f inferredFile) bool { return f.table.Name.Object == path && maps.Equal(f.hinted, hinted) }); at >= 0 {
		return x.files[at].table, nil
	}
	fields, options, err := x.config.InferFile(path, hinted)
	if err != nil {
		return nil, err
	}
	table := &catalog.Table{Header: catalog.Header{Name: catalog.Name{Database: catalog.DefaultDatabase, Object: path}}, Options: options}
	for _, field := range fields {
		table.Columns = append(table.Columns, ast.ColumnDef{Name: ast.Ident{Text: field.Name}, Type: field.Type})
	}
	x.files = append(x.files, inferredFile{hinted, table})
	return table, nil
}

func (x *execution) describeFile(file *ast.TableName) (*report, error) {
	all := &ast.Select{Pos: file.Pos, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: file.Pos}}}, From: file}
	fields, err := planner.Columns(x.env, &ast.Query{Pos: file.Pos, Body: all})
	if err != nil {
		return nil, err
	}
	r := &report{fields: []changelog.Field{{Name: "name", Type: types.String}, {Name: "type", Type: types.String}}}
	for _, field := range fields {
		r.rows = append(r.rows, []vec.Value{vec.StringValue(field.Name), vec.StringValue(field.Type.String())})
	}
	return r, nil
}
