package dataflow

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/vec"
)

// task is one instance of a stage, and the goroutine that drives it.
type task struct {
	job      *Job
	stage    *Stage
	operator Operator
	inbox    *inbox
	outlets  []*outlet
	counts   counts
	paced    *Feed // the source whose watermark this task issues, if any

	retelling retelling
	helpers   helpers

	openLanes   int
	pausedLanes int
	epoch       Epoch // whose barriers are being aligned
	drained     bool  // some input stopped short of its end

	watermark    int64 // the least of the inputs'
	outWatermark int64
	inIdle       bool // every input that has time left is idle
	outIdle      bool

	savedAt, published int64 // epochs; the latter is written with the job's saving locked, and is -1 until the task is open

	alarm     int64
	stopAlarm func()
}

func newTask(job *Job, stage *Stage) *task {
	return &task{
		job: job, stage: stage, inbox: newInbox(job.config.Pool),
		watermark: BeforeAll, outWatermark: BeforeAll, alarm: AfterAll, published: -1, stopAlarm: func() {},
	}
}

func (t *task) run() (err error) {
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.retellOwn(); err != nil {
		return err
	}
	if t.outWatermark != BeforeAll {
		// It was restored. Those that read it know nothing of its lane, and if they have no state, of no watermark at all.
		t.broadcast(message{kind: watermarkMessage, value: t.outWatermark})
	}
	if opener, ok := t.operator.(Opener); ok {
		if err := opener.Open(); err != nil {
			return err
		}
	}
	if err := t.publish(0); err != nil {
		return err
	}
	for t.openLanes = len(t.inbox.lanes); t.openLanes > 0; {
		m, from, err := t.receive()
		if err == nil {
			err = t.ringAlarm()
		}
		if err == nil {
			err = t.handle(m, from)
		}
		if err != nil {
			return err
		}
	}
	return t.end()
}

func (t *task) close() error {
	t.stopAlarm()
	t.inbox.strain.stop()
	t.inbox.close()
	return t.closeOperator()
}

