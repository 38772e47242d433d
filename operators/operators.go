// Package operators turns a planned graph into the stages of a dataflow.
// Each family of operators is a package below it.
//
// The package serves freshet's engine. It works on the engine's internal types,
// and a program that embeds freshet has no need of it.
package operators

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/calc"
	"github.com/freshet-sql/freshet/operators/internal/op"
	"github.com/freshet-sql/freshet/operators/internal/reencode"
	"github.com/freshet-sql/freshet/operators/internal/shape"
)

// Ends connects a job to the world outside it.
type Ends interface {
	Reader(*plan.Scan) dataflow.Source
	Writer(*plan.Sink) func(*dataflow.Context) (dataflow.Operator, error)
	// DescribeView follows the Writer of a materialized view, and tells where its rows come from.
	DescribeView(*saved.Shape)
}

// Stages returns the stages of a graph, each after its inputs.
func Stages(graph plan.Graph, ends Ends, parallelism int, checkpointed bool, env *expr.Env) []*dataflow.Stage {
	jobEnv := *env
	jobEnv.Compiled = expr.NewAllowance(expr.MaxCompiled)
	b := &builder{ends: ends, parallelism: parallelism, checkpointed: checkpointed, env: &jobEnv, outputs: map[*plan.Step]dataflow.Edge{}, named: map[string]bool{}}
	var view *saved.Shape
	b.shapes, view = shape.Of(graph, env.Zone.String())
	for _, step := range graph {
		b.outputs[step] = b.add(step)
	}
	if view != nil {
		ends.DescribeView(view)
	}
	return b.stages
}

type builder struct {
	ends         Ends
	parallelism  int
	checkpointed bool
	env          *expr.Env

	stages  []*dataflow.Stage
	outputs map[*plan.Step]dataflow.Edge
	named   map[string]bool
	shapes  map[*plan.Step]*saved.Shape
}

// add makes the stages of a step, and returns the edge by which others read it.
func (b *builder) add(step *plan.Step) dataflow.Edge {
	switch n := step.Node.(type) {
	case *plan.Scan:
		return b.stage(&dataflow.Stage{Name: step.Title(), Parallelism: 1, Mode: step.Mode, Source: b.ends.Reader(n), Whole: n.Source.Whole})
	case *plan.Values:
		return b.stage(&dataflow.Stage{Name: step.Title(), Parallelism: 1, Mode: step.Mode, Source: calc.NewValues(n, b.env)})
	case *plan.Sink:
		return b.sink(step, n)
	case *plan.Calc:
		if n.OnlyPicks() && expr.IsBool(n.Condition, true) {
			var columns []*expr.Column
			for _, e := range n.Exprs {
				columns = append(columns, e.(*expr.Column))
			}
			return b.input(step, 0, columns)
		}
	}
	stage := &dataflow.Stage{Name: step.Title(), Parallelism: 1, Mode: step.Mode, Shape: b.shapes[step]}
	for i, input := range step.Node.Inputs() {
		stage.Inputs = append(stage.Inputs, b.input(step, i, input.Columns()))
	}
	_, stage.Paces = step.Node.(*plan.Watermark)
	switch step.Spread {
	case plan.LikeInput:
		// State without a key could not be shared out again so that each retraction meets its row.
		if stage.Shape == nil || !b.checkpointed {
			stage.Parallelism = stage.Inputs[0].From.Parallelism
		}
	case plan.ByKey:
		stage.Parallelism = b.parallelism
		for i, key := range step.PartitionBy {
			stage.Inputs[i].Keys = key
		}
	}
	// What a volatile call gives, such as the time or the watermark, must follow the order of the rows.
	if _, ok := step.Node.(*plan.Calc); ok && !slices.ContainsFunc(plan.Exprs(step.Node), expr.IsVolatile) {
		stage.Helpers = max(b.parallelism/stage.Parallelism-1, 0)
	}
	if process, ok := step.Node.(*plan.Process); ok {
		b.routeProcess(process, stage)
	}
	stage.New = b.hosted(step.Release, stage.Shape, func(host op.Host) (dataflow.Operator, error) { return newOperator(step, host) })
	return b.stage(stage)
}

