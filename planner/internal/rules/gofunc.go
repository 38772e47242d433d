package rules

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/plan"
)

// requireMethods refuses a Go aggregate that lacks a method which its operator would call.
func requireMethods(c *Context, n plan.Node) plan.Node {
	var calls []plan.AggregateCall
	var whyRetract, whyMerge string
	switch n := n.(type) {
	case *plan.Aggregate:
		calls, whyRetract = n.Calls, c.whyInputRetracts(n.Input)
	case *plan.WindowAggregate:
		calls, whyRetract = n.Calls, c.whyInputRetracts(n.Input)
		if n.Window.Kind == plan.Session {
			whyMerge = "a row can join two SESSION windows into one"
		}
	case *plan.Over:
		// Any other OVER keeps its rows, and fills a frame anew.
		if calls = n.Calls; n.Time != plan.NoTime && n.Frame.Start != plan.UnboundedPreceding {
			whyRetract = "rows leave its OVER frame as that moves on"
		}
	}
	for _, call := range calls {
		if whyRetract != "" && !call.Retracts() {
			return c.refuse(call.Wrap(call.Go.Lacks("Retract", whyRetract)))
		}
		if whyMerge != "" && !call.Merges() {
			return c.refuse(call.Wrap(call.Go.Lacks("Merge", whyMerge)))
		}
	}
	return nil
}

func (c *Context) whyInputRetracts(input plan.Node) string {
	if !c.Of(input).Updating() {
		return ""
	}
	return "its input takes rows back, on account of " + c.causeOfUpdates(input)
}

// cannotMergeSlices reports whether windows overlap, and some call must so get each row once for each of them.
func cannotMergeSlices(window plan.Window, calls []plan.AggregateCall) bool {
	return (window.Kind == plan.Hop || window.Kind == plan.Cumulate) &&
		slices.ContainsFunc(calls, func(call plan.AggregateCall) bool { return !call.Merges() })
}
