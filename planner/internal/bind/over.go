package bind

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// overs are the calls with OVER in one SELECT, gathered by their window.
type overs struct {
	named   []ast.NamedWindow
	windows []*overWindow
	calls   int
}

type overWindow struct {
	diag.Pos
	partitionBy []expr.Expr
	orderBy     []orderKey
	frame       plan.Frame
	calls       []plan.AggregateCall
}

// over binds a call with OVER, and returns the column that will hold its value.
func (c clause) over(call *ast.Call) (expr.Expr, error) {
	all := c.overs
	if all == nil {
		return nil, call.Errorf("OVER is not allowed in %s", c.name)
	}
	if !c.isAggregate(call.Name) || call.Name == "GROUPING" || call.Name == "GROUPING_ID" {
		return nil, call.Errorf("%s cannot be used with OVER%s", call.Name, diag.Suggest(call.Name, c.Catalog.Functions.AllNames()))
	}
	c.name, c.overs, c.special = "OVER", nil, nil
	written, err := all.resolve(*call.Over, len(all.named))
	if err != nil {
		return nil, err
	}
	window, err := c.overWindow(call, written)
	if err != nil {
		return nil, err
	}
	bound, err := c.aggregateCall(call)
	if err != nil {
		return nil, err
	}
	known := len(all.windows)
	column := all.add(window, bound)
	if len(all.windows) > known {
		err = c.count(call.Pos)
	}
	all.calls++
	return column, cmp.Or(err, c.search(call.Pos, all.calls+len(all.named)))
}

// resolve fills in what a window takes from the named one that it extends, which is among the first few.
func (o *overs) resolve(w ast.Window, visible int) (ast.Window, error) {
	if w.Base.Text == "" {
		return w, nil
	}
	var names []string
	for i, named := range o.named[:visible] {
		if names = append(names, named.Name.Text); named.Name.Text != w.Base.Text {
			continue
		}
		for _, later := range o.named[i+1:] {
			if later.Name.Text == named.Name.Text {
				return w, later.Name.Errorf("duplicate window name %s", diag.Quote(later.Name.Text))
			}
		}
		base, err := o.resolve(*named.Window, i)
		if err == nil && (w.PartitionBy != nil || w.OrderBy != nil && base.OrderBy != nil || w.Frame != nil && base.Frame != nil) {
			err = w.Errorf("a window can add to %s, but not change it or its partitions", diag.Quote(w.Base.Text))
		}
		base.OrderBy, base.Frame = slices.Concat(base.OrderBy, w.OrderBy), cmp.Or(w.Frame, base.Frame)
		return base, err
	}
	return w, w.Base.Errorf("unknown window %s%s", diag.Quote(w.Base.Text), diag.Suggest(w.Base.Text, names))
}

func (c clause) overWindow(call *ast.Call, written ast.Window) (w *overWindow, err error) {
	w = &overWindow{Pos: call.Pos, frame: plan.Frame{Start: plan.UnboundedPreceding}}
	if err := c.search(call.Pos, len(written.PartitionBy)*len(written.PartitionBy)/2); err != nil {
		return nil, err
	}
	if w.partitionBy, err = c.bindAll(written.PartitionBy); err != nil {
		return nil, err
	}
	if w.orderBy, err = c.orderKeys(written.OrderBy, nil); err != nil {
		return nil, err
	}
	frame := written.Frame
	switch {
	case needsOver(call.Name) && w.orderBy == nil:
		return nil, call.Errorf("%s needs an ORDER BY in its OVER clause", call.Name)
	case needsOver(call.Name) && frame != nil:
		return nil, call.Errorf("%s goes by the whole partition, so its window cannot have a ROWS or RANGE frame", call.Name)
	case needsOver(call.Name) && call.Filter != nil:
		return nil, call.Errorf("%s cannot have a FILTER", call.Name)
	case frame == nil:
		return w, nil
	}
	w.frame.Rows = frame.Rows
	if w.frame.Start, err = c.frameBound(w, frame.Start); err != nil {
		return nil, err
	}
	if w.frame.End, err = c.frameBound(w, frame.End); err != nil {
		return nil, err
	}
	if w.frame.Start > w.frame.End || w.frame.Start == plan.UnboundedFollowing || w.frame.End == plan.UnboundedPreceding {
		return nil, frame.Errorf("this frame ends before it starts")
	}
	return w, nil
}

