package plan

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
)

// Filter keeps the rows for which Condition is TRUE.
type Filter struct {
	Input     Node
	Condition expr.Expr
	// Live asks that a comparison with the clock be kept true as time passes, as a view's is.
	Live bool
}

// NewFilter returns input filtered by all of conditions, or input itself if there is nothing to test.
func NewFilter(input Node, conditions ...expr.Expr) Node {
	if condition := expr.And(conditions...); !expr.IsBool(condition, true) {
		return &Filter{Input: input, Condition: condition}
	}
	return input
}

// Inputs implements [Node].
func (f *Filter) Inputs() []Node { return []Node{f.Input} }

// Columns implements [Node].
func (f *Filter) Columns() []*expr.Column { return f.Input.Columns() }

// Map implements [Node].
func (f *Filter) Map(m Mapper) Node { return &Filter{m.input(f.Input), m.expr(f.Condition), f.Live} }

// Describe implements [Node].
func (f *Filter) Describe(d *Description) {
	d.Title = "Filter"
	d.addCondition(f.Condition)
}

// Project computes each output column from the input row. A column may stand for itself.
type Project struct {
	Input  Node
	Output []*expr.Column
	Exprs  []expr.Expr
}

// Keep returns a projection of input to some of its columns, to which [Project.Add] can add more.
func Keep(input Node, columns []*expr.Column) *Project {
	return &Project{input, slices.Clone(columns), AsExprs(columns)}
}

// Extend is [Keep] with all the columns of input.
func Extend(input Node) *Project { return Keep(input, input.Columns()) }

// Add defines one more column of a projection that is still being built.
func (p *Project) Add(column *expr.Column, e expr.Expr) {
	p.Output, p.Exprs = append(p.Output, column), append(p.Exprs, e)
}

// Ensure returns a column that holds e, adding it to a projection that is still being built if need be.
func (p *Project) Ensure(ids *IDs, name string, e expr.Expr) *expr.Column {
	if at := slices.IndexFunc(p.Exprs, func(have expr.Expr) bool { return expr.Equal(have, e) }); at >= 0 && !expr.IsVolatile(e) {
		return p.Output[at]
	}
	column, isColumn := e.(*expr.Column)
	if !isColumn || expr.IndexOf(p.Input.Columns(), column) < 0 {
		column = ids.New(name, e.Type())
	}
	p.Add(column, e)
	return column
}

// Definitions maps each output column to its expression.
func (p *Project) Definitions() map[expr.ColumnID]expr.Expr {
	definitions := make(map[expr.ColumnID]expr.Expr, len(p.Output))
	for i, column := range p.Output {
		definitions[column.ID] = p.Exprs[i]
	}
	return definitions
}

// OnlyPicks reports whether every output column is one of the input's.
func (p *Project) OnlyPicks() bool {
	return !slices.ContainsFunc(p.Exprs, func(e expr.Expr) bool { _, column := e.(*expr.Column); return !column })
}

// Simplest returns the input if the projection changes nothing, and otherwise the projection.
func (p *Project) Simplest() Node {
	if columns := p.Input.Columns(); slices.Equal(p.Output, columns) && slices.Equal(p.Exprs, AsExprs(columns)) {
		return p.Input
	}
	return p
}

// Inputs implements [Node].
func (p *Project) Inputs() []Node { return []Node{p.Input} }

// Columns implements [Node].
func (p *Project) Columns() []*expr.Column { return p.Output }

// Map implements [Node].
func (p *Project) Map(m Mapper) Node { return &Project{m.input(p.Input), p.Output, m.exprs(p.Exprs)} }

// Describe implements [Node].
func (p *Project) Describe(d *Description) {
	d.Title = "Project"
	d.Add("select", d.definitions(p.Exprs, p.Output)...)
}

func (d *Description) definitions(exprs []expr.Expr, output []*expr.Column) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = d.definition(d.Expr(e), output[i])
	}
	return texts
}

// Calc is a [Filter] and then a [Project], run as one operator.
type Calc struct {
	Project
	Condition expr.Expr
}

