package cluster

import (
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/ast"
)

// request returns what the launcher is asked for a statement, or nil if that only shows something.
func request(script *ast.Script, statement ast.Statement) []string {
	switch statement := statement.(type) {
	case *ast.Explain, *ast.Show, *ast.Describe:
		return nil
	case *ast.Set:
		if statement.Option == nil {
			return nil
		}
		return []string{"set", statement.Option.Key, statement.Option.Value}
	case *ast.Reset:
		return []string{"reset", statement.Key}
	}
	return []string{"plan", textOf(script, statement)}
}

// textOf returns a statement as Flink's parser takes it. That knows only one form of a statement set.
func textOf(script *ast.Script, statement ast.Statement) string {
	set, ok := statement.(*ast.StatementSet)
	if !ok {
		return appendInPlace("", script, statement)
	}
	text := "EXECUTE STATEMENT SET BEGIN "
	for _, insert := range set.Inserts {
		text = appendInPlace(text, script, insert) + ";"
	}
	return text + " END"
}

// appendInPlace puts a statement at the line and column that it has in the script, so that those in Flink's messages are right.
func appendInPlace(text string, script *ast.Script, statement ast.Statement) string {
	at := statement.Position()
	before := at.Script.Text[:at.Offset]
	text += strings.Repeat("\n", max(strings.Count(before, "\n")-strings.Count(text, "\n"), 0))
	return text + strings.Repeat(" ", max(lastLineWidth(before)-lastLineWidth(text), 0)) + script.Texts[statement]
}

func lastLineWidth(text string) int {
	return utf8.RuneCountInString(text[strings.LastIndexByte(text, '\n')+1:])
}
