package sql

import (
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

// ParseType reads a type by itself, such as DECIMAL(10, 2).
func ParseType(text string) (changelog.Type, error) {
	r := &reader{Cursor: token.NewCursor(&diag.Script{Text: text}, maxTokens)}
	field := r.dataType()
	if r.Peek(0).Kind != token.End {
		r.Unexpected("")
	}
	return field.Type, r.Err()
}

// IsFunctionName reports whether a query can call a function by this name, without quotes.
func IsFunctionName(name string) bool {
	script, err := Parse("SELECT " + name + "(x)")
	if err != nil || strings.ContainsAny(name, ".`") || len(script.Statements) != 1 {
		return false
	}
	query, _ := script.Statements[0].(*ast.Query)
	if query == nil {
		return false
	}
	selection, _ := query.Body.(*ast.Select)
	if selection == nil || len(selection.Items) != 1 {
		return false
	}
	call, _ := selection.Items[0].Expr.(*ast.Call)
	return call != nil && call.Name == strings.ToUpper(name)
}
