package bind

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// These limits hold for one job, with every view written out. They keep views that name each other from growing a plan without end.
const (
	maxTables = 2000 // tables, views, subqueries, UNNESTs and OVER windows
	maxDepth  = 200  // queries within queries
	maxTerms  = 300_000
)

// maxVariables is for one PATTERN.
const maxVariables = 1000

// size is how much has been bound.
type size struct {
	tables, terms int
	weights       map[*expr.Call]int
}

func (b binder) count(at diag.Pos) error {
	if b.size.tables++; b.size.tables > maxTables || b.depth > maxDepth {
		return at.Wrap(diag.Errorf(diag.ErrLimit,
			"with its views written out, the statement has more than %d tables, subqueries and windows, or nests them deeper than %d",
			maxTables, maxDepth))
	}
	return nil
}

// countTerms raises the count of terms to a total.
func (b binder) countTerms(at diag.Pos, total int) error {
	added := max(total-b.size.terms, 0)
	if b.size.terms += added; b.size.terms > maxTerms {
		return at.Wrap(diag.Errorf(diag.ErrLimit, "with its views written out, the statement has more than %d terms", maxTerms))
	}
	return at.Wrap(b.Effort.Spend(added))
}

// weigh counts the terms of an expression as written out. Each call is visited once, however often others repeat it.
func (s *size) weigh(e expr.Expr) int {
	call, ok := e.(*expr.Call)
	if !ok {
		return plan.Weight(e)
	}
	weight, known := s.weights[call]
	if known {
		return weight
	}
	weight = plan.Weight(call)
	for _, arg := range call.Args {
		weight = min(weight+s.weigh(arg), maxTerms+1)
	}
	if s.weights == nil {
		s.weights = map[*expr.Call]int{}
	}
	s.weights[call] = weight
	return weight
}

// searchesPerTerm is how many columns a search passes in the time that a term takes to visit.
const searchesPerTerm = 16

// search accounts for comparing a key or a call with those that came before it.
func (b binder) search(at diag.Pos, earlier int) error { return at.Wrap(b.Effort.Spend(earlier)) }

// countColumns accounts for the columns of a table, a join or a query.
func (b binder) countColumns(at diag.Pos, r Relation) error {
	if err := ast.CheckWidth(len(r.Columns)); err != nil {
		return at.Wrap(err)
	}
	terms := b.size.terms
	for _, column := range r.Columns {
		if terms += plan.Weight(column.Value); terms > maxTerms {
			break
		}
	}
	return b.countTerms(at, terms)
}
