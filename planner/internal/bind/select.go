package bind

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// selection is the part of a SELECT that comes after grouping, bound but not yet made into nodes.
type selection struct {
	clause
	items           []item
	having, qualify expr.Expr
	order           []orderKey
}

type item struct {
	name  string
	value expr.Expr
}

type orderKey struct {
	ast.OrderItem
	value expr.Expr
}

// selection binds a SELECT, with the ORDER BY that follows it.
func (b binder) selection(s *ast.Select, orderBy []ast.OrderItem) (Relation, []plan.Order, error) {
	ttls, err := hintedTTLs(s.Hints)
	if err != nil {
		return Relation{}, nil, err
	}
	from, err := b.fromAndWhere(s, ttls)
	if err != nil {
		return Relation{}, nil, err
	}
	sel := &selection{clause: b.clause("SELECT", b.scope(from.Columns)), having: expr.Bool(true), qualify: expr.Bool(true)}
	if sel.grouping, err = b.groupBy(from, s); err != nil {
		return Relation{}, nil, err
	}
	if len(s.Windows) > maxTables {
		return Relation{}, nil, s.Wrap(diag.Errorf(diag.ErrLimit, "the WINDOW clause has more than %d windows", maxTables))
	}
	sel.subqueries, sel.overs = &subqueries{}, &overs{named: s.Windows}
	if err := sel.bindClauses(s, orderBy); err != nil {
		return Relation{}, nil, err
	}
	node := from.Node
	if g := sel.grouping; s.GroupBy != nil || s.Having != nil || len(g.calls) > 0 {
		if err := g.regroup(sel); err != nil {
			return Relation{}, nil, err
		}
		node = g.build(ttls.of(from, b.TTL))
	}
	node = plan.NewFilter(sel.subqueries.attach(node), sel.having)
	return sel.project(plan.NewFilter(sel.overs.attach(node, &b.IDs), sel.qualify), s.Distinct)
}

func (b binder) fromAndWhere(s *ast.Select, ttls stateTTLs) (from Relation, err error) {
	if from.Node = oneRow(); s.From != nil {
		from, err = b.table(s.From, ttls)
	}
	if err == nil {
		err = ttls.check(from)
	}
	if err == nil && s.Where != nil {
		from, err = b.filter(from, "WHERE", s.Where)
	}
	return from, err
}

func oneRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{{}}} }

func (s *selection) bindClauses(syntax *ast.Select, orderBy []ast.OrderItem) (err error) {
	for _, selected := range syntax.Items {
		if err := s.addItem(selected); err != nil {
			return err
		}
		if err := ast.CheckWidth(len(s.items)); err != nil {
			return selected.Expr.Position().Wrap(err)
		}
	}
	if syntax.Having != nil {
		c := s.clause
		c.name, c.overs = "HAVING", nil
		if s.having, err = c.condition(syntax.Having); err != nil {
			return err
		}
	}
	if syntax.Qualify != nil {
		if s.qualify, err = s.withAliases("QUALIFY").condition(syntax.Qualify); err != nil {
			return err
		}
	}
	s.order, err = s.withAliases("ORDER BY").orderKeys(orderBy, s.items)
	return err
}

func (s *selection) addItem(selected ast.SelectItem) error {
	if star, ok := selected.Expr.(*ast.Star); ok {
		return s.addStar(star)
	}
	newest := s.IDs.Newest()
	value, err := s.bind(selected.Expr)
	if err != nil {
		return err
	}
	name := selected.Alias.Text
	if name == "" {
		name = impliedName(selected.Expr, len(s.items))
	}
	// The result of an aggregate or a subquery can bear the name from the start.
	if column, ok := value.(*expr.Column); ok && column.ID > newest {
		column.Name = name
	}
	s.items = append(s.items, item{name, value})
	return nil
}

func impliedName(e ast.Expr, position int) string {
	if name, ok := e.(*ast.Name); ok {
		return name.Path.Last().Text
	}
	return fmt.Sprintf("EXPR$%d", position)
}

func (s *selection) addStar(star *ast.Star) error {
	before := len(s.items)
	for _, column := range s.scope.columns {
		if column.answersTo(star.Qualifier) {
			s.grouping.noteUse(column.Value, star.Pos)
			s.items = append(s.items, item{column.Name, column.Value})
		}
	}
	switch {
	case len(s.items) > before:
		return nil
	case len(star.Qualifier) == 0:
		return star.Errorf("SELECT * needs a FROM clause")
	}
	row, err := s.column(star.Qualifier)
	if err != nil {
		return s.scope.unknownTable(star.Qualifier)
	}
	if row.Type().ID != changelog.TypeRow {
		return star.Errorf("%s has the type %s, but .* needs a table or a ROW", diag.Quote(star.Qualifier.String()), row.Type())
	}
	for i, f := range row.Type().Fields {
		s.items = append(s.items, item{f.Name, function.Field(row, i)})
	}
	return nil
}

