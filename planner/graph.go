package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner/internal/rules"
)

// grapher turns trees into steps, making one step of equal subtrees.
type grapher struct {
	*rules.Context
	graph plan.Graph
	steps map[string]*plan.Step  // by fingerprint
	read  map[*plan.Source][]int // the columns that any scan of each source reads
}

func newGraph(context *rules.Context, sinks []*plan.Sink) plan.Graph {
	g := &grapher{Context: context, steps: map[string]*plan.Step{}, read: map[*plan.Source][]int{}}
	for _, sink := range sinks {
		plan.Any(sink, g.noteScan)
	}
	for _, sink := range sinks {
		g.step(g.lower(sink))
	}
	g.offerFilters()
	g.chooseReleases()
	stampWatermarks(g.graph)
	return g.graph
}

func (g *grapher) noteScan(n plan.Node) bool {
	if scan, ok := n.(*plan.Scan); ok {
		g.read[scan.Source] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.read[scan.Source], scan.Positions))))
	}
	return false
}

// lower gives every scan of a source the same columns, so that it is read once,
// and makes one Calc of each filter with the projections around it.
func (g *grapher) lower(n plan.Node) plan.Node {
	n = plan.MapInputs(n, g.lower)
	switch n := n.(type) {
	case *plan.Scan:
		return g.widen(n)
	case *plan.Filter:
		return newCalc(plan.Extend(n.Input), n.Condition)
	case *plan.Project:
		return newCalc(n, expr.Bool(true))
	}
	return n
}

func (g *grapher) widen(scan *plan.Scan) plan.Node {
	wide := &plan.Scan{Source: scan.Source, Positions: g.read[scan.Source]}
	if len(wide.Positions) == len(scan.Positions) {
		return scan
	}
	for _, position := range wide.Positions {
		if at := slices.Index(scan.Positions, position); at >= 0 {
			wide.Output = append(wide.Output, scan.Output[at])
		} else {
			field := scan.Source.Fields[position]
			wide.Output = append(wide.Output, g.IDs.New(field.Name, field.Type))
		}
	}
	return newCalc(plan.Keep(wide, scan.Output), expr.Bool(true))
}

// newCalc absorbs a Calc below that computes nothing, but only filters rows and picks columns.
func newCalc(project *plan.Project, condition expr.Expr) plan.Node {
	calc := &plan.Calc{Project: *project, Condition: condition}
	inner, ok := project.Input.(*plan.Calc)
	if !ok || !inner.OnlyPicks() {
		return calc
	}
	names := inner.Definitions()
	calc = calc.Map(plan.Mapper{Expr: func(e expr.Expr) expr.Expr { return expr.Substitute(e, names) }}).(*plan.Calc)
	calc.Input, calc.Condition = inner.Input, expr.And(inner.Condition, calc.Condition)
	return calc
}

func (g *grapher) step(n plan.Node) *plan.Step {
	step := &plan.Step{Node: n, Mode: g.Of(n).Mode}
	for _, input := range n.Inputs() {
		step.Inputs = append(step.Inputs, g.step(input))
	}
	mark := fingerprint(step)
	if shared := g.steps[mark]; shared != nil && !differsEachTime(n) {
		extendReach(shared, n)
		return shared
	}
	for _, key := range g.Of(n).Keys {
		step.Keys = append(step.Keys, slices.DeleteFunc(slices.Clone(n.Columns()), func(c *expr.Column) bool { return !key.Has(c) }))
	}
	step.Spread, step.PartitionBy = spread(n)
	step.Unbounded, step.Horizon = unbounded(step), rules.HorizonOf(step)
	g.steps[mark], g.graph = step, append(g.graph, step)
	return step
}

// extendReach makes a shared step that issues watermarks as exact as the most demanding of its readers needs.
func extendReach(shared *plan.Step, n plan.Node) {
	switch n := n.(type) {
	case *plan.Watermark:
		extended := *shared.Node.(*plan.Watermark)
		extended.Reach = max(extended.Reach, n.Reach)
		shared.Node = &extended
	case *plan.Process:
		extended := *shared.Node.(*plan.Process)
		extended.Reach = max(extended.Reach, n.Reach)
		shared.Node = &extended
	}
}

// differsEachTime reports whether two nodes that read alike, such as two RAND()s, must yet stay two.
func differsEachTime(n plan.Node) bool {
	_, sink := n.(*plan.Sink)
	return sink || slices.ContainsFunc(plan.Exprs(n), func(e expr.Expr) bool { return expr.IsVolatile(e) && !plan.IsProcessingTime(e) })
}

// fingerprint describes a step by the positions of its columns, which equal subtrees have in common.
func fingerprint(step *plan.Step) string {
	var mark strings.Builder
	names := map[expr.ColumnID]string{}
	for i, column := range step.Node.Columns() {
		names[column.ID] = fmt.Sprintf("$%d:%s", i, column.DataType)
	}
	for i, input := range step.Node.Inputs() {
		fmt.Fprintf(&mark, "%p ", step.Inputs[i])
		for j, column := range input.Columns() {
			names[column.ID] = fmt.Sprintf("$%d.%d", i, j)
		}
	}
	d := plan.Description{Typed: true, Name: func(column *expr.Column) string { return names[column.ID] }}
	step.Node.Describe(&d)
	fmt.Fprint(&mark, d.String(), step.Mode)
	return mark.String()
}

// chooseReleases lets steps fold their changes, except those that feed a step which goes by time:
// a temporal join needs every version, and a held row would fall behind its watermark.
func (g *grapher) chooseReleases() {
	timed := map[*plan.Step]bool{}
	for _, step := range slices.Backward(g.graph) {
		switch {
		case g.Batch:
			step.Release = plan.AtEnd
		case g.Env.MiniBatch && !timed[step]:
			step.Release = plan.EachEpoch
		}
		for _, input := range step.Inputs {
			timed[input] = timed[input] || timed[step] || plan.ReadsWatermarks(step.Node)
		}
	}
}
