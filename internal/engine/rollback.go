package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
)

// errReplaced ends a run that has a successor.
var errReplaced = errors.New("the job is starting again")

// forgiveAfter is how long a run must last for the rollbacks before it not to count.
const forgiveAfter = 10 * time.Minute

// rollback takes connected jobs back to their checkpoint together.
type rollback struct {
	jobs     []*Job
	replaced chan struct{} // closed once they have new runs
}

// runsAgain is called when a run has ended. It reports whether the job has another, and otherwise releases the job.
func (e *Engine) runsAgain(job *Job, ended *run) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if job.run.Load() == ended && job.rollback == nil {
		if jobs := e.rollbackCluster(job, ended); jobs != nil {
			e.beginRollback(jobs, job)
		}
	}
	if back := job.rollback; back != nil && job.run.Load() == ended {
		e.mu.Unlock()
		<-back.replaced
		e.mu.Lock()
	}
	if job.run.Load() != ended {
		return true
	}
	if errors.Is(job.err, errReplaced) {
		job.err = context.Cause(job.ctx)
	}
	e.release(job)
	return false
}

// rollbackCluster returns the jobs to roll back for the sake of one that has ended, or nil if that is not to be.
func (e *Engine) rollbackCluster(job *Job, ended *run) []*Job {
	_, byConnector := errors.AsType[outside](job.err)
	recurs := slices.ContainsFunc([]error{diag.ErrBadValue, diag.ErrInvalid, diag.ErrLimit, diag.ErrIncompatible}, func(class error) bool { return errors.Is(job.err, class) })
	if time.Since(ended.since) > forgiveAfter {
		job.rollbacks = 0
	}
	if !job.checkpointed || !byConnector || recurs || job.stopping || job.ctx.Err() != nil || e.closing.Load() || job.rollbacks >= job.execution.options.RestartAttempts {
		return nil
	}
	e.timeline.Lock()
	defer e.timeline.Unlock()
	clusters := e.clusters()
	cluster := clusters[slices.IndexFunc(clusters, func(cluster []*Job) bool { return slices.Contains(cluster, job) })]
	for _, member := range cluster {
		if table := member.unreplayable(); table != "" {
			job.err = fmt.Errorf("%w; it cannot roll back to its checkpoint, because the table %s cannot be replayed", job.err, diag.Quote(table))
			return nil
		}
		if member.rollback != nil || member.stopping || slices.ContainsFunc(member.follows, (*View).hasFailed) {
			return nil
		}
	}
	return cluster
}

// hasFailed reports whether the view will never again have rows to give. The engine must be locked.
func (v *View) hasFailed() bool { return v.ended && v.job.err != nil }

// unreplayable names a table that keeps the job from going back to its checkpoint, if one does. The timeline must be locked.
func (j *Job) unreplayable() string {
	if tables := slices.Concat(j.reads, j.writes); len(tables) > 0 {
		return tables[0].Name
	}
	for _, t := range j.run.Load().taps {
		if t.reader != nil && !t.reader.canReplay() {
			return t.Name
		}
	}
	return ""
}

func (e *Engine) beginRollback(jobs []*Job, failed *Job) {
	back, cause, delay := &rollback{jobs, make(chan struct{})}, failed.err, failed.execution.options.RestartDelay
	e.config.Logger.Warn("freshet is rolling back to the last checkpoint", "job", failed.Name, "jobs", len(jobs), "in", delay, "error", cause)
	for _, job := range jobs {
		job.rollback = back
		job.rollbacks++
		job.run.Load().flow.Cancel(errReplaced)
	}
	e.running.Go(func() {
		for _, job := range jobs {
			_ = job.run.Load().wait() // each has been told why
		}
		e.replaceRuns(back, cause)
		_ = sleep(e.ctx, delay) // the jobs end with the engine by themselves
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, job := range jobs {
			job.rollback = nil
		}
		e.startWaiting()
	})
}

func (e *Engine) replaceRuns(back *rollback, cause error) {
	defer close(back.replaced)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.checkpoints.writing.Lock()
	for _, job := range back.jobs {
		job.run.Load().void = true
	}
	e.checkpoints.writing.Unlock()
	for _, job := range back.jobs {
		if job.ctx.Err() != nil {
			continue
		}
		if v := job.view; v != nil {
			v.Reset()
			v.Interrupt(fmt.Errorf("the view %s has gone back to its checkpoint: %w", diag.Quote(v.Name), cause), false)
		}
		if err := job.prepare(); err != nil {
			job.cancel(err)
		}
	}
}
