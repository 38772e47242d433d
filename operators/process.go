package operators

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// routeProcess completes the edges into a process function.
func (b *builder) routeProcess(node *plan.Process, stage *dataflow.Stage) {
	stage.Remedy = "give its state a TTL, with a timer that clears it"
	for i, side := range node.Sides {
		edge := &stage.Inputs[i]
		if side.Broadcast() && edge.From.Parallelism > 1 {
			// Every instance must get the rows in the same order, or their broadcast states would differ.
			gather := &dataflow.Stage{Name: "Gather", Parallelism: 1, Inputs: []dataflow.Edge{*edge}, New: newRelay}
			*edge = dataflow.Edge{From: b.stage(gather).From, Fields: edge.Fields}
		}
		if side.Stamper != nil {
			edge.Columns = append(edge.Columns, len(side.Stamper.Columns()))
		}
		edge.Broadcast, edge.Untimed = side.Broadcast(), side.Untimed
	}
}

// relay passes rows on.
type relay struct{ *dataflow.Context }

func newRelay(context *dataflow.Context) (dataflow.Operator, error) { return relay{context}, nil }

func (r relay) Process(_ int, batch *vec.Batch) error {
	r.Emit(batch)
	return nil
}
