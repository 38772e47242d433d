package window

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// NewAssign returns the operator of a window table function. It passes on each change once for each of
// its windows, late or not. Only for sessions does it keep rows, and emit them when the session closes.
func NewAssign(node *plan.AssignWindows, host op.Host, updating bool) dataflow.Operator {
	in := newInput(node.Input, &node.Window, host)
	if node.Window.Kind == plan.Session {
		return in.inItsTime(newSessions(in, node.Window.PartitionBy, newSessionRows(in, updating)))
	}
	return in.inItsTime(&assigner{input: in})
}

// NewAggregate returns an operator that takes a retract stream, and inserts a row for each window and
// group when the window closes. It keeps accumulators for each group of each open slice or session.
func NewAggregate(node *plan.WindowAggregate, host op.Host, updating bool) (dataflow.Operator, error) {
	in := newInput(node.Input, &node.Window, host)
	program, err := accumulate.Compile(node.Calls, in.layout, host.Env, updating)
	if err != nil {
		return nil, err
	}
	if node.Window.Kind == plan.Session {
		return in.inItsTime(newSessions(in, node.Keys, &sessionTotals{host: host, program: program, set: program.NewGroups()})), nil
	}
	s := &slicer{input: in, keys: node.Keys, program: program, watermark: dataflow.BeforeAll}
	s.track()
	return in.inItsTime(s), nil
}

// input is what every windowing operator knows of its rows.
type input struct {
	host   op.Host
	window *plan.Window
	grid   grid
	layout []*expr.Column
	time   int
}

func newInput(node plan.Node, window *plan.Window, host op.Host) input {
	layout := node.Columns()
	return input{host, window, newGrid(window.WindowShape, host.Env.Zone), layout, expr.IndexOf(layout, window.Time)}
}

func (in *input) inItsTime(operator op.Timed) dataflow.Operator {
	if !in.window.Processing {
		return operator
	}
	clocked := op.NewOnClock(in.host, operator, in.time)
	if in.window.Ticks {
		clocked.Tick = in.grid.nextTick
		clocked.Schedule()
	}
	return clocked
}

// times returns the time of each row. In batch mode the column may be any timestamp, NULLs and all.
func (in *input) times(batch *vec.Batch) ([]int64, error) {
	column := batch.Columns[in.time]
	if slices.Contains(column.Nulls, true) {
		return nil, diag.Errorf(diag.ErrBadValue, "%s cannot place a row whose %s is NULL", in.window.Kind, diag.Quote(in.window.Time.Name))
	}
	if column.Layout == vec.Int {
		return column.Ints, nil
	}
	times := make([]int64, batch.Len)
	for row := range times {
		times[row] = column.Get(row).Stamp().Micros()
	}
	return times, nil
}

// assigner adds a window's bounds to each row.
type assigner struct {
	input
	slices []int64
	rows   []int32
	bounds bounds
}

func (a *assigner) Process(_ int, batch *vec.Batch) error {
	times, err := a.times(batch)
	if err != nil {
		return err
	}
	a.slices = a.grid.slices(a.slices, times)
	var first, last int64
	for row, slice := range a.slices {
		if row == 0 || slice != a.slices[row-1] {
			first, last = a.grid.windowsOf(slice)
		}
		for end := first; end <= last; end += a.grid.Step {
			a.bounds.add(a.grid.startOf(end), end, a.grid.lastTime(end))
			if a.rows = append(a.rows, int32(row)); len(a.rows) >= a.host.BatchSize() && a.grid.Kind != plan.Tumble {
				a.flush(batch)
			}
		}
	}
	a.flush(batch)
	return nil
}

func (a *assigner) flush(batch *vec.Batch) {
	if a.grid.Kind != plan.Tumble {
		batch = batch.Take(a.rows)
	}
	a.host.Emit(&vec.Batch{Len: batch.Len, Columns: slices.Concat(batch.Columns, a.bounds.take()), Kinds: batch.Kinds})
	a.rows = a.rows[:0]
}

func (*assigner) Advance(watermark int64) (int64, error) { return watermark, nil }

func (*assigner) Due() (int64, bool) { return 0, false }

func (*assigner) StateSize() int { return 0 }
