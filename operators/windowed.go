package operators

import (
	"cmp"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/aggregate"
	"github.com/freshet-sql/freshet/operators/internal/join"
	"github.com/freshet-sql/freshet/operators/internal/op"
	"github.com/freshet-sql/freshet/operators/internal/rank"
	"github.com/freshet-sql/freshet/operators/internal/reencode"
	"github.com/freshet-sql/freshet/operators/internal/window"
)

// An aggregate, a rank or a join within windows is the usual operator, run once for each window.

func newWindowAggregate(node *plan.Aggregate, host op.Host, updating bool) (dataflow.Operator, error) {
	host.Release = plan.AtEnd
	instance, err := aggregate.Compile(node, host, updating)
	end := expr.IndexOf(node.Input.Columns(), node.Closing.End)
	return window.NewClosing(node.Closing, host, func(scope *state.Journal) window.Inner { return instance(scope) }, end), err
}

func newWindowRank(node *plan.Rank, host op.Host, updating bool) dataflow.Operator {
	host.Release = plan.AtEnd
	instance, end := rank.Compile(node, host, updating), expr.IndexOf(node.Input.Columns(), node.Closing.End)
	return window.NewClosing(node.Closing, host, func(scope *state.Journal) window.Inner { return instance(scope) }, end)
}

func newWindowJoin(node *plan.Join, host op.Host, updating [2]bool) (dataflow.Operator, error) {
	var joined []*vec.Batch
	inner := host
	inner.Journal = nil
	// An inner join of inserts never takes a row back, so there is nothing to settle.
	held := host.Journal == nil && node.Kind == plan.InnerJoin && updating == [2]bool{}
	if !held {
		inner.Emit = func(batch *vec.Batch) { joined = append(joined, batch) }
	}
	instance, err := join.Compile(node, inner, updating)
	key := node.Keys[expr.IndexOf(node.KeyColumns(0), node.Closing.End)]
	settled := func() settledJoin {
		return settledJoin{instance(), reencode.NewSettle(node.Columns(), host), &joined}
	}
	newInner := func(scope *state.Journal) window.Inner {
		if held {
			return join.NewHeld(host.Pool(), instance)
		}
		if scope == nil {
			return settled()
		}
		scoped := host
		scoped.Journal = scope
		return join.NewDeferred(node, scoped, updating, func() join.Final { return settled() })
	}
	return window.NewClosing(node.Closing, host, newInner, expr.IndexOf(node.Left.Columns(), key.Left), expr.IndexOf(node.Right.Columns(), key.Right)), err
}

// settledJoin holds back a join's changes, and emits the rows that are left at the end.
type settledJoin struct {
	join *join.Regular
	*reencode.Settle
	joined *[]*vec.Batch // where join emits
}

func (s settledJoin) Process(input int, batch *vec.Batch) error {
	err := s.join.Process(input, batch)
	for _, changes := range *s.joined {
		err = cmp.Or(err, s.Settle.Process(0, changes))
	}
	*s.joined = nil
	return err
}

func (s settledJoin) StateSize() int { return s.join.StateSize() + s.Settle.StateSize() }

func (s settledJoin) StateBytes() int { return s.join.StateBytes() + s.Settle.StateBytes() }