func (b *builder) stage(stage *dataflow.Stage) dataflow.Edge {
	for title, number := stage.Name, 2; b.named[stage.Name]; number++ {
		stage.Name = fmt.Sprintf("%s #%d", title, number)
	}
	b.named[stage.Name] = true
	b.stages = append(b.stages, stage)
	return dataflow.Edge{From: stage}
}

// input returns an edge with some columns of a step's input. Picking them costs no stage.
func (b *builder) input(step *plan.Step, i int, columns []*expr.Column) dataflow.Edge {
	whole := b.outputs[step.Inputs[i]]
	edge := dataflow.Edge{From: whole.From, Columns: expr.Positions(step.Node.Inputs()[i].Columns(), columns), Fields: plan.Fields(columns)}
	if whole.Columns != nil {
		for at, position := range edge.Columns {
			edge.Columns[at] = whole.Columns[position]
		}
	}
	return edge
}

func (b *builder) hosted(release plan.Release, kept *saved.Shape, build func(op.Host) (dataflow.Operator, error)) func(*dataflow.Context) (dataflow.Operator, error) {
	return func(context *dataflow.Context) (dataflow.Operator, error) {
		env := *b.env
		env.Lifetime = context.Lifetime()
		env.Watermark = func() vec.Value {
			if watermark := context.Watermark(); watermark != dataflow.BeforeAll && watermark != dataflow.AfterAll {
				return vec.IntValue(watermark)
			}
			return vec.Null
		}
		host := op.Host{Context: context, Emit: context.Emit, Env: &env, Release: release}
		if kept != nil && context.Checkpointed() {
			host.Journal = state.NewJournal(kept)
		}
		return build(host)
	}
}

// folds reports whether a step changes each of its rows about once in an epoch.
func folds(step *plan.Step) bool {
	switch step.Node.(type) {
	case *plan.Aggregate:
		return step.Release == plan.EachEpoch
	case *plan.Calc:
		return folds(step.Inputs[0])
	}
	return false
}

// sink converts the changes for their target, and in mini-batch mode releases each epoch's net change at once.
func (b *builder) sink(step *plan.Step, sink *plan.Sink) dataflow.Edge {
	edge, mode := b.input(step, 0, sink.Values), step.Inputs[0].Mode
	edge.Fields = sink.Target.Fields
	layout, key := sink.Layout()
	then := func(name string, kept *saved.Shape, build func(op.Host) dataflow.Operator) {
		hosted := b.hosted(step.Release, kept, func(host op.Host) (dataflow.Operator, error) { return build(host), nil })
		edge = b.stage(&dataflow.Stage{Name: name, Parallelism: 1, Mode: mode, Inputs: []dataflow.Edge{edge}, Shape: kept, New: hosted})
		edge.Fields = sink.Target.Fields
	}
	switch sink.Conversion {
	case plan.ToUpserts:
		mode = changelog.Upsert
		then("ToUpserts", nil, func(host op.Host) dataflow.Operator { return reencode.NewToUpserts(layout, key, host) })
	case plan.Materialize:
		mode = changelog.Upsert
		then("Materialize", b.shapes[step], func(host op.Host) dataflow.Operator { return reencode.NewMaterialize(layout, key, host) })
	}
	// A target that takes upserts without a key cannot tell which rows they replace, so there is no net change to give it.
	if keyless := key == nil && sink.Target.Mode == changelog.Upsert; step.Release == plan.EachEpoch && !keyless {
		if mode != changelog.Append && sink.Target.Mode == changelog.Retract {
			mode = changelog.Retract
		}
		// A view holds each epoch back by itself, so netting pays only where it can make an epoch smaller.
		if !sink.Target.Kept || mode != changelog.Append && !folds(step.Inputs[0]) {
			then("NetChange", nil, func(host op.Host) dataflow.Operator { return reencode.NewNet(layout, key, mode, host) })
		}
	}
	return b.stage(&dataflow.Stage{Name: step.Title(), Parallelism: 1, Mode: mode, Inputs: []dataflow.Edge{edge}, New: b.ends.Writer(sink)})
}
