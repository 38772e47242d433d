package bind

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// keySet lists positions in a grouping's keys.
type keySet []int

const maxGroupingSets = 4096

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
