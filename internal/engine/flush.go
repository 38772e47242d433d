package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/result"
)

// waves returns the jobs in groups, such that a job comes after those that write the tables and views it reads.
// A checkpointed one goes with its views instead, so that those which share a reader stop at one position.
func (e *Engine) waves() (waves [][]*Job) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for waiting := slices.Clone(e.jobs); len(waiting) > 0; {
		var wave, later []*Job
		written, kept := map[*fed.Table]bool{}, map[*View]bool{}
		for _, job := range waiting {
			kept[job.view] = true
			for _, table := range job.writes {
				written[table] = true
			}
		}
		for _, job := range waiting {
			comesFirst := func(v *View) bool { return kept[v] && (!job.checkpointed || slices.Contains(later, v.job)) }
			if slices.ContainsFunc(job.reads, func(t *fed.Table) bool { return written[t] }) || slices.ContainsFunc(job.follows, comesFirst) {
				later = append(later, job)
			} else {
				wave = append(wave, job)
			}
		}
		waves, waiting = append(waves, wave), later
	}
	return waves
}

// liftLimits lets every result and subscription take all that comes. It is for a caller who waits for
// the jobs, since that may be the very reader, and a full queue holds up whatever shares its tables.
func (e *Engine) liftLimits() (restore func()) {
	e.mu.Lock()
	jobs := slices.Clone(e.jobs)
	e.mu.Unlock()
	var restores []func()
	for _, job := range jobs {
		if job.result != nil {
			restores = append(restores, job.result.LiftLimit())
		} else if job.view != nil {
			restores = append(restores, job.view.LiftLimits())
		}
	}
	return func() {
		for _, restore := range restores {
			restore()
		}
	}
}

// refusal says why the engine cannot be waited for now, if it cannot.
func (e *Engine) refusal() error {
	e.timeline.Lock()
	defer e.timeline.Unlock()
	return e.sealed
}

// Flush returns when everything written so far has passed through every running job.
func (e *Engine) Flush(ctx context.Context) error {
	if err := e.refusal(); err != nil {
		return err
	}
	defer e.liftLimits()()
	var faults []error
	for _, wave := range e.waves() {
		flows, epoch := e.endEpoch(wave)
		for i, job := range wave {
			var err error
			if flows[i] != nil {
				err = job.settle(ctx, flows[i], flows[i].AwaitEpoch(ctx, epoch))
			}
			if err != nil && ctx.Err() != nil {
				return fmt.Errorf("flush is waiting for %s: %w", job.Name, context.Cause(ctx))
			}
			faults = job.report(faults, err)
		}
	}
	return errors.Join(faults...)
}

// endEpoch sends one barrier into those of some jobs that are running, and returns their flows.
func (e *Engine) endEpoch(jobs []*Job) (flows []*dataflow.Job, epoch int64) {
	e.timeline.Lock()
	defer e.timeline.Unlock()
	flows = make([]*dataflow.Job, len(jobs))
	for i, job := range jobs {
		if r := job.run.Load(); r.started {
			flows[i], epoch = r.flow, r.flow.EndEpoch()
		}
	}
	return flows, epoch
}

// report adds the job's error to a list, unless it was only closed or dropped.
func (j *Job) report(faults []error, err error) []error {
	if err == nil || errors.Is(err, result.ErrClosed) || errors.Is(err, errDropped) {
		return faults
	}
	return append(faults, fmt.Errorf("%s: %w", j.Name, err))
}

// Shutdown takes no more work, lets the jobs end in good order, and closes the engine. A job that is checkpointed
// stops at a last checkpoint. Of the others, bounded ones complete. When ctx ends first, it closes the engine at once.
func (e *Engine) Shutdown(ctx context.Context) error {
	defer func() {
		if ctx.Err() != nil {
			e.abandon()
		}
		e.stopAll()
	}()
	wasOpen := !e.closing.Load()
	e.refuseWork()
	e.liftLimits()
	var faults []error
	for _, wave := range e.waves() {
		e.drain(slices.DeleteFunc(slices.Clone(wave), func(job *Job) bool { return job.Bounded() && !job.checkpointed && job.hasStarted() })...)
		for _, job := range wave {
			faults = job.report(faults, job.Wait(ctx))
		}
	}
	if c := e.startedCheckpoints(); c != nil && wasOpen {
		faults = append(faults, c.await(ctx, true))
	}
	return errors.Join(faults...)
}

// drain makes jobs stop reading, and commit what they have read.
func (e *Engine) drain(jobs ...*Job) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.timeline.Lock()
	defer e.timeline.Unlock()
	for _, job := range jobs {
		switch r := job.run.Load(); {
		case job.rollback != nil:
			job.cancel(errInterrupted)
		case job.checkpointed && r.started:
			job.stopping = true
			e.checkpoints.want()
		default:
			r.flow.Drain()
		}
	}
}
