package dataflow

import (
	"context"
	"math"
)

// LastEpoch is the number of the epoch that the end of input ends.
const LastEpoch = math.MaxInt64

// Epoch is what a barrier ends.
type Epoch struct {
	Number int64
	// Loading means that some source has not yet given all the rows from before the job started.
	Loading bool
}

// epochs decides when a job's epochs end, and follows its barriers to its sinks. The timeline guards it.
type epochs struct {
	job    *Job
	linked []*Job
	group  *group

	sent    int64 // the newest barrier
	touched bool
	forced  bool
	// In mini-batch mode, open means that something has happened since the newest barrier,
	// and pressing that no more is known to be on its way.
	open, pressing bool
	rows           int
	everyCommit    int // how many ask for it
	stopTimer      func()

	atSinks  map[*task]int64
	reached  int64         // the least of those
	progress chan struct{} // if not nil, closed when reached rises
}

func (e *epochs) touch() {
	if timeline := e.job.config.Timeline; !e.touched {
		e.touched, timeline.touched = true, append(timeline.touched, e.job)
	}
}

// isDue reports whether the epoch should end now. A pressing one waits only for the one before it
// to pass, so a lone commit travels at once, and under load epochs grow by themselves.
func (e *epochs) isDue() bool {
	return e.forced || e.open && (e.group.everyCommit || e.rows >= e.job.config.MiniBatch.Rows || e.pressing && e.reached >= e.sent)
}

// note counts rows towards a mini-batch epoch.
func (e *epochs) note(rows int, pressing bool) {
	limits, clock := e.job.config.MiniBatch, e.job.config.Clock
	if limits == nil || e.job.ctx.Err() != nil {
		return
	}
	e.touch()
	e.open, e.pressing, e.rows = true, e.pressing || pressing, e.rows+rows
	if !e.pressing && e.stopTimer == nil {
		// A clock may call back at once, while the timeline is still locked here.
		e.stopTimer = clock.At(clock.Now().Add(limits.Latency), func() { go e.press() })
	}
}

// press is for what happens outside any commit, whose epoch nothing else would end.
func (e *epochs) press() {
	if config := &e.job.config; config.MiniBatch != nil {
		config.Timeline.Lock()
		defer config.Timeline.Unlock()
		e.note(0, true)
	}
}

func (e *epochs) cut(epoch int64) {
	if e.sent == epoch {
		return
	}
	e.reset()
	e.sent = epoch
	for _, feed := range e.job.feeds {
		feed.endEpoch(epoch)
	}
}

func (e *epochs) reset() {
	if e.stopTimer != nil {
		e.stopTimer()
	}
	e.forced, e.open, e.pressing, e.rows, e.stopTimer = false, false, false, 0, nil
}

// passed notes that a task has ended an epoch.
func (e *epochs) passed(t *task, epoch int64) {
	if len(t.outlets) > 0 {
		return
	}
	e.job.config.Timeline.Lock()
	defer e.job.config.Timeline.Unlock()
	e.atSinks[t], e.reached = epoch, epoch
	for _, other := range e.atSinks {
		e.reached = min(e.reached, other)
	}
	if e.touch(); e.progress != nil {
		close(e.progress)
		e.progress = nil
	}
}

// pending returns nil if every sink has ended an epoch, and otherwise a channel that says when to ask again.
func (e *epochs) pending(epoch int64) <-chan struct{} {
	e.job.config.Timeline.Lock()
	defer e.job.config.Timeline.Unlock()
	if e.reached >= epoch {
		return nil
	}
	if e.progress == nil {
		e.progress = make(chan struct{})
	}
	return e.progress
}

// EndEpoch has a barrier follow the present commit, and returns its number. The timeline must be locked.
func (j *Job) EndEpoch() int64 {
	j.epochs.forced = true
	j.epochs.touch()
	return j.config.Timeline.Next()
}

// EndEveryCommit makes each commit an epoch of its own, until it has been called as often with false.
// The timeline must be locked.
func (j *Job) EndEveryCommit(on bool) {
	if on {
		j.epochs.everyCommit++
		j.EndEpoch()
	} else {
		j.epochs.everyCommit--
	}
	regroup(j)
}

// AwaitEpoch returns when a barrier has passed through every sink.
func (j *Job) AwaitEpoch(ctx context.Context, epoch int64) error {
	for {
		progress := j.epochs.pending(epoch)
		if progress == nil {
			return nil
		}
		select {
		case <-progress:
		case <-j.done:
			return j.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Epoch returns the epoch that is ending, in [EpochEnder.EndEpoch] and [Keeper.Save].
func (c *Context) Epoch() Epoch { return c.task.epoch }
