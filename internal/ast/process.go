package ast

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/processdef"
)

// Process is the [Body] of a view that a Go function computes. No SQL text spells one.
type Process struct {
	diag.Pos
	Name     string
	Function *processdef.Function
	Code     processdef.Code
	// Inputs holds the query for each of the function's inputs.
	Inputs []*Query
}

func (*Process) body() {}
