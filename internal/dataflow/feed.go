package dataflow

import (
	"context"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Feed is where a [Source] puts its rows. The methods that wait or that account for rows may be called
// at any time, and the others only with the timeline locked. A closed feed ignores what it is given.
type Feed struct {
	task *task
	lane *lane
	pace pace

	attached bool
	loading  bool
	relayed  bool
	awaited  bool
	owed     []int64 // the epochs that have ended, and whose barriers have yet to be relayed
	whole    bool    // no barrier comes before its end
}

// Backlog is the partition whose silence holds a watermark back while rows come in no time order. It is never idle.
const Backlog = -1

func newFeed(t *task) *Feed {
	f := &Feed{task: t, lane: t.inbox.addLane(0), whole: t.stage.Whole}
	f.pace.watermark.Store(BeforeAll)
	f.pace.nudge = make(chan struct{}, 1)
	return f
}

// Resumed reports whether the job goes on from a checkpoint, and so has had the rows from before it.
func (f *Feed) Resumed() bool { return f.task.job.resumed }

// AwaitRoom returns when the job is ready for more or has stopped, or else with the error of ctx.
func (f *Feed) AwaitRoom(ctx context.Context) error { return f.lane.awaitRoom(ctx) }

func (f *Feed) push(m message) {
	if !f.attached {
		return
	}
	rows := 0
	if m.batch != nil {
		rows, m.text = m.batch.Len, m.batch.Weigh()
		if m.text != m.batch.MostText && !isSmall(m.batch, vec.BatchSize) { // worth a copy, for the next steps to know
			m.batch = &vec.Batch{Len: rows, Columns: m.batch.Columns, Kinds: m.batch.Kinds, MostText: m.text}
		}
		m.batch.Hold() // its vectors may be lent ones, which a sink has kept and passed to this source
	}
	if f.lane.push(m); f.relayed {
		return // its epochs are another job's to end
	}
	// A bounded source is never idle: it is just slower than the job.
	f.task.job.epochs.note(rows, !f.task.stage.Source.Bounded())
}

// Push queues a batch, which must not change afterwards.
func (f *Feed) Push(batch *vec.Batch) {
	if batch.Len > 0 {
		f.push(message{batch: batch})
	}
}

// PushWatermark queues a watermark.
func (f *Feed) PushWatermark(watermark int64) {
	f.push(message{kind: watermarkMessage, value: watermark})
}

// Partition says that the next batches are of a partition of the source, which may be new.
func (f *Feed) Partition(number int) {
	if f.attached {
		f.lane.push(message{kind: partitionMessage, value: int64(number)})
	}
}

// EndPartition says that a partition has no more rows.
func (f *Feed) EndPartition(number int) {
	f.push(message{kind: partitionEndMessage, value: int64(number)})
}

// SetLoading says whether rows from before the start are still to come. Barriers carry that to the sinks.
func (f *Feed) SetLoading(loading bool) {
	if f.loading && !loading {
		f.task.job.epochs.note(0, true)
	}
	f.loading = loading
}

// Loading reports whether the feed is open, and has yet to get rows from before the start.
func (f *Feed) Loading() bool { return f.attached && f.loading }

// RelayFrom says that the rows come from a sink of another job, which passes on its barriers with
// [Feed.Relay]. It returns the first epoch to pass on. For awaited, see [Context.Awaiting].
func (f *Feed) RelayFrom(upstream *Job, awaited bool) int64 {
	f.relayed, f.awaited = true, awaited && !f.Resumed()
	link(f.task.job, upstream)
	return f.task.job.EndEpoch()
}

// Relay follows the rows of an epoch with its barrier.
func (f *Feed) Relay(epoch Epoch) {
	f.loading, f.owed = epoch.Loading, slices.DeleteFunc(f.owed, func(owed int64) bool { return owed <= epoch.Number })
	if until := &f.task.job.awaitedUntil; f.awaited && epoch.Loading {
		until.Store(max(until.Load(), epoch.Number))
	}
	f.pushBarrier(epoch)
}

// Awaiting reports whether a view that rows are to wait for is still loading in the epoch that is ending.
// Rows that wait are not saved, so they cannot do so past a checkpoint or a drain.
func (c *Context) Awaiting() bool {
	job, epoch := c.task.job, c.task.epoch.Number
	return epoch <= job.awaitedUntil.Load() && epoch < job.drainAt.Load() && !c.Saving()
}

// EndRelay says that the other job has drained. The feed stays open and makes its own barriers,
// since a job takes part in a checkpoint only with all its tasks.
func (f *Feed) EndRelay() {
	for _, epoch := range f.owed {
		f.pushBarrier(Epoch{epoch, f.loading})
	}
	f.relayed, f.owed = false, nil
}

func (f *Feed) endEpoch(epoch int64) {
	switch {
	case !f.attached || f.whole:
	case f.relayed:
		f.owed = append(f.owed, epoch)
	default:
		f.pushBarrier(Epoch{epoch, f.loading})
	}
}

func (f *Feed) pushBarrier(epoch Epoch) {
	if f.attached {
		f.lane.push(message{kind: barrierMessage, value: epoch.Number, loading: epoch.Loading})
	}
	if epoch.Number >= f.task.job.drainAt.Load() {
		f.Drain()
	}
}

// Complete closes the feed, because its input has ended for good.
func (f *Feed) Complete() {
	if f.attached {
		f.close(completeMessage)
		// The end of one input may set off rows that wait in an epoch which the others keep open.
		f.task.job.epochs.note(0, true)
	}
}

// Compute makes all of the input one batch, from a function that may take long. No barrier comes before it.
func (f *Feed) Compute(rows func(context.Context) (*vec.Batch, error)) {
	job := f.task.job
	f.whole = true
	job.running.Go(func() {
		var batch *vec.Batch
		diag.Conclude(func() (err error) {
			batch, err = rows(job.ctx)
			return err
		}, func(err error) {
			job.config.Timeline.Lock()
			defer job.config.Timeline.Unlock()
			f.Give(batch, err)
		})
	})
}

// Give completes the input with one batch, or fails with an error.
func (f *Feed) Give(batch *vec.Batch, err error) {
	if err != nil {
		f.Fail(err)
		return
	}
	f.Push(batch)
	f.Complete()
}

// Drain closes the feed in good order, though more input could exist.
func (f *Feed) Drain() { f.close(drainedMessage) }

// Fail stops the job with an error, unless the feed is closed.
func (f *Feed) Fail(err error) {
	if f.attached {
		f.task.job.Cancel(err)
	}
}

func (f *Feed) close(last messageKind) {
	if f.attached {
		f.attached = false
		f.lane.push(message{kind: last})
		f.reach(AfterAll)
		f.task.stage.Source.Detach()
	}
}

// Reject accounts for a record that the source could not read in full.
func (f *Feed) Reject(reason error) { f.task.drop(Drop{Reason: Unparsable, Err: reason}) }

// Drop accounts for a row that the source leaves out.
func (f *Feed) Drop(reason Reason, fields []changelog.Field, batch *vec.Batch, row int) {
	f.task.drop(Drop{Reason: reason, Fields: fields, Batch: batch, Row: row})
}

// intake is the operator of a source's task. It cuts commits into batches.
type intake struct{ *Context }

func (in intake) Process(_ int, batch *vec.Batch) error {
	for start := 0; start < batch.Len; {
		end := min(start+in.BatchSize(), batch.Len)
		if end < batch.Len && batch.Kind(end-1) == changelog.UpdateBefore {
			end++
		}
		in.Emit(batch.Slice(start, end))
		start = end
	}
	return nil
}
