package sql

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

func (r *reader) atQuery() bool {
	return r.At("SELECT") || r.At("WITH") || r.At("VALUES") || r.At("TABLE") || r.At("(")
}

// query lowers a query. The result gets its body and sort keys when the text is raised.
func (r *reader) query() *ast.Query {
	query := &ast.Query{Pos: r.Pos()}
	if r.pass("WITH") {
		r.passList(func() { query.With = append(query.With, r.cte()) })
	}
	links := 0
	for r.body(); r.setOperator(); r.link(&links) {
		r.body()
	}
	r.write("ORDER BY")
	if r.Accept("ORDER") {
		r.Expect("BY")
		r.passList(func() { query.OrderBy = append(query.OrderBy, r.orderItem()) })
		r.write(",")
	}
	r.leaf(query)
	r.limits(query)
	return query
}

// queryInParens reads (query), but leaves it to the caller to give TiDB parentheses.
func (r *reader) queryInParens() (query *ast.Query) {
	r.parens(func() { query = r.query() })
	return query
}

func (r *reader) subquery() *ast.Query {
	r.write("(")
	query := r.queryInParens()
	r.write(")")
	return query
}

func (r *reader) cte() ast.CTE {
	if r.At("RECURSIVE") && r.Peek(1).CanBeAlias() {
		r.unsupported(r.Pos(), "WITH RECURSIVE")
	}
	cte := ast.CTE{Name: r.name("a name for the query")}
	if r.At("(") {
		cte.Columns = r.columnNames()
	}
	r.write("w AS")
	r.Expect("AS")
	cte.Query = r.subquery()
	return cte
}

func (r *reader) setOperator() bool {
	at, op := r.Pos(), r.AcceptOne("UNION", "INTERSECT", "EXCEPT", "MINUS")
	switch op {
	case "":
		return false
	case "MINUS":
		op = "EXCEPT"
	}
	if r.operator(at, op, nil); !r.pass("ALL") {
		r.Accept("DISTINCT")
	}
	return true
}

func (r *reader) body() {
	at := r.Pos()
	r.write("SELECT")
	if r.At("(") {
		// As a plain operand, TiDB would merge its WITH and ORDER BY with those around it.
		r.carry(func() ast.Node { return r.querySlot(r.queryInParens) })
		return
	}
	switch r.ExpectOne("SELECT", "VALUES", "TABLE") {
	case "SELECT":
		r.selectBody(at)
	case "VALUES":
		r.carry(func() ast.Node { return r.values(at) })
	case "TABLE":
		r.leaf(&ast.Select{Pos: at, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: at}}}, From: r.tableName()})
	}
}

func (r *reader) selectBody(at diag.Pos) {
	s := &ast.Select{Pos: at, Hints: r.hints()}
	s.Distinct = r.AcceptOne("DISTINCT", "ALL") == "DISTINCT"
	r.leaf(s)
	r.write(",")
	r.passList(func() {
		if err := ast.CheckWidth(len(s.Items) + 1); err != nil && r.Err() == nil {
			r.Fail(r.Pos().Wrap(err))
		}
		var item ast.SelectItem
		if star := r.star(); star != nil {
			r.leaf(star)
		} else {
			r.expr()
			item.Alias = r.alias()
		}
		s.Items = append(s.Items, item)
	})
	if !r.pass("FROM") {
		return
	}
	r.joins()
	if r.pass("WHERE") {
		r.expr()
	}
	if r.pass("GROUP") {
		r.write("BY")
		r.Expect("BY")
		r.groupBy()
	}
	if r.pass("HAVING") {
		r.expr()
	}
	if r.At("WINDOW") || r.At("QUALIFY") {
		r.write("WINDOW w AS (PARTITION BY")
		r.carry(func() ast.Node { return r.windowsAndQualify(s) })
		r.write(")")
	}
}

func (r *reader) windowsAndQualify(s *ast.Select) *ast.Select {
	if r.Accept("WINDOW") {
		r.list(func() {
			name := r.name("a name for the window")
			r.Expect("AS")
			s.Windows = append(s.Windows, ast.NamedWindow{Name: name, Window: r.window()})
		})
	}
	if r.Accept("QUALIFY") {
		r.exprInto(&s.Qualify)
	}
	return s
}

func (r *reader) groupBy() {
	// DISTINCT drops repeated grouping sets, so without any it changes nothing.
	at, distinct := r.Pos(), r.AcceptOne("DISTINCT", "ALL") == "DISTINCT"
	r.passList(func() {
		if distinct && (r.At("ROLLUP (") || r.At("CUBE (") || r.At("GROUPING SETS")) {
			r.unsupported(at, "GROUP BY DISTINCT with grouping sets")
		}
		r.groupingElement()
	})
}

func (r *reader) groupingElement() {
	at := r.Pos()
	switch {
	case r.Accept("( )"):
		r.leaf(&ast.Call{Pos: at, Name: "ROW"})
	case r.Accept("GROUPING SETS"):
		r.carry(func() ast.Node {
			sets := &ast.Call{Pos: at, Name: "GROUPING SETS"}
			r.parens(func() {
				r.list(func() {
					r.appendSlot(&sets.Args)
					r.groupingElement()
				})
			})
			return sets
		})
	default:
		r.expr()
	}
}

func (r *reader) values(at diag.Pos) *ast.Values {
	values := &ast.Values{Pos: at}
	r.list(func() {
		i := len(values.Rows)
		values.Rows = append(values.Rows, nil)
		add := func(e ast.Expr) { values.Rows[i] = append(values.Rows[i], e) }
		// To Flink, (ROW(a, b)) is a row of two columns, like ROW(a, b).
		wrapsRow := r.At("( ROW (") && r.Peek(0).Span == r.Peek(2).Span+3
		if r.At("(") && !r.Peek(0).OpensQuery && !wrapsRow {
			r.parens(func() {
				r.list(func() {
					r.slot(add)
					r.expr()
				})
			})
			return
		}
		r.slot(func(e ast.Expr) {
			if row, ok := e.(*ast.Call); ok && row.Name == "ROW" && len(row.Args) > 0 {
				values.Rows[i] = row.Args
			} else {
				add(e)
			}
		})
		r.expr()
	})
	return values
}

// limits reads LIMIT, OFFSET and FETCH.
func (r *reader) limits(query *ast.Query) {
	limited := r.limit(query)
	if r.Accept("OFFSET") {
		query.Offset = r.rowCount()
		r.AcceptOne("ROWS", "ROW")
	}
	if limited || r.limit(query) || !r.Accept("FETCH") {
		return
	}
	r.ExpectOne("FIRST", "NEXT")
	if r.At("ROW") || r.At("ROWS") {
		query.Limit = &ast.Literal{Pos: r.Pos(), Type: types.Int, Value: vec.IntValue(1)}
	} else {
		query.Limit = r.rowCount()
	}
	r.ExpectOne("ROWS", "ROW")
	r.Expect("ONLY")
}

func (r *reader) limit(query *ast.Query) bool {
	if !r.Accept("LIMIT") {
		return false
	}
	if !r.Accept("ALL") {
		query.Limit = r.rowCount()
	}
	return true
}

func (r *reader) rowCount() ast.Expr {
	if r.At("?") {
		return r.param()
	}
	if r.Peek(0).Kind != token.Number {
		r.Unexpected("a number of rows")
		return nil
	}
	at, count := r.Pos(), r.literal()
	if n, ok := count.(*ast.Literal); !ok || !types.IsInteger(n.Type) {
		r.failf(at, "a number of rows must be a whole number that fits a BIGINT")
	}
	return count
}
