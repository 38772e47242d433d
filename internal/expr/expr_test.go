package expr_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	a      = &expr.Column{ID: 7, Name: "a", DataType: types.BigInt}
	b      = &expr.Column{ID: 3, Name: "b", DataType: types.BigInt}
	layout = []*expr.Column{a, b}
)

func call(t *testing.T, name string, args ...expr.Expr) expr.Expr {
	e, err := function.Call(name, args...)
	require.NoError(t, err)
	return e
}

func ints(values ...int64) *vec.Vector { return &vec.Vector{Ints: values} }

// interpret evaluates a row at a time, and only what that row needs.
func interpret(e expr.Expr, row []vec.Value) (vec.Value, error) {
	c, ok := e.(*expr.Call)
	if !ok {
		if column, ok := e.(*expr.Column); ok {
			return row[expr.IndexOf(layout, column)], nil
		}
		return e.(*expr.Literal).Value, nil
	}
	decisive, result := vec.BoolValue(c.Func.Name == "OR"), vec.BoolValue(c.Func.Name != "OR")
	var literals []expr.Expr
	for i := 0; i < len(c.Args); i++ {
		value, err := interpret(c.Args[i], row)
		switch {
		case err != nil:
			return vec.Null, err
		case c.Func.Name == "CASE" && (i%2 == 1 || i == len(c.Args)-1):
			return value, nil
		case c.Func.Name == "CASE":
			i += int(vec.Bit(!value.Bool()))
		case c.Func.Name != "AND" && c.Func.Name != "OR":
			literals = append(literals, &expr.Literal{Value: value, DataType: c.Args[i].Type()})
		case value == decisive:
			return value, nil
		case value.IsNull():
			result = vec.Null
		}
	}
	if literals == nil {
		return result, nil
	}
	return expr.Constant(c.WithArgs(literals), nil)
}

type generator struct {
	*rand.Rand
	t *testing.T
}

func (g generator) number(depth int) expr.Expr {
	switch choice := g.IntN(6); {
	case depth == 0:
		return []expr.Expr{a, a, b, b, expr.BigInt(1), expr.Null(types.BigInt)}[choice]
	case choice < 2:
		return expr.Case(g.truth(depth-1), g.number(depth-1), g.truth(depth-1), g.number(depth-1), g.number(depth-1))
	default:
		return call(g.t, []string{"+", "-", "/", "COALESCE"}[choice-2], g.number(g.IntN(depth)), g.number(depth-1))
	}
}

func (g generator) truth(depth int) expr.Expr {
	if depth == 0 || g.IntN(3) == 0 {
		return call(g.t, []string{"<", "<>"}[g.IntN(2)], g.number(depth), g.number(0))
	}
	return call(g.t, []string{"AND", "OR"}[g.IntN(2)], g.truth(depth-1), call(g.t, "NOT", g.truth(depth-1)), g.truth(0))
}

func TestProgramsAgreeWithAnInterpreter(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2)), t}
	values := []vec.Value{vec.Null, vec.IntValue(0), vec.IntValue(1), vec.IntValue(-2), vec.IntValue(5)}
	for range 300 {
		e := []expr.Expr{g.number(3), g.truth(3)}[g.IntN(2)]
		program, err := expr.Compile([]expr.Expr{e}, layout, nil)
		require.NoError(t, err)
		for _, n := range []int{3, 20, 1, 40, 8, 35} {
			if g.IntN(3) == 0 {
				program.Release()
			}
			columns, failed := []*vec.Vector{ints(), ints()}, false
			var want []vec.Value
			for range n {
				row := []vec.Value{values[g.IntN(len(values))], values[g.IntN(len(values))]}
				columns[0].Append(row[0])
				columns[1].Append(row[1])
				value, err := interpret(e, row)
				want, failed = append(want, value), failed || err != nil
			}
			results, err := program.Eval(columns, n)
			if failed {
				require.ErrorIs(t, err, diag.ErrBadValue)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, n, results[0].Len())
			for i := range want {
				require.Equal(t, want[i], results[0].Get(i))
			}
		}
	}
}

func TestSelectionsAgreeWithAnInterpreter(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4)), t}
	values := []vec.Value{vec.Null, vec.IntValue(0), vec.IntValue(1), vec.IntValue(-2), vec.IntValue(5)}
	var pool vec.Pool
	for range 300 {
		common := g.number(2)
		condition := []expr.Expr{expr.Bool(true), g.truth(2), call(t, "<>", common, g.number(0))}[g.IntN(3)]
		exprs := []expr.Expr{common, b, call(t, "/", a, common), common, g.number(1)}[:g.IntN(6)]
		selection, err := expr.CompileSelection(condition, exprs, layout, nil)
		require.NoError(t, err)
		var got, want []*vec.Batch
		for _, n := range []int{3, 12, 1, 40, 70, 1, 50, 5} {
			if g.IntN(2) == 0 {
				selection.Release()
			}
			in, expected, failed := vec.NewBatch(expr.Types([]expr.Expr{a, b}), n), vec.NewBatch(expr.Types(exprs), n), false
			for range n {
				row, kind := []vec.Value{values[g.IntN(len(values))], values[g.IntN(len(values))]}, changelog.Kind(g.IntN(4))
				in.Columns[0].Append(row[0])
				in.Columns[1].Append(row[1])
				in.EndRow(kind)
				holds, err := interpret(condition, row)
				if failed = failed || err != nil; !holds.Bool() {
					continue
				}
				for i, e := range exprs {
					value, err := interpret(e, row)
					expected.Columns[i].Append(value)
					failed = failed || err != nil
				}
				expected.EndRow(kind)
			}
			selected, err := selection.Apply(in, &pool)
			if require.Equal(t, failed, err != nil); !failed {
				got, want = append(got, selected), append(want, expected)
			}
		}
		// Comparing only now shows that a batch outlives the later ones.
		for i, expected := range want {
			requireSameChanges(t, expected, got[i])
		}
	}
}

