package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/internal/saved"
)

// StageState is a stateful stage's part of one checkpoint.
type StageState struct {
	Shape *saved.Shape
	// Deltas has one for each instance that has something new.
	Deltas []*saved.Delta
	// Watermark is that of its input, and Emitted that of its output.
	Watermark, Emitted int64
	// Finished means that its input was complete.
	Finished bool
}

// report is a task's part of one checkpoint.
type report struct {
	epoch              int64 // LastEpoch for one made at the end of input
	delta              *saved.Delta
	watermark, emitted int64
}

// saving gathers the reports of a job's tasks, and tells the tasks what became of them.
type saving struct {
	mu      sync.Mutex
	changed sync.Cond
	// A task may end before its report at a barrier is collected, so each has a place for both.
	atBarrier, atEnd map[*task]report
	collected        []*task         // whose report at the end is in the checkpoint being written
	outcomes         map[*task]error // of those checkpoints
}

func (s *saving) change(alter func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alter()
	s.changed.Broadcast()
}

// await returns when done holds, or with the error of ctx. done runs with s locked.
func (s *saving) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() { s.change(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		s.changed.Wait()
	}
	return nil
}

// Save has the job save its state after the present commit. The timeline must be locked,
// and [Job.Collect] must follow before the next call.
func (j *Job) Save() { j.saveAt.Store(j.EndEpoch()) }

// Collect waits for the state that [Job.Save] asked for. It fails if the job does.
func (j *Job) Collect() (states []StageState, err error) {
	s, epoch := &j.saving, j.saveAt.Load()
	reported := func(t *task) bool { return s.atBarrier[t].epoch == epoch || s.atEnd[t].epoch == LastEpoch }
	next := 0
	err = s.await(j.ctx, func() bool {
		for next < len(j.tasks) && reported(j.tasks[next]) {
			next++
		}
		if next == len(j.tasks) {
			states = j.takeReports(epoch)
		}
		return next == len(j.tasks)
	})
	return states, err
}

func (j *Job) takeReports(epoch int64) (states []StageState) {
	s := &j.saving
	s.collected = nil
	for i, t := range j.tasks {
		r := s.atBarrier[t]
		if delete(s.atBarrier, t); r.epoch != epoch {
			r, s.atEnd[t], s.collected = s.atEnd[t], report{epoch: LastEpoch, watermark: AfterAll, emitted: s.atEnd[t].emitted}, append(s.collected, t)
		}
		if t.stage.Shape == nil {
			continue
		}
		if i == 0 || t.stage != j.tasks[i-1].stage {
			states = append(states, StageState{Shape: t.stage.Shape, Watermark: AfterAll, Emitted: AfterAll, Finished: r.epoch == LastEpoch})
		}
		state := &states[len(states)-1]
		state.Watermark, state.Emitted = min(state.Watermark, r.watermark), min(state.Emitted, r.emitted)
		if r.delta != nil && r.delta.Len() > 0 {
			state.Deltas = append(state.Deltas, r.delta)
		}
	}
	return states
}

// Written tells the job how writing the state last collected has ended. If well, its sinks publish.
func (j *Job) Written(err error) {
	s := &j.saving
	s.change(func() {
		for _, t := range s.collected {
			s.outcomes[t] = err
		}
		if err == nil {
			j.durable.Store(j.saveAt.Load())
		}
	})
	for _, t := range j.tasks {
		if len(t.outlets) == 0 {
			t.inbox.wake()
		}
	}
}

// AwaitPublished returns when the sinks have published all that was durable at the call.
func (j *Job) AwaitPublished(ctx context.Context) error {
	durable := j.durable.Load()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(j.ctx, func() { cancel(context.Cause(j.ctx)) })()
	return j.saving.await(ctx, func() bool {
		return !slices.ContainsFunc(j.tasks, func(t *task) bool { return len(t.outlets) == 0 && t.published < durable })
	})
}

// report saves the operator's state, unless that has no more use.
func (t *task) report(into map[*task]report) error {
	r := report{epoch: t.epoch.Number, watermark: t.watermark, emitted: t.outWatermark}
	if r.epoch != LastEpoch && t.losesState() {
		return fmt.Errorf("internal error: %s has state that no checkpoint would hold", t.stage.Name)
	}
	if keeper, ok := t.operator.(Keeper); ok && t.stage.Shape != nil && (r.epoch != LastEpoch || len(t.outlets) == 0) {
		r.delta = &saved.Delta{}
		if err := keeper.Save(r.delta); err != nil {
			return err
		}
	}
	// Emit drops rows once the job has stopped, so what has arrived may not be all.
	if err := context.Cause(t.job.ctx); err != nil {
		return err
	}
	t.savedAt = r.epoch
	t.job.saving.change(func() { into[t] = r })
	return nil
}

// losesState reports whether the operator holds something between epochs and is not saved.
func (t *task) losesState() bool {
	_, keeps := t.operator.(Keeper)
	sizer, sized := t.operator.(Sizer)
	return (!keeps || t.stage.Shape == nil) && sized && sizer.StateSize() > 0
}

// publish lets a sink show what has become durable since the last call.
func (t *task) publish(durable int64) error {
	if durable <= t.published {
		return nil
	}
	if publisher, ok := t.operator.(Publisher); ok {
		if err := publisher.Publish(durable); err != nil {
			return err
		}
	}
	t.job.saving.change(func() { t.published = durable })
	return nil
}

// saveEnd records that the task's input is complete. A sink lives on until that is durable, to publish its last rows.
func (t *task) saveEnd() error {
	s := &t.job.saving
	if err := t.report(s.atEnd); err != nil || len(t.outlets) > 0 {
		return err
	}
	t.job.config.OnSinkFinished()
	for {
		var outcome error
		var written bool
		err := s.await(t.job.ctx, func() bool {
			outcome, written = s.outcomes[t]
			return written || t.job.durable.Load() > t.published
		})
		switch err = cmp.Or(err, outcome); {
		case err != nil:
			return err
		case written:
			return t.publish(LastEpoch)
		}
		if err := t.publish(t.job.durable.Load()); err != nil {
			return err
		}
	}
}

// awaitPublishing keeps a drained sink alive until the checkpoint at which it stopped is durable.
func (t *task) awaitPublishing() error {
	for len(t.outlets) == 0 && t.job.durable.Load() < t.savedAt {
		if _, _, ok := t.inbox.take(true, 1); !ok {
			return context.Cause(t.job.ctx)
		}
	}
	return t.publish(t.job.durable.Load())
}
