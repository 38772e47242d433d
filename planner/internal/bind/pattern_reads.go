package bind

import (
	"math"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
)

// noVariable is neither a pattern variable nor [plan.AllVariables].
const noVariable = -2

// matchReader binds what DEFINE and MEASURES read from the rows of a match.
type matchReader struct {
	*recognition
	defining int // noVariable in MEASURES
	reads    *plan.MatchReads
}

// reading returns a clause that adds what it reads from a match to reads.
func (r *recognition) reading(name string, defining int, reads *plan.MatchReads) clause {
	c := r.clause(name, r.rows)
	c.special = matchReader{r, defining, reads}.bind
	return c
}

func (m matchReader) bind(c clause, e ast.Expr) (expr.Expr, error) {
	call, ok := e.(*ast.Call)
	if !ok {
		if _, name := e.(*ast.Name); name {
			return m.navigate(c, "LAST", e, 0)
		}
		return nil, nil
	}
	switch name := call.Name; {
	case isNavigation(name):
		return m.navigation(c, call)
	case name == "MATCH_ROWTIME":
		return m.rowTime(c, call)
	case name == "MATCH_PROCTIME" && len(call.Args) == 0:
		return function.Call("PROCTIME")
	case name == "CLASSIFIER" || name == "MATCH_NUMBER" || name == plan.CurrentWatermark:
		return nil, call.Errorf("MATCH_RECOGNIZE does not support %s", name)
	case c.isTallied(call):
		return m.tally(c, call)
	}
	return nil, nil
}

func isNavigation(name string) bool {
	return name == "FIRST" || name == "LAST" || name == "PREV" || name == "NEXT"
}

func (b binder) isTallied(call *ast.Call) bool {
	return b.isAggregate(call.Name) && call.Over == nil && !needsOver(call.Name) && call.Name != "GROUPING" && call.Name != "GROUPING_ID"
}

// column resolves a name, which may start with a pattern variable.
func (m matchReader) column(path ast.Path) (variable int, column *expr.Column, fields ast.Path, err error) {
	if variable = slices.Index(m.variables, path[0].Text); variable >= 0 && len(path) > 1 {
		column, fields, err = m.rows.resolve(path[1:])
		return variable, column, fields, err
	}
	if column, fields, err = m.rows.resolve(path); err != nil && len(path) > 1 && m.rows.names(path[:1]) == nil {
		err = m.unknownVariable(path[0])
	}
	return plan.AllVariables, column, fields, err
}

// argumentsOf returns a clause for the arguments of a function that goes over the rows of one variable.
// It sets that variable, and puts what read returns in the place of each column.
func (m matchReader) argumentsOf(c clause, name string, variable *int, read func(*expr.Column) *expr.Column) clause {
	c.name, *variable = "the arguments of "+name, noVariable
	c.special = func(c clause, e ast.Expr) (expr.Expr, error) {
		if call, ok := e.(*ast.Call); ok && (isNavigation(call.Name) || call.Name == "MATCH_ROWTIME") {
			return nil, call.Errorf("%s is not allowed in %s", call.Name, c.name)
		}
		written, ok := e.(*ast.Name)
		if !ok {
			return nil, nil
		}
		named, column, fields, err := m.column(written.Path)
		if err != nil {
			return nil, err
		}
		if *variable != noVariable && *variable != named {
			return nil, written.Errorf("the columns in %s must all have the same pattern variable, or all have none", c.name)
		}
		*variable = named
		return fieldsOf(read(column), fields)
	}
	return c
}

func (m matchReader) navigation(c clause, call *ast.Call) (_ expr.Expr, err error) {
	if len(call.Args) < 1 || len(call.Args) > 2 || call.Distinct || call.Filter != nil || call.Over != nil {
		return nil, call.Errorf("%s takes an expression and, if need be, an offset", call.Name)
	}
	var offset int64
	physical := call.Name == "PREV" || call.Name == "NEXT"
	if len(call.Args) == 2 {
		offset, err = m.rowCount("the offset of "+call.Name, call.Args[1])
	} else if physical {
		offset = 1
	}
	switch {
	case err != nil:
		return nil, err
	case physical && m.defining == noVariable:
		return nil, call.Errorf("%s is not allowed in MEASURES; use FIRST or LAST with an offset", call.Name)
	case physical && offset > 0 && (call.Name == "NEXT" || !m.namesOtherVariable(call.Args[0])):
		return nil, call.Errorf("%s cannot move by physical rows; use LAST with an offset, which counts rows within the match", call.Name)
	}
	return m.navigate(c, call.Name, call.Args[0], int(min(offset, math.MaxInt32)))
}