// Map implements [Node].
func (c *Calc) Map(m Mapper) Node { return &Calc{*c.Project.Map(m).(*Project), m.expr(c.Condition)} }

// Describe implements [Node].
func (c *Calc) Describe(d *Description) {
	c.Project.Describe(d)
	d.Title = "Calc"
	d.addCondition(c.Condition)
}

// Remember adds columns whose expressions are volatile, and keeps their values so that the
// retraction of a row carries those that the row was given.
type Remember struct {
	Input Node
	Added []*expr.Column
	Exprs []expr.Expr
}

// Inputs implements [Node].
func (r *Remember) Inputs() []Node { return []Node{r.Input} }

// Columns implements [Node].
func (r *Remember) Columns() []*expr.Column { return extended(r.Input, r.Added...) }

// Map implements [Node].
func (r *Remember) Map(m Mapper) Node { return &Remember{m.input(r.Input), r.Added, m.exprs(r.Exprs)} }

// Describe implements [Node].
func (r *Remember) Describe(d *Description) {
	d.Title = "Remember"
	d.Add("add", d.definitions(r.Exprs, r.Added)...)
}

// Expand gives several rows for each input row: the row with Added set to each of Variants.
type Expand struct {
	Input    Node
	Added    []*expr.Column
	Variants [][]expr.Expr
}

// Inputs implements [Node].
func (e *Expand) Inputs() []Node { return []Node{e.Input} }

// Columns implements [Node].
func (e *Expand) Columns() []*expr.Column { return extended(e.Input, e.Added...) }

// Map implements [Node].
func (e *Expand) Map(m Mapper) Node {
	return &Expand{m.input(e.Input), e.Added, mapped(e.Variants, m.exprs)}
}

// Describe implements [Node].
func (e *Expand) Describe(d *Description) {
	d.Title = "Expand"
	d.addColumns("add", e.Added...)
	d.Add("variants", d.tuples(e.Variants)...)
}

// Unnest repeats each row for each element of its collections, which it walks side by side.
type Unnest struct {
	Input       Node
	Collections []expr.Expr
	// Added holds a column for each ARRAY or MULTISET, and two for each MAP.
	Added []*expr.Column
	// Ordinality, if not nil, numbers the elements from 1.
	Ordinality *expr.Column
	// Outer keeps a row that has no element, with NULLs.
	Outer bool
}

// Inputs implements [Node].
func (u *Unnest) Inputs() []Node { return []Node{u.Input} }

// Columns implements [Node].
func (u *Unnest) Columns() []*expr.Column {
	return extended(u.Input, append(slices.Clip(u.Added), u.Ordinality)...)
}

// Map implements [Node].
func (u Unnest) Map(m Mapper) Node {
	u.Input, u.Collections = m.input(u.Input), m.exprs(u.Collections)
	return &u
}

// Describe implements [Node].
func (u *Unnest) Describe(d *Description) {
	if d.Title = "Unnest"; u.Outer {
		d.Title = "OuterUnnest"
	}
	d.Add("of", mapped(u.Collections, d.Expr)...)
	d.addColumns("add", u.Added...)
	d.addColumns("ordinality", u.Ordinality)
}

// Union is UNION ALL.
type Union struct {
	Branches []Branch
	Output   []*expr.Column
}

// Branch is one input of a [Union], with its column for each of the output's.
type Branch struct {
	Input  Node
	Values []*expr.Column
}

// Inputs implements [Node].
func (u *Union) Inputs() []Node { return mapped(u.Branches, func(b Branch) Node { return b.Input }) }

// Columns implements [Node].
func (u *Union) Columns() []*expr.Column { return u.Output }

// Map implements [Node].
func (u *Union) Map(m Mapper) Node {
	return &Union{mapped(u.Branches, func(b Branch) Branch { return Branch{m.input(b.Input), m.columns(b.Values)} }), u.Output}
}

// Describe implements [Node].
func (u *Union) Describe(d *Description) {
	d.Title = "Union"
	for _, branch := range u.Branches {
		d.addColumns("of", branch.Values...)
	}
}
