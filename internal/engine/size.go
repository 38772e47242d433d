package engine

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/settings"
)

// What a job takes before it has any state grows with its plan, its parallelism and its batch size together.
const (
	maxInstances = 1 << 14
	maxQueues    = 1 << 20 // an exchange has one from each instance to each
	maxValues    = 1 << 29 // in one batch for each column and call of each instance
)

// checkSize refuses a job that would be too large to run.
func checkSize(graph plan.Graph, options settings.Settings) error {
	parallelism := int64(options.Parallelism)
	var instances, queues, vectors int64
	for _, step := range graph {
		instances += parallelism
		if step.Spread == plan.ByKey {
			queues += int64(len(step.Inputs)) * parallelism * parallelism
		}
		if len(step.Inputs) > 0 {
			vectors += int64(len(step.Node.Columns())+countCalls(step.Node)) * parallelism
		}
	}
	switch {
	case parallelism > 1 && (instances > maxInstances || queues > maxQueues):
		return diag.Errorf(diag.ErrLimit, "with %d steps, the job would have more than %d instances or %d queues; lower 'parallelism.default'",
			len(graph), maxInstances, maxQueues)
	case vectors*int64(options.BatchSize) > maxValues:
		return diag.Errorf(diag.ErrLimit, "the job would work on more than %d values at once; lower 'freshet.batch-size' or 'parallelism.default'", maxValues)
	}
	return nil
}

func countCalls(n plan.Node) (calls int) {
	for _, root := range plan.Exprs(n) {
		expr.Any(root, func(e expr.Expr) bool {
			if _, ok := e.(*expr.Call); ok {
				calls++
			}
			return false
		})
	}
	return calls
}