// namesOtherVariable reports whether e is a column that is not qualified by the variable being defined.
// Flink takes PREV of such a column to mean LAST, and refuses every other.
func (m matchReader) namesOtherVariable(e ast.Expr) bool {
	name, ok := e.(*ast.Name)
	return ok && (len(name.Path) == 1 || name.Path[0].Text != m.variables[m.defining])
}

// navigate binds e over one row of a variable. Where there is no such row, it is e's columns that are NULL.
func (m matchReader) navigate(c clause, name string, e ast.Expr, offset int) (expr.Expr, error) {
	var variable int
	return m.argumentsOf(c, name, &variable, func(column *expr.Column) *expr.Column {
		return m.pick(plan.Pick{Variable: variable, Offset: offset, First: name == "FIRST", Column: column})
	}).bind(e)
}

func (m matchReader) pick(pick plan.Pick) *expr.Column {
	if m.defining != noVariable && !pick.First && pick.Offset == 0 && (pick.Variable == m.defining || pick.Variable == plan.AllVariables) {
		return pick.Column // the row on offer
	}
	for _, old := range m.reads.Picks {
		if pick.Output = old.Output; pick == old {
			return old.Output
		}
	}
	pick.Output = m.outputFor(pick.Column)
	m.reads.Picks = append(m.reads.Picks, pick)
	return pick.Output
}

// outputFor returns a column for values of an input column. As in Flink, times have at least milliseconds.
func (m matchReader) outputFor(column *expr.Column) *expr.Column {
	t := column.DataType
	if column == m.node.OrderBy[0].Column {
		t.Precision = max(t.Precision, 3)
	}
	return m.IDs.New(column.Name, t)
}

func (m matchReader) tally(c clause, call *ast.Call) (expr.Expr, error) {
	var variable int
	bound, err := m.argumentsOf(c, call.Name, &variable, func(column *expr.Column) *expr.Column { return column }).aggregateCall(call)
	if err != nil {
		return nil, err
	}
	if name, starred := starredVariable(call); starred {
		counted := slices.Index(m.variables, name.Text)
		if counted < 0 {
			return nil, m.unknownVariable(name)
		}
		if variable != noVariable && variable != counted {
			return nil, name.Errorf("the FILTER of COUNT(%s.*) must read that same pattern variable", name.Text)
		}
		variable = counted
	} else if variable == noVariable {
		variable = plan.AllVariables
	}
	at := slices.IndexFunc(m.reads.Tallies, func(tally plan.Tally) bool { return tally.Variable == variable })
	if at < 0 {
		at, m.reads.Tallies = len(m.reads.Tallies), append(m.reads.Tallies, plan.Tally{Variable: variable})
	}
	tally := &m.reads.Tallies[at]
	if same := slices.IndexFunc(tally.Calls, func(old plan.AggregateCall) bool { return sameCall(old, bound) }); same >= 0 {
		return tally.Calls[same].Output, nil
	}
	tally.Calls = append(tally.Calls, bound)
	return bound.Output, nil
}

// starredVariable returns the V of COUNT(V.*).
func starredVariable(call *ast.Call) (ast.Ident, bool) {
	for _, arg := range call.Args {
		if star, ok := arg.(*ast.Star); ok && len(star.Qualifier) > 0 {
			return star.Qualifier.Last(), true
		}
	}
	return ast.Ident{}, false
}

func (m matchReader) rowTime(c clause, call *ast.Call) (expr.Expr, error) {
	time := m.node.OrderBy[0].Column
	for i, arg := range call.Args {
		if name, ok := arg.(*ast.Name); ok && i == 0 {
			if _, column, _, err := m.column(name.Path); err != nil {
				return nil, err
			} else if column == time {
				continue
			}
		}
		return nil, arg.Position().Errorf("the only argument that MATCH_ROWTIME takes in %s is the time attribute of ORDER BY", c.name)
	}
	if m.defining != noVariable {
		return time, nil
	}
	if m.node.Times == nil {
		m.node.Times = []*expr.Column{m.outputFor(time)}
	}
	return m.node.Times[0], nil
}
