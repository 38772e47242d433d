package planner

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// spread decides how a node's work is shared among instances. Stateless nodes follow their input,
// so the rows of one source keep their order up to the first keyed operator.
func spread(n plan.Node) (plan.Spread, [][]int) {
	var key []*expr.Column
	switch n := n.(type) {
	case *plan.Calc, *plan.Remember, *plan.Expand, *plan.Unnest, *plan.Watermark, *plan.Expiring, *plan.Lookup, *plan.Timeless:
		return plan.LikeInput, nil
	case *plan.Join:
		if len(n.Keys) > 0 {
			return plan.ByKey, [][]int{expr.Positions(n.Left.Columns(), n.KeyColumns(0)), expr.Positions(n.Right.Columns(), n.KeyColumns(1))}
		}
	case *plan.Process:
		keys := make([][]int, len(n.Sides))
		for i, side := range n.Sides {
			keys[i] = expr.Positions(side.Input.Columns(), side.Key)
		}
		return plan.ByKey, keys
	case *plan.Reencode:
		if n.How == plan.DropBefore || n.How == plan.BeforeToDelete {
			return plan.LikeInput, nil
		}
		// Normalize stays single, since a watermark may be computed from its rows in their order.
	case *plan.AssignWindows:
		if key = n.Window.PartitionBy; n.Window.Kind != plan.Session {
			return plan.LikeInput, nil
		}
	case *plan.Aggregate:
		key = n.Keys
	case *plan.WindowAggregate:
		key = n.Keys
	case *plan.Rank:
		key = n.PartitionBy
	case *plan.Match:
		key = n.PartitionBy
	case *plan.Over:
		key = n.PartitionBy
	}
	if len(key) == 0 {
		return plan.Single, nil
	}
	return plan.ByKey, [][]int{expr.Positions(n.Inputs()[0].Columns(), key)}
}

// unbounded reports whether nothing limits a step's state but the variety of its input.
func unbounded(step *plan.Step) bool {
	switch n := step.Node.(type) {
	case *plan.Aggregate:
		keepsValues := func(call plan.AggregateCall) bool { return call.KeepsValues(step.Updating(0)) }
		return n.Closing == nil && (len(n.Keys) > 0 && n.TTL == 0 || len(n.Keys) == 0 && slices.ContainsFunc(n.Calls, keepsValues))
	case *plan.Rank:
		return n.Closing == nil && n.TTL == 0 && (len(n.PartitionBy) > 0 || step.Updating(0) || n.Function != plan.RowNumber)
	case *plan.Join:
		return n.Temporal != nil || n.Regular() && (n.TTL[0] == 0 || n.TTL[1] == 0)
	case *plan.Over:
		endless := n.Frame.Start == plan.UnboundedPreceding
		keepsValues := func(call plan.AggregateCall) bool { return call.KeepsValues(false) }
		return n.Time == plan.NoTime || len(n.PartitionBy) > 0 && (endless || n.Frame.Rows) || endless && slices.ContainsFunc(n.Calls, keepsValues)
	case *plan.Reencode:
		return n.How == plan.Normalize || n.How == plan.Settle
	case *plan.Sort:
		return !n.ByEventTime && len(n.OrderBy) > 0 && n.Places.To == plan.NoLimit
	case *plan.Sink:
		return n.Conversion == plan.Materialize
	case *plan.Match:
		return n.Within == 0
	case *plan.Lookup:
		return step.Updating(0)
	case *plan.Process:
		return len(n.Function.States) > 0
	case *plan.Remember:
		return true
	}
	return false
}
