package sql

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/sql/internal/literal"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

// operand lowers a primary with the signs before it and the subscripts and fields after it.
func (r *reader) operand() {
	links := 0
	for ; r.At("+") || (r.At("-") && r.Peek(1).Kind != token.Number); r.link(&links) {
		at, sign := r.Pos(), r.Next().Key
		r.operator(at, sign, callTo(at, sign))
	}
	start, inParens := r.text.Len(), r.At("(")
	r.primary()
	end := r.text.Len()
	if inParens && r.atDifferenceQualifier() {
		r.datetimeDifference()
	}
	// ^ is TiDB's tightest infix operator.
	for at := r.Pos(); r.At("[") || r.At("."); at = r.Pos() {
		r.link(&links)
		if r.Accept(".") {
			name := r.anyName("a field name")
			r.operator(at, "^", func(operands []ast.Expr) ast.Expr {
				return &ast.Field{Pos: name.Pos, Row: operands[0], Name: name}
			})
			r.leaf(&ast.Name{Pos: name.Pos, Path: ast.Path{name}})
			continue
		}
		r.operator(at, "^ (", callTo(at, "ITEM"))
		r.within("[", "]", r.expr)
		r.write(")")
	}
	if r.text.Len() > end {
		r.text.Parenthesize(r.Index(), start) // or a sign would bind first
	}
}

func (r *reader) primary() {
	at, t := r.Pos(), r.Peek(0)
	switch {
	case t.OpensQuery:
		r.subquery()
	case t.Key == "(":
		r.passParens(func() {
			if r.expr(); r.Accept(",") {
				r.operator(at, ",", callTo(at, "ROW"))
				r.passList(r.expr)
			}
		})
	case t.Key == "?":
		r.leaf(r.param())
	case t.Key == "CASE":
		r.nest(r.caseExpr)
	case t.Key == "NOT":
		// Flink takes a = NOT b, and TiDB does not.
		r.write("(")
		r.nest(r.negation)
		r.write(")")
	case r.At("EXISTS ("):
		r.Next()
		// Without the parentheses, TiDB would fold a NOT into the EXISTS.
		r.operator(at, "(EXISTS", ofQuery(func(_ []ast.Expr, query *ast.Query) ast.Expr {
			return &ast.Exists{Pos: at, Query: query}
		}))
		r.subquery()
		r.write(")")
	case r.At("ARRAY ["), r.At("MAP ["):
		r.carry(r.collection)
	case r.At("{"):
		r.jdbcEscape()
	case r.atInterval():
		r.interval()
	case r.atLiteral():
		r.leaf(r.literal())
	case t.IsName() && !token.Reserved(t.Key):
		r.nameOrCall()
	case t.IsName() && (r.Peek(1).Kind == token.Symbol || r.Peek(1).Key == "FROM") && r.Peek(1).Key != "(":
		r.name("an expression") // for its advice on reserved words
	default:
		r.Unexpected("an expression")
	}
}

// jdbcEscape lowers {d '...'}, {t '...'} and {ts '...'}.
func (r *reader) jdbcEscape() {
	at := r.Pos()
	r.within("{", "}", func() {
		if r.At("FN") {
			r.unsupported(at, "{fn ...}; call the function directly")
		}
		read := literal.Timestamp
		switch r.ExpectOne("D", "T", "TS") {
		case "D":
			read = literal.Date
		case "T":
			read = literal.Time
		}
		r.leaf(r.constantAt(at)(read(r.string("a date or time"))))
	})
}

func (r *reader) param() *ast.Param {
	param := &ast.Param{Pos: r.Pos(), Index: r.params}
	r.params++
	r.Next()
	return param
}

func (r *reader) collection() ast.Node {
	call := &ast.Call{Pos: r.Pos(), Name: r.Next().Key}
	r.within("[", "]", func() {
		if !r.At("]") {
			r.exprsInto(&call.Args)
		}
	})
	return call
}

// caseExpr lowers a CASE. TiDB checks the order of its parts.
func (r *reader) caseExpr() {
	r.operator(r.Pos(), "CASE", nil)
	r.Next()
	hasOperand := !r.At("WHEN")
	if hasOperand {
		r.expr()
	}
	for {
		switch {
		case hasOperand && r.pass("WHEN"):
			r.carry(func() ast.Node {
				test := &ast.Call{Pos: r.Pos(), Name: "IN"}
				r.exprsInto(&test.Args)
				return test
			})
		case r.pass("WHEN"), r.pass("THEN"), r.pass("ELSE"):
			r.expr()
		case r.pass("END"):
			return
		default:
			r.Unexpected("WHEN, THEN, ELSE or END")
			return
		}
	}
}

func (r *reader) nameOrCall() {
	if r.inPattern && r.Peek(1).Kind == token.Word && r.Peek(2).Key == "(" && !token.Reserved(r.Peek(1).Key) {
		r.AcceptOne("RUNNING", "FINAL") // they differ only with ALL ROWS PER MATCH, which Flink refuses
	}
	at, key := r.Pos(), r.Peek(0).Key
	switch path := r.path("an expression"); {
	case r.At("("):
		r.carry(func() ast.Node { return r.call(path) })
	case len(path) == 1 && isNiladic(key):
		r.leaf(&ast.Call{Pos: at, Name: key})
	default:
		r.leaf(&ast.Name{Pos: at, Path: path})
	}
}

// isNiladic reports whether a word is a call even without parentheses.
func isNiladic(key string) bool {
	switch key {
	case "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "PI":
		return true
	}
	return false
}

// star reads * or t.* if that comes next, and otherwise returns nil.
func (r *reader) star() *ast.Star {
	ahead := 0
	for r.Peek(ahead).IsName() && r.Peek(ahead+1).Key == "." {
		ahead += 2
	}
	if r.Peek(ahead).Key != "*" {
		return nil
	}
	star := &ast.Star{Pos: r.Pos()}
	for range ahead / 2 {
		star.Qualifier = append(star.Qualifier, r.anyName("a name"))
		r.Next()
	}
	r.Next()
	return star
}
