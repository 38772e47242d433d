package dataflow

import (
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Mapper is an operator that emits for each batch what a [Map] makes of it, and nothing else.
// When batches queue up for it, up to [Stage.Helpers] more goroutines work on them ahead of their turn.
// The task still takes every message in order, so rows, watermarks, barriers and errors keep their places.
type Mapper interface {
	// NewMap may be called from any goroutine.
	NewMap() (Map, error)
}

// Map is a function of a batch alone, for one goroutine at a time.
type Map func(*vec.Batch) (*vec.Batch, error)

// mapping is a helper's work on one queued batch.
type mapping struct {
	done   sync.WaitGroup
	output *vec.Batch
	err    error
}

// helpers are a task's other goroutines, which last only while they find work. The inbox's lock guards them.
type helpers struct {
	running int
	spare   []Map
}

// leastBacklog is how many full batches must be waiting for a helper to be worth waking a core for.
const leastBacklog = 4

// callHelp starts one more helper, if the task may have it and is far enough behind on a lane.
func (t *task) callHelp(behind *lane) {
	mapper, ok := t.operator.(Mapper)
	if !ok || t.stage.Helpers == 0 {
		return
	}
	t.inbox.mu.Lock()
	defer t.inbox.mu.Unlock()
	if t.helpers.running == t.stage.Helpers || behind.weight < leastBacklog*t.job.config.BatchSize || t.lastUnmapped(behind) == nil {
		return
	}
	var apply Map
	if last := len(t.helpers.spare) - 1; last >= 0 {
		apply, t.helpers.spare = t.helpers.spare[last], t.helpers.spare[:last]
	}
	t.helpers.running++
	t.job.running.Go(func() { t.help(behind, mapper, apply) })
}

// help maps a lane's batches from the newest back, so that it is seldom in the way of the task.
func (t *task) help(behind *lane, mapper Mapper, apply Map) {
	for batch, work := t.claim(behind, apply); work != nil; batch, work = t.claim(behind, apply) {
		diag.Conclude(func() (err error) {
			if apply == nil {
				if apply, err = mapper.NewMap(); err != nil {
					return err
				}
			}
			work.output, err = apply(batch)
			return err
		}, func(err error) {
			work.err = err
			work.done.Done()
		})
		if work.err != nil {
			return // the task will not get past that batch
		}
	}
}

// claim gives a helper its next batch, or else retires it and keeps its Map for the next.
func (t *task) claim(behind *lane, apply Map) (*vec.Batch, *mapping) {
	t.inbox.mu.Lock()
	defer t.inbox.mu.Unlock()
	m := t.lastUnmapped(behind)
	if m == nil {
		t.helpers.running--
		t.helpers.spare = append(t.helpers.spare, apply)
		return nil, nil
	}
	m.mapped = &mapping{}
	m.mapped.done.Add(1)
	return m.batch, m.mapped
}

// lastUnmapped returns the newest message that a helper can take, or nil. Small batches are left to be joined.
func (t *task) lastUnmapped(l *lane) *message {
	waiting := l.queue[l.head:]
	for i, m := range slices.Backward(waiting) {
		if m.kind == batchMessage && m.mapped == nil && m.selected == nil && !m.growing && !isSmall(m.batch, t.job.config.BatchSize) {
			return &waiting[i]
		}
	}
	return nil
}

// emitMapped stands in for the operator, with what a helper has made.
func (t *task) emitMapped(work *mapping) error {
	if work.done.Wait(); work.err == nil {
		(&Context{t}).Emit(work.output)
	}
	return work.err
}
