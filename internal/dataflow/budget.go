package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/units"
)

// The settings that give the memory budgets, which the errors here name.
const (
	QueryBudgetKey  = "freshet.memory.query-budget"
	EngineBudgetKey = "freshet.memory.engine-budget"
)

// Budget adds up the memory of an engine's jobs and tables, and keeps it within a limit.
// The zero Budget has no limit. It is safe for concurrent use, and takes no other lock.
type Budget struct {
	mu          sync.Mutex
	limit, used int64
	jobs        map[*Job]int64 // those that hold something
}

// Use returns the bytes that are held, and the limit, which is 0 if there is none.
func (b *Budget) Use() (used, limit int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used, b.limit
}

// SetLimit changes the limit, with effect at once.
func (b *Budget) SetLimit(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit = bytes
	b.enforce()
}

// charge records a change in what a job holds. If the job has grown, it returns what has stopped it, if anything has.
func (b *Budget) charge(j *Job, change int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.jobs == nil {
		b.jobs = map[*Job]int64{}
	}
	b.used += change
	if b.jobs[j] += change; b.jobs[j] == 0 {
		delete(b.jobs, j)
	}
	if change < 0 {
		return nil
	}
	if limit := j.config.MemoryLimit; limit > 0 && b.jobs[j] > limit {
		j.outgrow(fmt.Sprintf("the query has passed its memory budget of %s", units.Bytes(limit)), QueryBudgetKey)
	}
	b.enforce()
	return context.Cause(j.ctx)
}

// enforce fails the largest jobs until the rest fit.
func (b *Budget) enforce() {
	for b.limit > 0 && b.used > b.limit {
		lasting, largest := b.outlook()
		if lasting <= b.limit || largest == nil {
			return
		}
		largest.outgrow(fmt.Sprintf("the engine has passed its memory budget of %s, and this query is the largest, with %s",
			units.Bytes(b.limit), units.Bytes(b.jobs[largest])), EngineBudgetKey)
	}
}

// outlook returns what is held apart from the jobs that are on their way out, and the largest of the others.
func (b *Budget) outlook() (lasting int64, largest *Job) {
	lasting = b.used
	for j, held := range b.jobs {
		if j.ctx.Err() != nil {
			lasting -= held
		} else if held > b.jobs[largest] {
			largest = j
		}
	}
	return lasting, largest
}

// outgrow fails a job, and names the stage that holds the most.
func (j *Job) outgrow(why, setting string) {
	var largest Stats
	for _, stats := range j.Stats() {
		if stats.StateBytes > largest.StateBytes {
			largest = stats
		}
	}
	remedy := cmp.Or(largest.remedy, "let its state expire with a TTL ('table.exec.state.ttl'), bound it with a window")
	j.cancel(diag.Errorf(diag.ErrLimit, "%s: the operator %s holds %s in %d rows and keys; %s, or raise '%s'",
		why, diag.Quote(largest.Name), units.Bytes(largest.StateBytes), largest.StateSize, remedy, setting))
}

// Share is the part of a budget that something holds which cannot fail as a job can, such as the rows of a table.
type Share struct {
	budget *Budget
	held   int64
}

// NewShare returns an empty share.
func (b *Budget) NewShare() *Share { return &Share{budget: b} }

// Bytes returns what the share holds.
func (s *Share) Bytes() int64 {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.held
}

// Resize records what the share holds now. That may fail the largest job.
func (s *Share) Resize(bytes int) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used, s.held = b.used+int64(bytes)-s.held, int64(bytes)
	b.enforce()
}

// Admit refuses the bytes that more returns if the budget is nearly used up, and no job holds more than the share would.
// It leaves the last tenth to jobs, so that a full table does not make small queries fail.
func (s *Share) Admit(more func() int) error {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit == 0 {
		return nil
	}
	added := int64(more())
	if lasting, largest := b.outlook(); lasting+added <= b.limit-b.limit/10 || b.jobs[largest] > s.held+added {
		return nil
	}
	return diag.Errorf(diag.ErrLimit, "it holds %s, and the engine's memory budget of %s has no room for %s more; "+
		"delete rows, let them expire with a shorter 'retention', or raise '%s'",
		units.Bytes(s.held), units.Bytes(b.limit), units.Bytes(added), EngineBudgetKey)
}
