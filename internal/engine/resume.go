package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/planner"
)

func (j *Job) stateName() checkpoint.Name {
	if j.view != nil {
		return checkpoint.Name{Kind: checkpoint.View, Name: j.Name}
	}
	return checkpoint.Name{Kind: checkpoint.Job, Name: j.Name}
}

// stateName numbers the second and later taps that a job has on one table, as OPTIONS hints can make.
func (t *tap) stateName() string {
	earlier := t.run.taps[:slices.Index(t.run.taps, t)]
	if n := len(slices.DeleteFunc(slices.Clone(earlier), func(other *tap) bool { return other.Name != t.Name })); n > 0 {
		return fmt.Sprintf("%s #%d", t.Name, n+1)
	}
	return t.Name
}

// inputs returns the fed tables and views that the job must have had every change of.
func (j *Job) inputs() []*openSource {
	x := j.execution
	return slices.DeleteFunc(slices.Clone(x.ends.sources), func(open *openSource) bool { return open.source != nil || x.options.Batch })
}

// resume gives jobs that are about to start the state of their names. Each comes after the views that it reads.
func (e *Engine) resume(ctx context.Context, jobs []*Job) error {
	c, resumed := e.checkpoints, false
	for _, job := range jobs {
		if !job.checkpointed {
			continue
		}
		restored, err := e.resumeJob(ctx, job)
		if err != nil {
			return err
		}
		resumed = resumed || restored
	}
	if !resumed {
		return nil
	}
	// Their sinks are about to publish what was read, which may so far be only staged, or not marked.
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.store.Commit(ctx, c.counter.Load()); err != nil {
		return err
	}
	return c.store.Mark(ctx)
}

func (e *Engine) resumeJob(ctx context.Context, job *Job) (restored bool, err error) {
	name := job.stateName()
	owner, found := e.checkpoints.store.Owner(name)
	job.run.Load().rules = planner.Rules(job.execution.env)
	if !found {
		return false, nil
	}
	if err := job.replan(owner.Rules); err != nil {
		return false, fmt.Errorf("planning the %s %s as its checkpoint was: %w", name.Kind, diag.Quote(name.Name), err)
	}
	r := job.run.Load()
	if mismatch := r.mismatch(owner); mismatch != nil {
		return false, e.refuseOrForget(name, mismatch, job.execution.options.OnMismatch)
	}
	mismatch, err := r.restore(ctx, owner)
	switch {
	case err != nil:
		return false, fmt.Errorf("restoring the %s %s: %w", name.Kind, diag.Quote(name.Name), asCorrupt(err))
	case mismatch == nil:
		return true, nil
	}
	if err := e.refuseOrForget(name, mismatch, job.execution.options.OnMismatch); err != nil {
		return false, err
	}
	return false, job.replaceRun(r.rules) // its operators have taken some state
}

// replan leaves out the rewrite rules that are younger than the job's state, so that it gets the same operators as then.
func (j *Job) replan(rules []string) error {
	x, old := j.execution, j.run.Load()
	if rules == nil || !slices.ContainsFunc(old.rules, func(rule string) bool { return !slices.Contains(rules, rule) }) {
		return nil
	}
	x.renewEnds()
	x.env.Rules = rules
	graph, err := x.plan(j.statement)
	if err != nil {
		return err
	}
	j.graph = graph
	return j.replaceRun(rules)
}

// replaceRun gives the job a new run in the place of one that has not started.
func (j *Job) replaceRun(rules []string) error {
	old := j.run.Load()
	if err := j.prepare(); err != nil {
		return err
	}
	j.run.Load().rules = rules
	old.flow.Cancel(errReplaced)
	return nil
}

