package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/view"
)

// Job is a query, an INSERT, or what keeps a materialized view up. It has one run, or after rollbacks several.
type Job struct {
	Name string

	number        int // in order of creation
	execution     *execution
	statement     ast.Statement
	graph         plan.Graph
	result        *Result
	view          *View
	reads, writes []*fed.Table
	follows       []*View
	checkpointed  bool

	ctx    context.Context
	cancel context.CancelCauseFunc
	run    atomic.Pointer[run] // replaced with the engine locked

	// The engine's lock guards these.
	stopping  bool // at the next checkpoint
	stopped   bool // that has been cut
	rollback  *rollback
	rollbacks int

	done chan struct{} // closed once the engine has let go of it
	err  error
}

func (x *execution) start(ctx context.Context, statement ast.Statement, graph plan.Graph, view *View) (Outcome, error) {
	job := &Job{
		Name: x.Name, execution: x, statement: statement, graph: graph, view: view, reads: x.ends.reads, writes: x.ends.writes,
		follows: x.ends.follows, checkpointed: x.Name != "" && x.checkpoints != nil, done: make(chan struct{}),
	}
	x.started++
	if job.number = x.started; job.Name == "" {
		job.Name = fmt.Sprintf("query %d", x.started)
	}
	if err := cmp.Or(x.checkSavepointIsUsed(), x.admit(job)); err != nil {
		return Outcome{}, err
	}
	job.ctx, job.cancel = context.WithCancelCause(ctx)
	err := job.prepare()
	if err == nil && x.mayRun(job) {
		err = x.startJobs(job.ctx, job)
	}
	if err != nil {
		job.abandon(err)
		return Outcome{}, err
	}
	e := x.Engine
	e.jobs = append(e.jobs, job)
	e.running.Go(func() { e.watch(job) })
	e.checkpoints.declare(job)
	if e.startWaiting(); view == nil {
		e.launchReaders()
	}
	return Outcome{Result: job.result, Job: job}, nil
}

// abandon cleans up after a job that could not start.
func (j *Job) abandon(reason error) {
	if j.cancel(reason); j.run.Load() != nil {
		<-j.run.Load().flow.Done()
	}
}

// admit checks a planned job, and gives a query its result.
func (x *execution) admit(job *Job) error {
	outline := Outline{Bounded: true, Waits: x.checkpoints != nil && x.checkpoints.store == nil}
	for _, step := range job.graph {
		switch node := step.Node.(type) {
		case *plan.Scan:
			if outline.Bounded = outline.Bounded && node.Source.Bounded; x.options.Batch && !node.Source.Bounded {
				return diag.Errorf(diag.ErrInvalid, "batch mode needs bounded input, but the table %s has no end", diag.Quote(node.Source.Name))
			}
		case *plan.Sink:
			if node.Target.Name == "" {
				outline.Fields = node.Target.Fields
				job.result = &Result{result.NewQueue(node.Target.Fields, node.Target.Key, max(x.WhenBehind, result.Block)), x.options.Zone, job}
			}
		}
	}
	switch {
	case x.WhenBehind == result.Fold && x.Encoding != 0 && x.Encoding != changelog.Retract:
		return diag.Errorf(diag.ErrInvalid, "only a result that is read as a retract stream can be folded")
	case slices.ContainsFunc(x.jobs, func(other *Job) bool { return other.Name == job.Name }):
		return diag.Errorf(diag.ErrInvalid, "a job named %s is already running", diag.Quote(job.Name))
	}
	// Once the host can write, a job that has to wait would miss rows.
	if x.checkpoints != nil && !outline.Waits && !x.mayRun(job) && slices.ContainsFunc(job.reads, func(table *fed.Table) bool { return !table.KeepsRows() }) {
		return diag.Errorf(view.ErrLoading, "a view that it reads is going back to its checkpoint; wait for that with Ready")
	}
	if table := x.circle(job); table != nil {
		return diag.Errorf(diag.ErrInvalid, "the rows of the table %s would flow back into it", diag.Quote(table.Name))
	}
	if x.Check != nil && job.view == nil {
		return x.Check(outline)
	}
	return nil
}

// feeds reports whether rows go straight from one job to another.
func (j *Job) feeds(other *Job) bool {
	return j.view != nil && slices.Contains(other.follows, j.view) ||
		slices.ContainsFunc(j.writes, func(table *fed.Table) bool { return slices.Contains(other.reads, table) })
}