// withAliases returns a clause in which the names of the select list come before those of the input.
func (s *selection) withAliases(name string) clause {
	c := s.clause
	c.name = name
	c.special = func(_ clause, e ast.Expr) (expr.Expr, error) {
		if name, ok := e.(*ast.Name); ok && len(name.Path) == 1 {
			if err := s.Effort.Spend(len(s.items) / searchesPerTerm); err != nil {
				return nil, err
			}
			return s.selected(name.Path[0])
		}
		return nil, nil
	}
	return c
}

// selected returns the value that the select list gives a name, or nil.
func (s *selection) selected(name ast.Ident) (value expr.Expr, err error) {
	for _, it := range s.items {
		if it.name != name.Text {
			continue
		}
		if value != nil && !expr.Equal(value, it.value) {
			return nil, name.Errorf("the name %s is ambiguous, because the select list has it twice", diag.Quote(name.Text))
		}
		value = it.value
	}
	return value, nil
}

// orderKeys binds an ORDER BY, in which a number is a position in the select list.
func (c clause) orderKeys(orderBy []ast.OrderItem, items []item) (keys []orderKey, err error) {
	for _, written := range orderBy {
		if err := c.search(written.Expr.Position(), len(keys)); err != nil {
			return nil, err
		}
		key := orderKey{OrderItem: written}
		if literal, ok := written.Expr.(*ast.Literal); ok && types.IsInteger(literal.Type) && items != nil {
			position := literal.Value.Int()
			if position < 1 || position > int64(len(items)) {
				return nil, literal.Errorf("ORDER BY %d is not among the %d selected columns", position, len(items))
			}
			key.value = items[position-1].value
		} else if key.value, err = c.bind(written.Expr); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func orders(keys []orderKey, project *plan.Project, ids *plan.IDs) []plan.Order {
	var order []plan.Order
	for _, key := range keys {
		order = append(order, plan.Order{Column: project.Ensure(ids, "$order", key.value), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return order
}

func (s *selection) project(input plan.Node, distinct bool) (Relation, []plan.Order, error) {
	project, available := &plan.Project{Input: input}, plan.Outputs(input)
	for i, name := range uniqueNames(s.items) {
		value := s.items[i].value
		column, ok := value.(*expr.Column)
		if !ok || column.Name != name || !available.Has(column) {
			column = s.IDs.New(name, value.Type())
		}
		project.Add(column, value)
	}
	r := relationOf(project, project.Output)
	var order []plan.Order
	for _, key := range s.order {
		// An alias of a volatile expression must order by the value shown, not by a new one.
		if at := slices.Index(project.Exprs, key.value); at >= 0 {
			order = append(order, plan.Order{Column: project.Output[at], Descending: key.Descending, NullsFirst: key.NullsFirst})
			continue
		}
		if order = append(order, orders([]orderKey{key}, project, &s.IDs)...); distinct && len(project.Output) > len(r.Columns) {
			return r, nil, key.Expr.Position().Errorf("after SELECT DISTINCT, ORDER BY can use only what is selected")
		}
	}
	if distinct {
		r.Node = &plan.Aggregate{Input: project, Keys: project.Output, TTL: s.TTL}
	}
	return r, order, nil
}

// uniqueNames gives a name that comes again a number, as Flink does: id, id0, id1.
func uniqueNames(items []item) []string {
	names, taken, tried := make([]string, len(items)), map[string]bool{}, map[string]int{}
	for i, it := range items {
		for names[i] = it.name; taken[names[i]]; tried[it.name]++ {
			names[i] = it.name + strconv.Itoa(tried[it.name])
		}
		taken[names[i]] = true
	}
	return names
}

// orderOutput binds an ORDER BY that can see only the columns of a finished query.
func (b binder) orderOutput(r Relation, orderBy []ast.OrderItem) (Relation, []plan.Order, error) {
	if orderBy == nil {
		return r, nil, nil
	}
	var items []item
	for _, column := range r.Columns {
		items = append(items, item{column.Name, column.Value})
	}
	keys, err := b.clause("ORDER BY", b.scope(r.Columns)).orderKeys(orderBy, items)
	project := plan.Extend(r.Node)
	return Relation{project, r.Columns}, orders(keys, project, &b.IDs), err
}
