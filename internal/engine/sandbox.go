package engine

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// checkSandboxed refuses the statements that would change or show how the host has set the engine up.
// Connectors and hints are refused where they are resolved, since LIKE and views can bring them in.
func checkSandboxed(statement ast.Statement) error {
	switch statement := statement.(type) {
	case *ast.Query, *ast.Insert, *ast.StatementSet, *ast.Explain, *ast.Describe,
		*ast.CreateTable, *ast.CreateView, *ast.CreateMaterializedView, *ast.CreateDatabase:
		return nil
	case *ast.Show:
		if strings.HasPrefix(statement.What, "CREATE") {
			return notAllowed("SHOW CREATE")
		}
		return nil
	case *ast.Drop:
		if statement.Object == "JOB" {
			return notAllowed("DROP JOB")
		}
		return nil
	}
	return notAllowed("this statement")
}

func notAllowed(what string) error {
	return diag.Errorf(diag.ErrInvalid, "%s is not allowed in sandboxed SQL", what)
}
