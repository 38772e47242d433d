package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/view"
)

// The kinds of shape that the engine's own operators and tables have.
const (
	sinkKind      = "sink"
	tableSinkKind = "table-sink"
	rowsKind      = "rows"
)

// noKey is the trait of rows that have none. That of others lists positions.
const noKey = "none"

// Reader implements [operators.Ends].
func (r *run) Reader(scan *plan.Scan) dataflow.Source {
	sources := r.job.execution.ends.sources
	switch open := sources[slices.IndexFunc(sources, func(open *openSource) bool { return open.Source == scan.Source })]; {
	case open.fed != nil:
		return open.fed.Source(scan.Positions, open.Bounded)
	case open.view != nil:
		expected := func() (version int64, ok bool) {
			version, ok = r.inputVersions[open.Name]
			return version, ok
		}
		return open.view.Source(view.Reading{Columns: scan.Positions, Once: open.Bounded, Awaited: open.Awaited, Version: expected})
	default:
		r.taps = append(r.taps, &tap{openSource: open, run: r, columns: scan.Positions, wanted: scan.Wanted, position: open.start})
		return r.taps[len(r.taps)-1]
	}
}

// Writer implements [operators.Ends].
func (r *run) Writer(sink *plan.Sink) func(*dataflow.Context) (dataflow.Operator, error) {
	job, x, target := r.job, r.job.execution, sink.Target
	shape := &saved.Shape{ID: r.sinkID(target.Name), Kind: sinkKind}
	r.sinks = append(r.sinks, shape)
	open := x.ends.targets[target]
	switch {
	case job.result != nil:
		return job.result.collector(x.env.MiniBatch)
	case job.view != nil:
		*shape = rowsShape(job.view.Fields, job.view.Key)
		return job.view.NewWriter
	case open.fed != nil:
		shape.Kind, shape.Traits = tableSinkKind, rowsShape(target.Fields, target.Key).Traits
	}
	return func(c *dataflow.Context) (dataflow.Operator, error) {
		outlet := x.newOutlet(c, target)
		switch twoPhase, ok := open.sink.(connectors.TwoPhaseSink); {
		case open.fed != nil:
			return &fedWriter{outlet: outlet, table: open.fed, timeline: &x.timeline, byEpoch: x.options.MiniBatch}, nil
		case ok && job.checkpointed:
			return &twoPhaseWriter{outlet: outlet, sink: twoPhase, checkpoints: x.checkpoints, name: fmt.Sprintf("%q %s", job.Name, shape.ID)}, nil
		}
		return &sinkWriter{outlet: outlet, sink: open.sink, miniBatch: x.options.MiniBatch}, nil
	}
}

// sinkID numbers the sinks that a job has for one table.
func (r *run) sinkID(table string) string {
	for n := 1; ; n++ {
		id := fmt.Sprintf("sink:%s#%d", table, n)
		if !slices.ContainsFunc(r.sinks, func(shape *saved.Shape) bool { return shape.ID == id }) {
			return id
		}
	}
}

// rowsShape describes the rows of a view or a table.
func rowsShape(fields []changelog.Field, key []int) saved.Shape {
	shape := saved.Shape{ID: rowsKind, Kind: rowsKind, Version: saved.Version, Traits: map[string]string{"key": noKey}}
	var types []string
	for i, field := range fields {
		types = append(types, field.Type.String())
		shape.Added = append(shape.Added, saved.Column{Name: field.Name, Type: types[i], Origin: fmt.Sprint("$", i)})
	}
	if shape.Traits["columns"] = strings.Join(types, ", "); key != nil {
		shape.Traits["key"] = strings.Trim(fmt.Sprint(key), "[]")
	}
	return shape
}
