// Package calc holds the operators that work on each row by itself.
// They pass every kind of change on as it came, and only [NewRemember] keeps state.
package calc

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

type calc struct {
	host  op.Host
	node  *plan.Calc
	apply dataflow.Map
}

// New returns an operator that filters and then projects.
func New(node *plan.Calc, host op.Host) (_ dataflow.Operator, err error) {
	c := &calc{host: host, node: node}
	c.apply, err = c.NewMap()
	return c, err
}

// NewMap implements [dataflow.Mapper].
func (c *calc) NewMap() (dataflow.Map, error) {
	selection, err := expr.CompileSelection(c.node.Condition, c.node.Exprs, c.node.Input.Columns(), c.host.Env)
	return func(batch *vec.Batch) (*vec.Batch, error) { return selection.Apply(batch, c.host.Pool()) }, err
}

func (c *calc) Process(_ int, batch *vec.Batch) error {
	selected, err := c.apply(batch)
	if err == nil {
		c.host.Emit(selected)
	}
	return err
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
