package bind

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/processdef"
)

// process binds a Go function over the queries that it reads.
func (b binder) process(syntax *ast.Process) (Relation, error) {
	node := &plan.Process{Name: syntax.Name, Function: syntax.Function, Code: syntax.Code}
	var rows [][]changelog.Field
	for i, input := range syntax.Function.Inputs {
		side, err := b.processSide(syntax.Inputs[i], input.Key)
		if err == nil && !side.Broadcast() {
			err = checkSameKey(node.Key(), side.Key)
		}
		if err != nil {
			return Relation{}, processdef.Named(syntax.Name, fmt.Errorf("input %d: %w", i+1, err))
		}
		node.Sides, rows = append(node.Sides, side), append(rows, plan.Fields(side.Values))
	}
	for _, field := range syntax.Function.Output {
		column := b.IDs.New(field.Name, field.Type)
		if node.Output = append(node.Output, column); field.Name == syntax.Function.EventTime {
			node.Time = column
		}
	}
	return relationOf(node, node.Output), processdef.Named(syntax.Name, syntax.Code.Check(rows, plan.Fields(node.Key())))
}

// processSide gives an input's columns the names by which the function's Go types know them.
func (b binder) processSide(query *ast.Query, key []string) (side plan.ProcessSide, err error) {
	r, err := b.query(query)
	if err != nil {
		return side, err
	}
	project := &plan.Project{Input: r.Node}
	var names []string
	for _, column := range r.Columns {
		project.Add(b.IDs.New(column.Name, column.Value.DataType), column.Value)
		names = append(names, column.Name)
	}
	side = plan.ProcessSide{Input: project, Values: project.Output}
	for _, name := range key {
		at := slices.Index(names, name)
		if at < 0 {
			return side, diag.Errorf(diag.ErrInvalid, "unknown key column %s%s", diag.Quote(name), diag.Suggest(name, names))
		}
		side.Key = append(side.Key, side.Values[at])
	}
	return side, nil
}

func checkSameKey(first, second []*expr.Column) error {
	if first == nil || slices.EqualFunc(plan.Types(first), plan.Types(second), changelog.Type.Equal) {
		return nil
	}
	return diag.Errorf(diag.ErrInvalid, "its key has the types %v, but the other input's has %v; CAST one to the other", plan.Types(second), plan.Types(first))
}
