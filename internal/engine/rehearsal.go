package engine

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Rehearsal makes a query or an INSERT stop at its plan, so that it reads and writes nothing.
type Rehearsal struct {
	// Tables is given the engine's own way to open tables, and returns the one to plan with.
	Tables  func(catalog.Tables) catalog.Tables
	Planned func(plan.Graph)
}

func (x *execution) rehearse(statement ast.Statement) error {
	x.env.Tables = x.Rehearsal.Tables(x.env.Tables)
	graph, err := x.plan(statement)
	if err == nil {
		x.Rehearsal.Planned(graph)
	}
	return err
}
