package expr

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Selection evaluates expressions over the rows that meet a condition, for one goroutine.
// What the condition has computed is not computed again.
type Selection struct {
	condition *Program
	project   *branch
	emitted   []bool // for each column that project reads, whether it is a result as it stands
	kept      []int32
}

// CompileSelection is [Compile] for expressions that see only the rows for which condition is TRUE.
func CompileSelection(condition Expr, exprs []Expr, layout []*Column, env *Env) (*Selection, error) {
	c := newCompiler(layout, env, &scratch{})
	if !IsBool(condition, true) {
		if err := c.output(shortened([]Expr{condition})); err != nil {
			return nil, err
		}
	}
	project, err := c.branch(shortened(exprs)...)
	if err != nil {
		return nil, err
	}
	s := &Selection{condition: c.program, project: project, emitted: make([]bool, len(project.sources))}
	for _, slot := range project.program.outputs {
		if slot < len(s.emitted) {
			s.emitted[slot] = true
		}
	}
	return s, nil
}

// Apply returns a batch of the expressions' values in vectors from the pool. It is empty if no row meets the condition.
func (s *Selection) Apply(batch *vec.Batch, pool *vec.Pool) (*vec.Batch, error) {
	s.condition.scratch.pool = pool
	holds, err := s.condition.Eval(batch.Columns, batch.Len)
	if err != nil {
		return nil, err
	}
	selected := &vec.Batch{Len: batch.Len, Kinds: batch.Kinds}
	if len(holds) > 0 {
		if s.kept = holds[0].TrueRows(s.kept); len(s.kept) < batch.Len {
			selected = selected.Take(s.kept)
		}
	}
	if selected.Len == 0 {
		return selected, nil
	}
	s.load(selected.Len < batch.Len, pool)
	results, err := s.project.run(selected.Len)
	if err != nil {
		return nil, err
	}
	selected.Columns = slices.Clone(results)
	for i, slot := range s.project.program.outputs {
		if slot >= len(s.emitted) {
			selected.Columns[i] = pool.Clone(results[i])
		}
	}
	return selected, nil
}

// Release gives back the working vectors that [Selection.Apply] has taken from the pool. Its batches stay valid.
func (s *Selection) Release() { s.condition.Release() }

// load gives the projection its columns. Only those that it emits need to outlast the batch.
func (s *Selection) load(filtered bool, pool *vec.Pool) {
	for i, source := range s.project.sources {
		column := s.condition.slots[source]
		switch {
		case filtered && s.emitted[i]:
			column = pool.Gather(column, s.kept)
		case filtered:
			s.condition.scratch.gather(&s.project.gathered[i], column, s.kept)
			column = &s.project.gathered[i]
		case s.emitted[i] && source >= s.condition.inputs:
			column = pool.Clone(column)
		}
		s.project.columns[i] = column
	}
}
