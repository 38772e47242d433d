package tidb

import (
	"fmt"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser"
	mysql "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Limits bound the trees that a Text is raised to.
type Limits struct {
	// Depth is the greatest height. A chain of AND or OR is one level; a chain of other operators,
	// joins or set operations has one for each link.
	Depth int
	// Repeats is the most nodes that may be added by writing out the operand of CASE for each WHEN.
	Repeats int
}

// TooDeep is the error for passing [Limits.Depth].
func TooDeep(limit int) error {
	return diag.Errorf(diag.ErrLimit, "the statement is more than %d operators, joins or set operations deep", limit)
}

// Rejection is TiDB's refusal of a Text.
type Rejection struct {
	Token int // the index of the token at fault
}

func (r *Rejection) Error() string { return fmt.Sprintf("unexpected token %d", r.Token) }

// Parser raises the statements of one script, one after another.
type Parser struct {
	limits Limits
	tidb   *parser.Parser // made when it is first needed

	text      *Text
	operators []Operator // those of the text that are yet to come
	at        diag.Pos   // the latest place passed
	depth     int
	nodes     int // raised so far, with repeats
	repeats   int
	err       error
}

// NewParser returns a parser for one goroutine.
func NewParser(limits Limits) *Parser { return &Parser{limits: limits} }

// Raise parses a text and fills every slot in it. The error is a [Rejection] if TiDB refuses it.
func (p *Parser) Raise(text *Text, start diag.Pos) error {
	if len(text.marks[0].slots) == 0 {
		return nil
	}
	if p.tidb == nil {
		p.tidb = parser.New()
	}
	statement, err := p.tidb.ParseOneStmt(text.render(), "", "")
	if err != nil {
		line := 1 // some of TiDB's errors have no line, and count as the statement's
		_, _ = fmt.Sscanf(err.Error(), "line %d", &line)
		return &Rejection{Token: int(text.pieces[min(max(line, 1), len(text.pieces))-1].token)}
	}
	p.text, p.operators, p.at = text, text.operators, start
	if root, ok := as[*mysql.SelectStmt](p, statement); ok {
		p.mark(root.Fields.Fields[0].Expr)
	}
	return p.err
}

func (p *Parser) fail(err error) {
	if p.err == nil {
		p.err = p.at.Wrap(err)
	}
}

// as checks that a node has the type that the text was written to give it.
func as[T any](p *Parser, node any) (T, bool) {
	typed, ok := node.(T)
	if !ok {
		p.fail(diag.Errorf(diag.ErrSyntax, "this construct is out of place"))
	}
	return typed, ok && p.err == nil
}

// descend goes some levels deeper, or back up, and reports whether raising may go on.
func (p *Parser) descend(levels int) bool {
	if p.depth += levels; p.depth > p.limits.Depth {
		p.fail(TooDeep(p.limits.Depth))
	}
	return p.err == nil
}

// operator returns the next operator of the text. Raising goes from left to right, as writing did.
func (p *Parser) operator() Operator {
	op := p.operators[0]
	p.operators, p.at = p.operators[1:], op.Pos
	return op
}

// mark fills the slots of a leaf or carrier and returns its node.
func (p *Parser) mark(n mysql.ExprNode) ast.Node {
	var name string
	var args []mysql.ExprNode
	if leaf, ok := n.(*mysql.ColumnNameExpr); ok {
		name = leaf.Name.Name.O
	} else if carrier, ok := as[*mysql.FuncCallExpr](p, n); ok {
		name, args = carrier.FnName.O, carrier.Args
	}
	index, err := strconv.Atoi(name)
	if err != nil {
		p.fail(err)
		return nil
	}
	m := p.text.marks[index]
	for i, arg := range args {
		if value := p.expr(arg); p.err == nil {
			m.slots[i](value)
		}
	}
	return m.node
}
