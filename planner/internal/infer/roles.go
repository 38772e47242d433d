package infer

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Role is what a column means in time.
type Role struct {
	Time plan.TimeKind
	// WasEventTime marks an event time that watermarks do not describe: after a window, or in batch mode.
	WasEventTime bool
	// Starts and Ends mark the bounds of a window with the given Shape.
	Starts, Ends bool
	Shape        plan.WindowShape
}

// Roles holds the role of each column that has one.
type Roles map[expr.ColumnID]Role

// WindowEnd returns the end of a window of which both bounds are among columns, or nil.
func (r Roles) WindowEnd(columns []*expr.Column) *expr.Column {
	for _, end := range columns {
		starts := func(c *expr.Column) bool { return r[c.ID].Starts && r[c.ID].Shape == r[end.ID].Shape }
		if r[end.ID].Ends && slices.ContainsFunc(columns, starts) {
			return end
		}
	}
	return nil
}

func roles(n plan.Node, inputs []*Properties, batch bool) Roles {
	switch n := n.(type) {
	case *plan.Watermark:
		r := maps.Clone(inputs[0].Roles)
		if r[n.Time.ID] = (Role{Time: plan.EventTime}); batch {
			r[n.Time.ID] = Role{WasEventTime: true}
		}
		return r
	case *plan.Project:
		return projectedRoles(n, inputs[0].Roles)
	case *plan.Union:
		return unionRoles(n, inputs)
	case *plan.AssignWindows:
		return windowRoles(&n.Window, inputs[0].Roles, batch)
	case *plan.WindowAggregate:
		return windowRoles(&n.Window, inputs[0].Roles, batch)
	case *plan.Join:
		return joinRoles(n, inputs)
	case *plan.Match:
		r := Roles{}
		for _, column := range n.Times {
			r[column.ID] = inputs[0].Roles[n.OrderBy[0].Column.ID]
		}
		return r
	case *plan.Process:
		if n.Time == nil || batch {
			return Roles{}
		}
		return Roles{n.Time.ID: {Time: plan.EventTime}}
	case *plan.Scan, *plan.Values:
		return Roles{}
	}
	if !keepsTime(n, inputs[0]) {
		return Roles{}
	}
	r := maps.Clone(inputs[0].Roles)
	if rank, ok := n.(*plan.Rank); ok && rank.Closing == nil {
		// It can retract a row long after that row's window has closed.
		maps.DeleteFunc(r, func(_ expr.ColumnID, role Role) bool { return role.Starts || role.Ends })
	}
	return r
}

// keepsTime reports whether a node emits each row no later than the watermark that its times require.
func keepsTime(n plan.Node, input *Properties) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return n.Closing != nil
	case *plan.Rank:
		return n.Closing != nil || n.Places.To == 1 && !input.Updating()
	case *plan.Over:
		return n.Time != plan.NoTime
	case *plan.Expiring:
		return false
	}
	return true
}

func projectedRoles(project *plan.Project, input Roles) Roles {
	r := Roles{}
	for i, e := range project.Exprs {
		if column, ok := e.(*expr.Column); ok {
			r[project.Output[i].ID] = input[column.ID]
		} else if plan.IsProcessingTime(e) {
			r[project.Output[i].ID] = Role{Time: plan.ProcessingTime}
		}
	}
	return r
}

func unionRoles(union *plan.Union, inputs []*Properties) Roles {
	r := Roles{}
	for i, column := range union.Output {
		r[column.ID] = inputs[0].Roles[union.Branches[0].Values[i].ID]
		for j, branch := range union.Branches {
			if inputs[j].Roles[branch.Values[i].ID] != r[column.ID] {
				r[column.ID] = Role{}
			}
		}
	}
	return r
}

func windowRoles(w *plan.Window, input Roles, batch bool) Roles {
	r, shape := input.processingOnly(), w.WindowShape
	if batch {
		return r
	}
	shape.Processing = input[w.Time.ID].Time == plan.ProcessingTime
	r[w.Start.ID], r[w.End.ID] = Role{Starts: true, Shape: shape}, Role{Ends: true, Shape: shape}
	if r[w.Last.ID] = input[w.Time.ID]; !shape.Processing {
		r[w.Time.ID] = Role{WasEventTime: true}
	}
	return r
}

func (r Roles) processingOnly() Roles {
	kept := maps.Clone(r)
	maps.DeleteFunc(kept, func(_ expr.ColumnID, role Role) bool { return role.Time != plan.ProcessingTime })
	return kept
}

func joinRoles(join *plan.Join, inputs []*Properties) Roles {
	r := Roles{}
	for i, input := range inputs {
		switch {
		case join.Kind.KeepsUnmatched(1-i) || i == 1 && join.Temporal != nil:
			// This side's times can be NULL, or long past.
		case join.Regular() || join.Interval != nil && join.Interval.Processing:
			maps.Copy(r, input.Roles.processingOnly())
		default:
			maps.Copy(r, input.Roles)
		}
	}
	return r
}
