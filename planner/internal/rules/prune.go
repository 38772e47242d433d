package rules

import (
	"math"
	"slices"

	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// pruneColumns removes every column that nothing above needs, down into the sources' parsers,
// and every watermark that nothing above listens to.
func pruneColumns(c *Context, sink *plan.Sink) plan.Node {
	return c.final(c.prune(sink, needs{columns: expr.ColumnSet{}}))
}

// needs is what the nodes above ask of a node's output.
type needs struct {
	columns    expr.ColumnSet
	watermarks bool
	reach      int64 // as in [plan.Watermark]
}

// prune returns a node with exactly the needed columns.
func (c *Context) prune(n plan.Node, need needs) plan.Node {
	if watermark, ok := n.(*plan.Watermark); ok && (c.Batch || !need.watermarks && watermark.Source.Timing.MaxAhead == 0) {
		return c.prune(watermark.Input, need)
	}
	n = narrowed(n, need)
	if over, ok := n.(*plan.Over); ok && len(over.Calls) == 0 {
		return c.prune(over.Input, need)
	}
	below := need.below(n)
	n = plan.MapInputs(n, func(input plan.Node) plan.Node { return c.prune(input, below) })
	return plan.Keep(n, wanted(n.Columns(), need.columns)).Simplest()
}

func wanted(columns []*expr.Column, need expr.ColumnSet) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column *expr.Column) bool { return !need.Has(column) })
}

// alongside keeps the items that stand at the positions of needed columns.
func alongside[T any](items []T, columns []*expr.Column, need expr.ColumnSet) []T {
	var kept []T
	for i, column := range columns {
		if need.Has(column) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func wantedCalls(calls []plan.AggregateCall, need expr.ColumnSet) []plan.AggregateCall {
	return alongside(calls, plan.CallOutputs(calls), need)
}

// narrowed returns a copy of n that itself computes no more than is needed.
func narrowed(n plan.Node, need needs) plan.Node {
	columns := need.columns
	if scan, ok := n.(*plan.Scan); ok {
		return &plan.Scan{Source: scan.Source, Positions: alongside(scan.Positions, scan.Output, columns), Output: wanted(scan.Output, columns)}
	}
	n = n.Map(plan.Mapper{})
	switch n := n.(type) {
	case *plan.Values:
		for i, row := range n.Rows {
			n.Rows[i] = alongside(row, n.Output, columns)
		}
		n.Output = wanted(n.Output, columns)
	case *plan.Project:
		n.Exprs, n.Output = alongside(n.Exprs, n.Output, columns), wanted(n.Output, columns)
	case *plan.Union:
		for i, branch := range n.Branches {
			n.Branches[i].Values = alongside(branch.Values, n.Output, columns)
		}
		n.Output = wanted(n.Output, columns)
	case *plan.Aggregate:
		n.Calls = wantedCalls(n.Calls, columns)
	case *plan.WindowAggregate:
		n.Calls = wantedCalls(n.Calls, columns)
	case *plan.Over:
		n.Calls = wantedCalls(n.Calls, columns)
	case *plan.Rank:
		if n.Number != nil && !columns.Has(n.Number) {
			n.Number = nil
		}
	case *plan.Join:
		n.Select = append([]*expr.Column{}, wanted(n.Columns(), columns)...)
	case *plan.Lookup:
		narrowLookup(n, columns)
	case *plan.Watermark:
		n.Reach = need.reach
	case *plan.Process:
		n.Reach = need.reach
	}
	if window := plan.WindowOf(n); window != nil {
		window.Ticks = window.Processing && need.watermarks
		window.Lingers = window.Kind == plan.Session && !window.Processing && plan.Any(n.Inputs()[0], plan.ReadsWatermarks)
	}
	return n
}

// below returns what a node needs of its inputs.
func (need needs) below(n plan.Node) needs {
	below := needs{columns: expr.ColumnsOf(plan.Exprs(n)...), watermarks: need.watermarks || plan.ReadsWatermarks(n), reach: need.reach}
	switch n.(type) {
	case *plan.Project, *plan.Union, *plan.Aggregate, *plan.WindowAggregate, *plan.Match, *plan.Process:
	default:
		below.columns = below.columns.Union(need.columns)
	}
	if window := plan.WindowOf(n); window != nil && window.Processing {
		below.watermarks, below.reach = false, 0
	} else if window != nil && window.Kind == plan.Session {
		// A row at the very end of a session joins it, unless the watermark has just closed it.
		below.reach = max(below.reach, datetime.Millisecond)
	}
	if _, timeless := n.(*plan.Timeless); timeless {
		below.watermarks, below.reach = false, 0
	}
	process, isProcess := n.(*plan.Process)
	if isProcess {
		below.watermarks, below.reach = false, 0
	}
	// A timer can be for any time, so any row may depend on whether the watermark has come before it.
	if currentWatermarks(n) != nil || isProcess && process.Function.Timed() {
		below.watermarks, below.reach = true, math.MaxInt64
	}
	return below
}
