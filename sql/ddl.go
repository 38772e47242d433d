package sql

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// object reads what kind of thing a CREATE or DROP is about.
func (r *reader) object(at diag.Pos, verb string) (object string, temporary bool) {
	temporary = r.Accept("TEMPORARY")
	r.refuse(at, verb+" ", "FUNCTION", "SYSTEM FUNCTION", "CATALOG", "MODEL")
	if temporary {
		return r.ExpectOne("TABLE", "VIEW"), true
	}
	if r.Accept("MATERIALIZED") {
		r.ExpectOne("VIEW", "TABLE")
		return "MATERIALIZED VIEW", false
	}
	return r.ExpectOne("TABLE", "VIEW", "DATABASE"), false
}

func (r *reader) drop(at diag.Pos) *ast.Drop {
	drop := &ast.Drop{Pos: at}
	if r.Accept("JOB") {
		drop.Object, drop.IfExists = "JOB", r.Accept("IF EXISTS")
		drop.Name = ast.Path{{Pos: r.Pos(), Text: r.string("the job's name")}}
		return drop
	}
	drop.Object, drop.Temporary = r.object(at, "DROP")
	drop.IfExists, drop.Name = r.Accept("IF EXISTS"), r.path("a name")
	drop.Cascade = drop.Object == "DATABASE" && r.AcceptOne("RESTRICT", "CASCADE") == "CASCADE"
	return drop
}

func (r *reader) create(at diag.Pos) ast.Statement {
	r.refuse(at, "CREATE ", "OR REPLACE", "OR ALTER")
	object, temporary := r.object(at, "CREATE")
	ifNotExists := r.Accept("IF NOT")
	if ifNotExists {
		r.Expect("EXISTS")
	}
	name := r.path("a name")
	switch object {
	case "DATABASE":
		return &ast.CreateDatabase{Pos: at, Name: name, IfNotExists: ifNotExists, Comment: r.comment(), Options: r.options()}
	case "MATERIALIZED VIEW":
		return r.materializedView(&ast.CreateMaterializedView{CreateView: ast.CreateView{Pos: at, Name: name, IfNotExists: ifNotExists}})
	case "VIEW":
		return r.view(&ast.CreateView{Pos: at, Name: name, Temporary: temporary, IfNotExists: ifNotExists})
	}
	return r.tableDefinition(&ast.CreateTable{Pos: at, Name: name, Temporary: temporary, IfNotExists: ifNotExists})
}

func (r *reader) comment() string {
	if !r.Accept("COMMENT") {
		return ""
	}
	return r.string("a comment")
}

// options reads WITH ('key' = 'value', ...), if that comes next.
func (r *reader) options() (options []ast.Option) {
	if !r.Accept("WITH") || r.Accept("( )") {
		return nil
	}
	r.parens(func() {
		r.list(func() {
			option := ast.Option{Pos: r.Pos(), Key: r.string("an option's name")}
			r.Expect("=")
			option.Value = r.string("the option's value")
			options = append(options, option)
		})
	})
	return options
}

func (r *reader) view(view *ast.CreateView) *ast.CreateView {
	if r.At("(") {
		view.Columns = r.columnNames()
	}
	view.Comment = r.comment()
	return r.viewQuery(view)
}

func (r *reader) viewQuery(view *ast.CreateView) *ast.CreateView {
	r.Expect("AS")
	start := r.Pos()
	view.Query = r.querySlot(r.query)
	view.Text = r.Since(start)
	return view
}

func (r *reader) tableDefinition(table *ast.CreateTable) *ast.CreateTable {
	var order []ast.Ident
	if after := r.Peek(2).Key; r.At("(") && r.Peek(1).IsName() && (after == "," || after == ")") {
		order = r.columnNames()
	} else if r.At("(") {
		r.parens(func() { r.list(func() { r.tableElement(table) }) })
	}
	if table.Comment = r.comment(); r.At("DISTRIBUTED") {
		r.unsupported(r.Pos(), "DISTRIBUTED BY or INTO")
	}
	if r.Accept("PARTITIONED") {
		r.Expect("BY")
		table.PartitionedBy = r.columnNames()
	}
	table.Options = r.options()
	switch {
	case r.Accept("AS"):
		table.As = reordered(r.querySlot(r.query), order)
	case order != nil:
		r.check(order[0].Pos, diag.Errorf(diag.ErrSyntax, "the column %s needs a type", diag.Quote(order[0].Text)))
	case r.Accept("LIKE"):
		table.Like = r.like()
	}
	return table
}

