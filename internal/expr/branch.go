package expr

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/vec"
)

// branch evaluates expressions on some of a batch's rows only. It reads what the outer program has computed already.
type branch struct {
	program  *Program
	sources  []int // the outer program's slot for each column that the branch reads
	gathered []vec.Vector
	columns  []*vec.Vector
	cheap    bool
}

func (c *compiler) branch(exprs ...Expr) (*branch, error) {
	exprs = slices.Clone(exprs)
	b := &branch{cheap: true}
	for i, e := range exprs {
		exprs[i] = c.reuse(e)
		b.cheap = b.cheap && isCheap(exprs[i])
	}
	reads := ColumnsOf(exprs...).Sorted()
	inner := newCompiler(reads, c.env, c.program.scratch)
	inner.program.text, inner.program.nested = c.program.text, true
	if err := inner.output(exprs); err != nil {
		return nil, err
	}
	b.program, b.gathered, b.columns = inner.program, make([]vec.Vector, len(reads)), make([]*vec.Vector, len(reads))
	for _, column := range reads {
		slot, err := c.compile(column)
		if err != nil {
			return nil, err
		}
		b.sources = append(b.sources, slot)
	}
	return b, nil
}

func isCheap(e Expr) bool {
	return !Any(e, func(e Expr) bool { call, ok := e.(*Call); return ok && !call.Func.Cheap })
}

// reuse replaces the calls in e that the program already computes with columns that stand for their slots.
func (c *compiler) reuse(e Expr) Expr {
	call, ok := e.(*Call)
	if !ok {
		return e
	}
	if slot, ok := c.knownChoice(call); ok {
		return c.standIn(slot, e)
	}
	args, argSlots, pending := make([]Expr, len(call.Args)), make([]int, len(call.Args)), false
	for i, arg := range call.Args {
		args[i] = c.reuse(arg)
		if _, isCall := args[i].(*Call); isCall {
			pending = true
		} else if !pending {
			argSlots[i], _ = c.compile(args[i]) // a missing column is reported by the branch
		}
	}
	if !pending {
		description, shared := describeCall(call, argSlots)
		if slot, ok := c.computed[description]; ok && shared {
			return c.standIn(slot, e)
		}
	}
	return call.WithArgs(args)
}

func (c *compiler) standIn(slot int, e Expr) *Column {
	c.lastID--
	c.reused[c.lastID] = slot
	return &Column{ID: c.lastID, DataType: e.Type()}
}

// eval returns one value of each expression for each of rows, which ascend through a batch of n.
func (b *branch) eval(slots []*vec.Vector, n int, rows []int32) ([]*vec.Vector, error) {
	if len(rows) == n {
		return b.evalAll(slots, n)
	}
	for i, source := range b.sources {
		b.program.scratch.gather(&b.gathered[i], slots[source], rows)
		b.columns[i] = &b.gathered[i]
	}
	return b.run(len(rows))
}

func (b *branch) evalAll(slots []*vec.Vector, n int) ([]*vec.Vector, error) {
	for i, source := range b.sources {
		b.columns[i] = slots[source]
	}
	return b.run(n)
}

// run evaluates the columns that have been set, and lets go of them.
func (b *branch) run(n int) ([]*vec.Vector, error) {
	defer clear(b.columns)
	return b.program.Eval(b.columns, n)
}

// evalInPlace returns a vector of n that has the branch's one value at each of rows. It is spare,
// unless computing the other rows too takes less time than gathering these.
func (b *branch) evalInPlace(slots []*vec.Vector, n int, rows []int32, spare *vec.Vector) (*vec.Vector, error) {
	if b.runsOnAll(n, rows) {
		results, err := b.evalAll(slots, n)
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}
	b.program.scratch.resize(spare, n)
	return spare, b.fill(spare, slots, rows)
}

func (b *branch) runsOnAll(n int, rows []int32) bool {
	return len(rows) == n || b.cheap && (len(rows) >= n/4 || b.program.calls == 0)
}

// fill stores the branch's one value in the given rows of out, which are not NULL yet.
func (b *branch) fill(out *vec.Vector, slots []*vec.Vector, rows []int32) error {
	n := out.Len()
	if len(rows) == 0 {
		return nil
	}
	if b.runsOnAll(n, rows) {
		results, err := b.evalAll(slots, n)
		if err == nil {
			out.CopyRows(results[0], rows)
		}
		return err
	}
	results, err := b.eval(slots, n, rows)
	if err == nil {
		out.Scatter(results[0], rows)
	}
	return err
}
