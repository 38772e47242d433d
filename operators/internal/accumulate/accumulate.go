// Package accumulate computes aggregate functions for numbered groups, a batch at a time.
// It serves GROUP BY, windows, OVER and patterns alike; they decide what a group is.
package accumulate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// accumulator is the state of one function for every group.
type accumulator interface {
	// grow makes room for groups below a bound. A new group is empty.
	grow(bound int)
	// add takes a row in if weight is 1, and out if it is -1.
	add(group int32, args []*vec.Vector, row int, weight int64)
	value(group int32) (vec.Value, error)
	// merge adds the rows of a group of another accumulator of the same kind, or of this one.
	merge(into int32, from accumulator, group int32)
	clear(group int32)
	// Bytes returns the memory that it holds, in constant time.
	Bytes() int
}

// bulkAdder is an accumulator with a faster way to do what [addEach] does.
type bulkAdder interface {
	addAll(groups, weights []int32, args []*vec.Vector, running *vec.Vector)
}

// bulkValuer is an accumulator with a faster way to append the values of many groups.
type bulkValuer interface {
	appendValues(out *vec.Vector, groups []int32)
}

// bulkMerger is an accumulator with a faster way to merge many groups.
type bulkMerger interface {
	mergeAll(into []int32, from accumulator, groups []int32)
}

// warmer is an accumulator that can bring many groups into the cache at once.
type warmer interface{ Warm(groups []int32) }

// Program evaluates the arguments and filters of a list of calls, for any number of [Set]s of one goroutine.
type Program struct {
	calls    []plan.AggregateCall
	retracts bool
	inputs   *expr.Program
	env      *expr.Env
	sharings []*sharing

	feeds    []feed // of the batch in hand, by call
	sieves   []sieve
	admitted Admitted
}

// Compile prepares calls over rows of a layout. Only with retracts can rows be taken out again.
func Compile(calls []plan.AggregateCall, layout []*expr.Column, env *expr.Env, retracts bool) (*Program, error) {
	p := &Program{calls: slices.Clone(calls), retracts: retracts, env: env, feeds: make([]feed, len(calls)), sieves: make([]sieve, len(calls))}
	var inputs []expr.Expr
	for i := range p.calls {
		call := &p.calls[i]
		if call.Filter != nil {
			call.Args = guarded(call.Args, call.Filter)
			inputs = append(inputs, call.Filter)
		}
		inputs = append(inputs, call.Args...)
		if call.Distinct {
			p.shareDistinct(i)
		}
	}
	p.sortDistinct()
	var err error
	p.inputs, err = expr.Compile(inputs, layout, env)
	return p, err
}

// shareDistinct gives calls that differ only in function or filter one table of distinct values.
func (p *Program) shareDistinct(call int) {
	args := p.calls[call].Args
	at := slices.IndexFunc(p.sharings, func(s *sharing) bool {
		return len(s.calls) < mostSharing && slices.EqualFunc(args, p.calls[s.calls[0]].Args, expr.Equal)
	})
	if at < 0 {
		at, p.sharings = len(p.sharings), append(p.sharings, newSharing(layoutsOf(args)))
	}
	p.sharings[at].calls = append(p.sharings[at].calls, call)
}

func layoutsOf(args []expr.Expr) (layouts []vec.Layout) {
	for _, arg := range args {
		layouts = append(layouts, vec.LayoutOf(arg.Type()))
	}
	return layouts
}

// guarded keeps arguments that can fail away from the rows that a filter rejects.
func guarded(args []expr.Expr, filter expr.Expr) []expr.Expr {
	args = slices.Clone(args)
	for i, arg := range args {
		if expr.CanFail(arg) {
			args[i] = expr.Case(filter, arg, expr.Null(arg.Type()))
		}
	}
	return args
}

// Set is the state of a program's calls for every group.
type Set struct {
	program      *Program
	accumulators []accumulator
	distinct     []distinctValues // by sharing
	bound        int
}

// NewSet returns a set in which every group is empty.
func (p *Program) NewSet() *Set {
	s := &Set{program: p, accumulators: make([]accumulator, len(p.calls))}
	s.reset()
	return s
}

func (s *Set) reset() {
	p := s.program
	for i, call := range p.calls {
		if plain, ok := s.accumulators[i].(interface{ reset() }); ok {
			plain.reset()
		} else {
			s.accumulators[i] = newAccumulator(call, p.env, p.retracts)
		}
	}
	s.distinct, s.bound = nil, 0
	for _, sharing := range p.sharings {
		if p.retracts {
			s.distinct = append(s.distinct, &countedValues{entries: newEntries(sharing)})
		} else {
			s.distinct = append(s.distinct, &seenValues{entries: newEntries(sharing)})
		}
	}
}

