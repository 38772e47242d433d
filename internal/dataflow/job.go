package dataflow

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Job is a graph of stages, from before it starts until after it has ended.
type Job struct {
	config  Config
	tasks   []*task
	feeds   []*Feed
	epochs  epochs
	saving  saving
	resumed bool
	// selections is those that no message has.
	selections sync.Pool
	// restoring keeps the operators of a job that is cancelled from being closed under Restore.
	restoring sync.Mutex

	// The epochs at which it is to save its state and to drain, and the newest whose state is durable.
	saveAt, drainAt, durable atomic.Int64
	// awaitedUntil is the newest epoch in which a view that rows wait for was loading.
	awaitedUntil atomic.Int64

	ctx    context.Context
	cancel context.CancelCauseFunc

	running sync.WaitGroup
	started bool // guarded by the timeline, as is ended
	ended   bool
	failure sync.Once
	done    chan struct{}
	err     error
}

var errEnded = errors.New("the job has ended")

// New makes the operators of stages, each listed after its inputs. The job ends with ctx at the latest,
// whether or not it has been started.
func New(ctx context.Context, stages []*Stage, config Config) (*Job, error) {
	j := &Job{config: config, done: make(chan struct{})}
	j.epochs = epochs{job: j, atSinks: map[*task]int64{}, group: &group{jobs: []*Job{j}}}
	if j.saving.changed.L = &j.saving.mu; config.Checkpointed {
		j.saving.atBarrier, j.saving.atEnd, j.saving.outcomes = map[*task]report{}, map[*task]report{}, map[*task]error{}
	}
	j.config.Budget = cmp.Or(config.Budget, &Budget{})
	if config.Pool == nil {
		j.config.Pool = &vec.Pool{}
	}
	j.drainAt.Store(LastEpoch)
	j.ctx, j.cancel = diag.Failable(ctx)
	j.connect(stages)
	j.findPeers(stages)
	if err := diag.Contain(j.makeOperators); err != nil {
		j.cancel(err)
		return nil, errors.Join(err, j.closeTasks())
	}
	context.AfterFunc(j.ctx, j.windUp)
	return j, nil
}

func (j *Job) connect(stages []*Stage) {
	instances := map[*Stage][]*task{}
	for _, stage := range stages {
		for range stage.Parallelism {
			t := newTask(j, stage)
			instances[stage], j.tasks = append(instances[stage], t), append(j.tasks, t)
			if stage.Source != nil {
				j.feeds = append(j.feeds, newFeed(t))
			}
		}
		for input, edge := range stage.Inputs {
			for i, sender := range instances[edge.From] {
				receivers := instances[stage]
				if len(edge.Keys) == 0 && !edge.Broadcast && len(receivers) > 1 {
					receivers = receivers[i : i+1]
				}
				out := &outlet{columns: edge.Columns, keys: edge.Keys, broadcast: edge.Broadcast, spare: &j.selections}
				for _, receiver := range receivers {
					l := receiver.inbox.addLane(input)
					l.blocked, out.lanes = &sender.counts.blocked, append(out.lanes, l)
				}
				sender.outlets = append(sender.outlets, out)
			}
		}
	}
}

func (j *Job) makeOperators() error {
	for _, t := range j.tasks {
		if len(t.outlets) == 0 {
			j.epochs.atSinks[t] = 0
		}
		if t.stage.Source != nil {
			t.operator = intake{&Context{t}}
			continue
		}
		operator, err := t.stage.New(&Context{t})
		if err != nil {
			return err
		}
		t.operator = operator
	}
	return nil
}

func (j *Job) closeTasks() (err error) {
	for _, t := range j.tasks {
		err = errors.Join(err, diag.Contain(t.close))
	}
	return err
}

// Start runs the job until its sources are complete or one of its stages fails. The timeline must be locked.
func (j *Job) Start() {
	if j.ended {
		return
	}
	j.started = true
	var left atomic.Int64
	left.Store(int64(len(j.tasks)))
	for _, feed := range j.feeds {
		feed.attached = true
		feed.task.stage.Source.Attach(feed)
	}
	ended := func(err error) {
		if err != nil {
			j.cancel(err)
			j.failure.Do(func() { j.err = context.Cause(j.ctx) })
		}
		if left.Add(-1) == 0 {
			j.cancel(errEnded)
		}
	}
	for _, t := range j.tasks {
		j.running.Go(func() { diag.Conclude(t.run, ended) })
	}
}

// windUp runs when the job's context has ended.
func (j *Job) windUp() {
	defer close(j.done)
	for _, t := range j.tasks {
		t.inbox.close()
	}
	j.config.Timeline.Lock()
	j.ended = true
	for _, feed := range j.feeds {
		feed.Drain()
	}
	j.epochs.reset()
	unlink(j)
	j.config.Timeline.Unlock()
	if j.running.Wait(); j.started {
		return
	}
	j.restoring.Lock()
	defer j.restoring.Unlock()
	if j.err = j.closeTasks(); !errors.Is(context.Cause(j.ctx), errEnded) {
		j.err = context.Cause(j.ctx)
	}
}

// Done is closed once every goroutine of the job has finished its work.
func (j *Job) Done() <-chan struct{} { return j.done }

// Wait returns when the job is done: nil if it completed or drained, and otherwise what stopped it.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// Cancel stops the job at once, with nothing committed.
func (j *Job) Cancel(cause error) { j.cancel(cause) }

// Stopped reports whether the job has ended, is about to, or takes no more input.
func (j *Job) Stopped() bool { return j.ctx.Err() != nil || j.drainAt.Load() != LastEpoch }

// Drain closes the job's feeds after the present commit, lets what they had pass through, and commits
// the sinks. No watermark advances. The timeline must be locked.
func (j *Job) Drain() {
	if !j.started {
		j.cancel(errEnded)
	}
	j.drainAt.CompareAndSwap(LastEpoch, j.EndEpoch())
}

// Bounded reports whether the job reaches an end by itself.
func (j *Job) Bounded() bool {
	for _, feed := range j.feeds {
		if !feed.task.stage.Source.Bounded() {
			return false
		}
	}
	return true
}

// Resumed reports whether the job goes on from a checkpoint.
func (j *Job) Resumed() bool { return j.resumed }
