// Package shape describes the stateful steps of a plan for checkpoints.
// Every word that it writes is part of their format.
package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/operators/internal/over"
	"github.com/freshet-sql/freshet/operators/internal/pattern"
)

// Of returns the shape of each step that keeps state from one epoch to the next.
// Steps that only batch mode has get none, since it takes no checkpoints.
// For a sink, it is that of the step which materializes its input. zone names the session's time zone.
// If the graph fills a materialized view, view is the part of that view's shape which the plan decides.
func Of(graph plan.Graph, zone string) (shapes map[*plan.Step]*saved.Shape, view *saved.Shape) {
	shapes, outputs, counts := map[*plan.Step]*saved.Shape{}, map[*plan.Step]output{}, map[string]int{}
	for _, step := range graph {
		d := &describer{step: step, origins: origins{}, zone: zone, shape: &saved.Shape{Version: saved.Version, Traits: map[string]string{}}}
		out := d.readInputs(outputs)
		d.defineOutputs(step.Node)
		if d.describe(); d.shape.Kind != "" {
			// Counting by kind and tables keeps an ID from depending on the unrelated parts of a job.
			stem := d.shape.Kind + ":" + strings.Join(out.tables, "+")
			counts[stem]++
			d.shape.ID = fmt.Sprintf("%s#%d", stem, counts[stem])
			shapes[step], out.from = d.shape, []string{d.shape.ID}
		}
		out.tail, out.repeats = d.tail(outputs), d.repeats(outputs)
		if sink, ok := step.Node.(*plan.Sink); ok && sink.Target.Kept {
			d.shape.Tail, view = out.tail, d.view(sink, out)
		}
		out.origins = d.outputOrigins(outputs)
		outputs[step] = out
	}
	return shapes, view
}

// output is what the readers of a step know of it.
type output struct {
	origins []string // by position
	from    []string // for [saved.Input.From]
	tables  []string // all that it depends on, sorted
	tail    string   // for [saved.Shape.Tail]
	repeats string   // the steps of the tail that make several rows of one, or of none
}

type describer struct {
	origins
	step  *plan.Step
	zone  string
	shape *saved.Shape
}

// readInputs takes over what the step's inputs know, and returns the sum of it.
func (d *describer) readInputs(outputs map[*plan.Step]output) (out output) {
	if scan, ok := d.step.Node.(*plan.Scan); ok {
		return output{from: []string{"table:" + scan.Source.Name}, tables: []string{scan.Source.Name}}
	}
	for i, input := range d.step.Node.Inputs() {
		below := outputs[d.step.Inputs[i]]
		for at, column := range input.Columns() {
			d.origins[column.ID] = below.origins[at]
		}
		d.shape.Inputs = append(d.shape.Inputs, saved.Input{From: below.from, Updating: d.step.Updating(i)})
		out.from, out.tables = append(out.from, below.from...), append(out.tables, below.tables...)
	}
	slices.Sort(out.tables)
	out.tables = slices.Compact(out.tables)
	return out
}

func (d *describer) outputOrigins(outputs map[*plan.Step]output) []string {
	switch n := d.step.Node.(type) {
	case *plan.Union:
		for i, column := range n.Output {
			branches := make([]string, len(n.Branches))
			for at, branch := range n.Branches {
				branches[at] = outputs[d.step.Inputs[at]].origins[expr.IndexOf(branch.Input.Columns(), branch.Values[i])]
			}
			d.define(column, "UNION("+strings.Join(branches, ", ")+")")
		}
	case *plan.Join:
		// Where both sides read one table, only the side tells their columns apart.
		left, right := outputs[d.step.Inputs[0]].tables, outputs[d.step.Inputs[1]].tables
		if slices.ContainsFunc(left, func(table string) bool { return slices.Contains(right, table) }) {
			for _, column := range n.Right.Columns() {
				d.define(column, "RIGHT_SIDE("+d.spell(column)+")")
			}
		}
	}
	return mapped(plan.AsExprs(d.step.Node.Columns()), d.spell)
}

