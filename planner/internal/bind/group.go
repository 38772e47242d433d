package bind

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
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

// keySet lists positions in a grouping's keys.
type keySet []int

const maxGroupingSets = 4096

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

// product returns every union of one set from each element.
func (g *grouping) product(elements []ast.Expr) ([]keySet, error) {
	sets := []keySet{nil}
	for _, element := range elements {
		choices, err := g.element(element)
		if err != nil {
			return nil, err
		}
		if sets = cross(sets, choices); sets == nil {
			return nil, tooManySets(element)
		}
		if err := g.countSets(element, sets); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// countSets accounts for sets that have just been copied.
func (g *grouping) countSets(at ast.Expr, sets []keySet) error {
	keys := 0
	for _, set := range sets {
		keys += len(set)
	}
	return at.Position().Wrap(g.Effort.Spend((len(sets) + keys) / searchesPerTerm))
}

func tooManySets(at ast.Expr) error {
	return at.Position().Wrap(diag.Errorf(diag.ErrLimit, "GROUP BY has more than %d grouping sets", maxGroupingSets))
}

// cross returns nil if there would be too many sets.
func cross(left, right []keySet) (sets []keySet) {
	if len(left)*len(right) > maxGroupingSets {
		return nil
	}
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, slices.Concat(a, b))
		}
	}
	return sets
}

func (g *grouping) element(e ast.Expr) ([]keySet, error) {
	if call, ok := e.(*ast.Call); ok {
		switch call.Name {
		case "ROW":
			return g.product(call.Args)
		case "GROUPING SETS", "ROLLUP", "CUBE":
			return g.alternatives(call)
		case "TUMBLE", "HOP", "CUMULATE", "SESSION":
			return []keySet{nil}, g.groupWindow(call)
		}
	}
	value, err := g.bind(e)
	if err != nil {
		return nil, err
	}
	if err := g.search(e.Position(), len(g.keys)); err != nil {
		return nil, err
	}
	at := g.keyOf(value)
	if at < 0 {
		column, ok := value.(*expr.Column)
		if !ok || !slices.Contains(g.from.Values(), column) {
			column = g.IDs.New("$key", value.Type())
		}
		at, g.keys = len(g.keys), append(g.keys, groupKey{value, column, column})
	}
	return []keySet{{at}}, nil
}

func (g *grouping) alternatives(call *ast.Call) (sets []keySet, err error) {
	if call.Name != "GROUPING SETS" {
		sets = []keySet{nil}
	}
	for _, arg := range call.Args {
		choices, err := g.element(arg)
		if err != nil {
			return nil, err
		}
		switch call.Name {
		case "ROLLUP":
			sets = append(cross(sets[:1], choices), sets...)
		case "CUBE":
			sets = cross(sets, append(choices, nil))
		default:
			sets = append(sets, choices...)
		}
		if sets == nil || len(sets) > maxGroupingSets {
			return nil, tooManySets(call)
		}
		if err := g.countSets(call, sets); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (g *grouping) keyOf(value expr.Expr) int {
	return slices.IndexFunc(g.keys, func(key groupKey) bool { return expr.Equal(key.value, value) })
}

func (g *grouping) noteUse(column *expr.Column, at diag.Pos) {
	if g != nil && g.uses[column.ID].Script == nil {
		g.uses[column.ID] = at
	}
}

// aggregate binds a call without OVER, and returns the column that will hold its value.
func (c clause) aggregate(call *ast.Call) (expr.Expr, error) {
	g := c.grouping
	if needsOver(call.Name) {
		return nil, call.Errorf("%s needs an OVER clause", call.Name)
	}
	if g == nil {
		return nil, call.Errorf("the aggregate function %s is not allowed in %s", call.Name, c.name)
	}
	rows := g.clause
	if rows.name = "the arguments of " + call.Name; call.Name == "GROUPING" || call.Name == "GROUPING_ID" {
		return g.absentKeys(call)
	}
	bound, err := rows.aggregateCall(call)
	if err = cmp.Or(err, c.search(call.Pos, len(g.calls))); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(g.calls, func(old plan.AggregateCall) bool { return sameCall(old, bound) }); at >= 0 {
		return g.calls[at].Output, nil
	}
	g.calls = append(g.calls, bound)
	return bound.Output, nil
}

func needsOver(name string) bool { return plan.IsRanking(name) || name == "LAG" || name == "LEAD" }

func sameCall(a, b plan.AggregateCall) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

// aggregateCall binds the arguments and filter of an aggregate function in this clause.
func (c clause) aggregateCall(call *ast.Call) (bound plan.AggregateCall, err error) {
	written := call.Args
	if len(written) == 1 && call.Name == "COUNT" && !call.Distinct {
		// Only a pattern gives a meaning to a qualifier here.
		if star, ok := written[0].(*ast.Star); ok && (len(star.Qualifier) == 0 || c.special != nil) {
			written = nil
		}
	}
	args, err := c.bindAll(written)
	if err != nil {
		return bound, err
	}
	if bound, err = c.resolveAggregate(call, args); err != nil {
		return bound, err
	}
	if bound.Distinct = call.Distinct && call.Name != "MIN" && call.Name != "MAX"; call.Filter == nil {
		return bound, nil
	}
	c.name = "FILTER"
	if bound.Filter, err = c.condition(call.Filter); err != nil {
		return bound, err
	}
	for i, arg := range bound.Args {
		// Such an argument may be computed before the aggregate, and must not meet the rows that the filter rejects.
		if expr.IsVolatile(arg) && expr.IsForeign(arg) {
			bound.Args[i] = expr.Case(bound.Filter, arg, expr.Null(arg.Type()))
		}
	}
	return bound, nil
}

// absentKeys binds GROUPING: a bit for each argument, set where the group's set lacks that key.
func (g *grouping) absentKeys(call *ast.Call) (expr.Expr, error) {
	args, err := g.bindAll(call.Args)
	if err != nil {
		return nil, err
	}
	if _, err := function.ResolveAggregate(call.Name, args...); err != nil {
		return nil, call.Wrap(err)
	}
	var branches []expr.Expr
	for number, set := range g.sets {
		var bits int64
		for i, arg := range args {
			key := g.keyOf(arg)
			if key < 0 {
				return nil, call.Args[i].Position().Errorf("the arguments of %s must be in GROUP BY", call.Name)
			}
			bits = bits<<1 | vec.Bit(!slices.Contains(set, key))
		}
		if number < len(g.sets)-1 {
			branches = append(branches, plan.Compare("=", g.setNumber, expr.BigInt(int64(number))))
		}
		branches = append(branches, expr.BigInt(bits))
	}
	return expr.Case(branches...), nil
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

func (g *grouping) commonKeys() (columns []*expr.Column) {
	for _, key := range g.keys {
		if key.input == key.output {
			columns = append(columns, key.input)
		}
	}
	return columns
}

func (g *grouping) expand(input plan.Node) plan.Node {
	expand := &plan.Expand{Input: input, Added: []*expr.Column{g.setNumber}}
	for number := range g.sets {
		expand.Variants = append(expand.Variants, []expr.Expr{expr.BigInt(int64(number))})
	}
	for i, key := range g.keys {
		if key.input == key.output {
			continue
		}
		expand.Added = append(expand.Added, key.output)
		for number, set := range g.sets {
			var value expr.Expr = key.input
			if !slices.Contains(set, i) {
				value = expr.Null(key.input.DataType)
			}
			expand.Variants[number] = append(expand.Variants[number], value)
		}
	}
	return expand
}
