package sql

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/tidb"
)

// builder makes an operator's node once TiDB has found its operands.
type builder = func(operands []ast.Expr) ast.Expr

// operator writes one of TiDB's operators, which stands for whatever build makes.
func (r *reader) operator(at diag.Pos, lowered string, build builder) {
	r.text.Operator(tidb.Operator{Pos: at, Build: build})
	r.write(lowered)
}

func callTo(at diag.Pos, name string) builder {
	return func(operands []ast.Expr) ast.Expr { return &ast.Call{Pos: at, Name: name, Args: operands} }
}

func negatedIf(negate bool, build builder) builder {
	if !negate {
		return build
	}
	return func(operands []ast.Expr) ast.Expr {
		e := build(operands)
		return &ast.Call{Pos: e.Position(), Name: "NOT", Args: []ast.Expr{e}}
	}
}

// ofQuery builds from a last operand that was written as a query in parentheses.
func ofQuery(build func(operands []ast.Expr, query *ast.Query) ast.Expr) builder {
	return func(operands []ast.Expr) ast.Expr {
		return build(operands, operands[len(operands)-1].(*ast.Subquery).Query)
	}
}

func quantified(at diag.Pos, op string, all bool) builder {
	return ofQuery(func(operands []ast.Expr, query *ast.Query) ast.Expr {
		return &ast.Quantified{Pos: at, Value: operands[0], Op: op, All: all, Query: query}
	})
}

// expr lowers an expression. Operands and operators go out in source order, for TiDB to group.
func (r *reader) expr() {
	for {
		r.negation()
		at := r.Pos()
		op := r.AcceptOne("AND", "OR")
		if op == "" {
			return
		}
		r.operator(at, op, func(terms []ast.Expr) ast.Expr {
			// Query builders write a AND b AND c as (a AND b) AND c.
			if first, ok := terms[0].(*ast.Call); ok && first.Name == op {
				first.Args = append(first.Args, terms[1:]...)
				return first
			}
			return callTo(at, op)(terms)
		})
	}
}

func (r *reader) negation() {
	for at, links := r.Pos(), 0; r.Accept("NOT"); at = r.Pos() {
		r.link(&links)
		r.operator(at, "NOT", callTo(at, "NOT"))
	}
	r.predicate()
}

// predicate lowers arithmetic with any comparisons and tests after it.
func (r *reader) predicate() {
	start := r.text.Len()
	// TiDB lets IN and BETWEEN follow only arithmetic. Where they follow another test, as in
	// a IS NULL IN (b), what Flink takes as their operand is put in parentheses.
	operand, tested, links := start, false, 0
	for r.arithmetic(); ; r.link(&links) {
		switch {
		case r.atTest():
			if tested {
				r.text.Parenthesize(r.Index(), operand)
			}
			r.test()
			tested = true
		case r.postfixComparison():
			operand, tested = start, true
		case r.comparison():
			operand, tested = r.text.Len(), false
			r.arithmetic()
		default:
			return
		}
	}
}

func (r *reader) atComparison() bool {
	return slices.Contains([]string{"=", "<>", "!=", "<", "<=", ">", ">="}, r.Peek(0).Key)
}

func (r *reader) comparisonName() string {
	if name := r.Next().Key; name != "!=" {
		return name
	}
	return "<>"
}

// comparison lowers an operator that has the precedence of =, if one comes next.
func (r *reader) comparison() bool {
	at := r.Pos()
	if r.atComparison() {
		r.operator(at, "=", callTo(at, r.comparisonName()))
		return true
	}
	form := r.AcceptOne("IS DISTINCT", "IS NOT DISTINCT")
	if form != "" {
		r.Expect("FROM")
		r.operator(at, "=", negatedIf(form == "IS DISTINCT", callTo(at, "IS NOT DISTINCT FROM")))
	}
	return form != ""
}

