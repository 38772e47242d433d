package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// sliceWindows lets an aggregate assign rows to windows itself, so that it aggregates a row once
// however many windows hold it, and needs no rows to merge sessions.
//
//	Aggregate(key, window_start, window_end; AssignWindows(w, in)) => WindowAggregate(w, key; in)
//
// Nothing between the two may compute with the window's bounds, which do not exist there any more.
func sliceWindows(c *Context, aggregate *plan.Aggregate) plan.Node {
	h, ok := hoistWindow(aggregate.Input)
	if !ok || c.Batch || h.uses(plan.Exprs(&plan.Aggregate{Calls: aggregate.Calls})...) || cannotMergeSlices(h.window, aggregate.Calls) {
		return nil
	}
	sliced := &plan.WindowAggregate{Input: h.input, Window: h.window, Calls: aggregate.Calls}
	project, grouped := plan.Keep(sliced, plan.CallOutputs(aggregate.Calls)), expr.ColumnSet{}
	for _, key := range aggregate.Keys {
		if bound := h.bounds[key.ID]; bound != nil {
			grouped.Add(bound)
			project.Add(key, bound)
		} else {
			sliced.Keys = append(sliced.Keys, key)
			project.Add(key, key)
		}
	}
	keys, partition := expr.SetOf(sliced.Keys...), expr.SetOf(h.window.PartitionBy...)
	if !grouped.Has(h.window.Start) || !grouped.Has(h.window.End) ||
		h.window.Kind == plan.Session && (len(keys) != len(partition) || !keys.SubsetOf(partition)) {
		return nil
	}
	return project
}

// hoisted is a plan with its window assignment taken out.
type hoisted struct {
	input  plan.Node
	window plan.Window
	bounds map[expr.ColumnID]*expr.Column // the window's own column for each that is gone
}

func (h hoisted) uses(exprs ...expr.Expr) bool {
	for id := range expr.ColumnsOf(exprs...) {
		if h.bounds[id] != nil {
			return true
		}
	}
	return false
}

func hoistWindow(n plan.Node) (h hoisted, ok bool) {
	switch n := n.(type) {
	case *plan.AssignWindows:
		h = hoisted{n.Input, n.Window, expr.SetOf(n.Window.Bounds()...)}
		return h, true
	case *plan.Filter, *plan.Expand:
		// As in Flink, sessions are then made of only the rows that pass a filter.
		if h, ok = hoistWindow(n.Inputs()[0]); ok && !h.uses(plan.Exprs(n)...) {
			h.input = plan.WithInputs(n, h.input)
			return h, true
		}
	case *plan.Project:
		if h, ok = hoistWindow(n.Input); ok {
			return h.through(n)
		}
	}
	return h, false
}

func (h hoisted) through(project *plan.Project) (hoisted, bool) {
	below := &plan.Project{Input: h.input}
	for i, e := range project.Exprs {
		if column, ok := e.(*expr.Column); ok && h.uses(e) {
			h.bounds[project.Output[i].ID] = h.bounds[column.ID]
		} else if h.uses(e) {
			return h, false
		} else {
			below.Add(project.Output[i], e)
		}
	}
	for _, column := range append(slices.Clip(h.window.PartitionBy), h.window.Time) {
		if expr.IndexOf(below.Output, column) < 0 {
			below.Add(column, column)
		}
	}
	h.input = below
	return h, true
}

// timeOf returns the kind of time attribute that a column of a node is, and refuses one that is none.
// In batch mode any timestamp serves as event time, since no row is ever late.
func (c *Context) timeOf(n plan.Node, column *expr.Column, at diag.Pos, user string) plan.TimeKind {
	time := c.Of(n).Roles[column.ID].Time
	switch {
	case time != plan.NoTime:
		return time
	case !c.Batch:
		c.refuse(plan.NotTimeAttribute(at, user, column))
	}
	return plan.EventTime
}

// resolveWindowTime finds which kind of time a window is in.
func resolveWindowTime(c *Context, n plan.Node) plan.Node {
	resolved := n.Map(plan.Mapper{})
	window := plan.WindowOf(resolved)
	if window == nil || window.Processing {
		return nil
	}
	input := n.Inputs()[0]
	if window.Processing = c.timeOf(input, window.Time, window.Pos, window.Kind.String()) == plan.ProcessingTime; !window.Processing {
		return nil
	}
	if c.Of(input).Updating() {
		return c.refuse(window.Pos.Errorf("a window in processing time needs an insert-only input, " +
			"since a retraction would fall in another window than its row"))
	}
	return resolved
}

// checkCurrentWatermark refuses CURRENT_WATERMARK of a column that has none.
func checkCurrentWatermark(c *Context, n plan.Node) plan.Node {
	for _, call := range currentWatermarks(n) {
		column, _ := call.Args[0].(*expr.Column)
		if column == nil || !slices.ContainsFunc(n.Inputs(), func(input plan.Node) bool { return c.Of(input).Roles[column.ID].Time == plan.EventTime }) {
			return c.refuse(diag.Errorf(diag.ErrInvalid, "%s needs an event time, and %s is none; declare a WATERMARK for it",
				plan.CurrentWatermark, plan.Spell(call.Args[0])))
		}
	}
	return nil
}

func currentWatermarks(n plan.Node) (calls []*expr.Call) {
	for _, e := range plan.Exprs(n) {
		expr.Any(e, func(e expr.Expr) bool {
			if call, ok := expr.AsCall(e, plan.CurrentWatermark); ok {
				calls = append(calls, call)
			}
			return false
		})
	}
	return calls
}

// closing returns how the windows of a node's rows close, if both bounds are among keys, or else nil.
func (c *Context) closing(n plan.Node, keys []*expr.Column) *plan.Closing {
	roles := c.Of(n).Roles
	if end := roles.WindowEnd(keys); end != nil {
		return &plan.Closing{End: end, Local: roles[end.ID].Shape.Local}
	}
	return nil
}

// closeWindowAggregate emits each group once, when its window closes, if rows are grouped by their window.
func closeWindowAggregate(c *Context, aggregate *plan.Aggregate) plan.Node {
	closed := *aggregate
	if closed.Closing, closed.TTL = c.closing(aggregate.Input, aggregate.Keys), 0; aggregate.Closing != nil || closed.Closing == nil {
		return nil
	}
	return &closed
}

// closeWindowRank does the same for a Top-N or a deduplication within windows.
func closeWindowRank(c *Context, rank *plan.Rank) plan.Node {
	closed := *rank
	if closed.Closing, closed.TTL = c.closing(rank.Input, rank.PartitionBy), 0; rank.Closing != nil || closed.Closing == nil {
		return nil
	}
	return &closed
}

// closeWindowJoin forgets each window's rows when it closes, if a join's keys pair rows of the same window.
func closeWindowJoin(c *Context, join *plan.Join) plan.Node {
	left, right := c.Of(join.Left), c.Of(join.Right)
	var bounds []*expr.Column
	for _, key := range join.Keys {
		if left.Roles[key.Left.ID] == right.Roles[key.Right.ID] {
			bounds = append(bounds, key.Left)
		}
	}
	closed := *join
	if closed.Closing, closed.TTL = c.closing(join.Left, bounds), [2]plan.TTL{}; !join.Regular() || closed.Closing == nil {
		return nil
	}
	return &closed
}
