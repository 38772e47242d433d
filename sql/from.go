package sql

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

// joins lowers the items of a FROM clause. Every join goes out as JOIN ... ON, because in Flink a
// comma binds as tightly as the others do.
func (r *reader) joins() {
	links := 0
	for r.fromItem(); ; r.link(&links) {
		join := &ast.Join{Pos: r.Pos()}
		cross := r.AcceptOne(",", "CROSS JOIN") != ""
		if !cross && !r.joinKind(join) {
			return
		}
		r.write("JOIN")
		r.fromItem()
		r.write("ON")
		r.carry(func() ast.Node {
			switch {
			case cross || join.Natural:
			case r.Accept("ON"):
				r.exprInto(&join.On)
			case r.Accept("USING"):
				join.Using = r.columnNames()
			default:
				r.Unexpected("ON or USING")
			}
			return join
		})
	}
}

// joinKind reads the words of a join that has a condition, if they come next.
func (r *reader) joinKind(join *ast.Join) bool {
	join.Natural = r.Accept("NATURAL")
	switch r.AcceptOne("INNER", "LEFT", "RIGHT", "FULL") {
	case "LEFT":
		join.Kind = ast.LeftJoin
	case "RIGHT":
		join.Kind = ast.RightJoin
	case "FULL":
		join.Kind = ast.FullJoin
	case "":
		if !join.Natural {
			return r.Accept("JOIN")
		}
	}
	if join.Kind != ast.InnerJoin {
		r.Accept("OUTER")
	}
	r.Expect("JOIN")
	return true
}

func (r *reader) fromItem() {
	if r.At("(") && !r.Peek(0).OpensQuery {
		r.passParens(r.joins)
		return
	}
	r.write("(SELECT")
	r.carry(func() ast.Node {
		table := r.aliased(r.table())
		if r.At("MATCH_RECOGNIZE") {
			table = r.aliased(r.matchRecognize(table))
		}
		return table
	})
	r.write(")")
}

func (r *reader) aliased(table ast.Table) ast.Table {
	if r.At("TABLESAMPLE") || r.At("PIVOT (") || r.At("UNPIVOT (") {
		r.unsupported(r.Pos(), r.Peek(0).Key)
	}
	name := r.alias()
	if name.Text == "" {
		return table
	}
	aliased := &ast.Aliased{Pos: name.Pos, Table: table, Name: name}
	if r.At("(") {
		aliased.Columns = r.columnNames()
	}
	return aliased
}

func (r *reader) table() (table ast.Table) {
	at := r.Pos()
	lateral := r.Accept("LATERAL")
	switch {
	case r.At("("):
		return &ast.Derived{Pos: at, Query: r.querySlot(r.queryInParens), Lateral: lateral}
	case r.At("TABLE ("):
		r.Next()
		r.parens(func() { table = r.tableFunction(r.path("a table function")) })
		return table
	}
	name := r.tableName()
	if lateral || (r.At("(") && name.Hints == nil) {
		return r.tableFunction(name.Path)
	}
	if r.Accept("FOR") {
		r.Expect("SYSTEM_TIME AS OF")
		r.exprInto(&name.AsOf)
	}
	return name
}

func (r *reader) tableName() *ast.TableName {
	if at, t := r.Pos(), r.Peek(0); t.Kind == token.String && t.Prefix == token.Plain {
		return &ast.TableName{Pos: at, Path: ast.Path{{Pos: at, Text: r.Next().Text}}, File: true, Hints: r.hints()}
	}
	return &ast.TableName{Pos: r.Pos(), Path: r.path("a table"), Hints: r.hints()}
}

func (r *reader) tableFunction(path ast.Path) ast.Table {
	at, name := path.Position(), strings.ToUpper(path.String())
	if name == "UNNEST" {
		unnest := &ast.Unnest{Pos: at}
		r.parens(func() { r.exprsInto(&unnest.Args) })
		unnest.Ordinality = r.Accept("WITH ORDINALITY")
		return unnest
	}
	function := &ast.TableFunction{Pos: at, Name: name}
	r.parens(func() {
		if !r.At(")") {
			r.list(func() { r.tableArg(function) })
		}
	})
	return function
}

func (r *reader) tableArg(function *ast.TableFunction) {
	i := len(function.Args)
	arg := ast.TableArg{Pos: r.Pos()}
	if r.Peek(1).Key == "=>" {
		arg.Name = r.anyName("an argument's name")
		r.Next()
	}
	switch at := r.Pos(); {
	case r.Peek(0).OpensQuery, r.At("TABLE") && r.Peek(1).OpensQuery:
		r.Accept("TABLE")
		arg.Table = &ast.Derived{Pos: at, Query: r.querySlot(r.queryInParens)}
	case r.At("TABLE ("):
		r.Next()
		r.parens(func() { arg.Table = r.tableName() })
	case r.Accept("TABLE"):
		arg.Table = r.tableName()
	case r.At("DESCRIPTOR ("):
		r.Next()
		arg.Descriptor = r.columnNames()
	default:
		r.slot(func(e ast.Expr) { function.Args[i].Value = e })
		r.expr()
	}
	if arg.Table != nil && r.Accept("PARTITION") {
		r.Expect("BY")
		arg.PartitionBy = r.partitionColumns()
	}
	if arg.Table != nil && r.At("ORDER BY") {
		r.unsupported(r.Pos(), "ORDER BY on a table function's input")
	}
	function.Args = append(function.Args, arg)
}

// partitionColumns reads one column, or several in parentheses.
func (r *reader) partitionColumns() (columns []ast.Expr) {
	column := func() { columns = append(columns, &ast.Name{Pos: r.Pos(), Path: r.path("a column")}) }
	if r.At("(") {
		r.parens(func() { r.list(column) })
	} else {
		column()
	}
	return columns
}

// hints reads a /*+ ... */ comment, if one comes next.
func (r *reader) hints() (hints []ast.Hint) {
	if !r.Accept("/*+") {
		return nil
	}
	for r.Peek(0).IsName() {
		hint := ast.Hint{Pos: r.Pos(), Name: strings.ToUpper(r.Next().Text)}
		if !r.Accept("( )") && r.At("(") {
			r.parens(func() { r.list(func() { r.hintArgument(&hint) }) })
		}
		hints = append(hints, hint)
		r.Accept(",")
	}
	r.Expect("*/")
	return hints
}

func (r *reader) hintArgument(hint *ast.Hint) {
	at, text := r.hintText()
	if r.Accept("=") {
		_, value := r.hintText()
		hint.Options = append(hint.Options, ast.Option{Pos: at, Key: text, Value: value})
	} else {
		hint.Args = append(hint.Args, text)
	}
}

func (r *reader) hintText() (diag.Pos, string) {
	switch at := r.Pos(); {
	case r.Peek(0).Kind == token.Number:
		return at, r.Next().Text
	case r.Peek(0).IsName():
		return at, r.path("a name").String()
	default:
		return at, r.string("a name, or a string")
	}
}