// describe fills in the shape, and gives it a kind if the step has state.
func (d *describer) describe() {
	switch n := d.step.Node.(type) {
	case *plan.Watermark:
		d.shape.Kind, d.shape.Inputs[0].Updating = "watermark", false
		d.trait("event time", d.spell(n.Time))
	case *plan.Remember:
		d.storesRows("remember", nil)
		d.shape.Added = d.columns(n.Added)
	case *plan.Lookup:
		d.lookup(n)
	case *plan.Reencode:
		if n.How == plan.Normalize {
			d.storesRows("normalize", n.Key)
		}
	case *plan.Sink:
		if n.Conversion == plan.Materialize {
			d.keyed("materialize", mapped(n.Target.Key, func(at int) *expr.Column { return n.Values[at] }))
			d.shape.Inputs[0].Columns = d.columns(n.Values)
			d.trait("table", n.Target.Name)
		}
	case *plan.Aggregate:
		d.keyed("aggregate", n.Keys)
		d.calls(n.Calls)
		d.closing(n.Closing)
		d.shape.Inputs[0].TTL = int64(n.TTL)
	case *plan.Rank:
		d.rank(n)
	case *plan.Sort:
		d.sort(n)
	case *plan.Join:
		d.join(n)
	case *plan.AssignWindows:
		if n.Window.Kind == plan.Session {
			d.storesRows("sessions", n.Window.PartitionBy)
			d.windowed(&n.Window)
		}
	case *plan.WindowAggregate:
		d.keyed("window-aggregate", n.Keys)
		d.calls(n.Calls)
		d.windowed(&n.Window)
	case *plan.Expiring:
		d.storesRows("expiring", nil)
		d.trait("start of a row's time", d.spell(n.From))
		d.trait("end of a row's time", d.spell(n.Until))
	case *plan.Over:
		d.overWindow(n)
	case *plan.Match:
		d.match(n)
	case *plan.Process:
		d.process(n)
	}
}

func (d *describer) trait(name, value string) {
	if value != "" {
		d.shape.Traits[name] = value
	}
}

func (d *describer) traitIf(holds bool, name, value string) {
	if holds {
		d.trait(name, value)
	}
}

func (d *describer) keyed(kind string, key []*expr.Column) {
	d.shape.Kind, d.shape.Inputs[0].Key = kind, d.columns(key)
}

func (d *describer) storesRows(kind string, key []*expr.Column) {
	d.keyed(kind, key)
	d.shape.Inputs[0].Columns = d.columns(d.step.Node.Inputs()[0].Columns())
}

func (d *describer) calls(calls []plan.AggregateCall) {
	d.shape.Calls = mapped(calls, func(call plan.AggregateCall) saved.Call {
		described := saved.Call{
			Column: d.value(call.Output), Function: call.Name, Args: mapped(call.Args, d.value), Distinct: call.Distinct,
			Filter: d.spell(call.Filter), Retracts: d.step.Updating(0) && !call.Monotonic,
		}
		if call.Go != nil {
			described.Layout = call.Go.Layout()
		}
		return described
	})
}

func (d *describer) closing(c *plan.Closing) {
	if c != nil {
		d.shape.Kind += "-per-window"
		d.trait("window end", d.spell(c.End))
		d.traitIf(c.Local, "time zone", d.zone)
	}
}

func (d *describer) windowed(w *plan.Window) {
	d.trait("window", d.window(w))
	d.traitIf(w.Processing, "time", "processing")
	d.traitIf(w.Local, "time zone", d.zone)
}

func (d *describer) places(p plan.Places) {
	d.trait("range of places", bound(p.From)+" to "+bound(p.To))
}

func (d *describer) rank(n *plan.Rank) {
	if n.KeepsOnlyKeys(d.step.Updating(0)) {
		d.keyed("first-row", n.PartitionBy)
	} else {
		d.storesRows("rank", n.PartitionBy)
	}
	d.shape.Inputs[0].TTL = int64(n.TTL)
	d.trait("function", n.Function)
	d.trait("order", d.order(n.OrderBy))
	d.traitIf(n.LaterFirst, "order of ties", "later first")
	d.places(n.Places)
	d.closing(n.Closing)
}

func (d *describer) sort(n *plan.Sort) {
	switch {
	case n.ByEventTime:
		d.storesRows("time-sort", nil)
	case len(n.OrderBy) == 0:
		d.keyed("limit", nil)
	}
	d.trait("order", d.order(n.OrderBy))
	d.places(n.Places)
}

