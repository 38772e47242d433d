package expr

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Program evaluates a list of expressions over batches, for one goroutine.
// A subexpression that occurs several times is computed once.
type Program struct {
	slots   []*vec.Vector // the input columns, then one result for each step
	inputs  int
	steps   []step
	calls   int   // 0 if it only picks columns and repeats constants
	outputs []int // slots
	results []*vec.Vector
	text    *textBudget
	scratch *scratch
	nested  bool // in a branch of another program, whose budget it shares
	longest int  // the length of the longest constant that is copied for each row
}

// A step fills its own slot from earlier ones, for n rows.
type step func(slots []*vec.Vector, n int) error

// Compile prepares expressions over batches whose columns are layout.
func Compile(exprs []Expr, layout []*Column, env *Env) (*Program, error) {
	c := newCompiler(layout, env, &scratch{})
	if err := c.output(shortened(exprs)); err != nil {
		return nil, err
	}
	return c.program, nil
}

// shortened takes every [Function.Shortcut].
func shortened(exprs []Expr) []Expr {
	exprs = slices.Clone(exprs)
	for i := range exprs {
		exprs[i] = Rewrite(exprs[i], func(e Expr) Expr {
			if call, ok := e.(*Call); ok && call.Func.Shortcut != nil {
				return call.Func.Shortcut(call)
			}
			return e
		})
	}
	return exprs
}

// Eval returns one vector for each expression over n rows. They are valid until the next call.
func (p *Program) Eval(columns []*vec.Vector, n int) ([]*vec.Vector, error) {
	if !p.nested {
		p.text.spent = 0
	}
	if err := checkRepeats(p.longest, n); err != nil {
		return nil, err
	}
	copy(p.slots[:p.inputs], columns)
	for _, run := range p.steps {
		if err := run(p.slots, n); err != nil {
			return nil, err
		}
	}
	for i, slot := range p.outputs {
		p.results[i] = p.slots[slot]
	}
	return p.results, nil
}

// Project is [Program.Eval] with results that last as long as the input columns do.
func (p *Program) Project(columns []*vec.Vector, n int) ([]*vec.Vector, error) {
	results, err := p.Eval(columns, n)
	if err != nil {
		return nil, err
	}
	results = slices.Clone(results)
	for i, slot := range p.outputs {
		if slot >= p.inputs {
			results[i] = results[i].Clone()
		}
	}
	return results, nil
}

// Constant evaluates an expression that reads no column.
func Constant(e Expr, env *Env) (vec.Value, error) {
	value, _, err := ShortConstant(e, env, MaxBatchText)
	return value, err
}

// ShortConstant is [Constant] with a limit of its own for [ErrBatchText]. It also returns how much text was computed.
func ShortConstant(e Expr, env *Env, mostText int) (value vec.Value, text int, err error) {
	program, err := Compile([]Expr{e}, nil, env)
	if err != nil {
		return vec.Null, 0, err
	}
	program.text.most = int64(mostText)
	results, err := program.Eval(nil, 1)
	if err != nil {
		return vec.Null, 0, err
	}
	return results[0].Get(0), int(program.text.spent), nil
}

type compiler struct {
	program  *Program
	layout   []*Column
	env      *Env
	computed map[string]int   // slots, by a description of what they hold
	reused   map[ColumnID]int // slots, by the columns that stand for them in branches
	lastID   ColumnID         // below that of every other column
	choices  []compiledChoice
}

func newCompiler(layout []*Column, env *Env, scratch *scratch) *compiler {
	c := &compiler{
		program:  &Program{slots: make([]*vec.Vector, len(layout)), inputs: len(layout), text: &textBudget{most: MaxBatchText}, scratch: scratch},
		layout:   layout,
		env:      env,
		computed: map[string]int{},
		reused:   map[ColumnID]int{},
	}
	scratch.programs = append(scratch.programs, c.program)
	for _, column := range layout {
		c.lastID = min(c.lastID, column.ID)
	}
	return c
}

// output makes exprs the results of the program.
func (c *compiler) output(exprs []Expr) error {
	p := c.program
	for _, e := range exprs {
		slot, err := c.compile(e)
		if err != nil {
			return err
		}
		p.outputs = append(p.outputs, slot)
	}
	p.longest = max(p.longest, longestConstant(exprs))
	p.results = make([]*vec.Vector, len(exprs))
	return nil
}

// compile adds the steps that e needs and returns the slot of its result.
func (c *compiler) compile(e Expr) (int, error) {
	switch e := e.(type) {
	case *Column:
		if slot, ok := c.reused[e.ID]; ok {
			return slot, nil
		}
		if slot := IndexOf(c.layout, e); slot >= 0 {
			return slot, nil
		}
		return 0, fmt.Errorf("internal error: column %s is not in the input", e.Name)
	case *Literal:
		return c.constant(e, fmt.Sprintf("%#v %s", e.Value, e.DataType), e.Value), nil
	case *Call:
		c.program.calls++
		switch e.Func {
		case andFunction, orFunction:
			return c.connective(e)
		case caseFunction:
			return c.choice(e)
		}
		return c.call(e)
	}
	return c.constant(e, fmt.Sprintf("keyword %q", e), vec.Null), nil
}

func (c *compiler) newSlot(e Expr) (slot int, out *vec.Vector) {
	out = vec.New(e.Type(), 0)
	c.program.slots = append(c.program.slots, out)
	return len(c.program.slots) - 1, out
}

func (c *compiler) addStep(s step) { c.program.steps = append(c.program.steps, s) }

func (c *compiler) constant(e Expr, description string, value vec.Value) int {
	if slot, ok := c.computed[description]; ok {
		return slot
	}
	slot, out := c.newSlot(e)
	c.computed[description] = slot
	scratch := c.program.scratch
	c.addStep(func(_ []*vec.Vector, n int) error {
		scratch.repeat(out, value, n)
		return nil
	})
	return slot
}

// describeCall returns a key for a call's result, and whether calls with that key may share one.
// A volatile call of the host's shares only with its own copies, such as BETWEEN makes of its operand.
func describeCall(call *Call, argSlots []int) (description string, shared bool) {
	if call.Func.Volatile && call.Func.Foreign {
		return fmt.Sprintf("%p%v", call.Func, argSlots), true
	}
	return fmt.Sprint(call.Func.Name, call.Func.Foreign, argSlots, call.DataType), !call.Func.Volatile
}

func (c *compiler) call(call *Call) (int, error) {
	argSlots := make([]int, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if argSlots[i], err = c.compile(arg); err != nil {
			return 0, err
		}
	}
	description, shared := describeCall(call, argSlots)
	if slot, ok := c.computed[description]; ok && shared {
		return slot, nil
	}
	kernel, err := call.Func.NewKernel(call, c.env)
	if err != nil {
		return 0, err
	}
	slot, out := c.newSlot(call)
	c.computed[description] = slot
	args, text, scratch, env := make([]*vec.Vector, len(argSlots)), c.program.text, c.program.scratch, c.env
	if out.Layout == vec.String {
		c.program.longest = max(c.program.longest, longestConstant(call.Args))
	}
	c.addStep(func(slots []*vec.Vector, n int) error {
		scratch.resize(out, n)
		for i, argSlot := range argSlots {
			args[i] = slots[argSlot]
			if _, keyword := call.Args[i].(Keyword); call.Func.Strict && !keyword {
				out.MergeNulls(args[i])
			}
		}
		err := kernel(args, out)
		if clear(args); err != nil {
			return err
		}
		if call.Func.Matches && env.Stopped() {
			return context.Cause(env.Lifetime)
		}
		return text.spend(out)
	})
	return slot, nil
}