func requireSameChanges(t *testing.T, want, got *vec.Batch) {
	t.Helper()
	require.Equal(t, want.Len, got.Len)
	for row := range want.Len {
		require.Equal(t, want.Kind(row), got.Kind(row))
		for i, column := range want.Columns {
			require.Equal(t, column.Get(row), got.Columns[i].Get(row))
		}
	}
}

func TestASelectionReusesWhatItsConditionComputed(t *testing.T) {
	rows := 0
	counted := &expr.Function{Name: "COUNTED", NewKernel: func(*expr.Call, *expr.Env) (expr.Kernel, error) {
		return func(args []*vec.Vector, out *vec.Vector) error { rows += copy(out.Ints, args[0].Ints); return nil }, nil
	}}
	use := func() expr.Expr {
		return expr.Case(call(t, "<", a, b), &expr.Call{Func: counted, Args: []expr.Expr{a}, DataType: types.BigInt}, b)
	}
	selection, err := expr.CompileSelection(call(t, ">", use(), expr.BigInt(1)), []expr.Expr{call(t, "+", use(), b)}, layout, nil)
	require.NoError(t, err)
	selected, err := selection.Apply(&vec.Batch{Len: 3, Columns: []*vec.Vector{ints(1, 2, 9), ints(5, 5, 5)}}, &vec.Pool{})
	require.NoError(t, err)
	assert.Equal(t, []int64{7, 10}, selected.Columns[0].Ints)
	assert.Equal(t, 2, rows)
}

func TestRepeatedCallsRunOnceUnlessVolatile(t *testing.T) {
	for volatile, want := range map[bool]int{false: 1, true: 2} {
		runs := 0
		counted := &expr.Function{Name: "COUNTED", Volatile: volatile, NewKernel: func(*expr.Call, *expr.Env) (expr.Kernel, error) {
			return func([]*vec.Vector, *vec.Vector) error { runs++; return nil }, nil
		}}
		use := func() expr.Expr { return &expr.Call{Func: counted, Args: []expr.Expr{a}, DataType: types.BigInt} }
		program, err := expr.Compile([]expr.Expr{use(), call(t, "+", use(), b)}, layout, nil)
		require.NoError(t, err)
		_, err = program.Eval([]*vec.Vector{ints(1), ints(2)}, 1)
		require.NoError(t, err)
		assert.Equal(t, want, runs)
	}
}

func TestProjectedResultsOutliveTheNextBatch(t *testing.T) {
	program, err := expr.Compile([]expr.Expr{call(t, "+", a, b), b}, layout, nil)
	require.NoError(t, err)
	input := []*vec.Vector{ints(1, 2), ints(10, 20)}
	first, err := program.Project(input, 2)
	require.NoError(t, err)
	_, err = program.Project([]*vec.Vector{ints(3, 4), ints(30, 40)}, 2)
	require.NoError(t, err)
	assert.Equal(t, []int64{11, 22}, first[0].Ints)
	assert.Same(t, input[1], first[1])
}

func TestCompileRefusesAColumnOutsideTheInput(t *testing.T) {
	_, err := expr.Compile([]expr.Expr{b}, layout[:1], nil)
	require.ErrorContains(t, err, "column b")
}

func TestConnectivesSimplify(t *testing.T) {
	p, q := call(t, "<", a, b), call(t, "IS NULL", a)
	assert.Same(t, p, expr.And(expr.Bool(true), p))
	assert.True(t, expr.IsBool(expr.And(p, expr.Bool(false)), false))
	assert.True(t, expr.IsBool(expr.Or(), false))
	assert.Equal(t, []expr.Expr{p, q, p}, expr.Conjuncts(expr.And(expr.And(p, q), p)))
	assert.Empty(t, expr.Conjuncts(expr.And()))
	assert.Len(t, expr.Or(expr.And(p, q), p).(*expr.Call).Args, 2)
	assert.Same(t, b, expr.Case(expr.Null(types.Boolean), a, expr.Bool(true), b, a))
}

func TestRewriting(t *testing.T) {
	e := call(t, "/", call(t, "+", a, b), a)
	assert.Same(t, e, expr.Substitute(e, nil))
	substituted := expr.Substitute(e, map[expr.ColumnID]expr.Expr{a.ID: b})
	assert.True(t, expr.Equal(call(t, "/", call(t, "+", b, b), b), substituted))
	assert.False(t, expr.Equal(e, substituted))
	assert.Equal(t, 5, expr.Size(e))
	assert.True(t, expr.CanFail(e))
	assert.False(t, expr.CanFail(call(t, "/", a, expr.BigInt(2))))
	assert.False(t, expr.IsVolatile(e))
	assert.True(t, expr.IsVolatile(call(t, "+", a, call(t, "RAND"))))
}

func TestColumnSets(t *testing.T) {
	both, one := expr.ColumnsOf(call(t, "+", a, b)), expr.SetOf(a)
	assert.Equal(t, []*expr.Column{b, a}, both.Sorted())
	assert.Equal(t, []int{1, 0}, expr.Positions(layout, both.Sorted()))
	assert.True(t, one.SubsetOf(both))
	assert.False(t, both.SubsetOf(one))
	assert.False(t, one.Intersects(expr.SetOf(b)))
	assert.Equal(t, both, one.Union(expr.SetOf(b)))
	assert.False(t, one.Has(b))
}
