package bind

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func (b binder) values(syntax *ast.Values) (Relation, error) {
	if err := ast.CheckWidth(len(syntax.Rows[0])); err != nil {
		return Relation{}, syntax.Wrap(err)
	}
	node := &plan.Values{}
	for _, written := range syntax.Rows {
		row, err := b.clause("VALUES", b.outer).bindAll(written)
		if err != nil {
			return Relation{}, err
		}
		if node.Rows = append(node.Rows, row); len(row) != len(node.Rows[0]) {
			return Relation{}, written[0].Position().Errorf("this row of VALUES has %d columns, but the first has %d", len(row), len(node.Rows[0]))
		}
	}
	for i := range node.Rows[0] {
		t, err := unify(node.Rows, i, "VALUES")
		if err != nil {
			return Relation{}, syntax.Wrap(err)
		}
		node.Output = append(node.Output, b.IDs.New(impliedName(nil, i), t))
	}
	if len(plan.OuterColumns(node)) > 0 {
		return b.correlatedValues(node), nil
	}
	return relationOf(node, node.Output), nil
}

// correlatedValues spells out VALUES that read an enclosing query's columns, which a source cannot do.
func (b binder) correlatedValues(values *plan.Values) Relation {
	return relationOf(&plan.Expand{Input: oneRow(), Added: values.Output, Variants: values.Rows}, values.Output)
}

// unify casts the i-th expression of each row to the type that they have in common.
func unify(rows [][]expr.Expr, i int, where string) (changelog.Type, error) {
	common := rows[0][i].Type()
	for _, row := range rows[1:] {
		wider, ok := function.CommonType(common, row[i].Type())
		if !ok {
			return common, diag.Errorf(diag.ErrInvalid, "column %d of %s mixes the types %s and %s", i+1, where, common, row[i].Type())
		}
		common = wider
	}
	for _, row := range rows {
		var err error
		if row[i], err = function.Cast(row[i], common); err != nil {
			return common, err
		}
	}
	return common, nil
}

// setOperands flattens a run of the same UNION, so that a long one is one node.
func setOperands(syntax *ast.SetOp) []ast.Body {
	if left, ok := syntax.Left.(*ast.SetOp); ok && syntax.Op == "UNION" && left.Op == "UNION" && left.All == syntax.All {
		return append(setOperands(left), syntax.Right)
	}
	return []ast.Body{syntax.Left, syntax.Right}
}

func (b binder) setOperation(syntax *ast.SetOp) (Relation, error) {
	b.depth++
	var operands []Relation
	var rows [][]expr.Expr
	for _, body := range setOperands(syntax) {
		err := b.count(body.Position())
		if err != nil {
			return Relation{}, err
		}
		r, err := b.body(body)
		if err == nil {
			err = b.Effort.Spend(len(r.Columns) * len(r.Columns) / searchesPerTerm)
		}
		if err != nil {
			return r, err
		}
		if operands, rows = append(operands, r), append(rows, plan.AsExprs(r.Values())); len(r.Columns) != len(rows[0]) {
			return r, body.Position().Errorf("the column counts of %s differ: %d before this, and %d here", syntax.Op, len(rows[0]), len(r.Columns))
		}
	}
	var output []*expr.Column
	for i, column := range operands[0].Columns {
		t, err := unify(rows, i, syntax.Op)
		if err != nil {
			return Relation{}, syntax.Wrap(err)
		}
		output = append(output, b.IDs.New(column.Name, t))
	}
	if syntax.Op != "UNION" {
		return relationOf(b.compareCounts(syntax, operands, rows, output), output), nil
	}
	node := b.union(operands, rows, output)
	if !syntax.All {
		node = &plan.Aggregate{Input: node, Keys: output, TTL: b.TTL}
	}
	return relationOf(node, output), nil
}

func (b binder) union(operands []Relation, rows [][]expr.Expr, output []*expr.Column) plan.Node {
	union := &plan.Union{Output: output}
	for i, operand := range operands {
		project := &plan.Project{Input: operand.Node}
		branch := plan.Branch{Input: project}
		for j, value := range rows[i] {
			branch.Values = append(branch.Values, project.Ensure(&b.IDs, output[j].Name, value))
		}
		union.Branches = append(union.Branches, branch)
	}
	return union
}

// compareCounts plans INTERSECT and EXCEPT by counting how often each side has each row.
func (b binder) compareCounts(syntax *ast.SetOp, operands []Relation, rows [][]expr.Expr, output []*expr.Column) plan.Node {
	fromLeft, zero := b.IDs.New("$left", types.Boolean), expr.BigInt(0)
	tagged := [][]expr.Expr{append(rows[0], expr.Bool(true)), append(rows[1], expr.Bool(false))}
	left, right := b.IDs.New("$leftCount", types.BigInt), b.IDs.New("$rightCount", types.BigInt)
	counts := &plan.Aggregate{
		Input: b.union(operands, tagged, append(slices.Clip(output), fromLeft)), Keys: output, TTL: b.TTL,
		Calls: []plan.AggregateCall{{Name: "COUNT", Filter: fromLeft, Output: left}, {Name: "COUNT", Filter: plan.Not(fromLeft), Output: right}},
	}
	var times expr.Expr
	switch {
	case syntax.Op == "INTERSECT":
		times = expr.Case(plan.Compare("<", left, right), left, right)
	case syntax.All:
		times = plan.Arithmetic("-", left, right)
	default:
		times = expr.Case(plan.Compare("=", right, zero), left, zero)
	}
	present := plan.NewFilter(counts, plan.Compare(">", times, zero))
	if !syntax.All {
		return present
	}
	return &plan.Unnest{Input: present, Collections: []expr.Expr{copies(times)}, Added: []*expr.Column{b.IDs.New("$copy", types.Null)}}
}

// copies returns an ARRAY of that many NULLs, to UNNEST.
func copies(times expr.Expr) expr.Expr {
	null := string(vec.AppendItem(nil, vec.Null))
	var kernel expr.Kernel = func(args []*vec.Vector, out *vec.Vector) error {
		for row, n := range args[0].Ints {
			out.Strings[row] = strings.Repeat(null, int(n))
		}
		return nil
	}
	return &expr.Call{
		Func: &expr.Function{Name: "COPIES", NewKernel: func(*expr.Call, *expr.Env) (expr.Kernel, error) { return kernel, nil }},
		Args: []expr.Expr{times}, DataType: types.Array(types.Null),
	}
}
