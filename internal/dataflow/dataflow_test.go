package dataflow_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/timeattr"
)

// manual is a source that the test pushes to.
type manual struct {
	*dataflow.Feed
	timeline *dataflow.Timeline
	bounded  bool
}

func newManual() *manual { return &manual{} }

func (m *manual) Bounded() bool { return m.bounded }

func (m *manual) Attach(feed *dataflow.Feed) { m.Feed = feed }

func (*manual) Detach() {}

// commit does something with the timeline locked, and lets the job act on it.
func (m *manual) commit(do func()) {
	m.timeline.Lock()
	do()
	m.timeline.Unlock()
	synctest.Wait()
}

func (m *manual) push(values ...int64) {
	m.commit(func() { m.Push(&vec.Batch{Len: len(values), Columns: []*vec.Vector{{Ints: values}}}) })
}

func (m *manual) stage() *dataflow.Stage { return &dataflow.Stage{Parallelism: 1, Source: m} }

// log is an operator that notes its calls and passes rows on.
type log struct {
	context *dataflow.Context
	gate    chan struct{} // if not nil, Process waits for it

	mu    sync.Mutex
	noted []string
}

func (l *log) stage(inputs ...*dataflow.Stage) *dataflow.Stage {
	stage := &dataflow.Stage{Parallelism: 1, New: func(c *dataflow.Context) (dataflow.Operator, error) {
		l.context = c
		return l, nil
	}}
	for _, input := range inputs {
		stage.Inputs = append(stage.Inputs, dataflow.Edge{From: input})
	}
	return stage
}

func (l *log) note(call ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noted = append(l.noted, fmt.Sprint(call...))
	return nil
}

func (l *log) calls() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.noted)
}

func (l *log) Process(_ int, batch *vec.Batch) error {
	if l.gate != nil {
		<-l.gate
	}
	l.context.Emit(batch)
	return l.note(batch.Columns[0].Ints)
}

func (l *log) Advance(watermark int64) (int64, error) {
	if watermark == dataflow.AfterAll {
		return watermark, l.note("last watermark")
	}
	return watermark, l.note("watermark ", watermark)
}

func (l *log) EndEpoch() error { return l.note("epoch") }

func (l *log) Finish() error { return l.note("finish") }

func (l *log) Commit() error { return l.note("commit") }

func start(t *testing.T, miniBatch *dataflow.MiniBatch, stages ...*dataflow.Stage) *dataflow.Job {
	t.Helper()
	timeline := &dataflow.Timeline{}
	job, err := dataflow.New(t.Context(), stages, dataflow.Config{BatchSize: 64, Clock: timeattr.SystemClock{}, MiniBatch: miniBatch, Timeline: timeline})
	require.NoError(t, err)
	for _, stage := range stages {
		if source, ok := stage.Source.(*manual); ok {
			source.timeline = timeline
		}
	}
	timeline.Lock()
	job.Start()
	timeline.Unlock()
	t.Cleanup(func() { <-job.Done() })
	return job
}

func TestRowsAfterABarrierWaitForItOnTheOtherInputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fast, slow, delay, sink := newManual(), newManual(), &log{gate: make(chan struct{})}, &log{}
		fastStage, slowStage := fast.stage(), slow.stage()
		delayStage := delay.stage(slowStage)
		job := start(t, nil, fastStage, slowStage, delayStage, sink.stage(fastStage, delayStage))
		slow.push(1)
		var epoch int64
		slow.commit(func() { epoch = job.EndEpoch() })
		fast.push(2)
		assert.Empty(t, sink.calls())

		close(delay.gate)
		require.NoError(t, job.AwaitEpoch(t.Context(), epoch))
		synctest.Wait()
		assert.Equal(t, []string{"[1]", "epoch", "[2]"}, sink.calls())
	})
}

func TestWatermarkIsTheLeastOfTheInputsAndOnlyCompletionEndsIt(t *testing.T) {
	for name, last := range map[string][]string{"complete": {"last watermark", "finish", "epoch", "commit"}, "drained": {"epoch", "epoch", "commit"}} {
		synctest.Test(t, func(t *testing.T) {
			a, b, sink := newManual(), newManual(), &log{}
			aStage, bStage := a.stage(), b.stage()
			job := start(t, nil, aStage, bStage, sink.stage(aStage, bStage))
			a.commit(func() { a.PushWatermark(5) })
			b.commit(func() { b.PushWatermark(3) })
			b.commit(b.Complete)
			if name == "complete" {
				a.commit(a.Complete)
			} else {
				a.commit(job.Drain)
			}
			require.NoError(t, job.Wait())
			assert.Equal(t, slices.Concat([]string{"watermark 3", "watermark 5"}, last), sink.calls(), name)
		})
	}
}

func TestOneRowTravelsAloneAndQueuedRowsAreJoined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, sink := newManual(), &log{gate: make(chan struct{})}
		sourceStage := source.stage()
		start(t, nil, sourceStage, sink.stage(sourceStage))
		for i := range int64(4) {
			source.push(i)
		}
		close(sink.gate)
		synctest.Wait()
		assert.Equal(t, []string{"[0]", "[1 2 3]"}, sink.calls())
	})
}

func TestASourceMayGiveLentVectorsThatASinkHasKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, sink := newManual(), &log{gate: make(chan struct{})}
		sourceStage := source.stage()
		start(t, nil, sourceStage, sink.stage(sourceStage))
		source.push(make([]int64, 100*vec.BatchSize)...) // so that what follows waits in the feed, and is joined there

		kept := &vec.Batch{Len: 1, Columns: []*vec.Vector{new(vec.Pool).Clone(&vec.Vector{Ints: []int64{7}})}}
		kept.Hold()
		source.commit(func() { source.Push(kept) })
		source.push(8)
		close(sink.gate)
		synctest.Wait()
		assert.Equal(t, []int64{7}, kept.Columns[0].Ints)
	})
}

func TestEpochOfABoundedSourceEndsAtItsSizeOrLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, sink := newManual(), &log{}
		source.bounded = true
		sourceStage := source.stage()
		start(t, &dataflow.MiniBatch{Rows: 3, Latency: time.Second}, sourceStage, sink.stage(sourceStage))
		source.push(1, 2)
		source.push(3, 4)
		source.push(5)
		assert.Equal(t, []string{"[1 2]", "[3 4]", "epoch", "[5]"}, sink.calls())
		time.Sleep(time.Second) // on the test's own clock, which costs no real time
		synctest.Wait()
		assert.Equal(t, []string{"[5]", "epoch"}, sink.calls()[3:])
	})
}
