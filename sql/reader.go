package sql

import (
	"strconv"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/tidb"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

// reader turns tokens into nodes whose expressions and query bodies are still missing, and into the
// text from which TiDB supplies those. After an error its methods return at once, with any result.
type reader struct {
	*token.Cursor
	text      *tidb.Text
	nesting   int
	params    int
	inPattern bool // within MATCH_RECOGNIZE

	typeNames, fieldNames []ast.Ident
	insertTexts           []string // of the last statement set
}

// write adds keywords or punctuation for TiDB.
func (r *reader) write(text string) { r.text.Write(r.Index(), text) }

// pass hands a keyword or symbol on to TiDB if it comes next.
func (r *reader) pass(key string) bool {
	if !r.At(key) {
		return false
	}
	r.write(key)
	r.Next()
	return true
}

// leaf writes the mark of a node that is complete.
func (r *reader) leaf(node ast.Node) { r.text.Leaf(r.Index(), node) }

// carry writes the mark of the node that read returns, with the slots that read opens.
func (r *reader) carry(read func() ast.Node) {
	r.text.Open(r.Index())
	node := read()
	r.text.Close(r.Index(), node)
}

// slot sends the expression that is lowered next to fill.
func (r *reader) slot(fill func(ast.Expr)) { r.text.Slot(r.Index(), fill) }

// exprInto reads an expression for a field of the node being carried.
func (r *reader) exprInto(field *ast.Expr) {
	r.slot(func(e ast.Expr) { *field = e })
	r.expr()
}

// appendSlot makes room at the end of a list for the expression that is lowered next.
func (r *reader) appendSlot(list *[]ast.Expr) {
	i := len(*list)
	*list = append(*list, nil)
	r.slot(func(e ast.Expr) { (*list)[i] = e })
}

// exprsInto reads expressions with commas between them.
func (r *reader) exprsInto(list *[]ast.Expr) {
	r.list(func() {
		r.appendSlot(list)
		r.expr()
	})
}

// querySlot reads a query that belongs to the node being carried.
func (r *reader) querySlot(read func() *ast.Query) *ast.Query {
	r.slot(func(ast.Expr) {}) // a query is completed in place
	r.write("(")
	query := read()
	r.write(")")
	return query
}

// list reads one or more items with commas between them.
func (r *reader) list(item func()) {
	for item(); r.Accept(","); {
		item()
	}
}

// passList is list for commas that TiDB sees.
func (r *reader) passList(item func()) {
	for item(); r.pass(","); {
		item()
	}
}

// nest runs read one level deeper. Every cycle of calls among the readers goes through it.
func (r *reader) nest(read func()) {
	if r.nesting == maxNesting {
		r.Fail(r.Pos().Wrap(diag.Errorf(diag.ErrLimit, "the statement nests more than %d deep", maxNesting)))
		return
	}
	r.nesting++
	read()
	r.nesting--
}

// link counts one more in a chain. One that is too deep by itself is refused here, before TiDB has built its tree.
func (r *reader) link(links *int) {
	if *links++; *links > maxDepth && r.Err() == nil {
		r.Fail(r.Pos().Wrap(tidb.TooDeep(maxDepth)))
	}
}

// within reads something between brackets.
func (r *reader) within(opener, closer string, read func()) {
	r.nest(func() {
		if r.Expect(opener); r.Err() == nil {
			read()
		}
		r.Expect(closer)
	})
}

func (r *reader) parens(read func()) { r.within("(", ")", read) }

// passParens is parens for those that TiDB sees.
func (r *reader) passParens(read func()) {
	r.write("(")
	r.parens(read)
	r.write(")")
}

func (r *reader) atStatementEnd() bool { return r.Peek(0).Kind == token.End || r.At(";") }

// unsupported refuses valid Flink SQL.
func (r *reader) unsupported(at diag.Pos, what string) {
	r.failf(at, "freshet does not support %s", what)
}

// failf refuses what is well-formed but makes no sense.
func (r *reader) failf(at diag.Pos, format string, args ...any) {
	// Placing an error takes a pass over the script, which only the first is worth.
	if r.Err() == nil {
		r.Fail(at.Errorf(format, args...))
	}
}

// name reads a name where a reserved word would more likely be a slip.
func (r *reader) name(what string) ast.Ident {
	if token.Reserved(r.Peek(0).Key) {
		r.Unexpected(what + " (a reserved word needs backticks to be one)")
	}
	return r.anyName(what)
}

// anyName reads a name where no keyword could stand.
func (r *reader) anyName(what string) ast.Ident {
	if !r.Peek(0).IsName() {
		r.Unexpected(what)
	}
	return ast.Ident{Pos: r.Pos(), Text: r.Next().Text}
}

// path reads a dotted name.
func (r *reader) path(what string) ast.Path {
	path := ast.Path{r.name(what)}
	for r.Accept(".") {
		path = append(path, r.anyName("a name"))
	}
	return path
}

// columnNames reads names in parentheses.
func (r *reader) columnNames() (names []ast.Ident) {
	r.parens(func() {
		r.list(func() { names = append(names, r.anyName("a column name")) })
	})
	return names
}

// alias reads [AS] name, if that comes next.
func (r *reader) alias() ast.Ident {
	if r.Accept("AS") || r.Peek(0).CanBeAlias() {
		return r.name("an alias")
	}
	return ast.Ident{}
}

// count reads a whole number that is not an expression, such as a length.
func (r *reader) count(what string, least, most int) int {
	at := r.Pos()
	if r.Peek(0).Kind != token.Number {
		r.Unexpected(what)
	}
	text := r.Next().Text
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		r.failf(at, "%s must be from %d to %d, not %s", what, least, most, diag.Quote(text))
		return least
	}
	return n
}
