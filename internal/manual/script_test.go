package manual

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/command"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

// freshet runs the command, and returns all that it prints.
func freshet(args ...string) (printed string, succeeded bool) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	status := command.Main(ctx, args, strings.NewReader(""), &stdout, &stderr)
	return stdout.String() + stderr.String(), status == 0
}

// session runs the SQL of one page, where each block has the declarations and settings of those before it.
type session struct{ declared string }

func newSession() *session { return &session{"SET 'table.local-time-zone' = 'UTC';\n"} }

var errorLine = regexp.MustCompile(`line (\d+), column`)

// run returns what a script prints, be that an error.
func (s *session) run(script, format string) string {
	printed, succeeded := freshet("run", "--output", format, "-e", s.declared+script)
	printed = errorLine.ReplaceAllStringFunc(printed, func(place string) string {
		line, _ := strconv.Atoi(errorLine.FindStringSubmatch(place)[1])
		return fmt.Sprintf("line %d, column", line-strings.Count(s.declared, "\n"))
	})
	if statements, _ := split(script); succeeded {
		for _, statement := range statements {
			if declares(statement.tree) {
				s.declared += statement.text
			}
		}
	}
	return printed
}

// plan checks a script without reading or writing any table.
func (s *session) plan(script string) error {
	statements, err := split(script)
	if err != nil {
		return err
	}
	planned := s.declared
	for _, statement := range statements {
		text, probe := statement.text, ""
		switch tree := statement.tree.(type) {
		case *ast.Query, *ast.Insert, *ast.StatementSet:
			text = "EXPLAIN " + text
		case *ast.CreateMaterializedView:
			text = fmt.Sprintf("CREATE VIEW %s AS %s;\n", tree.Name, tree.Text)
		case *ast.CreateTable:
			if tree.As != nil {
				return errors.New("CREATE TABLE AS cannot be planned without running it; show its output")
			}
			// A connector's options are checked only when its table is used.
			if !slices.ContainsFunc(tree.Options, func(o ast.Option) bool { return o.Value == "print" || o.Value == "blackhole" }) {
				probe = fmt.Sprintf("EXPLAIN SELECT * FROM %s;\n", tree.Name)
			}
		}
		if planned += text + probe; declares(statement.tree) {
			s.declared += text
		}
	}
	if printed, succeeded := freshet("run", "-e", planned); !succeeded {
		return errors.New(printed)
	}
	return nil
}

func declares(statement ast.Statement) bool {
	switch statement := statement.(type) {
	case *ast.CreateView, *ast.CreateMaterializedView, *ast.CreateDatabase, *ast.Drop, *ast.Use, *ast.Reset:
		return true
	case *ast.CreateTable:
		return statement.As == nil
	case *ast.Set:
		return statement.Option != nil
	}
	return false
}

type statement struct {
	tree ast.Statement
	text string
}

func split(script string) ([]statement, error) {
	parsed, err := sql.Parse(diag.NewScript(script))
	if err != nil {
		return nil, err
	}
	statements := make([]statement, len(parsed.Statements))
	for i, tree := range slices.Backward(parsed.Statements) {
		start := strings.LastIndexByte(script[:tree.Position().Offset], ';') + 1
		statements[i], script = statement{tree, script[start:] + "\n;\n"}, script[:start]
	}
	return statements, nil
}