// Grow makes room for the groups below a bound. Call it before they are used.
func (s *Set) Grow(bound int) {
	s.bound = max(s.bound, bound)
	for _, a := range s.accumulators {
		a.grow(bound)
	}
}

// Update applies each row of a batch to its group, in order. A row's weight is 1 to add it, -1 to
// take it out and 0 to skip it. If running is not nil, it gets for each call the value after each row.
func (s *Set) Update(batch *vec.Batch, groups, weights []int32, running []*vec.Vector) error {
	return s.update(batch, feed{groups: groups, weights: weights}, running)
}

func (s *Set) update(batch *vec.Batch, rows feed, running []*vec.Vector) error {
	feeds, err := s.program.feed(batch, rows)
	if err != nil {
		return err
	}
	for _, values := range s.distinct {
		values.keepFirsts(feeds, running != nil)
	}
	for i, a := range s.accumulators {
		var out *vec.Vector
		if running != nil {
			out = running[i]
			out.Resize(batch.Len)
		}
		if err := addEach(a, feeds[i], out); err != nil {
			return err
		}
	}
	return s.fault()
}

func addEach(a accumulator, in feed, running *vec.Vector) error {
	if bulk, ok := a.(bulkAdder); ok && len(in.emptied) == 0 {
		bulk.addAll(in.groups, in.weights, in.args, running)
		return nil
	}
	text := 0 // LISTAGG and its like give all that a group has, for each row anew
	for row, group := range in.groups {
		if in.weights[row] != 0 {
			a.add(group, in.args, row, int64(in.weights[row]))
		}
		if len(in.emptied) > 0 && int(in.emptied[0]) == row {
			a.clear(group)
			in.emptied = in.emptied[1:]
		}
		if running != nil {
			value, err := a.value(group)
			if err != nil {
				return err
			}
			if text += len(value.Text()); text > expr.MaxBatchText {
				return expr.ErrBatchText
			}
			running.Set(row, value)
		}
	}
	return nil
}

// NewVectors returns an empty vector for the values of each call.
func (p *Program) NewVectors() []*vec.Vector {
	return vec.NewBatch(plan.Types(plan.CallOutputs(p.calls)), 0).Columns
}

// Borrow is [Program.NewVectors] from a pool, with room for some values.
func (p *Program) Borrow(pool *vec.Pool, room int) []*vec.Vector {
	vectors := make([]*vec.Vector, len(p.calls))
	for i, call := range p.calls {
		vectors[i] = pool.Vector(vec.LayoutOf(call.Output.DataType), room)
		vectors[i].Resize(0)
	}
	return vectors
}

// AppendValues adds the current values of some groups to a vector for each call.
func (s *Set) AppendValues(out []*vec.Vector, groups []int32) error {
	for i, a := range s.accumulators {
		if bulk, ok := a.(bulkValuer); ok {
			bulk.appendValues(out[i], groups)
			continue
		}
		if w, ok := a.(warmer); ok {
			w.Warm(groups)
		}
		for _, group := range groups {
			value, err := a.value(group)
			if err != nil {
				return err
			}
			out[i].Append(value)
		}
	}
	return nil
}

// extend adds n integers to a vector, none of them NULL, and returns them to be filled.
func extend(v *vec.Vector, n int) []int64 {
	if v.HasNulls() {
		v.Nulls = append(v.Nulls, make([]bool, n)...)
	}
	start := len(v.Ints)
	v.Ints = slices.Grow(v.Ints, n)[:start+n]
	return v.Ints[start:]
}

// Merge adds the rows of each of groups in another set of the same program, or in this one,
// to the group at the same position of into.
func (s *Set) Merge(into []int32, from *Set, groups []int32) error {
	for i, a := range s.accumulators {
		switch bulk, ok := a.(bulkMerger); {
		case s.program.calls[i].Distinct:
		case ok:
			bulk.mergeAll(into, from.accumulators[i], groups)
		default:
			for at, group := range groups {
				a.merge(into[at], from.accumulators[i], group)
			}
		}
	}
	feeds := s.program.feeds
	for i, values := range s.distinct {
		from.distinct[i].replay(feeds, groups, into)
		values.keepFirsts(feeds, false)
		for _, call := range s.program.sharings[i].calls {
			if err := addEach(s.accumulators[call], feeds[call], nil); err != nil {
				return err
			}
		}
	}
	return s.fault()
}

// Clear empties a group and frees what it held.
func (s *Set) Clear(group int32) {
	for _, a := range s.accumulators {
		a.clear(group)
	}
	for _, values := range s.distinct {
		values.clear(group)
	}
}
