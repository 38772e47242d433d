package plan

import (
	"strconv"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/processdef"
)

// Process runs a user's keyed function, and inserts the rows that it emits.
type Process struct {
	Name     string
	Function *processdef.Function
	Code     processdef.Code
	Sides    []ProcessSide
	Output   []*expr.Column
	// Time is the column of Output that is an event time, or nil.
	Time *expr.Column
	// Reach is that of a [Watermark], for the output.
	Reach int64
	// Resolved means that Loading and each side's Untimed have been decided.
	Resolved bool
	// Loading is how long keyed rows wait for the broadcast input.
	Loading Loading
}

// ProcessSide is an input of a [Process].
type ProcessSide struct {
	Input Node
	// Values are the columns of the function's rows. Key is empty for the broadcast input.
	Values, Key []*expr.Column
	// Untimed means that the function goes by the watermarks of its other inputs, and not by this one's.
	Untimed bool
	// Stamper, unless nil, is the step whose [Watermark.Stamps] come as a further column, after those of Input.
	Stamper *Watermark
}

// Broadcast reports whether every instance gets every row of the input.
func (s ProcessSide) Broadcast() bool { return len(s.Key) == 0 }

// Key returns the key columns of the first keyed input. Any other's have the same types.
func (p *Process) Key() []*expr.Column {
	for _, side := range p.Sides {
		if !side.Broadcast() {
			return side.Key
		}
	}
	return nil
}

// Inputs implements [Node].
func (p *Process) Inputs() []Node {
	return mapped(p.Sides, func(s ProcessSide) Node { return s.Input })
}

// Columns implements [Node].
func (p *Process) Columns() []*expr.Column { return p.Output }

// Map implements [Node].
func (p Process) Map(m Mapper) Node {
	p.Sides = mapped(p.Sides, func(s ProcessSide) ProcessSide {
		return ProcessSide{m.input(s.Input), m.columns(s.Values), m.columns(s.Key), s.Untimed, s.Stamper}
	})
	return &p
}

// Describe implements [Node].
func (p *Process) Describe(d *Description) {
	d.Title = "Process"
	d.Add("function", p.Name)
	for i, side := range p.Sides {
		if side.Broadcast() {
			d.Add("broadcast", "input "+strconv.Itoa(i+1))
		}
		d.addColumns("partitionBy", side.Key...)
	}
	d.Add("keeps", mapped(p.Function.States, func(s processdef.State) string { return s.Name })...)
	d.addColumns("select", p.Output...)
	d.addColumns("eventTime", p.Time)
}