func (d *describer) join(n *plan.Join) {
	d.shape.Kind = "join"
	for i, input := range n.Inputs() {
		in := &d.shape.Inputs[i]
		in.Key, in.Columns, in.TTL = d.columns(n.KeyColumns(i)), d.columns(input.Columns()), int64(n.TTL[i])
	}
	d.pairing(n)
	d.closing(n.Closing)
	if i := n.Interval; i != nil {
		d.shape.Kind = "interval-join"
		d.trait("interval", fmt.Sprintf("%s - %s from %s to %s", d.spell(i.Right), d.spell(i.Left), length(i.Lower), length(i.Upper)))
		d.traitIf(i.Processing, "time", "processing")
	}
	if t := n.Temporal; t != nil {
		if d.shape.Kind = "temporal-join"; d.step.Updating(0) {
			d.shape.Added = d.shape.Inputs[1].Columns
		} else if t.Version == nil {
			d.shape.Inputs[0].Columns = nil
		}
		if d.trait("key of versions", d.list(plan.AsExprs(t.Key))); t.Version != nil {
			d.trait("time", d.spell(t.Version)+" as of "+d.spell(t.AsOf))
		}
	}
}

func (d *describer) pairing(n *plan.Join) {
	d.trait("type of join", [...]string{
		plan.InnerJoin: "inner", plan.LeftJoin: "left", plan.RightJoin: "right", plan.FullJoin: "full",
		plan.SemiJoin: "semi", plan.AntiJoin: "anti", plan.MarkJoin: "mark",
	}[n.Kind])
	nullSafe := slices.DeleteFunc(slices.Clone(n.Keys), func(k plan.JoinKey) bool { return !k.NullSafe })
	d.trait("part of the key where NULLs are equal", joined(nullSafe, func(k plan.JoinKey) string { return d.spell(k.Left) }))
	// The condition of an inner join is a filter. In any other, the state says which rows have met it.
	d.traitIf(n.Kind != plan.InnerJoin, "condition", d.spell(n.Condition))
}

func (d *describer) lookup(n *plan.Lookup) {
	if !d.step.Updating(0) {
		return
	}
	join := n.AsJoin()
	d.storesRows("lookup", nil)
	d.shape.Added = d.columns(join.Right.Columns())
	d.trait("table", n.Scan.Source.Name)
	d.trait("lookup", d.lookupKeys(n))
	d.pairing(join)
}

func (d *describer) keyedMaybeWithRows(kind string, key []*expr.Column, rows bool) {
	if d.keyed(kind, key); rows {
		d.storesRows(kind, key)
	}
}

func (d *describer) overWindow(n *plan.Over) {
	if n.Time == plan.NoTime && d.step.Release == plan.AtEnd {
		return
	}
	stored := over.Stores(n)
	d.keyedMaybeWithRows("over", n.PartitionBy, stored.Rows)
	d.shape.Added = mapped(stored.Added, d.value)
	d.calls(stored.Calls)
	d.trait("order", d.order(n.OrderBy))
	d.trait("frame", frame(n.Frame))
	d.traitIf(stored.Frames, "content of frames", "stored")
	d.trait("time", [...]string{plan.EventTime: "event", plan.ProcessingTime: "processing"}[n.Time])
}

func (d *describer) match(n *plan.Match) {
	rows, kept := pattern.Stores(n)
	d.keyedMaybeWithRows("match", n.PartitionBy, rows)
	d.shape.Added = d.columns(kept)
	d.trait("order", d.order(n.OrderBy))
	d.traitIf(n.Processing, "time", "processing")
	d.trait("pattern", joined(n.Pattern, func(t plan.PatternTerm) string {
		reluctant := map[bool]string{true: "?"}[t.Reluctant]
		return fmt.Sprintf("{%d,%d}%s %s", t.Min, t.Max, reluctant, d.spell(t.Condition))
	}))
	d.trait("skip", [...]string{
		plan.SkipToNextRow: "to next row", plan.SkipPastLastRow: "past last row",
		plan.SkipToFirst: fmt.Sprint("to first of ", n.Skip.Variable), plan.SkipToLast: fmt.Sprint("to last of ", n.Skip.Variable),
	}[n.Skip.Kind])
	d.traitIf(n.Within != 0, "longest match", length(n.Within))
}
