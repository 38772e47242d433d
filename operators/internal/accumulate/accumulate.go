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

// warmer is an accumulator that can bring many groups into the cache at once.
type warmer interface{ Warm(groups []int32) }

// Program evaluates the arguments and filters of a list of calls, for any number of [Set]s of one goroutine.
type Program struct {
	calls    []plan.AggregateCall
	retracts bool
	inputs   *expr.Program
	env      *expr.Env
	weights  [][]int32 // scratch, by call
}

// Compile prepares calls over rows of a layout. Only with retracts can rows be taken out again.
func Compile(calls []plan.AggregateCall, layout []*expr.Column, env *expr.Env, retracts bool) (*Program, error) {
	p := &Program{calls: slices.Clone(calls), retracts: retracts, env: env, weights: make([][]int32, len(calls))}
	var inputs []expr.Expr
	for i := range p.calls {
		call := &p.calls[i]
		if call.Filter != nil {
			call.Args = guarded(call.Args, call.Filter)
			inputs = append(inputs, call.Filter)
		}
		inputs = append(inputs, call.Args...)
	}
	var err error
	p.inputs, err = expr.Compile(inputs, layout, env)
	return p, err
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
	distinct     []*distinctValues
	args         [][]*vec.Vector // scratch, by call
}

// NewSet returns a set in which every group is empty.
func (p *Program) NewSet() *Set {
	s := &Set{program: p, args: make([][]*vec.Vector, len(p.calls))}
	for i, call := range p.calls {
		s.accumulators = append(s.accumulators, newAccumulator(call, p.env, p.retracts))
		if call.Distinct {
			s.shareDistinct(i)
		}
	}
	return s
}

// shareDistinct gives calls that differ only in function or filter one table of distinct values.
func (s *Set) shareDistinct(call int) {
	args := s.program.calls[call].Args
	for _, values := range s.distinct {
		if slices.EqualFunc(args, s.program.calls[values.calls[0]].Args, expr.Equal) {
			values.calls = append(values.calls, call)
			return
		}
	}
	s.distinct = append(s.distinct, newDistinctValues(args, call, s.program.retracts))
}

// Grow makes room for the groups below a bound. Call it before they are used.
func (s *Set) Grow(bound int) {
	for _, a := range s.accumulators {
		a.grow(bound)
	}
}

// Update applies each row of a batch to its group, in order. A row's weight is 1 to add it, -1 to
// take it out and 0 to skip it. If running is not nil, it gets for each call the value after each row.
func (s *Set) Update(batch *vec.Batch, groups, weights []int32, running []*vec.Vector) error {
	p := s.program
	inputs, err := p.inputs.Eval(batch.Columns, batch.Len)
	if err != nil {
		return err
	}
	for i, call := range p.calls {
		p.weights[i] = append(p.weights[i][:0], weights...)
		if call.Filter != nil {
			keepTrue(p.weights[i], inputs[0])
			inputs = inputs[1:]
		}
		s.args[i], inputs = inputs[:len(call.Args)], inputs[len(call.Args):]
		for _, arg := range s.args[i][:nullSkippingArgs(call)] {
			skipNulls(p.weights[i], arg)
		}
	}
	for _, values := range s.distinct {
		values.keepFirsts(groups, s.args[values.calls[0]], p.weights)
	}
	for i, a := range s.accumulators {
		var out *vec.Vector
		if running != nil {
			out = running[i]
			out.Resize(batch.Len)
		}
		if err := addEach(a, groups, p.weights[i], s.args[i], out); err != nil {
			return err
		}
	}
	return s.fault()
}

func keepTrue(weights []int32, filter *vec.Vector) {
	for row, bit := range filter.Ints {
		weights[row] *= int32(bit)
	}
	skipNulls(weights, filter)
}

func skipNulls(weights []int32, values *vec.Vector) {
	for row, null := range values.Nulls {
		if null {
			weights[row] = 0
		}
	}
}

func addEach(a accumulator, groups, weights []int32, args []*vec.Vector, running *vec.Vector) error {
	if bulk, ok := a.(bulkAdder); ok {
		bulk.addAll(groups, weights, args, running)
		return nil
	}
	for row, group := range groups {
		if weights[row] != 0 {
			a.add(group, args, row, int64(weights[row]))
		}
		if running != nil {
			value, err := a.value(group)
			if err != nil {
				return err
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

// AppendValues adds the current values of some groups to a vector for each call.
func (s *Set) AppendValues(out []*vec.Vector, groups []int32) error {
	for i, a := range s.accumulators {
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

// Merge adds the rows of each of groups in another set of the same program, or in this one,
// to the group at the same position of into.
func (s *Set) Merge(into []int32, from *Set, groups []int32) error {
	for i, a := range s.accumulators {
		if !s.program.calls[i].Distinct {
			for at, group := range groups {
				a.merge(into[at], from.accumulators[i], group)
			}
		}
	}
	for i, values := range s.distinct {
		targets, args := from.distinct[i].replay(groups, into, s.program.weights)
		values.keepFirsts(targets, args, s.program.weights)
		for _, call := range values.calls {
			if err := addEach(s.accumulators[call], targets, s.program.weights[call], args, nil); err != nil {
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

// Weights returns 1 for each row of a batch that is added and -1 for each that is retracted, in the memory of weights.
func Weights(weights []int32, batch *vec.Batch) []int32 {
	weights = vec.Resized(weights, batch.Len)
	for row := range weights {
		weights[row] = 1
	}
	for row, kind := range batch.Kinds {
		weights[row] -= 2 * int32(vec.Bit(kind.Retracts()))
	}
	return weights
}
