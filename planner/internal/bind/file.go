package bind

import "github.com/freshet-sql/freshet/internal/ast"

// fileTable reads a path in quotes. Its hints go into the inference, and so into the table's own options.
func (b binder) fileTable(name *ast.TableName) (Relation, error) {
	if b.File == nil || b.Sandboxed {
		return Relation{}, name.Errorf("a file cannot be read by its path here")
	}
	table, err := b.File(name.Path[0].Text, hintedOptions(name.Hints))
	if err != nil {
		return Relation{}, name.Wrap(err)
	}
	source, err := b.Tables.Source(table, nil)
	if err != nil {
		return Relation{}, name.Wrap(err)
	}
	r, err := b.scan(table, source)
	return r.qualified(table.Name.Object), err
}