func (c clause) frameBound(w *overWindow, bound ast.Bound) (distance int64, err error) {
	switch {
	case bound.Kind == ast.UnboundedPreceding:
		return plan.UnboundedPreceding, nil
	case bound.Kind == ast.UnboundedFollowing:
		return plan.UnboundedFollowing, nil
	case bound.Kind == ast.CurrentRow:
		return 0, nil
	case w.frame.Rows:
		distance, err = c.rowCount("the length of a ROWS frame", bound.Offset)
	default:
		distance, err = c.rangeLength(w.orderBy, bound.Offset)
	}
	if err == nil && distance < 0 {
		err = bound.Offset.Position().Errorf("the length of a frame must not be negative")
	}
	if bound.Kind == ast.Preceding {
		distance = -distance
	}
	return distance, err
}

func (c clause) rangeLength(orderBy []orderKey, length ast.Expr) (int64, error) {
	const what = "the length of a RANGE frame"
	if len(orderBy) != 1 {
		return 0, length.Position().Errorf("a RANGE frame with a length needs exactly one ORDER BY key")
	}
	t := orderBy[0].value.Type()
	if types.IsTimestamp(t) || t.ID == changelog.TypeDate || t.ID == changelog.TypeTime {
		return c.interval(what, length)
	}
	literal, err := c.constant(what, length)
	if err != nil {
		return 0, err
	}
	exact := func(t changelog.Type) bool { return types.IsNumeric(t) && !types.IsFloating(t) }
	if !exact(t) || !exact(literal.DataType) {
		return 0, length.Position().Errorf("a RANGE frame cannot measure %s by %s; order by a time, an integer or a DECIMAL", t, literal.DataType)
	}
	scaled, _ := decimal.Rescale(literal.Value.Wide(), literal.DataType.Scale, t.Scale)
	units, fits := scaled.Int64()
	if back, _ := decimal.Rescale(scaled, t.Scale, literal.DataType.Scale); !fits || units > maxCount || back != literal.Value.Wide() {
		return 0, length.Position().Errorf("%s does not fit the type %s of its ORDER BY key", what, t)
	}
	return units, nil
}

// add files a call under its window. A ranking stands alone, so that it can become a Top-N.
func (o *overs) add(w *overWindow, call plan.AggregateCall) *expr.Column {
	for _, old := range o.windows {
		if !old.equal(w) {
			continue
		}
		if at := slices.IndexFunc(old.calls, func(other plan.AggregateCall) bool { return sameCall(other, call) }); at >= 0 {
			return old.calls[at].Output
		}
		if !old.ranks() && !plan.IsRanking(call.Name) {
			old.calls = append(old.calls, call)
			return call.Output
		}
	}
	w.calls, o.windows = []plan.AggregateCall{call}, append(o.windows, w)
	return call.Output
}

func (w *overWindow) ranks() bool { return plan.IsRanking(w.calls[0].Name) }

func (w *overWindow) equal(other *overWindow) bool {
	return w.frame == other.frame && slices.EqualFunc(w.partitionBy, other.partitionBy, expr.Equal) &&
		slices.EqualFunc(w.orderBy, other.orderBy, func(a, b orderKey) bool {
			return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && expr.Equal(a.value, b.value)
		})
}

func (o *overs) rewrite(change func(expr.Expr) expr.Expr) {
	for _, w := range o.windows {
		for i, key := range w.partitionBy {
			w.partitionBy[i] = change(key)
		}
		for i, key := range w.orderBy {
			w.orderBy[i].value = change(key.value)
		}
		w.calls = plan.Mapper{Expr: change}.Calls(w.calls)
	}
}

// attach returns node with a column for each call. Rankings go on top, next to any filter on them.
func (o *overs) attach(node plan.Node, ids *plan.IDs) plan.Node {
	for _, ranks := range []bool{false, true} {
		for _, w := range o.windows {
			if w.ranks() != ranks {
				continue
			}
			project := plan.Extend(node)
			over := &plan.Over{Pos: w.Pos, Input: project, OrderBy: orders(w.orderBy, project, ids), Frame: w.frame, Calls: w.calls}
			for _, key := range w.partitionBy {
				over.PartitionBy = append(over.PartitionBy, project.Ensure(ids, "$key", key))
			}
			node = over
		}
	}
	return node
}
