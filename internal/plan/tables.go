package plan

import (
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// Source is a table as one job reads it. Scans with the same Source share one reader.
type Source struct {
	Name    string
	Fields  []changelog.Field
	Key     []int // positions in Fields
	Mode    changelog.Mode
	Bounded bool
	// NeedsNormalizing means that the changes are upserts by Key, or may come twice.
	NeedsNormalizing bool
	// KeepsKeys promises that the two halves of every update have the same key.
	KeepsKeys bool
	// Lookup is nil unless rows can be found by key.
	Lookup *LookupAccess
	// Filters means that its connector can leave out rows that are not [Wanted].
	Filters bool
	// Fed marks a table without a connector.
	Fed bool
	// Whole asks that a bounded table be read as one commit, because a join waits for all of it.
	Whole bool
	// Awaited means that other rows wait for those that it starts with.
	Awaited bool
	Timing  Timing
}

// Timing says how the clock bears on a source's watermark. Each length is in microseconds, and zero turns it off.
type Timing struct {
	// IdleAfter is how long a partition may be quiet before others stop waiting for it.
	IdleAfter int64
	// FollowAfter is how long the source may be quiet before its watermark moves with the clock.
	FollowAfter int64
	// MaxAhead is how far ahead of the clock a row's event time may be.
	MaxAhead int64
}

// Scan reads some columns of a source.
type Scan struct {
	Source    *Source
	Positions []int // in the source's Fields, ascending
	Output    []*expr.Column
	// Wanted is set once the graph is complete. The scan may leave out other rows.
	Wanted *Wanted
}

// Inputs implements [Node].
func (*Scan) Inputs() []Node { return nil }

// Columns implements [Node].
func (s *Scan) Columns() []*expr.Column { return s.Output }

// Map implements [Node].
func (s *Scan) Map(Mapper) Node { return s }

// Describe implements [Node].
func (s *Scan) Describe(d *Description) {
	d.Title = "Scan"
	d.Add("table", s.Source.Name)
	d.Add("fields", mapped(s.Positions, func(i int) string { return s.Source.Fields[i].Name })...)
	if s.Wanted != nil {
		d.Add("filter", d.wanted(s.Wanted, s.Source.Fields))
	}
	if d.Typed {
		d.Add("source", fmt.Sprintf("%p", s.Source))
	}
}

// Values is a table written out in the query.
type Values struct {
	Output []*expr.Column
	Rows   [][]expr.Expr
}

// Inputs implements [Node].
func (*Values) Inputs() []Node { return nil }

// Columns implements [Node].
func (v *Values) Columns() []*expr.Column { return v.Output }

// Map implements [Node].
func (v *Values) Map(m Mapper) Node { return &Values{v.Output, mapped(v.Rows, m.exprs)} }

// Describe implements [Node].
func (v *Values) Describe(d *Description) {
	d.Title = "Values"
	d.addColumns("fields", v.Output...)
	d.Add("rows", d.tuples(v.Rows)...)
}

func (d *Description) tuples(rows [][]expr.Expr) []string {
	return mapped(rows, func(row []expr.Expr) string { return "(" + strings.Join(mapped(row, d.Expr), ", ") + ")" })
}

// Target is a table as one job writes it, or the reader of a query's result.
type Target struct {
	Name   string // empty for a result
	Fields []changelog.Field
	Key    []int // positions in Fields
	// Mode is the encoding that the target takes. An upsert target with no key ignores what it is
	// given, unless it is a result: then the planner sets the key to the query's.
	Mode changelog.Mode
	// Kept marks a materialized view. The planner sets its mode, and its key if it has none.
	Kept bool
	// Unique is set by the planner if it can tell that no two rows of a kept target have its key at once.
	Unique bool
}

// Sink writes its input to a target.
type Sink struct {
	diag.Pos
	Input  Node
	Target *Target
	Values []*expr.Column // one for each of the target's fields
	// Conversion is what the sink does to the changes on their way.
	Conversion Conversion
}

// Conversion turns a retract stream into upserts by a target's key.
type Conversion uint8

// The conversions.
const (
	// AsGiven passes changes on as they come.
	AsGiven Conversion = iota
	// ToUpserts relies on at most one row having each key at any time.
	ToUpserts
	// Materialize keeps all the rows of each key, and shows the newest.
	Materialize
)

// Layout returns a distinct column for each of the target's fields, and those of its key, or nil if it has none.
func (s *Sink) Layout() (layout, key []*expr.Column) {
	var ids IDs
	for _, field := range s.Target.Fields {
		layout = append(layout, ids.New(field.Name, field.Type))
	}
	if s.Target.Key != nil {
		key = mapped(s.Target.Key, func(position int) *expr.Column { return layout[position] })
	}
	return layout, key
}

// Inputs implements [Node].
func (s *Sink) Inputs() []Node { return []Node{s.Input} }

// Columns implements [Node].
func (*Sink) Columns() []*expr.Column { return nil }

// Map implements [Node].
func (s Sink) Map(m Mapper) Node {
	s.Input, s.Values = m.input(s.Input), m.columns(s.Values)
	return &s
}

// Describe implements [Node].
func (s *Sink) Describe(d *Description) {
	if d.Title = "Result"; s.Target.Name != "" {
		d.Title = "Sink"
		d.Add("table", s.Target.Name)
	}
	d.Add("fields", mapped(s.Target.Fields, func(f changelog.Field) string { return f.Name })...)
	if s.Conversion == Materialize {
		d.Add("upsertMaterialize", "true")
	}
	if d.Typed {
		d.Add("target", fmt.Sprintf("%p", s.Target))
	}
}
