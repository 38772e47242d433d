// Package tidb has the TiDB parser give queries their structure.
//
// TiDB reads MySQL, which differs from Flink SQL in many ways, some of them silent. So it never sees
// a user's name, literal or comment. It gets a [Text] of keywords, operators and numbered marks such
// as `17`, each mark standing for a node of the final tree:
//
//	name, literal, ?     `17`
//	call, VALUES, DDL    `17`(a, b), with one slot for each expression or query that the node holds
//	operator             one of TiDB's with the same precedence: a || b is a * b, a LIKE b is a IN (b)
//	SELECT               SELECT `17`, items FROM ... WHERE ... GROUP BY ... HAVING ...
//	WINDOW and QUALIFY   WINDOW w AS (PARTITION BY `17`(a, b))
//	other query body     SELECT `17`(a, b)
//	item of FROM         (SELECT `17`(a, b))
//	join, or comma       JOIN item ON `17`(condition)
//	query                WITH w AS (...) body UNION body ORDER BY keys, `17`
//
// The nodes come with their names, positions and options. [Parser.Raise] completes them from TiDB's tree.
package tidb

import (
	"strconv"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Text is a statement as TiDB sees it. It starts as "SELECT", to be followed by one carrier.
type Text struct {
	pieces    []piece
	marks     []mark
	operators []Operator // in source order
	open      []int      // the marks whose slots are being written, innermost last
}

// piece is one line of the text, so that the line in TiDB's error leads back to a token.
type piece struct {
	text   string // empty for a mark
	mark   int32
	parens int32 // how many "(" come before it
	token  int32
}

type mark struct {
	node  ast.Node
	slots []func(ast.Expr)
}

// Operator is what one of TiDB's operators stands for.
type Operator struct {
	diag.Pos
	// Build makes the expression. It is nil for CASE and the set operators, which mean the same to TiDB.
	Build func(operands []ast.Expr) ast.Expr
}

// NewText returns an empty text with room for a statement of some tokens.
func NewText(tokens int) *Text {
	return &Text{pieces: make([]piece, 0, tokens+tokens/8+8), marks: make([]mark, 0, tokens/2+4)}
}

// Len counts the pieces so far, for a later [Text.Parenthesize].
func (t *Text) Len() int { return len(t.pieces) }

// Write adds keywords or punctuation on behalf of the token with that index.
func (t *Text) Write(token int, text string) {
	t.pieces = append(t.pieces, piece{text: text, token: int32(token)})
}

// Operator says what the operator that is written next stands for.
func (t *Text) Operator(op Operator) { t.operators = append(t.operators, op) }

// Parenthesize puts all that was written since the text had that length in parentheses.
func (t *Text) Parenthesize(token, length int) {
	t.Write(token, ")")
	t.pieces[length].parens++
}

// Leaf adds the mark of a node without slots.
func (t *Text) Leaf(token int, node ast.Node) {
	t.pieces = append(t.pieces, piece{mark: int32(len(t.marks)), token: int32(token)})
	t.marks = append(t.marks, mark{node: node})
}

// Open starts a carrier: a mark that takes slots until [Text.Close].
func (t *Text) Open(token int) {
	t.open = append(t.open, len(t.marks))
	t.Leaf(token, nil)
	t.Write(token, "(")
}

// Slot says that the expression written next goes to fill when the text is raised.
func (t *Text) Slot(token int, fill func(ast.Expr)) {
	m := &t.marks[t.open[len(t.open)-1]]
	if len(m.slots) > 0 {
		t.Write(token, ",")
	}
	m.slots = append(m.slots, fill)
}

// Close ends the innermost carrier, which stands for node.
func (t *Text) Close(token int, node ast.Node) {
	last := len(t.open) - 1
	t.marks[t.open[last]].node, t.open = node, t.open[:last]
	t.Write(token, ")")
}

func (t *Text) render() string {
	text := append(make([]byte, 0, 6*len(t.pieces)), "SELECT "...)
	for _, p := range t.pieces {
		for range p.parens {
			text = append(text, '(')
		}
		if text = append(text, p.text...); p.text == "" {
			text = append(strconv.AppendInt(append(text, '`'), int64(p.mark), 10), '`')
		}
		text = append(text, '\n')
	}
	return string(text)
}
