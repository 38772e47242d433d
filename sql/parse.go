// Package sql parses scripts in Apache Flink's dialect of SQL.
//
// Queries get their structure from the TiDB parser. The readers in this package lower Flink's syntax
// to text that TiDB understands in the same way, and read by themselves what it has no syntax for:
// DDL, types, literals and MATCH_RECOGNIZE.
//
// Programs may use [Check]. The rest serves freshet's engine, and takes its internal types.
package sql

import (
	"errors"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/tidb"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

// The limits that [Parse] documents.
const (
	maxBytes   = 16 << 20
	maxTokens  = 1_000_000
	maxWords   = 200_000
	maxNesting = 1000
	maxDepth   = 10_000
	maxRepeats = 1_000_000
)

var tokenLimits = token.Limits{Tokens: maxTokens, Words: maxWords}

// Check reports the first syntax error in a script, or nil if it has none. It needs no engine, and so knows no
// table or function. The error is the one that the engine would give: a *freshet.SQLError with its line and column.
func Check(script string) error {
	_, err := Parse(diag.NewScript(script))
	return err
}

// Parse reads a script: statements with semicolons between them. It is safe for concurrent use.
//
// A script may have 16 MiB and 1,000,000 tokens, and a statement 200,000 apart from commas and
// parentheses. Brackets and CASE may nest 1,000 deep. A statement
// may be 10,000 levels deep in all, where each link in a chain of operators, joins or set operations
// is a level, but a whole chain of AND or OR, or an IN list, is only one.
func Parse(script *diag.Script) (*ast.Script, error) {
	cursor, err := newCursor(script)
	if err != nil {
		return nil, err
	}
	r := &reader{Cursor: cursor}
	parser := tidb.NewParser(tidb.Limits{Depth: maxDepth, Repeats: maxRepeats})
	parsed := &ast.Script{Texts: map[ast.Statement]string{}}
	for r.Peek(0).Kind != token.End {
		if first := r.Index(); !r.Accept(";") {
			statement := r.wholeStatement(parser)
			r.noteTexts(parsed, statement)
			parsed.Statements = append(parsed.Statements, statement)
			parsed.Shown = append(parsed.Shown, r.Show(first))
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	parsed.TypeNames, parsed.FieldNames = r.typeNames, r.fieldNames
	return parsed, nil
}

// noteTexts records the text of the statement that has just been read.
func (r *reader) noteTexts(script *ast.Script, statement ast.Statement) {
	if r.Err() != nil {
		return
	}
	script.Texts[statement] = r.Since(statement.Position())
	if set, ok := statement.(*ast.StatementSet); ok {
		for i, insert := range set.Inserts {
			script.Texts[insert] = r.insertTexts[i]
		}
	}
}

// ParseType reads a type by itself, such as DECIMAL(10, 2).
func ParseType(text *diag.Script) (changelog.Type, error) {
	r := &reader{Cursor: token.NewCursor(text, tokenLimits)}
	field := r.dataType()
	if r.Peek(0).Kind != token.End {
		r.Unexpected("")
	}
	return field.Type, r.Err()
}

// Placeholders returns the offset of each ? in a script, and the offset at which its last token ends.
func Placeholders(script *diag.Script) (offsets []int, end int, err error) {
	cursor, err := newCursor(script)
	if err != nil {
		return nil, 0, err
	}
	for cursor.Peek(0).Kind != token.End {
		for range patternLength(cursor) {
			cursor.Next()
		}
		if t := cursor.Next(); t.Key == "?" {
			offsets = append(offsets, int(t.Start))
		}
	}
	return offsets, cursor.Pos().Offset, cursor.Err()
}

// patternLength counts the tokens of the PATTERN clause that comes next, if one does. A ? in there is a quantifier.
func patternLength(cursor *token.Cursor) int {
	if !cursor.At("PATTERN (") {
		return 0
	}
	length := int(cursor.Peek(1).Span) + 2
	if after := cursor.Peek(length).Key; after != "WITHIN" && after != "SUBSET" && after != "DEFINE" {
		return 0
	}
	return length
}

func newCursor(script *diag.Script) (*token.Cursor, error) {
	if len(script.Text) > maxBytes {
		return nil, diag.Errorf(diag.ErrLimit, "the script is larger than %d MiB", maxBytes>>20)
	}
	return token.NewCursor(script, tokenLimits), nil
}

// statementLength counts the tokens up to the next semicolon.
func (r *reader) statementLength() (n int) {
	for r.Peek(n).Kind != token.End && r.Peek(n).Key != ";" {
		n++
	}
	return n
}

// wholeStatement lowers a statement, and has the parser fill in its queries and expressions.
func (r *reader) wholeStatement(parser *tidb.Parser) (statement ast.Statement) {
	start := r.Pos()
	r.text = tidb.NewText(r.statementLength())
	r.carry(func() ast.Node {
		statement = r.statement()
		return statement
	})
	if !r.atStatementEnd() {
		r.Unexpected("")
	}
	if r.Err() == nil {
		err := parser.Raise(r.text, start)
		if rejection, ok := errors.AsType[*tidb.Rejection](err); ok {
			r.UnexpectedAt(rejection.Token)
		}
		r.Fail(err)
	}
	return statement
}
