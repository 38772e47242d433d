package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/operators"
)

// run is one attempt at a job: its operators, and their ties to the world.
type run struct {
	job     *Job
	flow    *dataflow.Job
	shapes  []*saved.Shape
	taps    []*tap
	sinks   []*saved.Shape
	settled chan struct{} // closed once the engine has acted on its end

	// inputVersions holds where each fed table and view that the job reads must be, if it resumes.
	inputVersions map[string]int64
	rules         []string
	redefined     *redefinition // nil unless it keeps a view whose query has changed

	started bool // written with both the engine and the timeline locked
	since   time.Time

	void     bool                      // its state is no longer wanted; the lock on writing checkpoints guards it
	spared   bool                      // void because it has ended well or was dropped, so that its cluster can go on without it
	unstaged map[string][]*saved.Delta // saved for checkpoints that went without it
}

// prepare gives the job a new run, which has not started.
func (j *Job) prepare() error {
	x := j.execution
	if err := checkSize(j.graph, x.options); err != nil {
		return err
	}
	r := &run{job: j, settled: make(chan struct{})}
	config := dataflow.Config{BatchSize: x.options.BatchSize, Clock: x.config.Clock, OnDrop: x.dropHandler(j.Name), Timeline: &x.timeline}
	config.Budget, config.MemoryLimit, config.Pool = &x.budget, x.options.QueryBudget, &x.pool
	if x.env.MiniBatch {
		config.MiniBatch = &dataflow.MiniBatch{Rows: cmp.Or(x.options.MiniBatchRows, settings.EpochRows), Latency: x.options.MiniBatchLatency}
	}
	if j.checkpointed {
		config.Checkpointed, config.OnSinkFinished = true, x.checkpoints.want
	}
	stages := operators.Stages(j.graph, r, x.options.Parallelism, j.checkpointed, x.env.Expr)
	r.gatherShapes(stages)
	var err error
	if r.flow, err = dataflow.New(j.ctx, stages, config); err == nil {
		j.run.Store(r)
	}
	return err
}

// gatherShapes gives each sink its shape. Those are the stages that no other reads.
func (r *run) gatherShapes(stages []*dataflow.Stage) {
	read, sinks := map[*dataflow.Stage]bool{}, r.sinks
	for _, stage := range stages {
		for _, edge := range stage.Inputs {
			read[edge.From] = true
		}
	}
	for _, stage := range stages {
		if !read[stage] {
			stage.Shape, sinks = sinks[0], sinks[1:]
		}
		if stage.Shape != nil {
			r.shapes = append(r.shapes, stage.Shape)
		}
	}
}

// mayRun reports whether nothing keeps a job from starting but, perhaps, others that start with it.
func (e *Engine) mayRun(job *Job, along ...*Job) bool {
	waits := func(v *View) bool {
		return v.job != nil && !v.ended && !v.job.run.Load().started && !slices.Contains(along, v.job)
	}
	return e.checkpoints.lets(job) && job.rollback == nil && !slices.ContainsFunc(job.follows, waits)
}

// waiting returns the jobs that have not started and now can.
func (e *Engine) waiting() (jobs []*Job) {
	for _, job := range e.jobs {
		if r := job.run.Load(); !r.started && !r.flow.Stopped() && e.mayRun(job, jobs...) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (e *Engine) startWaiting() {
	jobs := e.waiting()
	if len(jobs) == 0 {
		return
	}
	if err := e.startJobs(e.ctx, jobs...); err != nil {
		for _, job := range jobs {
			job.cancel(err)
		}
	}
	e.launchReaders()
	e.checkpoints.nudge()
}

// startJobs restores some jobs and starts them at one moment. After an error none has started.
func (e *Engine) startJobs(ctx context.Context, jobs ...*Job) error {
	if err := e.resume(ctx, jobs); err != nil {
		return err
	}
	e.timeline.Lock()
	defer e.timeline.Unlock()
	for _, job := range jobs {
		for _, table := range job.reads {
			if version, ok := job.run.Load().inputVersions[table.Name]; ok && version != table.Version() {
				return diag.Errorf(diag.ErrIncompatible, "the table %s was written while %s was being restored", diag.Quote(table.Name), job.Name)
			}
		}
	}
	for _, job := range jobs {
		r := job.run.Load()
		if job.view != nil {
			job.view.KeepBy(r.flow)
		}
		r.started, r.since = true, time.Now()
		if r.flow.Start(); job.view != nil || slices.ContainsFunc(job.graph, awaitsFirstEpoch) {
			r.flow.EndEpoch()
		}
		e.unread = append(e.unread, r.taps...)
	}
	return nil
}

// awaitsFirstEpoch reports whether a step needs a barrier to tell it that it has the rows which its tables held at the start.
func awaitsFirstEpoch(step *plan.Step) bool {
	if process, ok := step.Node.(*plan.Process); ok {
		return process.Loading == plan.UntilFirstEpoch
	}
	join, ok := step.Node.(*plan.Join)
	return ok && join.Temporal != nil && join.Temporal.Loading == plan.UntilFirstEpoch
}

// atCheckpoint reports whether a checkpoint cut now could be resumed from. The timeline must be locked.
func (r *run) atCheckpoint() bool {
	batch := r.job.execution.options.Batch
	return r.started && !r.flow.Stopped() && !r.awaitsView() && !slices.ContainsFunc(r.taps, func(t *tap) bool {
		return batch && !t.finished || t.betweenPositions()
	})
}

// awaitsView reports whether rows may be waiting for a view to load. The timeline must be locked.
func (r *run) awaitsView() bool {
	loading := func(t *tap) bool { return t.feed != nil && t.feed.Loading() }
	return !r.flow.Resumed() && slices.ContainsFunc(r.job.graph, func(step *plan.Step) bool {
		scan, ok := step.Node.(*plan.Scan)
		return ok && scan.Source.Awaited && slices.ContainsFunc(r.job.follows, func(v *View) bool {
			return v.Name == scan.Source.Name && slices.ContainsFunc(v.taps(), loading)
		})
	})
}

func (t *tap) betweenPositions() bool {
	return !t.finished && (t.Whole || t.reader != nil && t.reader.betweenPositions())
}

// wait returns what ended the run, once the readers that served only it are gone too.
func (r *run) wait() error {
	err := r.flow.Wait()
	for _, t := range r.taps {
		if reader := t.lastReader(); reader != nil {
			<-reader.done
		}
	}
	return err
}
