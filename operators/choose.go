package operators

import (
	"fmt"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/operators/internal/aggregate"
	"github.com/freshet-sql/freshet/operators/internal/calc"
	"github.com/freshet-sql/freshet/operators/internal/join"
	"github.com/freshet-sql/freshet/operators/internal/keyed"
	"github.com/freshet-sql/freshet/operators/internal/op"
	"github.com/freshet-sql/freshet/operators/internal/rank"
	"github.com/freshet-sql/freshet/operators/internal/reencode"
	"github.com/freshet-sql/freshet/operators/internal/watermark"
	"github.com/freshet-sql/freshet/operators/internal/window"
)

// newOperator makes one instance of the operator for a step.
func newOperator(step *plan.Step, host op.Host) (dataflow.Operator, error) {
	switch n := step.Node.(type) {
	case *plan.Calc:
		return calc.New(n, host)
	case *plan.Union:
		return calc.NewUnion(n, host), nil
	case *plan.Expand:
		return calc.NewExpand(n, host)
	case *plan.Unnest:
		return calc.NewUnnest(n, host)
	case *plan.Remember:
		return calc.NewRemember(n, host)
	case *plan.Watermark:
		return watermark.New(n, host)
	case *plan.Reencode:
		return newReencoder(n, host), nil
	case *plan.Aggregate:
		return newAggregate(n, host, step.Updating(0))
	case *plan.Rank:
		return newRank(n, host, step.Updating(0)), nil
	case *plan.AssignWindows:
		return window.NewAssign(n, host, step.Updating(0)), nil
	case *plan.WindowAggregate:
		return window.NewAggregate(n, host, step.Updating(0))
	case *plan.Expiring:
		return window.NewExpiring(n, host)
	case *plan.Sort:
		if n.ByEventTime {
			return window.NewSort(n, host), nil
		}
		return rank.NewSort(n, host), nil
	case *plan.Over:
		return newOver(n, host, step.Updating(0))
	case *plan.Match:
		return newMatch(n, host)
	case *plan.Process:
		return keyed.New(n, host)
	case *plan.Lookup:
		return join.NewLookup(n, host, step.Updating(0))
	case *plan.Timeless:
		return join.NewTimeless(host), nil
	case *plan.Join:
		return newJoin(n, host, [2]bool{step.Updating(0), step.Updating(1)}, step.Horizon)
	}
	return nil, fmt.Errorf("internal error: no operator runs %s", step.Title())
}

func newReencoder(node *plan.Reencode, host op.Host) dataflow.Operator {
	switch layout := node.Columns(); node.How {
	case plan.Normalize:
		return reencode.NewNormalize(layout, node.Key, host)
	case plan.BeforeToDelete:
		return reencode.NewToUpserts(layout, node.Key, host)
	case plan.Settle:
		return reencode.NewSettle(layout, host)
	}
	return reencode.NewDropBefore(host)
}

func newAggregate(node *plan.Aggregate, host op.Host, updating bool) (dataflow.Operator, error) {
	if node.Closing != nil {
		return newWindowAggregate(node, host, updating)
	}
	instance, err := aggregate.Compile(node, host, updating)
	if err != nil {
		return nil, err
	}
	return instance(host.Journal), nil
}

func newRank(node *plan.Rank, host op.Host, updating bool) dataflow.Operator {
	if node.Closing != nil {
		return newWindowRank(node, host, updating)
	}
	return rank.Compile(node, host, updating)(host.Journal)
}

func newJoin(node *plan.Join, host op.Host, updating [2]bool, horizon *plan.Horizon) (dataflow.Operator, error) {
	if node.Interval != nil || node.Temporal != nil {
		return newTimeJoin(node, host, updating)
	}
	if node.Closing != nil {
		return newWindowJoin(node, host, updating)
	}
	instance, err := join.Compile(node, host, updating)
	if err != nil {
		return nil, err
	}
	regular := instance()
	// With checkpoints every row stays, so that a changed view can be computed again from them.
	if horizon != nil && host.Journal == nil {
		regular.ForgetBehind(*horizon)
	}
	return regular, nil
}
