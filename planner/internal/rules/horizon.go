package rules

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// HorizonOf recognises a join of rows to the results of the windows that they lie in, as by
//
//	r.ts >= w.window_start
//
// A window aggregate emits no window that its watermark has closed, so an older row is of no more use. It is not
// an interval join: ts need not be a time attribute, and a row that comes late still meets the windows before it.
// Both inputs must only insert, since a retraction would look for the rows that are gone.
func HorizonOf(step *plan.Step) *plan.Horizon {
	join, ok := step.Node.(*plan.Join)
	if !ok || !join.Regular() || join.TTL != [2]plan.TTL{} || step.Updating(0) || step.Updating(1) {
		return nil
	}
	for _, conjunct := range expr.Conjuncts(join.Condition) {
		operator, later, earlier, _ := comparison(conjunct)
		if operator == "<" || operator == "<=" {
			later, earlier = earlier, later
		} else if operator != ">" && operator != ">=" {
			continue
		}
		time, timeShift := shiftedColumn(later)
		bound, boundShift := shiftedColumn(earlier)
		if time == nil || bound == nil || time.DataType.ID != changelog.TypeTimestamp || vec.LayoutOf(time.DataType) != vec.Int {
			continue
		}
		for input, rows := range join.Inputs() {
			at := expr.IndexOf(rows.Columns(), time)
			lag, ok := windowLag(step.Inputs[1-input], expr.IndexOf(join.Inputs()[1-input].Columns(), bound))
			if ok && at >= 0 {
				// The second covers whatever a sum loses to the precision of its type.
				return &plan.Horizon{Input: input, Time: at, Reach: lag + timeShift.most - boundShift.least + datetime.Second}
			}
		}
	}
	return nil
}

// windowLag returns how far a column of a step can be behind its watermark, if it is a bound of windows that have just closed.
func windowLag(step *plan.Step, position int) (lag int64, ok bool) {
	if position < 0 {
		return 0, false
	}
	switch n := step.Node.(type) {
	case *plan.Calc:
		if column, ok := n.Exprs[position].(*expr.Column); ok {
			return windowLag(step.Inputs[0], expr.IndexOf(n.Input.Columns(), column))
		}
	case *plan.WindowAggregate:
		window, column := &n.Window, n.Columns()[position]
		onGrid := window.Kind != plan.Session && !window.Local && !window.Processing
		if column.ID == window.Start.ID {
			return window.Size, onGrid
		}
		return 0, onGrid && column.ID == window.End.ID
	}
	return 0, false
}
