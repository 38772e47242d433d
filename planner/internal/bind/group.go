package bind

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// grouping is the GROUP BY of a SELECT, and the aggregate calls that its other clauses hold.
type grouping struct {
	clause // for what is computed from each input row
	from   Relation
	keys   []groupKey
	// sets has one element unless there are grouping sets. Then setNumber tells each group's.
	sets      []keySet
	setNumber *expr.Column
	window    *plan.Window // from a window function in the GROUP BY
	calls     []plan.AggregateCall
	uses      map[expr.ColumnID]diag.Pos // where each column is first named outside an aggregate
}

type groupKey struct {
	value expr.Expr
	// input holds the value. So does output, except that it is NULL in the sets that lack the key.
	input, output *expr.Column
}

func (b binder) groupBy(from Relation, s *ast.Select) (*grouping, error) {
	g := &grouping{clause: b.clause("GROUP BY", b.scope(from.Columns)), from: from, uses: map[expr.ColumnID]diag.Pos{}}
	g.subqueries = &subqueries{}
	var err error
	if g.sets, err = g.product(s.GroupBy); err != nil {
		return nil, err
	}
	if len(g.sets) > 1 {
		if err := b.countTerms(s.Pos, b.size.terms+len(g.sets)*len(g.keys)); err != nil {
			return nil, err
		}
		g.setNumber = b.IDs.New("$set", types.BigInt)
	}
	for i, key := range g.keys {
		if slices.ContainsFunc(g.sets, func(set keySet) bool { return !slices.Contains(set, i) }) {
			g.keys[i].output = b.IDs.Copy(key.input)
		}
	}
	return g, nil
}

func (g *grouping) keyOf(value expr.Expr) int {
	return slices.IndexFunc(g.keys, func(key groupKey) bool { return expr.Equal(key.value, value) })
}

func (g *grouping) noteUse(column *expr.Column, at diag.Pos) {
	if g != nil && g.uses[column.ID].Script == nil {
		g.uses[column.ID] = at
	}
}

// regroup rewrites a selection to read the groups' columns instead of the input rows'.
func (g *grouping) regroup(s *selection) (err error) {
	rowColumns := expr.SetOf(g.from.Values()...)
	var rewrite func(e expr.Expr) expr.Expr
	rewrite = func(e expr.Expr) expr.Expr {
		if _, constant := e.(*expr.Literal); constant || g.Effort.Spend(len(g.keys)/4) != nil {
			return e
		}
		if at := g.keyOf(e); at >= 0 {
			return g.keys[at].output
		}
		switch e := e.(type) {
		case *expr.Call:
			args := g.withJoinedKeys(e)
			for i, arg := range args {
				args[i] = rewrite(arg)
			}
			return e.WithArgs(args)
		case *expr.Column:
			if rowColumns.Has(e) && err == nil {
				err = g.ungrouped(e)
			}
		}
		return e
	}
	s.rewrite(rewrite)
	return cmp.Or(g.Effort.Spend(0), err)
}

// withJoinedKeys returns a copy of a call's arguments. AND and OR are flat, so a run of theirs may be a key, and becomes one argument.
func (g *grouping) withJoinedKeys(call *expr.Call) []expr.Expr {
	args := slices.Clone(call.Args)
	for _, key := range g.keys {
		run, ok := expr.AsCall(key.value, call.Func.Name)
		if !ok || call.Func.Name != "AND" && call.Func.Name != "OR" {
			continue
		}
		for start := 0; start+len(run.Args) <= len(args); start++ {
			if end := start + len(run.Args); slices.EqualFunc(args[start:end], run.Args, expr.Equal) {
				args = slices.Replace(args, start, end, key.value)
			}
		}
	}
	return args
}

func (g *grouping) ungrouped(column *expr.Column) error {
	name := g.from.Columns[slices.Index(g.from.Values(), column)].Name
	return g.uses[column.ID].Errorf("the column %s must be in GROUP BY or inside an aggregate function", diag.Quote(name))
}

// rewrite changes every expression of the selection, also those in its subqueries and OVER clauses.
func (s *selection) rewrite(change func(expr.Expr) expr.Expr) {
	rewritten := map[expr.Expr]expr.Expr{} // so that ORDER BY can still tell which item it names
	for i, it := range s.items {
		s.items[i].value = change(it.value)
		rewritten[it.value] = s.items[i].value
	}
	for i, key := range s.order {
		if s.order[i].value = rewritten[key.value]; s.order[i].value == nil {
			s.order[i].value = change(key.value)
		}
	}
	s.having, s.qualify = change(s.having), change(s.qualify)
	s.overs.rewrite(change)
	for _, join := range *s.subqueries {
		replacements := map[expr.ColumnID]expr.Expr{}
		for _, column := range plan.OuterColumns(join.Right).Sorted() {
			s.grouping.noteUse(column, join.Pos)
			replacements[column.ID] = change(column)
		}
		join.Right, join.Condition = plan.Substitute(join.Right, replacements), change(join.Condition)
	}
}

// build returns the nodes that turn the input rows into groups.
func (g *grouping) build(ttl plan.TTL) plan.Node {
	project := plan.Extend(g.subqueries.attach(g.from.Node))
	aggregate := &plan.Aggregate{Input: project, Calls: g.calls, TTL: ttl}
	for _, key := range g.keys {
		if aggregate.Keys = append(aggregate.Keys, key.output); key.value != key.input {
			project.Add(key.input, key.value)
		}
	}
	if g.window != nil {
		if g.window.Kind == plan.Session {
			g.window.PartitionBy = g.commonKeys()
		}
		aggregate.Input = &plan.AssignWindows{Input: project, Window: *g.window}
		aggregate.Keys = append(aggregate.Keys, g.window.Bounds()...)
	}
	if g.setNumber != nil {
		aggregate.Input, aggregate.Keys = g.expand(aggregate.Input), append(aggregate.Keys, g.setNumber)
	}
	return aggregate
}
