package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// Match is MATCH_RECOGNIZE. It gives one row for each match: the partition's key, then the measures.
type Match struct {
	diag.Pos
	Input       Node
	PartitionBy []*expr.Column
	// OrderBy starts with an ascending time attribute.
	OrderBy []Order
	// Processing means that this attribute is processing time.
	Processing bool
	// Pattern lists the variables in order. Elsewhere they go by their position in it.
	Pattern []PatternTerm
	Skip    Skip
	// Within is how many microseconds a match may span, exclusive. Zero is no limit.
	Within int64
	// Reads is what is read from the rows of a complete match.
	Reads MatchReads
	// Measures are the outputs of Reads, and then Times. A projection computes the query's own from them.
	Measures []*expr.Column
	// Times are the measures that are time attributes of the same kind.
	Times []*expr.Column
}

const (
	// NoMax is the Max of a [PatternTerm] that may repeat for ever.
	NoMax = math.MaxInt32
	// AllVariables stands for every row of a match, whichever variable took it.
	AllVariables = -1
)

// PatternTerm is a pattern variable, which takes a run of consecutive rows.
type PatternTerm struct {
	Name      string
	Min, Max  int
	Reluctant bool
	// Condition reads the input row that is on offer, and the outputs of Reads.
	Condition expr.Expr
	// Reads is what is read from the match so far, as if this variable had taken that row.
	Reads MatchReads
}

// Greedy reports whether the next variable is denied every row that this one's condition accepts.
// As in Flink, that is not so for a fixed count, nor for ?.
func (t PatternTerm) Greedy() bool { return !t.Reluctant && t.Max > max(t.Min, 1) }

func (t PatternTerm) String() string {
	text := t.Name
	switch {
	case t.Max == NoMax:
		text += fmt.Sprintf("{%d,}", t.Min)
	case t.Min != t.Max:
		text += fmt.Sprintf("{%d,%d}", t.Min, t.Max)
	case t.Min != 1:
		text += fmt.Sprintf("{%d}", t.Min)
	}
	if t.Reluctant {
		text += "?"
	}
	return text
}

// Skip says where the search resumes after a match.
type Skip struct {
	diag.Pos
	Kind     SkipKind
	Variable int // for SkipToFirst and SkipToLast
}

// SkipKind is a strategy of AFTER MATCH SKIP.
type SkipKind uint8

// The strategies.
const (
	SkipToNextRow SkipKind = iota
	SkipPastLastRow
	SkipToFirst
	SkipToLast
)

// MatchReads are the values that some expressions take from the rows of a match.
type MatchReads struct {
	Picks   []Pick
	Tallies []Tally
}

// Pick is an input column in one of a variable's rows, or NULL if there is no such row.
type Pick struct {
	Variable int
	// Offset counts rows from the variable's first one if First is set, and otherwise back from its last.
	Offset         int
	First          bool
	Column, Output *expr.Column
}

// Tally aggregates the rows of a variable.
type Tally struct {
	Variable int
	Calls    []AggregateCall
}

// Outputs returns the column of each pick, and then that of each call.
func (r MatchReads) Outputs() []*expr.Column {
	outputs := mapped(r.Picks, func(p Pick) *expr.Column { return p.Output })
	for _, tally := range r.Tallies {
		outputs = append(outputs, CallOutputs(tally.Calls)...)
	}
	return outputs
}

func (m Mapper) reads(r MatchReads) MatchReads {
	return MatchReads{
		Picks:   mapped(r.Picks, func(p Pick) Pick { p.Column = m.column(p.Column); return p }),
		Tallies: mapped(r.Tallies, func(t Tally) Tally { t.Calls = m.Calls(t.Calls); return t }),
	}
}

// apartFrom maps the largest parts of an expression that read none of a node's private columns.
func (m Mapper) apartFrom(private expr.ColumnSet, e expr.Expr) expr.Expr {
	if !expr.ColumnsOf(e).Intersects(private) {
		return m.expr(e)
	}
	if call, ok := e.(*expr.Call); ok {
		return call.WithArgs(mapped(call.Args, func(arg expr.Expr) expr.Expr { return m.apartFrom(private, arg) }))
	}
	return e
}

// Inputs implements [Node].
func (m *Match) Inputs() []Node { return []Node{m.Input} }

// Columns implements [Node].
func (m *Match) Columns() []*expr.Column { return slices.Concat(m.PartitionBy, m.Measures) }

// Map implements [Node].
func (m Match) Map(with Mapper) Node {
	m.Input, m.PartitionBy, m.OrderBy = with.input(m.Input), with.columns(m.PartitionBy), with.orders(m.OrderBy)
	m.Reads = with.reads(m.Reads)
	m.Pattern = mapped(m.Pattern, func(t PatternTerm) PatternTerm {
		t.Condition, t.Reads = with.apartFrom(expr.SetOf(t.Reads.Outputs()...), t.Condition), with.reads(t.Reads)
		return t
	})
	return &m
}

// Describe implements [Node].
func (m *Match) Describe(d *Description) {
	d.Title = "Match"
	d.addColumns("partitionBy", m.PartitionBy...)
	d.addOrder(m.OrderBy)
	d.addProcessing(m.Processing)
	d.Add("pattern", mapped(m.Pattern, PatternTerm.String)...)
	d.addDuration("within", m.Within)
	skip := [...]string{"to next row", "past last row", "to first ", "to last "}[m.Skip.Kind]
	if m.Skip.Kind >= SkipToFirst {
		skip += m.Pattern[m.Skip.Variable].Name
	}
	d.Add("skip", skip)
	var definitions []string
	for _, term := range m.Pattern {
		if !expr.IsBool(term.Condition, true) {
			definitions = append(definitions, term.Name+" AS "+m.spelling(d, term.Reads).Expr(term.Condition))
		}
	}
	d.Add("define", definitions...)
	measures := m.spelling(d, m.Reads)
	d.Add("measures", mapped(m.Measures, func(c *expr.Column) string { return d.definition(measures.Name(c), c) })...)
}

// spelling returns a description like d that spells the outputs of reads by what they hold.
func (m *Match) spelling(d *Description, reads MatchReads) *Description {
	of := func(variable int) string {
		if variable == AllVariables {
			return "*"
		}
		return m.Pattern[variable].Name
	}
	texts := map[expr.ColumnID]string{}
	for _, pick := range reads.Picks {
		end := "LAST"
		if pick.First {
			end = "FIRST"
		}
		texts[pick.Output.ID] = fmt.Sprintf("%s(%s.%s, %d)", end, of(pick.Variable), d.Name(pick.Column), pick.Offset)
	}
	for _, tally := range reads.Tallies {
		for _, call := range tally.Calls {
			texts[call.Output.ID] = d.tallied(of(tally.Variable), call)
		}
	}
	for _, time := range m.Times {
		texts[time.ID] = "MATCH_ROWTIME()"
	}
	return &Description{Typed: d.Typed, Name: func(c *expr.Column) string {
		if text, ok := texts[c.ID]; ok {
			return text
		}
		return d.Name(c)
	}}
}

func (d *Description) tallied(variable string, call AggregateCall) string {
	args := strings.Join(mapped(call.Args, d.Expr), ", ")
	if call.Distinct {
		args = "DISTINCT " + args
	}
	if call.Filter != nil {
		args += " WHERE " + d.Expr(call.Filter)
	}
	return call.Name + "(" + args + ") OF " + variable
}
