package accumulate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/vec"
)

// feed is rows for one call. Calls may share its slices, so they are only read.
type feed struct {
	groups, weights []int32
	args            []*vec.Vector
	emptied         []int32 // see [Admitted]
}

// sieve is the weights of the rows that pass a call's filter and have its arguments.
type sieve struct {
	weights []int32
	// filter is set if it alone has made the weights, which then serve every call that has it.
	filter *vec.Vector
}

// feed evaluates the calls' filters and arguments for some rows. The result is valid until the next call.
func (p *Program) feed(batch *vec.Batch, rows feed) ([]feed, error) {
	inputs, err := p.inputs.Eval(batch.Columns, batch.Len)
	if err != nil {
		return nil, err
	}
	for i, call := range p.calls {
		var filter *vec.Vector
		if call.Filter != nil {
			filter, inputs = inputs[0], inputs[1:]
		}
		rows.args, inputs = inputs[:len(call.Args)], inputs[len(call.Args):]
		p.feeds[i] = rows
		p.feeds[i].weights = p.sift(i, rows.weights, filter, rows.args[:nullSkippingArgs(call)])
	}
	return p.feeds, nil
}

// sift returns weights without the rows that fail a filter, which may be nil, or lack a required argument.
func (p *Program) sift(call int, weights []int32, filter *vec.Vector, required []*vec.Vector) []int32 {
	s := &p.sieves[call]
	if s.filter = nil; !slices.ContainsFunc(required, (*vec.Vector).HasNulls) {
		if filter == nil {
			return weights
		}
		if same := slices.IndexFunc(p.sieves[:call], func(other sieve) bool { return other.filter == filter }); same >= 0 {
			return p.sieves[same].weights
		}
		s.filter = filter
	}
	if s.weights = append(s.weights[:0], weights...); filter != nil {
		keepTrue(s.weights, filter)
	}
	for _, arg := range required {
		skipNulls(s.weights, arg)
	}
	return s.weights
}

func keepTrue(weights []int32, filter *vec.Vector) {
	for row, bit := range filter.Ints[:len(weights)] {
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