// reordered gives the query of CREATE TABLE t (b, a) AS query the order of those names.
func reordered(query *ast.Query, order []ast.Ident) *ast.Query {
	if order == nil {
		return query
	}
	s := &ast.Select{Pos: query.Pos, From: &ast.Derived{Pos: query.Pos, Query: query}}
	for _, name := range order {
		s.Items = append(s.Items, ast.SelectItem{Expr: &ast.Name{Pos: name.Pos, Path: ast.Path{name}}})
	}
	return &ast.Query{Pos: query.Pos, Body: s}
}

func (r *reader) tableElement(table *ast.CreateTable) {
	switch at := r.Pos(); {
	case r.Accept("WATERMARK FOR"):
		if table.Watermark != nil {
			r.failf(at, "a table can have only one WATERMARK")
		}
		table.Watermark = &ast.Watermark{Column: r.anyName("a column name")}
		if r.At(".") {
			r.unsupported(table.Watermark.Column.Pos, "a WATERMARK on a nested field; declare a computed column for it")
		}
		r.Expect("AS")
		r.snippet(&table.Watermark.Snippet)
	case r.atConstraint():
		r.primaryKey(table, r.columnNames)
	default:
		table.Columns = append(table.Columns, r.column(table))
	}
}

func (r *reader) snippet(snippet *ast.Snippet) {
	start := r.Pos()
	r.exprInto(&snippet.Expr)
	snippet.Text = r.Since(start)
}

func (r *reader) column(table *ast.CreateTable) ast.ColumnDef {
	column := ast.ColumnDef{Name: r.anyName("a column name")}
	if r.Accept("AS") {
		column.Computed = &ast.Snippet{}
		r.snippet(column.Computed)
		column.Comment = r.comment()
		return column
	}
	field := r.dataType()
	column.Type, column.NotNull = field.Type, field.NotNull
	if r.Accept("METADATA") {
		if column.Metadata = column.Name.Text; r.Accept("FROM") {
			at := r.Pos()
			if column.Metadata = r.string("a metadata key"); column.Metadata == "" {
				r.failf(at, "a metadata key cannot be empty")
			}
		}
		column.Virtual = r.Accept("VIRTUAL")
	} else if r.At("CONSTRAINT") || r.At("PRIMARY") || r.At("UNIQUE") {
		r.primaryKey(table, func() []ast.Ident { return []ast.Ident{column.Name} })
	}
	column.Comment = r.comment()
	return column
}

// atConstraint tells a constraint from a column named primary, unique or constraint.
func (r *reader) atConstraint() bool {
	return r.At("PRIMARY KEY") || r.At("UNIQUE (") ||
		(r.At("CONSTRAINT") && (r.Peek(2).Key == "PRIMARY" || r.Peek(2).Key == "UNIQUE"))
}

func (r *reader) primaryKey(table *ast.CreateTable, columns func() []ast.Ident) {
	if r.Accept("CONSTRAINT") {
		r.anyName("a name for the constraint")
	}
	at := r.Pos()
	if r.At("UNIQUE") {
		r.unsupported(at, "UNIQUE constraints")
	}
	if r.Expect("PRIMARY KEY"); table.PrimaryKey != nil {
		r.failf(at, "a table can have only one PRIMARY KEY")
	}
	if table.PrimaryKey = columns(); !r.At("NOT") {
		r.failf(at, "a PRIMARY KEY must be declared NOT ENFORCED: freshet trusts the key and does not check it")
	}
	r.Expect("NOT ENFORCED")
}

func (r *reader) like() *ast.Like {
	like := &ast.Like{Table: r.path("a table")}
	if !r.Accept("(") {
		return like
	}
	for !r.Accept(")") && r.Err() == nil {
		like.Options = append(like.Options, ast.LikeOption{
			Pos:      r.Pos(),
			Strategy: r.ExpectOne("INCLUDING", "EXCLUDING", "OVERWRITING"),
			Part: r.ExpectOne("ALL", "CONSTRAINTS", "DISTRIBUTION", "GENERATED", "METADATA", "OPTIONS",
				"PARTITIONS", "WATERMARKS"),
		})
		r.Accept(",")
	}
	return like
}
