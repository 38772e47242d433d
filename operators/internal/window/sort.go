package window

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// sorter holds each row of an insert-only input until the watermark has passed it.
type sorter struct {
	dataflow.Keeper
	host      op.Host
	dropsLate bool
	time      int
	pending   *op.Pending
	// watermark is the input's, and emitted the time of the last row that went out.
	watermark, emitted int64
}

// NewSort returns the operator for ORDER BY on event time. A row behind the watermark is still emitted,
// with the next watermark, if that keeps the order.
func NewSort(node *plan.Sort, host op.Host) dataflow.Operator {
	layout, time := node.Columns(), node.OrderBy[0].Column
	s := &sorter{
		host: host, dropsLate: node.DropsLate, time: expr.IndexOf(layout, time),
		pending:   op.NewPending(host, layout, time, plan.SortKeys(layout, node.OrderBy[1:])),
		watermark: dataflow.BeforeAll, emitted: dataflow.BeforeAll,
	}
	s.track()
	return s
}

func (s *sorter) Process(_ int, batch *vec.Batch) error {
	s.pending.Add(batch, func(row int, time int64) bool {
		late := time <= s.emitted
		if s.dropsLate {
			late = time < s.watermark
		}
		if late {
			s.host.Drop(dataflow.Late, 0, batch, row)
		}
		return !late
	})
	return nil
}

func (s *sorter) Advance(watermark int64) (int64, error) {
	s.watermark = watermark
	return watermark, s.pending.Release(watermark, func(batch *vec.Batch) error {
		s.emitted = batch.Columns[s.time].Ints[batch.Len-1]
		s.host.Emit(batch)
		return nil
	})
}

func (s *sorter) StateSize() int { return s.pending.Len() }
