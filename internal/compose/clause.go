package compose

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Clause is a kind of SQL that can be written alone.
type Clause uint8

// The clauses.
const (
	Query Clause = iota
	SelectList
	Condition
	GroupKeys
)

// Check returns the text if it is exactly one such clause, so that it cannot reach into those around it.
func (c Clause) Check(at diag.Pos, text Text) Text {
	form := [...]struct{ frame, what string }{
		Query:      {"%s", "one query"},
		SelectList: {"SELECT %s", "a select list"},
		Condition:  {"SELECT * FROM t WHERE %s", "one condition"},
		GroupKeys:  {"SELECT * FROM t GROUP BY %s", "a list of keys"},
	}[c]
	if text.Empty() {
		return Failed(at.SyntaxErrorf("this step needs %s", form.what))
	}
	framed := Format(at, form.frame, text)
	script, err := framed.Parse()
	if err != nil {
		return Failed(err)
	}
	if len(script.Statements) != 1 || !c.fills(script.Statements[0]) {
		return Failed(at.Errorf("this step takes %s and nothing else", form.what))
	}
	// A semicolon at either end leaves it one statement, but would cut the one that it goes into.
	if _, err := Format(at, "(%s)", framed).Parse(); err != nil {
		return Failed(err)
	}
	return text
}

// fills reports whether a statement ends with the clause.
func (c Clause) fills(statement ast.Statement) bool {
	query, ok := statement.(*ast.Query)
	if !ok || c == Query {
		return ok
	}
	s, ok := query.Body.(*ast.Select)
	if !ok || query.OrderBy != nil || query.Limit != nil || query.Offset != nil {
		return false
	}
	return (s.From == nil || c != SelectList) && (s.GroupBy == nil || c == GroupKeys) &&
		s.Having == nil && s.Windows == nil && s.Qualify == nil
}
