package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/checkpoint"
)

// nameJobs names each statement that writes tables after those, numbering the ones that would be alike.
// It also returns every name that the script can claim state for.
func nameJobs(statements []ast.Statement) (names []string, claims []checkpoint.Name) {
	names = make([]string, len(statements))
	seen, database := map[string]int{}, catalog.DefaultDatabase
	qualified := func(path ast.Path) string {
		if len(path) > 1 {
			return catalog.Name{Database: path[len(path)-2].Text, Object: path.Last().Text}.String()
		}
		return catalog.Name{Database: database, Object: path.Last().Text}.String()
	}
	for i, statement := range statements {
		var sinks []string
		for _, path := range ast.Written(statement) {
			sinks = append(sinks, qualified(path))
		}
		switch statement := statement.(type) {
		case *ast.Use:
			if !statement.Catalog {
				database = statement.Name.Last().Text
			}
		case *ast.CreateMaterializedView:
			claims = append(claims, checkpoint.Name{Kind: checkpoint.View, Name: qualified(statement.Name)})
		}
		if sinks == nil {
			continue
		}
		slices.Sort(sinks)
		names[i] = strings.Join(slices.Compact(sinks), "+")
		if seen[names[i]]++; seen[names[i]] > 1 {
			names[i] = fmt.Sprintf("%s #%d", names[i], seen[names[i]])
		}
		claims = append(claims, checkpoint.Name{Kind: checkpoint.Job, Name: names[i]})
	}
	return names, claims
}
