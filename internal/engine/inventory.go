package engine

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/settings"
)

// Inventory is what an engine runs and holds.
type Inventory struct {
	// Jobs are those that run, and those of views, oldest first.
	Jobs          []*Job
	TableBytes    map[string]int64
	Bytes, Budget int64
}

// Inventory lists the engine's jobs and memory.
func (e *Engine) Inventory() Inventory {
	e.mu.Lock()
	defer e.mu.Unlock()
	inventory := Inventory{Jobs: slices.Clone(e.jobs), TableBytes: map[string]int64{}}
	for _, v := range e.views {
		if v.job != nil && !slices.Contains(e.jobs, v.job) {
			inventory.Jobs = append(inventory.Jobs, v.job)
		}
	}
	slices.SortFunc(inventory.Jobs, func(a, b *Job) int { return cmp.Compare(a.number, b.number) })
	for _, table := range e.fed {
		if table.KeepsRows() {
			inventory.TableBytes[table.Name] += table.Memory.Bytes()
		}
	}
	inventory.Bytes, inventory.Budget = e.budget.Use()
	return inventory
}

// Kind says what started the job: "query", "job" or "view".
func (j *Job) Kind() string {
	switch {
	case j.view != nil:
		return "view"
	case j.result != nil:
		return "query"
	}
	return "job"
}

// SQL returns the job's statement as it may be shown.
func (j *Job) SQL() string { return j.execution.Shown }

// MemoryBudget returns the job's own limit, or 0.
func (j *Job) MemoryBudget() int64 { return j.execution.options.QueryBudget }

// checkBudgets refuses to let one call set the budget of all.
func checkBudgets(call settings.Values) error {
	if _, set := call[dataflow.EngineBudgetKey]; set {
		return diag.Errorf(diag.ErrInvalid, "'%s' holds for the whole engine, so give it to Open or SET; for one call there is '%s'",
			dataflow.EngineBudgetKey, dataflow.QueryBudgetKey)
	}
	return nil
}
