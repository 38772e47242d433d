package bind

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
)

func (b binder) join(syntax *ast.Join, ttls stateTTLs) (Relation, error) {
	left, err := b.table(syntax.Left, ttls)
	if err != nil {
		return left, err
	}
	item := syntax.Right
	alias, _ := item.(*ast.Aliased)
	if alias != nil {
		item = alias.Table
	}
	if unnest := b.unnested(item); unnest != nil && extendsRows(syntax) {
		return b.joinUnnest(syntax, left, unnest, alias)
	}
	kind := [...]plan.JoinKind{plan.InnerJoin, plan.LeftJoin, plan.RightJoin, plan.FullJoin}[syntax.Kind]
	join := &plan.Join{Pos: syntax.Pos, Kind: kind, Left: left.Node, Condition: expr.Bool(true)}
	right, err := b.rightSide(join, left, item, ttls)
	if err == nil {
		right, err = right.aliased(alias)
	}
	if err == nil {
		err = checkTableNames(syntax.Right.Position(), left, right)
	}
	if err != nil {
		return right, err
	}
	join.Right, join.TTL = right.Node, [2]plan.TTL{ttls.of(left, b.TTL), ttls.of(right, b.TTL)}
	if syntax.Natural || syntax.Using != nil {
		return b.joinUsing(syntax, join, left, right)
	}
	return b.joinOn(syntax.On, join, Relation{join, slices.Concat(left.Columns, right.Columns)})
}

func checkTableNames(at diag.Pos, left, right Relation) error {
	for i, column := range right.Columns {
		if i > 0 && slices.Equal(column.table, right.Columns[i-1].table) {
			continue
		}
		if column.table != nil && slices.ContainsFunc(left.Columns, func(c Column) bool { return slices.Equal(c.table, column.table) }) {
			return at.Errorf("the name %s is used twice in FROM; give one an alias", diag.Quote(column.table[len(column.table)-1]))
		}
	}
	return nil
}

// extendsRows reports whether a join with UNNEST can simply add columns to its left rows.
func extendsRows(syntax *ast.Join) bool {
	literal, constant := syntax.On.(*ast.Literal)
	return !syntax.Natural && syntax.Using == nil &&
		(syntax.Kind == ast.InnerJoin || syntax.Kind == ast.LeftJoin && constant && literal.Value.Bool())
}

func (b binder) joinUnnest(syntax *ast.Join, left Relation, unnest *unnesting, alias *ast.Aliased) (Relation, error) {
	r, err := b.unnest(unnest, left, syntax.Kind == ast.LeftJoin)
	if err == nil {
		r, err = r.aliased(alias)
	}
	if r.Columns = slices.Concat(left.Columns, r.Columns); err != nil || syntax.On == nil {
		return r, err
	}
	return b.filter(r, "ON", syntax.On)
}

func (b binder) rightSide(join *plan.Join, left Relation, item ast.Table, ttls stateTTLs) (Relation, error) {
	if name, ok := item.(*ast.TableName); ok && name.AsOf != nil {
		return b.versionedTable(join, left, name)
	}
	derived, _ := item.(*ast.Derived)
	if b.unnested(item) != nil || derived != nil && derived.Lateral {
		if join.Kind.KeepsUnmatched(1) {
			return Relation{}, item.Position().Errorf("a %s join cannot have LATERAL or UNNEST on its right", join.Kind)
		}
		b.outer = b.scope(left.Columns)
	}
	return b.table(item, ttls)
}

func (b binder) versionedTable(join *plan.Join, left Relation, name *ast.TableName) (Relation, error) {
	if join.Kind.KeepsUnmatched(1) {
		return Relation{}, name.Errorf("FOR SYSTEM_TIME AS OF needs an inner or a left join")
	}
	time, err := b.clause("FOR SYSTEM_TIME AS OF", &scope{columns: left.Columns}).bind(name.AsOf)
	if err != nil {
		return Relation{}, err
	}
	project := plan.Extend(left.Node)
	join.Pos, join.Left = name.Pos, project
	join.Temporal = &plan.Temporal{Table: name.Path.String(), AsOf: project.Ensure(&b.IDs, "$time", time)}
	return b.namedTable(name)
}

func (b binder) joinOn(on ast.Expr, join *plan.Join, r Relation) (_ Relation, err error) {
	if on == nil {
		return r, nil
	}
	c := b.clause("ON", b.scope(r.Columns))
	c.subqueries = &subqueries{}
	if join.Condition, err = c.condition(on); err != nil || len(*c.subqueries) == 0 {
		return r, err
	}
	if join.Kind == plan.InnerJoin {
		r.Node, join.Condition = plan.NewFilter(c.subqueries.attach(join), join.Condition), expr.Bool(true)
		return r, nil
	}
	for _, subquery := range *c.subqueries {
		switch read := plan.OuterColumns(subquery.Right).Union(expr.ColumnsOf(subquery.Condition)); {
		case !read.Intersects(plan.Outputs(join.Right)):
			subquery.Left, join.Left = join.Left, subquery
		case !read.Intersects(plan.Outputs(join.Left)):
			subquery.Left, join.Right = join.Right, subquery
		default:
			return r, subquery.Errorf("a subquery in the ON of an outer join can use the columns of only one side")
		}
	}
	return r, nil
}

// joinUsing joins on equal names. Each pair of columns becomes one, and those come first.
func (b binder) joinUsing(syntax *ast.Join, join *plan.Join, left, right Relation) (Relation, error) {
	sides, names := [2]*scope{{columns: left.Columns}, {columns: right.Columns}}, syntax.Using
	if syntax.Natural {
		rightNames := sides[1].names(nil)
		for _, name := range sides[0].names(nil) {
			if slices.Contains(rightNames, name) {
				names = append(names, ast.Ident{Pos: syntax.Pos, Text: name})
			}
		}
	}
	project, both := plan.Extend(join), slices.Concat(left.Columns, right.Columns)
	r := Relation{Node: project}
	if err := b.Effort.Spend(len(names) * len(both) / 4); err != nil {
		return r, syntax.Wrap(err)
	}
	for _, name := range names {
		equal, merged, err := mergeColumns(join.Kind, sides, name)
		if err != nil {
			return r, name.Wrap(err)
		}
		join.Condition = expr.And(join.Condition, equal)
		r.Columns = append(r.Columns, Column{Name: name.Text, Value: project.Ensure(&b.IDs, name.Text, merged)})
		for i := range both {
			both[i].merged = both[i].merged || both[i].Name == name.Text
		}
	}
	r.Columns = append(r.Columns, both...)
	return r, ast.CheckDistinct(names)
}

func mergeColumns(kind plan.JoinKind, sides [2]*scope, name ast.Ident) (equal, merged expr.Expr, err error) {
	var pair [2]expr.Expr
	for i, side := range sides {
		if pair[i], _, err = side.resolve(ast.Path{name}); err != nil {
			return nil, nil, err
		}
	}
	if equal, err = function.Call("=", pair[:]...); err != nil {
		return nil, nil, err
	}
	if merged, err = function.Call("COALESCE", pair[:]...); err != nil || kind == plan.FullJoin {
		return equal, merged, err
	}
	if kind == plan.RightJoin {
		pair[0] = pair[1]
	}
	merged, err = function.Cast(pair[0], merged.Type())
	return equal, merged, err
}
