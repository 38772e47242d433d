package infer

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// mostKeys stops the keys of a chain of joins from multiplying.
const mostKeys = 8

// UniqueOn reports whether some key lies within the given columns.
func (p *Properties) UniqueOn(columns expr.ColumnSet) bool {
	return slices.ContainsFunc(p.Keys, func(key expr.ColumnSet) bool { return key.SubsetOf(columns) })
}

// HasKey reports whether exactly these columns are a key.
func (p *Properties) HasKey(columns expr.ColumnSet) bool {
	return slices.ContainsFunc(p.Keys, func(key expr.ColumnSet) bool { return len(key) == len(columns) && key.SubsetOf(columns) })
}

// partitioned returns the properties of a stream once it is spread over instances by some columns.
// If an update changes one of them, its halves part ways and the new row may overtake the old one's
// retraction. So an updating stream keeps only the keys that hold all those columns.
func (p *Properties) partitioned(by []*expr.Column) *Properties {
	kept := *p
	if p.Updating() && !p.settled {
		kept.Keys = slices.DeleteFunc(slices.Clone(p.Keys), func(key expr.ColumnSet) bool { return !expr.SetOf(by...).SubsetOf(key) })
	}
	return &kept
}

func keys(n plan.Node, inputs []*Properties) []expr.ColumnSet {
	only := func(columns ...*expr.Column) []expr.ColumnSet { return []expr.ColumnSet{expr.SetOf(columns...)} }
	switch n := n.(type) {
	case *plan.Scan:
		return scanKeys(n)
	case *plan.Project:
		return projectedKeys(n, inputs[0].Keys)
	case *plan.Calc:
		return projectedKeys(&n.Project, inputs[0].Keys)
	case *plan.Filter, *plan.Remember, *plan.Watermark, *plan.Sort, *plan.Expiring:
		return inputs[0].Keys
	case *plan.Reencode:
		if n.How == plan.Normalize {
			return only(n.Key...)
		}
		return inputs[0].Keys
	case *plan.Aggregate:
		return only(n.Keys...)
	case *plan.WindowAggregate:
		return only(append(slices.Clip(n.Keys), n.Window.Start, n.Window.End)...)
	case *plan.Rank:
		switch {
		case !n.Positional():
			return inputs[0].partitioned(n.PartitionBy).Keys
		case n.Places.From == n.Places.To:
			return only(n.PartitionBy...)
		}
		return only(append(slices.Clip(n.PartitionBy), n.Number)...)
	case *plan.Over:
		if n.Time != plan.NoTime {
			return inputs[0].Keys
		}
	case *plan.Lookup:
		if n.FindsOne() {
			return inputs[0].Keys
		}
	case *plan.Join:
		return joinKeys(n, inputs[0].partitioned(n.KeyColumns(0)), inputs[1].partitioned(n.KeyColumns(1)))
	}
	return nil
}

func scanKeys(scan *plan.Scan) []expr.ColumnSet {
	key := expr.ColumnSet{}
	for i, position := range scan.Positions {
		if slices.Contains(scan.Source.Key, position) {
			key.Add(scan.Output[i])
		}
	}
	if len(key) == 0 || len(key) < len(scan.Source.Key) {
		return nil
	}
	return []expr.ColumnSet{key}
}

func projectedKeys(project *plan.Project, keys []expr.ColumnSet) (projected []expr.ColumnSet) {
	for _, key := range keys {
		mapped := expr.ColumnSet{}
		for _, column := range key {
			if at := slices.IndexFunc(project.Exprs, func(e expr.Expr) bool { return expr.Equal(withoutWidening(e), column) }); at >= 0 {
				mapped.Add(project.Output[at])
			}
		}
		if len(mapped) == len(key) {
			projected = append(projected, mapped)
		}
	}
	return projected
}

// withoutWidening strips the casts that never make two values one.
func withoutWidening(e expr.Expr) expr.Expr {
	cast, ok := expr.AsCall(e, "CAST")
	if !ok {
		return e
	}
	from, to := cast.Args[0].Type(), cast.DataType
	switch {
	case types.IsInteger(from) && types.IsInteger(to) && to.ID >= from.ID,
		(types.IsText(from) || types.IsInteger(from)) && to.Equal(types.String),
		from.ID == to.ID && types.IsTimestamp(to) && to.Precision >= from.Precision,
		from.ID == to.ID && to.ID == changelog.TypeDecimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale:
		return withoutWidening(cast.Args[0])
	}
	return e
}

func joinKeys(join *plan.Join, left, right *Properties) (keys []expr.ColumnSet) {
	switch {
	case !join.Kind.Pairs() || join.Temporal != nil:
		return left.Keys
	case join.Kind == plan.FullJoin:
		return nil // a padded row of either side could be all NULL in the other's key and its own
	}
	if join.Kind != plan.RightJoin && right.UniqueOn(expr.SetOf(join.KeyColumns(1)...)) {
		keys = append(keys, left.Keys...)
	}
	if join.Kind != plan.LeftJoin && left.UniqueOn(expr.SetOf(join.KeyColumns(0)...)) {
		keys = append(keys, right.Keys...)
	}
	for _, a := range left.Keys {
		for _, b := range right.Keys {
			keys = append(keys, a.Union(b))
		}
	}
	return keys
}

func paired(n plan.Node, inputs []*Properties) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return n.Source.KeepsKeys
	case *plan.Aggregate, *plan.Rank, *plan.Reencode:
		return true
	case *plan.Project, *plan.Remember, *plan.Watermark:
		return inputs[0].Paired
	case *plan.Filter:
		return inputs[0].agreesOnPairs(n.Condition)
	case *plan.Calc:
		return inputs[0].agreesOnPairs(n.Condition)
	case *plan.Join:
		for i, input := range inputs {
			// A partner that leaves between the halves of an update gets only the first.
			losesPartners := input.Apart && inputs[1-i].Mode.Has(changelog.Delete)
			if input.Mode.Has(changelog.UpdateBefore) && (losesPartners || !input.agreesOnPairs(plan.AsExprs(n.KeyColumns(i))...)) {
				return false
			}
		}
		return n.Regular() && expr.IsBool(n.Condition, true)
	}
	return false
}

func apart(n plan.Node, inputs []*Properties) bool {
	switch n.(type) {
	case *plan.Join:
		return true
	case *plan.Aggregate, *plan.Rank:
		return false
	}
	return slices.ContainsFunc(inputs, func(input *Properties) bool { return input.Apart })
}

// agreesOnPairs reports whether expressions have the same values for the two halves of every update.
func (p *Properties) agreesOnPairs(exprs ...expr.Expr) bool {
	steady := expr.ColumnSet{}
	for _, key := range p.Keys {
		steady = steady.Union(key)
	}
	return p.Paired && !slices.ContainsFunc(exprs, expr.IsVolatile) && expr.ColumnsOf(exprs...).SubsetOf(steady)
}
