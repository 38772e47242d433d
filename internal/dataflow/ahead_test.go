package dataflow_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/vec"
)

// firsts is a mapper that keeps the first value of each batch. Its own goroutine goes one batch for each turn.
type firsts struct {
	context *dataflow.Context
	turns   chan struct{}
	check   func(value int64) error
	helped  atomic.Int64
}

func (f *firsts) first(batch *vec.Batch) (*vec.Batch, error) {
	return batch.Slice(0, 1), f.check(batch.Columns[0].Ints[0])
}

func (f *firsts) NewMap() (dataflow.Map, error) {
	return func(batch *vec.Batch) (*vec.Batch, error) {
		f.helped.Add(1)
		return f.first(batch)
	}, nil
}

func (f *firsts) Process(_ int, batch *vec.Batch) error {
	<-f.turns
	output, err := f.first(batch)
	if err == nil {
		f.context.Emit(output)
	}
	return err
}

// fallBehind queues full batches of 1 to 8 for a mapper, each with its watermark, and lets a helper do all that it can.
func fallBehind(t *testing.T, check func(int64) error) (*dataflow.Job, *firsts, *log) {
	t.Helper()
	source, mapper, sink := newManual(), &firsts{turns: make(chan struct{}), check: check}, &log{}
	first := source.stage()
	second := &dataflow.Stage{Parallelism: 1, Helpers: 1, Inputs: []dataflow.Edge{{From: first}}}
	second.New = func(c *dataflow.Context) (dataflow.Operator, error) {
		mapper.context = c
		return mapper, nil
	}
	job := start(t, nil, first, second, sink.stage(second))
	for value := int64(1); value <= 8; value++ {
		source.push(slices.Repeat([]int64{value}, 64)...)
		source.commit(func() { source.PushWatermark(value) })
	}
	source.commit(source.Drain)
	mapper.turns <- struct{}{}
	synctest.Wait()
	close(mapper.turns)
	return job, mapper, sink
}

func TestHelpersKeepTheOrderOfRowsAndWatermarks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job, mapper, sink := fallBehind(t, func(int64) error { return nil })
		require.NoError(t, job.Wait())
		var want []string
		for value := 1; value <= 8; value++ {
			want = append(want, fmt.Sprint([]int{value}), fmt.Sprint("watermark ", value))
		}
		assert.Equal(t, append(want, "epoch", "commit"), sink.calls())
		assert.EqualValues(t, 6, mapper.helped.Load())
	})
}

func TestTheEarliestFaultCountsWhoeverMeetsIt(t *testing.T) {
	earlier, later := errors.New("earlier"), errors.New("later")
	for want, check := range map[string]func(int64) error{
		"earlier": func(value int64) error { return map[int64]error{4: earlier, 7: later}[value] },
		"boom": func(value int64) error {
			if value == 7 {
				panic("boom")
			}
			return nil
		},
		"ended its goroutine": func(value int64) error {
			if value == 7 {
				runtime.Goexit()
			}
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			job, mapper, _ := fallBehind(t, check)
			require.ErrorContains(t, job.Wait(), want)
			assert.EqualValues(t, 2, mapper.helped.Load())
		})
	}
}
