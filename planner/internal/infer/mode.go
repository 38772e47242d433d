package infer

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/plan"
)

const (
	insertsAndDeletes = changelog.Append | 1<<changelog.Delete
	insertsAndUpdates = changelog.Retract &^ (1 << changelog.Delete)
)

func mode(n plan.Node, inputs []*Properties, batch bool) changelog.Mode {
	passed := changelog.Append
	for _, input := range inputs {
		passed |= input.Mode
	}
	if emitsOnce(n, batch) {
		return changelog.Append
	}
	switch n := n.(type) {
	case *plan.Scan:
		return n.Source.Mode
	case *plan.Aggregate:
		if n.Auxiliary {
			return onlyIf(passed != changelog.Append, insertsAndDeletes)
		}
		return updates(passed, n.OmitBefore)
	case *plan.Rank:
		return rankMode(n, passed)
	case *plan.Join:
		return joinMode(n, inputs[0].Mode, passed)
	case *plan.Over:
		return changelog.Retract
	case *plan.Expiring:
		return passed | insertsAndDeletes
	case *plan.Reencode:
		withoutBefore := passed.Without(changelog.UpdateBefore)
		return [...]changelog.Mode{
			plan.Normalize: changelog.Retract, plan.DropBefore: withoutBefore,
			plan.BeforeToDelete: withoutBefore.With(changelog.Delete), plan.Settle: changelog.Append,
		}[n.How]
	case *plan.Sink:
		return 0
	}
	return passed
}

// emitsOnce reports whether a node waits until each row of its output is final.
func emitsOnce(n plan.Node, batch bool) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return batch || n.Closing != nil
	case *plan.Rank:
		return batch || n.Closing != nil
	case *plan.Over:
		return batch || n.Time != plan.NoTime
	case *plan.Join:
		return n.Closing != nil || n.Interval != nil
	case *plan.AssignWindows:
		return n.Window.Kind == plan.Session
	case *plan.WindowAggregate, *plan.Match, *plan.Process:
		return true
	}
	return false
}

func onlyIf(condition bool, m changelog.Mode) changelog.Mode {
	if condition {
		return m
	}
	return changelog.Append
}

// updates is the mode of an operator that keeps one row for each key, and loses one only if its input does.
func updates(input changelog.Mode, omitBefore bool) changelog.Mode {
	m := insertsAndUpdates | onlyIf(input != changelog.Append, insertsAndDeletes)
	if omitBefore {
		return m.Without(changelog.UpdateBefore)
	}
	return m
}

func rankMode(n *plan.Rank, input changelog.Mode) changelog.Mode {
	switch {
	case input == changelog.Append && len(n.OrderBy) == 0 && !n.LaterFirst:
		return changelog.Append // a later row can displace no earlier one
	case n.Positional():
		return updates(input, n.OmitBefore)
	}
	return insertsAndDeletes
}

func joinMode(n *plan.Join, left, both changelog.Mode) changelog.Mode {
	switch {
	case n.Temporal != nil:
		return left
	case n.Kind == plan.InnerJoin, n.Kind == plan.SemiJoin:
		return both
	}
	return insertsAndDeletes
}
