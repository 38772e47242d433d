package over

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Stored is what a window's operator puts in checkpoints, for its shape.
type Stored struct {
	// Rows means rows of the input, and Frames the operands of those that have yet to enter or leave a frame.
	Rows, Frames bool
	// Added is the values that it keeps of a row beside or instead of the input's columns.
	Added []expr.Expr
	// Calls is those with state of their own: first aggregates, then LAG.
	Calls []plan.AggregateCall
}

// Stores describes the state of a window over a stream.
func Stores(node *plan.Over) Stored {
	if node.Time == plan.NoTime {
		read := gather(node, needs{order: node.OrderBy, findsEnds: true})
		return Stored{Rows: true, Added: append(read.exprs, plan.AsExprs(plan.CallOutputs(node.Calls))...)}
	}
	read := gather(node, sliderNeeds(node))
	stored := Stored{Rows: !takesRowsAsTheyCome(node)}
	if len(read.aggregates) > 0 && (node.Frame.Start != plan.UnboundedPreceding || node.Frame.End != 0) {
		stored.Frames, stored.Added = true, read.exprs
	}
	// The aggregates of a frame with a start follow from its rows.
	if node.Frame.Start == plan.UnboundedPreceding {
		stored.Calls = read.callsOf(node, aggregated)
	}
	stored.Calls = append(stored.Calls, read.callsOf(node, shifted)...)
	return stored
}

func (r *reading) callsOf(node *plan.Over, function function) (calls []plan.AggregateCall) {
	for i, call := range r.list {
		if call.function == function {
			calls = append(calls, node.Calls[i])
		}
	}
	return calls
}