// postfixComparison lowers IS NULL, > ALL (query) and their like, if one comes next.
func (r *reader) postfixComparison() bool {
	at := r.Pos()
	if word := r.Peek(1).Key; r.atComparison() && r.Peek(2).Key == "(" && (word == "ALL" || word == "SOME" || word == "ANY") {
		r.quantifiedComparison()
		return true
	}
	if r.At("IS DISTINCT") || r.At("IS NOT DISTINCT") || !r.Accept("IS") {
		return false
	}
	negate := r.Accept("NOT")
	var build builder
	switch test := r.ExpectOne("NULL", "TRUE", "FALSE", "UNKNOWN", "JSON", "DISTINCT FROM"); test {
	case "UNKNOWN":
		build = callTo(at, "IS NULL")
	case "JSON":
		kind := &ast.Keyword{Pos: r.Pos(), Word: "VALUE"}
		if word := r.AcceptOne("VALUE", "OBJECT", "ARRAY", "SCALAR"); word != "" {
			kind.Word = word
		}
		build = func(operands []ast.Expr) ast.Expr { return callTo(at, "IS JSON")(append(operands, kind)) }
	default:
		build = callTo(at, "IS "+test)
	}
	r.operator(at, "IS NULL", negatedIf(negate, build))
	return true
}

func (r *reader) quantifiedComparison() {
	at, op := r.Pos(), r.comparisonName()
	all := r.Next().Key == "ALL"
	if r.Peek(0).OpensQuery {
		r.operator(at, "= ALL", quantified(at, op, all))
		r.subquery()
		return
	}
	// Against a list, ALL and SOME are the same as against its VALUES.
	values := &ast.Values{Pos: r.Pos()}
	r.operator(at, "=", func(operands []ast.Expr) ast.Expr {
		for _, item := range operands[1].(*ast.Call).Args {
			values.Rows = append(values.Rows, []ast.Expr{item})
		}
		return &ast.Quantified{Pos: at, Value: operands[0], Op: op, All: all, Query: &ast.Query{Pos: values.Pos, Body: values}}
	})
	r.carry(func() ast.Node {
		list := &ast.Call{Pos: values.Pos}
		r.parens(func() { r.exprsInto(&list.Args) })
		return list
	})
}

func (r *reader) atTest() bool {
	key := r.Peek(0).Key
	if key == "NOT" {
		key = r.Peek(1).Key
	}
	return key == "IN" || key == "BETWEEN" || key == "LIKE" || r.At("SIMILAR TO") || r.At("NOT SIMILAR") ||
		r.At("OVERLAPS (") || r.At("OVERLAPS PERIOD") || r.At("OVERLAPS ROW")
}

// test lowers an operator that has the precedence of IN, with its right side.
func (r *reader) test() {
	at, negate := r.Pos(), r.Accept("NOT")
	switch name := r.Next().Key; name {
	case "IN":
		if r.Peek(0).OpensQuery {
			r.operator(at, "IN", negatedIf(negate, quantified(at, "=", false)))
			r.subquery()
			return
		}
		r.operator(at, "IN", negatedIf(negate, callTo(at, name)))
		r.passParens(func() { r.passList(r.expr) })
	case "BETWEEN":
		if r.AcceptOne("SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC" {
			name = "BETWEEN SYMMETRIC"
		}
		r.operator(at, "BETWEEN", negatedIf(negate, callTo(at, name)))
		r.arithmetic()
		r.write("AND")
		r.Expect("AND")
		r.arithmetic()
	case "OVERLAPS":
		r.operator(at, "IN (", func(periods []ast.Expr) ast.Expr {
			return &ast.Call{Pos: at, Name: name, Args: slices.Concat(r.period(periods[0]), r.period(periods[1]))}
		})
		r.arithmetic()
		r.write(")")
	default:
		if name == "SIMILAR" {
			r.Expect("TO")
			name = "SIMILAR TO"
		}
		r.operator(at, "IN (", negatedIf(negate, callTo(at, name)))
		if r.arithmetic(); r.Accept("ESCAPE") {
			r.write(",")
			r.arithmetic()
		}
		r.write(")")
	}
}

// period returns the two ends of an operand of OVERLAPS.
func (r *reader) period(e ast.Expr) []ast.Expr {
	if pair, ok := e.(*ast.Call); ok && len(pair.Args) == 2 && (pair.Name == "ROW" || pair.Name == "PERIOD") {
		return pair.Args
	}
	r.failf(e.Position(), "each side of OVERLAPS must be a pair: (start, end) or (start, length)")
	return nil
}

// arithmetic lowers operands with + - * / % and || between them.
func (r *reader) arithmetic() {
	for terms, factors := 0, 0; ; {
		r.operand()
		at := r.Pos()
		switch op := r.Peek(0).Key; op {
		case "+", "-":
			factors = 0
			r.link(&terms)
			r.operator(at, op, callTo(at, op))
		case "*", "/", "%", "||":
			r.link(&factors)
			r.operator(at, "*", callTo(at, op))
		default:
			return
		}
		r.Next()
	}
}
