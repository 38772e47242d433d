package bind

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// recognition is a MATCH_RECOGNIZE that is being bound.
type recognition struct {
	binder
	rows      *scope // the input's columns
	syntax    *ast.MatchRecognize
	node      *plan.Match
	variables []string
}

func (b binder) matchRecognize(syntax *ast.MatchRecognize) (Relation, error) {
	if syntax.AllRows {
		return Relation{}, syntax.Errorf("MATCH_RECOGNIZE does not support ALL ROWS PER MATCH, only ONE ROW PER MATCH")
	}
	from, err := b.table(syntax.Input, nil)
	if err != nil {
		return Relation{}, err
	}
	r := &recognition{binder: b, rows: &scope{columns: from.Columns}, syntax: syntax, node: &plan.Match{Pos: syntax.Pos, Input: from.Node}}
	for _, bindPart := range []func() error{r.partitionBy, r.orderBy, r.pattern, r.within, r.skip, r.define} {
		if err := bindPart(); err != nil {
			return Relation{}, err
		}
	}
	return r.measures()
}

func (r *recognition) partitionBy() error {
	for _, written := range r.syntax.PartitionBy {
		key, err := r.clause("PARTITION BY", r.rows).bind(written)
		if err != nil {
			return err
		}
		column, ok := key.(*expr.Column)
		if !ok {
			return written.Position().Errorf("MATCH_RECOGNIZE can be partitioned only by columns; compute this one in a subquery or a view")
		}
		if !slices.Contains(r.node.PartitionBy, column) {
			r.node.PartitionBy = append(r.node.PartitionBy, column)
		}
	}
	return nil
}

func (r *recognition) orderBy() error {
	if len(r.syntax.OrderBy) == 0 {
		return r.syntax.Errorf("MATCH_RECOGNIZE needs an ORDER BY that starts with a time attribute")
	}
	keys, err := r.clause("ORDER BY", r.rows).orderKeys(r.syntax.OrderBy, nil)
	if err != nil {
		return err
	}
	project := plan.Extend(r.node.Input)
	r.node.Input, r.node.OrderBy = project, orders(keys, project, &r.IDs)
	at, time := keys[0].Expr.Position(), r.node.OrderBy[0]
	switch t := time.Column.DataType; {
	case !types.IsTimestamp(t) || vec.LayoutOf(t) != vec.Int:
		return at.Errorf("the ORDER BY of MATCH_RECOGNIZE must start with a time attribute, but %s has the type %s",
			diag.Quote(plan.Spell(keys[0].value)), t)
	case time.Descending:
		return at.Errorf("MATCH_RECOGNIZE needs its rows in ascending order of time, so the first key cannot be DESC")
	}
	return nil
}

// addTerm refuses the quantifiers that Flink does.
func (r *recognition) addTerm(written ast.PatternTerm) error {
	name := written.Variable
	term := plan.PatternTerm{Name: name.Text, Min: written.Min, Max: written.Max, Reluctant: written.Reluctant, Condition: expr.Bool(true)}
	if term.Max == ast.Unbounded {
		term.Max = plan.NoMax
	}
	switch previous := len(r.variables) - 1; {
	case slices.Contains(r.variables, name.Text):
		return name.Errorf("the variable %s is in the PATTERN twice, and each must be unique; define another with the same condition", diag.Quote(name.Text))
	case term.Max == 0:
		return name.Errorf("the quantifier of %s allows it no row", diag.Quote(name.Text))
	case term.Min == 0 && term.Max == 1 && term.Reluctant:
		return name.Errorf("an optional variable such as %s cannot be reluctant", diag.Quote(name.Text))
	case term.Min == 0 && (term.Max == 1 || term.Max == plan.NoMax) && previous >= 0 && r.node.Pattern[previous].Greedy():
		return name.Errorf("the optional variable %s cannot follow a greedy one; make the quantifier of %s reluctant with ?",
			diag.Quote(name.Text), diag.Quote(r.variables[previous]))
	}
	r.variables, r.node.Pattern = append(r.variables, name.Text), append(r.node.Pattern, term)
	return nil
}

