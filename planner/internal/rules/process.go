package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/processdef"
)

// resolveProcess refuses the inputs that a Go function cannot take, and finds what it must wait for:
// the watermarks of the inputs that have an event time, and the first rows of the broadcast one.
func resolveProcess(c *Context, process *plan.Process) plan.Node {
	if process.Resolved {
		return nil
	}
	refuse := func(format string, args ...any) plan.Node {
		return c.refuse(processdef.Named(process.Name, diag.Errorf(diag.ErrInvalid, format, args...)))
	}
	resolved, anyTimed := *process, false
	resolved.Sides, resolved.Resolved = slices.Clone(process.Sides), true
	for i := range resolved.Sides {
		side := &resolved.Sides[i]
		input := c.Of(side.Input)
		switch {
		case input.Updating() && c.Batch:
			side.Input = &plan.Reencode{Input: side.Input, How: plan.Settle}
		case input.Updating() && !process.Function.Inputs[i].Updates:
			return refuse("OnRow takes only inserts, but the rows of input %d are updated because of %s; use OnChange", i+1, c.causeOfUpdates(side.Input))
		}
		if side.Broadcast() {
			resolved.Loading = loadingOf(side.Input)
		}
		isEventTime := func(column *expr.Column) bool { return input.Roles[column.ID].Time == plan.EventTime }
		side.Untimed = process.Function.Timed() && !c.Batch && !slices.ContainsFunc(side.Values, isEventTime)
		anyTimed = anyTimed || !side.Untimed
	}
	if !anyTimed {
		return refuse("it goes by event time, but no input has a column that is one; declare a WATERMARK, and select its column")
	}
	return &resolved
}
