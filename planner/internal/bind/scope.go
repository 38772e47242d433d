package bind

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
)

// scope is the columns that an expression can name: its own query's, and then those around it.
type scope struct {
	columns []Column
	outer   *scope
}

func (b binder) scope(columns ...[]Column) *scope { return &scope{slices.Concat(columns...), b.outer} }

// width counts the columns that a name is looked for among.
func (s *scope) width() (width int) {
	for level := s; level != nil; level = level.outer {
		width += len(level.columns)
	}
	return width
}

// longestQualifier is catalog.database.table.
const longestQualifier = 3

func (c Column) answersTo(qualifier ast.Path) bool {
	if len(qualifier) == 0 {
		return !c.merged
	}
	return len(qualifier) <= len(c.table) && slices.Equal(ast.Texts(qualifier), c.table[len(c.table)-len(qualifier):])
}

// resolve finds the column that a path starts with, and returns the rest of the path, which names fields.
func (s *scope) resolve(path ast.Path) (*expr.Column, ast.Path, error) {
	for level := s; level != nil; level = level.outer {
		for split := min(len(path)-1, longestQualifier); split >= 0; split-- {
			var found *expr.Column
			for _, column := range level.columns {
				if column.Name != path[split].Text || !column.answersTo(path[:split]) {
					continue
				}
				if found != nil {
					return nil, nil, path[0].Errorf("the column name %s is ambiguous; say which table it is from", diag.Quote(path[:split+1].String()))
				}
				found = column.Value
			}
			if found != nil {
				return found, path[split+1:], nil
			}
		}
	}
	return nil, nil, s.unknown(path)
}

func (s *scope) unknown(path ast.Path) error {
	for split := min(len(path)-1, longestQualifier); split > 0; split-- {
		if names := s.names(path[:split]); names != nil {
			name := path[split]
			return name.Errorf("unknown column %s in %s%s", diag.Quote(name.Text), diag.Quote(path[:split].String()), diag.Suggest(name.Text, names))
		}
	}
	if len(path) > 1 {
		return s.unknownTable(path)
	}
	return path[0].Errorf("unknown column %s%s", diag.Quote(path[0].Text), diag.Suggest(path[0].Text, s.names(nil)))
}

func (s *scope) unknownTable(path ast.Path) error {
	names := s.names(nil)
	for level := s; level != nil; level = level.outer {
		for _, column := range level.columns {
			names = append(names, column.table...)
		}
	}
	return path[0].Errorf("unknown table or column %s in %s%s", diag.Quote(path[0].Text), diag.Quote(path.String()), diag.Suggest(path[0].Text, names))
}

func (s *scope) names(qualifier ast.Path) []string {
	var names []string
	for level := s; level != nil; level = level.outer {
		for _, column := range level.columns {
			if column.answersTo(qualifier) {
				names = append(names, column.Name)
			}
		}
	}
	return names
}

func field(row expr.Expr, name ast.Ident) (expr.Expr, error) {
	t := row.Type()
	if t.ID != changelog.TypeRow {
		return nil, name.Errorf("cannot take the field %s of a value of type %s, which is not a ROW", diag.Quote(name.Text), t)
	}
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if names[i] = f.Name; f.Name == name.Text {
			return function.Field(row, i), nil
		}
	}
	return nil, name.Errorf("unknown field %s%s", diag.Quote(name.Text), diag.Suggest(name.Text, names))
}

// qualified returns the relation with every column under one table name.
func (r Relation) qualified(table ...string) Relation {
	var columns []Column
	for _, column := range r.Columns {
		if !column.merged {
			column.table = table
			columns = append(columns, column)
		}
	}
	return Relation{r.Node, columns}
}

// renamed returns the relation with new column names, unless none are given.
func (r Relation) renamed(owner ast.Ident, names []ast.Ident) (Relation, error) {
	if names == nil {
		return r, nil
	}
	if len(names) != len(r.Columns) {
		return r, owner.Errorf("%s names %d columns, but its query has %d", diag.Quote(owner.Text), len(names), len(r.Columns))
	}
	r.Columns = slices.Clone(r.Columns)
	for i, name := range names {
		r.Columns[i].Name = name.Text
	}
	return r, ast.CheckDistinct(names)
}
