package bind

import (
	"cmp"
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// table binds an item of a FROM clause.
func (b binder) table(table ast.Table, ttls stateTTLs) (Relation, error) {
	r, err := b.fromItem(table, ttls)
	if err != nil {
		return r, err
	}
	return r, b.countColumns(table.Position(), r)
}

func (b binder) fromItem(table ast.Table, ttls stateTTLs) (Relation, error) {
	if unnest := b.unnested(table); unnest != nil {
		return b.unnest(unnest, Relation{Node: oneRow()}, false)
	}
	switch table := table.(type) {
	case *ast.TableName:
		if table.AsOf != nil {
			return Relation{}, table.Errorf("FOR SYSTEM_TIME AS OF belongs on the right side of a join")
		}
		return b.namedTable(table)
	case *ast.Derived:
		return b.query(table.Query)
	case *ast.Aliased:
		r, err := b.table(table.Table, ttls)
		if err != nil {
			return r, err
		}
		return r.aliased(table)
	case *ast.TableFunction:
		return b.tableFunction(table)
	case *ast.MatchRecognize:
		return b.matchRecognize(table)
	}
	return b.join(table.(*ast.Join), ttls)
}

// aliased applies an alias, if there is one. That of a one-column UNNEST also names the column.
func (r Relation) aliased(alias *ast.Aliased) (Relation, error) {
	if alias == nil {
		return r, nil
	}
	names := alias.Columns
	if _, unnest := alias.Table.(*ast.Unnest); unnest && names == nil && len(r.Columns) == 1 {
		names = []ast.Ident{alias.Name}
	}
	return r.qualified(alias.Name.Text).renamed(alias.Name, names)
}

func (b binder) namedTable(name *ast.TableName) (Relation, error) {
	if err := b.count(name.Pos); err != nil {
		return Relation{}, err
	}
	if name.File {
		return b.fileTable(name)
	}
	var cteNames []string
	for named := b.ctes; named != nil && len(name.Path) == 1; named = named.where.ctes {
		if cteNames = append(cteNames, named.Name.Text); named.Name.Text == name.Path[0].Text {
			return b.expandCTE(named)
		}
	}
	if err := b.Effort.Spend(len(cteNames)); err != nil {
		return Relation{}, name.Wrap(err)
	}
	object, err := b.Catalog.Find(name.Path, b.database, cteNames...)
	if err != nil && b.Catalog.Partial && len(b.views) > 0 {
		err = errHiddenTable
	}
	if err = cmp.Or(err, b.checkHints(name.Hints)); err != nil {
		return Relation{}, err
	}
	options := hintedOptions(name.Hints)
	if view, ok := object.(*catalog.View); ok {
		if options != nil {
			return Relation{}, name.Errorf("%s is a view, and an OPTIONS hint needs a table", diag.Quote(view.Name.String()))
		}
		return b.expandView(view, name.Pos)
	}
	table := object.(*catalog.Table)
	if table.Materialized != nil && b.Unfolds != nil && b.Unfolds(table) {
		return b.expandView(table.Materialized, name.Pos)
	}
	source, err := b.Tables.Source(table, options)
	if err != nil {
		return Relation{}, name.Wrap(err)
	}
	r, err := b.scan(table, source)
	return r.qualified(catalog.DefaultCatalog, table.Name.Database, table.Name.Object), err
}

func (b binder) expandCTE(named *cte) (Relation, error) {
	where := named.where
	where.depth = b.depth
	r, err := where.query(named.Query)
	if err != nil {
		return r, err
	}
	return r.qualified(named.Name.Text).renamed(named.Name, named.Columns)
}

// errHiddenTable stands in for an error that would name a table which the statement may not see.
var errHiddenTable = errors.New("a table is hidden")

func (b binder) expandView(view *catalog.View, at diag.Pos) (Relation, error) {
	name := diag.Quote(view.Name.String())
	if slices.Contains(b.views, view) {
		return Relation{}, at.Errorf("the view %s is defined in terms of itself", name)
	}
	inside := binder{Env: b.Env, database: view.Database, params: view.Params, views: append(slices.Clip(b.views), view), depth: b.depth}
	r, err := inside.query(view.Query)
	if errors.Is(err, errHiddenTable) && len(b.views) == 0 {
		return r, at.Errorf("the view %s reads a table that this query may not", name)
	}
	if err != nil {
		return r, err
	}
	if !slices.EqualFunc(r.Columns, view.Fields, func(c Column, f changelog.Field) bool { return c.Value.DataType.Equal(f.Type) }) {
		return r, at.Errorf("the columns of the view %s have changed with the tables that it reads; create it again", name)
	}
	r = r.qualified(catalog.DefaultCatalog, view.Name.Database, view.Name.Object)
	for i, f := range view.Fields {
		r.Columns[i].Name = f.Name
	}
	return r, nil
}

// scan reads a table, with its computed columns and its watermark.
func (b binder) scan(table *catalog.Table, source *plan.Source) (Relation, error) {
	scan := &plan.Scan{Source: source}
	for i, f := range source.Fields {
		scan.Positions, scan.Output = append(scan.Positions, i), append(scan.Output, b.IDs.New(f.Name, f.Type))
	}
	stored := relationOf(scan, scan.Output)
	if source.NeedsNormalizing {
		normalize := &plan.Reencode{Input: scan, How: plan.Normalize}
		for _, position := range source.Key {
			normalize.Key = append(normalize.Key, scan.Output[position])
		}
		stored.Node = normalize
	}
	r, err := b.computedColumns(table.Columns, stored)
	if err != nil || table.Watermark == nil {
		return r, err
	}
	watermark, err := b.watermark(table.Watermark, r)
	if err == nil {
		watermark.Source, r.Node = source, watermark
	}
	return r, err
}

// computedColumns returns a table's columns in declared order, given those that are stored.
func (b binder) computedColumns(columns []ast.ColumnDef, stored Relation) (Relation, error) {
	c := binder{Env: b.Env}.clause("a computed column", &scope{columns: stored.Columns})
	project, next := &plan.Project{Input: stored.Node}, 0
	for _, column := range columns {
		if column.Computed == nil {
			project.Add(stored.Columns[next].Value, stored.Columns[next].Value)
			next++
			continue
		}
		value, err := c.bind(column.Computed.Expr)
		if err != nil {
			return Relation{}, err
		}
		project.Add(b.IDs.New(column.Name.Text, value.Type()), value)
	}
	return relationOf(project.Simplest(), project.Output), nil
}

// CompleteTable checks a table's computed columns and watermark, and gives those columns their types.
func (e *Env) CompleteTable(table *catalog.Table) error {
	stored := &plan.Values{}
	for _, f := range table.Readable().Fields() {
		stored.Output = append(stored.Output, e.IDs.New(f.Name, f.Type))
	}
	r, err := e.binder().computedColumns(table.Columns, relationOf(stored, stored.Output))
	if err != nil {
		return err
	}
	for i, column := range r.Columns {
		table.Columns[i].Type = column.Value.DataType
	}
	if table.Watermark != nil {
		_, err = e.binder().watermark(table.Watermark, r)
	}
	return err
}

// unnest returns the columns that UNNEST adds to each row of left, and a node with both.
func (b binder) unnest(syntax *unnesting, left Relation, outer bool) (Relation, error) {
	if err := b.count(syntax.Pos); err != nil {
		return Relation{}, err
	}
	collections, err := syntax.collections(b.clause("UNNEST", b.scope(left.Columns)))
	if err != nil {
		return Relation{}, err
	}
	node := &plan.Unnest{Input: left.Node, Collections: collections, Outer: outer}
	for i, collection := range collections {
		switch t := collection.Type(); t.ID {
		case changelog.TypeArray, changelog.TypeMultiset:
			node.Added = append(node.Added, b.IDs.New(impliedName(nil, len(node.Added)), types.Element(t)))
		case changelog.TypeMap:
			key, value := types.Entry(t)
			node.Added = append(node.Added, b.IDs.New("KEY", key), b.IDs.New("VALUE", value))
		default:
			return Relation{}, syntax.Args[i].Position().Errorf("UNNEST needs an ARRAY, a MULTISET or a MAP, but this has the type %s", t)
		}
	}
	if syntax.Ordinality {
		node.Ordinality = b.IDs.New("ORDINALITY", types.Int)
	}
	project := plan.Extend(node)
	shown := node.Added
	if element := shown[0]; len(shown) == 1 && element.DataType.ID == changelog.TypeRow {
		shown = nil
		for i, f := range element.DataType.Fields {
			shown = append(shown, b.IDs.New(f.Name, f.Type))
			project.Add(shown[i], function.Field(element, i))
		}
	}
	if syntax.Ordinality {
		shown = append(slices.Clip(shown), node.Ordinality)
	}
	return relationOf(project, shown), nil
}
