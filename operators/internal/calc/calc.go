// Package calc holds the operators that work on each row by itself.
// They pass every kind of change on as it came, and only [NewRemember] keeps state.
package calc

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

type calc struct {
	host      op.Host
	node      *plan.Calc
	selection *expr.Selection // nil from a rest until the next batch
}

// New returns an operator that filters and then projects.
func New(node *plan.Calc, host op.Host) (_ dataflow.Operator, err error) {
	c := &calc{host: host, node: node}
	c.selection, err = c.compile()
	return c, err
}

func (c *calc) compile() (*expr.Selection, error) {
	return expr.CompileSelection(c.node.Condition, c.node.Exprs, c.node.Input.Columns(), c.host.Env)
}

// NewMap implements [dataflow.Mapper].
func (c *calc) NewMap() (dataflow.Map, error) {
	selection, err := c.compile()
	return func(batch *vec.Batch) (*vec.Batch, error) { return selection.Apply(batch, c.host.Pool()) }, err
}

func (c *calc) Process(_ int, batch *vec.Batch) (err error) {
	if c.selection == nil {
		if c.selection, err = c.compile(); err != nil {
			return err
		}
	}
	selected, err := c.selection.Apply(batch, c.host.Pool())
	if err == nil {
		c.host.Emit(selected)
	}
	return err
}

// Idle gives the working vectors back, so that many queries share those of the few that are running.
func (c *calc) Idle() error {
	if c.selection != nil {
		c.selection.Release()
	}
	return nil
}

// Rest drops the kernels with their buffers and caches, unless one may need to remember its earlier calls.
func (c *calc) Rest() {
	if !slices.ContainsFunc(plan.Exprs(c.node), func(e expr.Expr) bool { return expr.IsVolatile(e) || expr.IsForeign(e) }) {
		c.selection = nil
	}
}

type union struct {
	host      op.Host
	positions [][]int
}

// NewUnion returns an operator that merges its inputs.
func NewUnion(node *plan.Union, host op.Host) dataflow.Operator {
	u := &union{host: host}
	for _, branch := range node.Branches {
		u.positions = append(u.positions, expr.Positions(branch.Input.Columns(), branch.Values))
	}
	return u
}

func (u *union) Process(input int, batch *vec.Batch) error {
	u.host.Emit(batch.Project(u.positions[input]))
	return nil
}