// circle returns a table through which a new job's rows would come back to it, or nil.
func (e *Engine) circle(job *Job) *fed.Table {
	for _, table := range job.writes {
		reached := []*Job{{writes: []*fed.Table{table}}}
		for i := 0; i < len(reached); i++ {
			if reached[i].feeds(job) {
				return table
			}
			for _, other := range e.jobs {
				if reached[i].feeds(other) && !slices.Contains(reached, other) {
					reached = append(reached, other)
				}
			}
		}
	}
	return nil
}

// dropHandler passes dropped rows to the host. If it has no handler, the first of each kind is logged.
func (e *Engine) dropHandler(job string) func(dataflow.Drop) {
	if handle := e.config.OnDrop; handle != nil {
		return func(drop dataflow.Drop) { handle(job, drop) }
	}
	return func(drop dataflow.Drop) {
		if drop.First {
			e.config.Logger.Warn("freshet is leaving rows out", "job", job, "operator", drop.Stage, "reason", drop.Reason.String())
		}
	}
}

// watch sees a job to its end.
func (e *Engine) watch(job *Job) {
	defer close(job.done)
	defer context.AfterFunc(e.ctx, func() { job.cancel(context.Cause(e.ctx)) })()
	for again := true; again; {
		r := job.run.Load()
		job.err = r.wait()
		again = e.runsAgain(job, r)
		close(r.settled)
	}
	job.cancel(errClosed)
	if job.result != nil {
		job.result.End(job.err)
	}
}

// release lets go of a job whose last run has ended.
func (e *Engine) release(job *Job) {
	e.jobs = slices.DeleteFunc(e.jobs, func(other *Job) bool { return other == job })
	if job.checkpointed {
		e.checkpoints.retire(job)
	}
	if job.view != nil {
		job.view.end(job.err, e.config.Logger)
		job.view.memory.Resize(job.view.Bytes())
	}
	// Those that were waiting for it to come back now learn that it will not.
	if e.ctx.Err() == nil {
		e.startWaiting()
	}
}

// settle turns the failure of a flow into that of the job, once its view and those built on it show that too.
func (j *Job) settle(ctx context.Context, flow *dataflow.Job, err error) error {
	if r := j.run.Load(); err != nil && r.flow == flow {
		select {
		case <-r.settled:
		case <-ctx.Done():
		}
	}
	return err
}

// Bounded reports whether the job reaches an end by itself.
func (j *Job) Bounded() bool { return j.run.Load().flow.Bounded() }

func (j *Job) hasStarted() bool {
	j.execution.timeline.Lock()
	defer j.execution.timeline.Unlock()
	return j.run.Load().started
}

// Done is closed when the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// Wait returns what stopped the job, nil if it completed or drained, or the error of ctx if that ends first.
func (j *Job) Wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Cancel stops the job at once, with nothing committed.
func (j *Job) Cancel(cause error) { j.cancel(cause) }

// Interrupt ends an endless job in good order, and a bounded one if a checkpoint can hold what it has done.
// Otherwise half of a bounded job is worth nothing, so it is cancelled.
// The views stop at the same checkpoint as a job that follows one, which could otherwise not go on from there.
func (j *Job) Interrupt(cause error) {
	e := j.execution.Engine
	e.timeline.Lock()
	resumable := j.checkpointed && j.run.Load().atCheckpoint()
	e.timeline.Unlock()
	switch {
	case j.Bounded() && !resumable:
		j.cancel(cause)
	case j.checkpointed && len(j.follows) > 0:
		e.drain(append(e.viewJobs(), j)...)
	default:
		e.drain(j)
	}
}

func (e *Engine) viewJobs() []*Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.jobs), func(job *Job) bool { return job.view == nil })
}

// Stop drains the job and commits its sinks. When ctx ends first, it stops the job at once.
func (j *Job) Stop(ctx context.Context) error {
	e := j.execution.Engine
	defer e.liftLimits()()
	defer context.AfterFunc(ctx, func() { j.cancel(context.Cause(ctx)) })()
	e.drain(j)
	<-j.done
	return j.err
}

// Stats returns the figures of each operator.
func (j *Job) Stats() []dataflow.Stats { return j.run.Load().flow.Stats() }