func (t *task) closeOperator() error {
	t.releaseMemory()
	operator := t.operator
	t.operator = nil // a finished job that someone still holds should not pin its state
	if closer, ok := operator.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (t *task) receive() (message, *lane, error) {
	if err := t.measure(); err != nil {
		return message{}, nil, err
	}
	size := t.job.config.BatchSize
	if idler, ok := t.operator.(Idler); ok {
		if m, from, ok := t.inbox.take(false, size); ok {
			return m, from, nil
		}
		if err := cmp.Or(idler.Idle(), t.measure()); err != nil {
			return message{}, nil, err
		}
		t.stayIdle()
	}
	m, from, ok := t.inbox.take(true, size)
	if !ok {
		return m, nil, context.Cause(t.job.ctx)
	}
	return m, from, nil
}

func (t *task) now() int64 { return t.job.config.Clock.Now().UnixMilli() * datetime.Millisecond }

func (t *task) setAlarm(at int64) {
	t.stopAlarm()
	if t.alarm = at; at != AfterAll {
		// Rounding up makes sure that now, which rounds down, has reached the alarm when it rings.
		t.stopAlarm = t.job.config.Clock.At(time.UnixMicro(at+datetime.Millisecond-1).Truncate(time.Millisecond), t.inbox.wake)
	}
}

// ringAlarm runs before every message, so that what is due happens before what came later.
func (t *task) ringAlarm() error {
	// After the barrier at which a job drains, a timer would fire here and again after a restart.
	for t.alarm != AfterAll && t.savedAt < t.job.drainAt.Load() {
		now := t.now()
		if now < t.alarm {
			break
		}
		t.alarm = AfterAll
		if err := t.operator.(Waker).Wake(now); err != nil {
			return err
		}
		t.stayIdle()
		t.job.epochs.press()
	}
	return nil
}

func (t *task) handle(m message, from *lane) error {
	switch m.kind {
	case batchMessage:
		from.idle, t.inIdle = false, t.inIdle && t.isUntimed(from)
		defer t.stayIdle()
		return t.process(m, from)
	case retoldMessage:
		return t.retell(func() error { return t.process(m, from) })
	case watermarkMessage:
		from.watermark, from.idle = m.value, false
		return t.mergeWatermarks()
	case idleMessage:
		from.idle = true
		return t.mergeWatermarks()
	case wakeMessage:
		// If the alarm is still ahead, the clock may have been set back while it ran.
		if t.savedAt < t.job.drainAt.Load() {
			t.setAlarm(t.alarm)
		}
		return t.publish(t.job.durable.Load())
	case restMessage:
		t.rest()
	case partitionMessage, partitionEndMessage:
		t.handlePartition(m)
	case barrierMessage:
		from.paused, t.epoch = true, Epoch{m.value, m.loading || t.pausedLanes > 0 && t.epoch.Loading}
		t.pausedLanes++
		return t.alignBarriers()
	case completeMessage, drainedMessage:
		return t.endLane(from, m.kind == completeMessage)
	}
	return nil
}

func (t *task) process(m message, from *lane) (err error) {
	t.counts.rowsIn.Add(int64(m.batch.Len))
	t.inbox.noteBurst(m.batch.Len)
	if t.callHelp(from); m.mapped != nil {
		err = t.emitMapped(m.mapped)
	} else {
		err = t.operator.Process(from.input, m.batch)
	}
	if vec.Borrows(t.operator) {
		m.batch.Release()
	}
	return err
}

func (t *task) handlePartition(m message) {
	switch handler, ok := t.operator.(PartitionHandler); {
	case !ok && len(t.inbox.lanes) == 1:
		t.broadcast(m)
	case ok && m.kind == partitionMessage:
		handler.Partition(int(m.value))
	case ok:
		handler.EndPartition(int(m.value))
	}
}

func (t *task) endLane(l *lane, complete bool) error {
	t.openLanes--
	if !complete {
		t.drained = true
		return t.alignBarriers()
	}
	l.watermark, l.idle = AfterAll, false
	if err := t.mergeWatermarks(); err != nil {
		return err
	}
	unfinished := func(other *lane) bool { return other.input == l.input && other.watermark < AfterAll }
	if ender, ok := t.operator.(InputEnder); ok && !slices.ContainsFunc(t.inbox.lanes, unfinished) {
		ender.EndInput(l.input)
	}
	return t.alignBarriers()
}

// mergeWatermarks follows the slowest lane that is not idle. When only idle and complete lanes
// are left it catches up with the furthest idle one, so that the order in which they fell quiet does not matter.
func (t *task) mergeWatermarks() error {
	least, furthestIdle, anyIdle := AfterAll, BeforeAll, false
	for _, l := range t.inbox.lanes {
		switch {
		case t.isUntimed(l):
		case l.idle:
			furthestIdle, anyIdle = max(furthestIdle, l.watermark), true
		default:
			least = min(least, l.watermark)
		}
	}
	if t.inIdle = least == AfterAll && anyIdle; !t.inIdle {
		t.resume()
		return t.advance(least)
	}
	err := t.advance(furthestIdle)
	t.emitIdle()
	return err
}

func (t *task) isUntimed(l *lane) bool {
	return t.stage.Source == nil && t.stage.Inputs[l.input].Untimed
}

func (t *task) advance(watermark int64) (err error) {
	if watermark <= t.watermark {
		return nil
	}
	t.watermark = watermark
	if handler, ok := t.operator.(WatermarkHandler); ok {
		if watermark, err = handler.Advance(watermark); err != nil {
			return err
		}
	}
	t.emitWatermark(watermark)
	return nil
}

func (t *task) emitWatermark(watermark int64) {
	// The final watermark travels as the end of input, after the operator's last rows.
	if watermark > t.outWatermark && watermark < AfterAll {
		t.outWatermark, t.outIdle = watermark, false
		t.broadcast(message{kind: watermarkMessage, value: watermark})
	}
}

func (t *task) emitIdle() {
	if !t.outIdle {
		t.outIdle = true
		t.broadcast(message{kind: idleMessage})
	}
}

// stayIdle follows what an operator may emit while its inputs are idle, as by a timer.
// Receivers take rows as a sign of life, and would otherwise wait for a watermark that does not come.
func (t *task) stayIdle() {
	if t.inIdle {
		t.emitIdle()
	}
}

// resume tells every receiver, also those that get none of the next rows, that this task is no longer idle.
func (t *task) resume() {
	if t.outIdle {
		t.outIdle = false
		t.broadcast(message{kind: watermarkMessage, value: t.outWatermark})
	}
}

func (t *task) broadcast(m message) {
	for _, out := range t.outlets {
		for _, l := range out.lanes {
			l.send(m)
		}
	}
}

// alignBarriers ends the epoch once every open lane has delivered its barrier.
func (t *task) alignBarriers() error {
	if t.pausedLanes == 0 || t.pausedLanes < t.openLanes {
		return nil
	}
	if err := t.endEpoch(); err != nil {
		return err
	}
	// The barrier goes on first, so that the operators save side by side rather than in turn.
	t.broadcast(message{kind: barrierMessage, value: t.epoch.Number, loading: t.epoch.Loading})
	if t.epoch.Number == t.job.saveAt.Load() {
		if err := t.report(t.job.saving.atBarrier); err != nil {
			return err
		}
	}
	t.job.epochs.passed(t, t.epoch.Number)
	t.pausedLanes = 0
	for _, l := range t.inbox.lanes {
		l.paused = false
	}
	return nil
}

func (t *task) endEpoch() error {
	if ender, ok := t.operator.(EpochEnder); ok {
		if err := ender.EndEpoch(); err != nil {
			return err
		}
		t.stayIdle()
	}
	return t.measure()
}

func (t *task) end() error {
	last := message{kind: drainedMessage}
	if !t.drained {
		last.kind, t.epoch = completeMessage, Epoch{Number: LastEpoch}
	}
	if finisher, ok := t.operator.(Finisher); ok && !t.drained {
		if err := finisher.Finish(); err != nil {
			return err
		}
	}
	if err := t.endEpoch(); err != nil {
		return err
	}
	if err := t.commit(); err != nil {
		return err
	}
	t.counts.complete.Store(!t.drained)
	t.broadcast(last)
	t.job.epochs.passed(t, LastEpoch)
	return nil
}

func (t *task) commit() error {
	// Emit drops rows once the job has stopped, so what has arrived may not be all.
	if err := context.Cause(t.job.ctx); err != nil {
		return err
	}
	if committer, ok := t.operator.(Committer); ok {
		if err := committer.Commit(); err != nil {
			return err
		}
	}
	switch {
	case !t.job.config.Checkpointed:
		return nil
	case t.drained:
		return t.awaitPublishing()
	}
	return t.saveEnd()
}