// mismatch says why the run cannot go on from some state, if it cannot.
func (r *run) mismatch(owner checkpoint.Owner) error {
	allowed := r.job.execution.options.OnMismatch
	if owner.Overran != "" {
		return diag.Errorf(diag.ErrIncompatible, "it failed after that checkpoint, and would write to the table %s again what it wrote meanwhile", diag.Quote(owner.Overran))
	}
	was, is := sorted(owner.Inputs), []string(nil)
	for _, source := range owner.Sources {
		was = append(was, source.Table)
	}
	for _, open := range r.job.inputs() {
		is = append(is, open.Name)
	}
	for _, t := range r.taps {
		is = append(is, t.stateName())
	}
	slices.Sort(was)
	if slices.Sort(is); !slices.Equal(was, is) {
		return diag.Errorf(diag.ErrIncompatible, "it read the tables [%s] and now reads [%s]", strings.Join(was, ", "), strings.Join(is, ", "))
	}
	stored, planned := withoutTail(storedShapes(owner)), withoutTail(r.shapes)
	if err := saved.Match(stored, planned, allowed.AddAggregates); err != nil {
		if !allowed.AddAggregates && saved.Match(stored, planned, true) == nil {
			err = fmt.Errorf("%w; to allow that, give it the setting '%s' = 'add-aggregates'", err, settings.OnMismatchKey)
		}
		return err
	}
	for _, open := range r.job.inputs() {
		if err := open.view.checkSameQuery(owner.Inputs[open.Name]); err != nil {
			return err
		}
		if owner.Inputs[open.Name] != open.version(&r.job.execution.timeline) && !allowed.SkipMissedRows {
			return diag.Errorf(diag.ErrIncompatible, "%s has changed while it was not running, so it has missed rows; to go on without them, give it the setting '%s' = 'skip-missed-rows'",
				diag.Quote(open.Name), settings.OnMismatchKey)
		}
	}
	return nil
}

func (o *openSource) version(timeline *dataflow.Timeline) int64 {
	if o.view != nil {
		return o.view.Version()
	}
	timeline.Lock()
	defer timeline.Unlock()
	return o.fed.Version()
}

func storedShapes(owner checkpoint.Owner) (shapes []*saved.Shape) {
	for _, operator := range owner.Operators {
		shapes = append(shapes, &operator.Shape)
	}
	return shapes
}

// restore gives the run its state. Only the restored operators can tell of a mismatch in the rows of a view.
func (r *run) restore(ctx context.Context, owner checkpoint.Owner) (mismatch, err error) {
	for _, t := range r.taps {
		source := owner.Sources[slices.IndexFunc(owner.Sources, func(source checkpoint.Source) bool { return source.Table == t.stateName() })]
		t.position, t.finished = cmp.Or(source.Position, t.start), source.Finished
	}
	if !r.job.execution.options.OnMismatch.SkipMissedRows {
		r.inputVersions = owner.Inputs
	}
	if was, is := tailOf(storedShapes(owner)), tailOf(r.shapes); r.job.view != nil && was.isUnchangedIn(is) {
		// Nothing depends on what the operators hold, so the view loads side by side with them.
		r.keepVersion(owner, was, is)
		return nil, r.restoreStages(ctx, owner, storedShapes(owner))
	}
	if err := r.restoreStages(ctx, owner, withoutTail(storedShapes(owner))); err != nil || r.job.view == nil {
		return nil, err
	}
	return r.restoreView(ctx, owner)
}

func (r *run) restoreStages(ctx context.Context, owner checkpoint.Owner, shapes []*saved.Shape) error {
	store, stages := r.job.execution.checkpoints.store, map[string]dataflow.Stored{}
	for _, operator := range owner.Operators {
		if !slices.ContainsFunc(shapes, func(shape *saved.Shape) bool { return shape.ID == operator.Shape.ID }) {
			continue
		}
		stages[operator.Shape.ID] = dataflow.Stored{
			Shape: &operator.Shape, Watermark: operator.Watermark, Emitted: operator.Emitted, Finished: operator.Finished,
			Read: func(each func([]saved.Entry) error) error {
				return store.Read(ctx, owner.Name, operator.Shape.ID, each)
			},
		}
	}
	return r.flow.Restore(stages)
}
