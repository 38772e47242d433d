// Package over computes the calls with OVER that share one window.
//
// Rows that come in the window's order are finished one by one ([NewByTime]). Any others are kept
// sorted, and their results are corrected as neighbours come and go ([NewRevising]), or are sorted
// once when the input has ended ([NewFinal]).
//
// A frame is never summed afresh for each row: it moves, and the rows that enter and
// leave it are played to the accumulators a batch at a time.
package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// function says how a call gets its value.
type function uint8

const (
	aggregated function = iota // from an accumulator
	rowNumber
	rank
	denseRank
	shifted // LAG and LEAD
	firstValue
	lastValue
)

type call struct {
	function        function
	value, fallback int   // positions among the operands
	shift           int64 // how many rows ahead a shifted call reads
}

// calls evaluates what a window's calls read from each row, its operands, and gathers their results.
// Operands are evaluated once and kept, so a row leaves a frame with the values that it brought.
type calls struct {
	list    []call
	order   []vec.SortKey // among the operands
	program *expr.Program
	codec   *state.Codec
	tape    *tape
	// results has a vector for each call. Those of aggregates stay empty, as the tape has their values.
	results []*vec.Vector
}

// needs is what an operator asks of its calls.
type needs struct {
	order    []plan.Order // keys to keep among the operands
	retracts bool
	// findsEnds means that the operator looks up FIRST_VALUE and LAST_VALUE itself.
	findsEnds bool
}

// reading is what some calls read from each row.
type reading struct {
	operands
	list       []call
	order      []vec.SortKey
	aggregates []plan.AggregateCall // over the operands
}

func gather(node *plan.Over, need needs) *reading {
	r := &reading{}
	for _, key := range need.order {
		r.order = append(r.order, vec.SortKey{
			Column: r.add(key.Column), Type: key.Column.DataType, Descending: key.Descending, NullsFirst: key.NullsFirst,
		})
	}
	for _, written := range node.Calls {
		next := call{function: functionOf(written.Name, need.findsEnds)}
		switch next.function {
		case aggregated:
			r.aggregates = append(r.aggregates, r.aggregate(written))
		case firstValue, lastValue:
			next.value = r.add(filtered(written.Args[0], written.Filter))
		case shifted:
			next.value, next.fallback = r.add(written.Args[0]), r.add(written.Args[2])
			if next.shift = min(written.Args[1].(*expr.Literal).Value.Int(), farthest); written.Name == "LAG" {
				next.shift = -next.shift
			}
		}
		r.list = append(r.list, next)
	}
	return r
}

func compile(node *plan.Over, host op.Host, need needs) (c *calls, err error) {
	read := gather(node, need)
	c = &calls{
		list: read.list, order: read.order, codec: state.NewCodec(op.Layouts(read.columns)),
		results: vec.NewBatch(plan.Types(plan.CallOutputs(node.Calls)), 0).Columns,
	}
	if c.program, err = expr.Compile(read.exprs, node.Input.Columns(), host.Env); err != nil {
		return nil, err
	}
	c.tape, err = newTape(read.aggregates, read.columns, host.Env, need.retracts)
	return c, err
}

// farthest is more rows than any partition has, and leaves room for arithmetic.
const farthest = 1 << 60

func functionOf(name string, findsEnds bool) function {
	switch {
	case name == plan.RowNumber:
		return rowNumber
	case name == plan.RankFunc:
		return rank
	case name == plan.DenseRank:
		return denseRank
	case name == "LAG" || name == "LEAD":
		return shifted
	case name == "FIRST_VALUE" && findsEnds:
		return firstValue
	case name == "LAST_VALUE" && findsEnds:
		return lastValue
	}
	return aggregated
}

// evaluate returns the operands of a batch's rows, by column and encoded. Both are valid until the next call.
func (c *calls) evaluate(batch *vec.Batch) (columns []*vec.Vector, rows []string, err error) {
	if columns, err = c.program.Eval(batch.Columns, batch.Len); err != nil {
		return nil, nil, err
	}
	return columns, c.codec.Encode(columns, batch.Len), nil
}

// take returns a vector for each call with the results since the last time.
func (c *calls) take() ([]*vec.Vector, error) {
	aggregates, err := c.tape.take()
	if err != nil {
		return nil, err
	}
	taken := slices.Clone(c.results)
	for i, call := range c.list {
		if call.function == aggregated {
			taken[i], aggregates = aggregates[0], aggregates[1:]
		} else {
			c.results[i] = &vec.Vector{Layout: taken[i].Layout}
		}
	}
	return taken, nil
}

// operands gathers distinct expressions, and has a column to stand for each.
type operands struct {
	exprs   []expr.Expr
	columns []*expr.Column
	ids     plan.IDs
}

func (o *operands) add(e expr.Expr) int {
	if at := slices.IndexFunc(o.exprs, func(old expr.Expr) bool { return expr.Equal(old, e) }); at >= 0 {
		return at
	}
	o.exprs, o.columns = append(o.exprs, e), append(o.columns, o.ids.New("$operand", e.Type()))
	return len(o.exprs) - 1
}

// aggregate returns a call that reads only operands and literals.
func (o *operands) aggregate(call plan.AggregateCall) plan.AggregateCall {
	call.Args = slices.Clone(call.Args)
	for i, arg := range call.Args {
		if _, constant := arg.(*expr.Literal); !constant {
			at := o.add(filtered(arg, call.Filter))
			call.Args[i] = o.columns[at]
		}
	}
	if call.Filter != nil {
		at := o.add(call.Filter)
		call.Filter = o.columns[at]
	}
	return call
}

// filtered returns an expression that is NULL, and cannot fail, for the rows that a filter rejects.
func filtered(e, filter expr.Expr) expr.Expr {
	if filter == nil {
		return e
	}
	return expr.Case(filter, e, expr.Null(e.Type()))
}
