// Package bind turns syntax into plans: it resolves names, gives every expression a type,
// and spells each clause out in relational nodes.
package bind

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Env binds the statements of one job.
type Env struct {
	*catalog.Env
	IDs    plan.IDs
	Effort plan.Effort
	// LiveViews asks that a view's filter on the clock be kept true as time passes, and HasLiveFilter tells if there was one.
	LiveViews, HasLiveFilter bool
	// Materialized means that the statement's own query is that of a view.
	Materialized bool

	size size
}

// NewEnv returns an environment in which nothing has been bound.
func NewEnv(env *catalog.Env) *Env {
	return &Env{Env: env, Effort: plan.Effort{Interrupted: env.Interrupted}}
}

// binder is the place in a statement where binding stands. It is passed by value.
type binder struct {
	*Env
	database string
	params   []*expr.Literal
	ctes     *cte
	views    []*catalog.View // those being expanded
	outer    *scope          // the enclosing query's columns
	depth    int
}

func (e *Env) binder() binder { return binder{Env: e, database: e.Database, params: e.Params} }

// Relation is a bound query: a plan, and which of its columns the query shows.
type Relation struct {
	Node    plan.Node
	Columns []Column
}

// Column is a column as a query can name it.
type Column struct {
	Name  string
	Value *expr.Column
	// table is the name that qualifies it: an alias, or a table's catalog, database and name.
	table []string
	// merged columns have been replaced by JOIN ... USING, and answer only to a qualified name.
	merged bool
}

// Values returns the plan's column for each of the relation's.
func (r Relation) Values() []*expr.Column {
	values := make([]*expr.Column, len(r.Columns))
	for i, column := range r.Columns {
		values[i] = column.Value
	}
	return values
}

func relationOf(node plan.Node, values []*expr.Column) Relation {
	r := Relation{Node: node}
	for _, value := range values {
		r.Columns = append(r.Columns, Column{Name: value.Name, Value: value})
	}
	return r
}

// Query binds a whole query.
func (e *Env) Query(query *ast.Query) (Relation, error) {
	r, err := e.binder().query(query)
	if sort, ok := r.Node.(*plan.Sort); ok {
		sort.Final = true
	}
	return r, err
}

// cte is a named query of a WITH clause, in a list of those that are visible.
type cte struct {
	ast.CTE
	where binder // as it was at the definition, so a query cannot see itself
}

func (b binder) query(query *ast.Query) (Relation, error) {
	b.depth++
	if err := b.count(query.Pos); err != nil {
		return Relation{}, err
	}
	if err := b.countTerms(query.Pos, b.size.terms+len(query.With)); err != nil {
		return Relation{}, err
	}
	for _, named := range query.With {
		b.ctes = &cte{named, b}
	}
	var r Relation
	var order []plan.Order
	var err error
	if body, ok := query.Body.(*ast.Select); ok {
		r, order, err = b.selection(body, query.OrderBy)
	} else if r, err = b.body(query.Body); err == nil {
		r, order, err = b.orderOutput(r, query.OrderBy)
	}
	if err == nil {
		err = b.countColumns(query.Pos, r)
	}
	if err != nil {
		return Relation{}, err
	}
	places, err := b.places(query)
	if order != nil || places != plan.AllPlaces {
		r.Node = &plan.Sort{Pos: orderPosition(query), Input: r.Node, OrderBy: order, Places: places}
	}
	return r, err
}

func orderPosition(query *ast.Query) diag.Pos {
	if len(query.OrderBy) > 0 {
		return query.OrderBy[0].Expr.Position()
	}
	return query.Pos
}

func (b binder) body(body ast.Body) (r Relation, err error) {
	switch body := body.(type) {
	case *ast.Query:
		return b.query(body)
	case *ast.SetOp:
		return b.setOperation(body)
	case *ast.Values:
		return b.values(body)
	case *ast.Process:
		return b.process(body)
	}
	r, _, err = b.selection(body.(*ast.Select), nil)
	return r, err
}

func (b binder) places(query *ast.Query) (plan.Places, error) {
	places := plan.AllPlaces
	if query.Offset != nil {
		skipped, err := b.rowCount("OFFSET", query.Offset)
		if err != nil {
			return places, err
		}
		places.From += skipped
	}
	if query.Limit != nil {
		kept, err := b.rowCount("LIMIT", query.Limit)
		if err != nil {
			return places, err
		}
		places.To = places.From - 1 + kept
	}
	return places, nil
}
