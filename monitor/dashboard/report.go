package dashboard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// report is what the page's script draws.
type report struct {
	Memory    int64            `json:"memory"`
	Budget    int64            `json:"budget"`
	Tables    map[string]int64 `json:"tables"`
	Dataflows []dataflow       `json:"dataflows"`
}

type dataflow struct {
	// Shape stays the same for as long as the dataflow runs. The script draws it once, and then fills in the rest.
	Shape     shape     `json:"shape"`
	State     string    `json:"state"`
	Notes     []string  `json:"notes"`
	Operators []figures `json:"operators"`
}

type shape struct {
	Kind      freshet.DataflowKind `json:"kind"`
	Name      string               `json:"name"`
	SQL       string               `json:"sql"`
	Budget    int64                `json:"budget"`
	Operators []label              `json:"operators"`
	layout
}

type label struct {
	Name        string `json:"name"`
	Parallelism int    `json:"parallelism"`
	Encoding    string `json:"encoding"`
	Kinds       string `json:"kinds"`
}

type figures struct {
	RowsIn     int64   `json:"rowsIn"`
	RowsOut    int64   `json:"rowsOut"`
	StateRows  int64   `json:"stateRows"`
	StateBytes int64   `json:"stateBytes"`
	Late       int64   `json:"late"`
	Dropped    int64   `json:"dropped"` // for other reasons
	Blocked    float64 `json:"blocked"` // in seconds
	Watermark  string  `json:"watermark"`
	Idle       bool    `json:"idle"`
	HeldBackBy int     `json:"heldBackBy"` // an operator's position, or -1
}

func describe(status freshet.EngineStatus) report {
	r := report{Memory: status.MemoryBytes, Budget: status.MemoryBudget, Tables: status.TableBytes}
	for _, flow := range status.Dataflows {
		r.Dataflows = append(r.Dataflows, describeDataflow(flow))
	}
	return r
}

// graph is the operators of a dataflow, each after its inputs.
type graph []freshet.OperatorStatus

func (g graph) position(name string) int {
	return slices.IndexFunc(g, func(operator freshet.OperatorStatus) bool { return operator.Name == name })
}

func describeDataflow(flow freshet.DataflowStatus) dataflow {
	d := dataflow{Shape: shape{Kind: flow.Kind, Name: flow.Name, SQL: unindent(flow.SQL), Budget: flow.MemoryBudget}, State: "running"}
	g, inputs := graph(flow.Operators), make([][]int, len(flow.Operators))
	for i, operator := range g {
		for _, input := range operator.Inputs {
			inputs[i] = append(inputs[i], g.position(input))
		}
		d.Shape.Operators = append(d.Shape.Operators, label{operator.Name, operator.Parallelism, encodingOf(operator.Mode), operator.Mode.String()})
		d.Operators = append(d.Operators, g.figuresOf(operator))
		if operator.HeldBackBy != "" {
			d.Notes = append(d.Notes, g.explainWait(operator))
		}
	}
	d.Shape.layout = arrange(inputs)
	if flow.Err != nil {
		d.State, d.Notes = "failed", []string{explainFailure(flow.Err)}
	} else if !flow.Running {
		d.State = "complete"
	}
	return d
}

func (g graph) figuresOf(operator freshet.OperatorStatus) figures {
	f := figures{
		RowsIn: operator.RowsIn, RowsOut: operator.RowsOut, StateRows: operator.StateRows, StateBytes: operator.StateBytes,
		Blocked: operator.Blocked.Seconds(), Idle: operator.Idle, HeldBackBy: g.position(operator.HeldBackBy),
	}
	for reason, count := range operator.Dropped {
		if reason == freshet.DropLate {
			f.Late = count
		} else {
			f.Dropped += count
		}
	}
	if !operator.Watermark.IsZero() {
		f.Watermark = operator.Watermark.Format("2006-01-02 15:04:05.000")
	}
	return f
}

func encodingOf(mode changelog.Mode) string {
	switch {
	case mode == changelog.Append:
		return "append"
	case mode.Has(changelog.UpdateBefore):
		return "retract"
	}
	return "upsert"
}

// explainWait says which input holds an operator's watermark back, and where that input's rows come from.
func (g graph) explainWait(operator freshet.OperatorStatus) string {
	input := g[g.position(operator.HeldBackBy)]
	text := fmt.Sprintf("The watermark of %s is held back by %s", operator.Name, input.Name)
	if origin := g.origin(input); origin != input.Name {
		text += " (from " + origin + ")"
	}
	if input.Watermark.IsZero() {
		return text + ", which has no watermark yet."
	}
	furthest := input.Watermark
	for _, name := range operator.Inputs {
		if other := g[g.position(name)].Watermark; other.After(furthest) {
			furthest = other
		}
	}
	return fmt.Sprintf("%s, which is %v behind.", text, furthest.Sub(input.Watermark).Round(time.Millisecond))
}

// origin follows an operator's slowest inputs as far as there is one.
func (g graph) origin(operator freshet.OperatorStatus) string {
	switch {
	case operator.HeldBackBy != "":
		return g.origin(g[g.position(operator.HeldBackBy)])
	case len(operator.Inputs) == 1:
		return g.origin(g[g.position(operator.Inputs[0])])
	}
	return operator.Name
}

// explainFailure gives only the class of an error, since its message may quote a row or a table's options.
func explainFailure(err error) string {
	cause := ""
	switch {
	case errors.Is(err, freshet.ErrLimit):
		cause = " at a limit, such as a memory budget"
	case errors.Is(err, freshet.ErrBadValue):
		cause = " on a bad value"
	}
	return "It failed" + cause + ". Reading it gives the error."
}

// unindent removes what the lines after the first have in common, as they do in a Go string literal.
func unindent(sql string) string {
	lines := strings.Split(sql, "\n")
	common := len(sql)
	for _, line := range lines[1:] {
		common = min(common, len(line)-len(strings.TrimLeft(line, " \t")))
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = lines[i][common:]
	}
	return strings.Join(lines, "\n")
}