func (r *recognition) pattern() error {
	if len(r.syntax.Pattern) > maxVariables {
		return r.syntax.Wrap(diag.Errorf(diag.ErrLimit, "the PATTERN has more than %d variables", maxVariables))
	}
	for _, written := range r.syntax.Pattern {
		if err := r.addTerm(written); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.node.Pattern, func(term plan.PatternTerm) bool { return term.Min > 0 }) {
		return r.syntax.Pattern[0].Variable.Errorf("this PATTERN can give an empty match; at least one variable must not be optional")
	}
	if last := len(r.variables) - 1; r.node.Pattern[last].Greedy() {
		return r.syntax.Pattern[last].Variable.Errorf("the last variable of a PATTERN cannot have a greedy quantifier; "+
			"make that of %s reluctant with ?, or add a variable for the row that ends its run", diag.Quote(r.variables[last]))
	}
	return nil
}

func (r *recognition) within() (err error) {
	if r.syntax.Within == nil {
		return nil
	}
	if r.node.Within, err = r.interval("WITHIN", r.syntax.Within); err == nil && r.node.Within < 0 {
		return r.syntax.Within.Position().Errorf("WITHIN cannot be negative")
	}
	return err
}

func (r *recognition) skip() (err error) {
	kinds := [...]plan.SkipKind{
		ast.SkipToNextRow: plan.SkipToNextRow, ast.SkipPastLastRow: plan.SkipPastLastRow,
		ast.SkipToFirst: plan.SkipToFirst, ast.SkipToLast: plan.SkipToLast,
	}
	target := r.syntax.SkipTo
	if r.node.Skip = (plan.Skip{Pos: target.Pos, Kind: kinds[r.syntax.Skip]}); target.Text == "" {
		return nil
	}
	if r.node.Skip.Variable = slices.Index(r.variables, target.Text); r.node.Skip.Variable < 0 {
		return r.unknownVariable(target)
	}
	return nil
}

func (r *recognition) unknownVariable(name ast.Ident) error {
	return name.Errorf("unknown pattern variable %s%s", diag.Quote(name.Text), diag.Suggest(name.Text, r.variables))
}

func (r *recognition) define() (err error) {
	var defined []string
	for _, definition := range r.syntax.Define {
		name := definition.Alias
		if slices.Contains(defined, name.Text) {
			return name.Errorf("the pattern variable %s is defined twice", diag.Quote(name.Text))
		}
		defined = append(defined, name.Text)
		// Flink ignores a definition that the pattern has no use for. One that only has the wrong case is a slip.
		if variable := slices.Index(r.variables, name.Text); variable >= 0 {
			term := &r.node.Pattern[variable]
			term.Condition, err = r.reading("DEFINE", variable, &term.Reads).boolean(definition.Expr)
		} else if slices.ContainsFunc(r.variables, func(other string) bool { return strings.EqualFold(other, name.Text) }) {
			err = r.unknownVariable(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *recognition) measures() (Relation, error) {
	project := plan.Keep(r.node, r.node.PartitionBy)
	var names []ast.Ident
	for _, key := range r.node.PartitionBy {
		at := slices.IndexFunc(r.rows.columns, func(column Column) bool { return column.Value == key })
		names = append(names, ast.Ident{Pos: r.syntax.Pos, Text: r.rows.columns[at].Name})
	}
	for i, measure := range r.syntax.Measures {
		if err := r.search(measure.Expr.Position(), i); err != nil {
			return Relation{}, err
		}
		value, err := r.reading("MEASURES", noVariable, &r.node.Reads).bind(measure.Expr)
		if err != nil {
			return Relation{}, err
		}
		project.Add(r.IDs.New(measure.Alias.Text, value.Type()), value)
		names = append(names, measure.Alias)
	}
	if len(names) == 0 {
		return Relation{}, r.syntax.Errorf("MATCH_RECOGNIZE needs MEASURES or PARTITION BY, or its rows have no columns")
	}
	r.node.Measures = append(r.node.Reads.Outputs(), r.node.Times...)
	return relationOf(project, project.Output).renamed(ast.Ident{}, names)
}
