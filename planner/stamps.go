package planner

import (
	"math"
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// stampWatermarks spares a process function that goes by event time a batch for each row. Where one watermark
// step alone gives the function its time, and serves nothing else, the watermarks can travel with the rows.
func stampWatermarks(graph plan.Graph) {
	readers := map[*plan.Step]int{}
	for _, step := range graph {
		for _, input := range step.Inputs {
			readers[input]++
		}
	}
	for _, step := range graph {
		process, ok := step.Node.(*plan.Process)
		if !ok || !process.Function.Timed() {
			continue
		}
		timed := func(side plan.ProcessSide) bool { return !side.Untimed }
		at := slices.IndexFunc(process.Sides, timed)
		if at < 0 || process.Sides[at].Broadcast() || slices.ContainsFunc(process.Sides[at+1:], timed) {
			continue
		}
		from := step.Inputs[at]
		for readers[from] == 1 && onlyPicks(from) {
			from = from.Inputs[0]
		}
		if watermark, ok := from.Node.(*plan.Watermark); ok && watermark.Reach == math.MaxInt64 && readers[from] == 1 && runsAlone(from) {
			stamper, stamped := *watermark, *process
			stamper.Stamps, stamped.Sides = true, slices.Clone(process.Sides)
			stamped.Sides[at].Stamper = &stamper
			from.Node, step.Node = &stamper, &stamped
		}
	}
}

func onlyPicks(step *plan.Step) bool {
	calc, ok := step.Node.(*plan.Calc)
	return ok && calc.OnlyPicks() && expr.IsBool(calc.Condition, true)
}

// runsAlone reports whether a step has one instance.
func runsAlone(step *plan.Step) bool {
	return len(step.Inputs) == 0 || step.Spread == plan.Single || step.Spread == plan.LikeInput && runsAlone(step.Inputs[0])
}
