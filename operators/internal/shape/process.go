package shape

import (
	"strconv"

	"github.com/freshet-sql/freshet/internal/plan"
)

// process describes a Go function by what it declares, since its code cannot be compared.
func (d *describer) process(n *plan.Process) {
	d.shape.Kind = "process"
	d.trait("function", n.Name)
	for i, side := range n.Sides {
		d.shape.Inputs[i].Key = d.columns(side.Key)
	}
	for _, state := range n.Function.States {
		d.trait("state "+strconv.QuoteToASCII(state.Name), state.Layout)
	}
	d.traitIf(n.Function.EventTimers, "handler of event timers", "declared")
	d.traitIf(n.Function.ProcessingTimers, "handler of processing timers", "declared")
}
