package function

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func (e example) failure() error {
	return map[string]error{"invalid": diag.ErrInvalid, "bad value": diag.ErrBadValue, "limit": diag.ErrLimit}[e.kind]
}

func TestExamples(t *testing.T) {
	env := testEnv(t)
	for _, e := range loadExamples(t) {
		t.Run(e.sql, func(t *testing.T) {
			bound, err := new(testBinder).bind(parseExpr(t, e.sql))
			var value vec.Value
			if err == nil {
				value, err = expr.Constant(bound, env)
			}
			if e.failure() != nil {
				require.ErrorIs(t, err, e.failure())
				require.ErrorContains(t, err, e.want)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, e.kind+": "+e.want, bound.Type().String()+": "+show(value, bound.Type(), env))
		})
	}
}

// lifted binds an example with columns in place of its literals, unless it needs them or is meant to fail.
func lifted(t *testing.T, e example) (*testBinder, expr.Expr, bool) {
	b := &testBinder{lift: true}
	bound, err := b.bind(parseExpr(t, e.sql))
	return b, bound, err == nil && e.failure() == nil
}

func TestExamplesOnColumnsWithNulls(t *testing.T) {
	env, tested := testEnv(t), 0
	for _, e := range loadExamples(t) {
		b, bound, ok := lifted(t, e)
		// A string literal that is compared with a number keeps more digits than a column does.
		if !ok || strings.HasPrefix(e.sql, "JSON_OBJECT(") || e.sql == "17 > '16.5'" {
			continue
		}
		tested++
		rows := [][]vec.Value{b.values}
		for i := range b.values {
			rows = append(rows, slices.Replace(slices.Clone(b.values), i, i+1, vec.Null))
		}
		results, err := b.evaluate(bound, env, append(rows, b.values)...)
		if strings.Contains(e.sql, "1 / 0") {
			results, err = b.evaluate(bound, env, b.values, b.values)
			rows = rows[:1]
		}
		require.NoError(t, err, e.sql)
		assert.Equal(t, e.want, show(results.Get(0), bound.Type(), env), e.sql)
		assert.Equal(t, e.want, show(results.Get(len(rows)), bound.Type(), env), e.sql)
		for i := 1; i < len(rows); i++ {
			alone, err := b.evaluate(bound, env, rows[i])
			require.NoError(t, err, e.sql)
			assert.Equal(t, alone.Get(0), results.Get(i), "%s with NULL for literal %d", e.sql, i)
			if isStrictIn(bound, b.columns[i-1]) {
				assert.True(t, results.IsNull(i), "%s with NULL for literal %d", e.sql, i)
			}
		}
	}
	assert.Greater(t, tested, 200)
}

// Each part of an example in turn becomes a NULL column, which must act as a NULL literal does whatever lies under it.
func TestNoFunctionReadsUnderANull(t *testing.T) {
	env, tested := testEnv(t), 0
	for _, e := range loadExamples(t) {
		b, bound, ok := lifted(t, e)
		if !ok {
			continue
		}
		var parts []expr.Expr
		for _, column := range b.columns {
			parts = append(parts, column)
		}
		expr.Any(bound, func(part expr.Expr) bool {
			if _, ok := part.(*expr.Call); ok {
				parts = append(parts, part)
			}
			return false
		})
		for _, part := range parts {
			column := b.column("", part.Type())
			b.values = append(b.values, vec.Null)
			with := func(null expr.Expr) (*vec.Vector, error) {
				return b.evaluate(replaced(bound, part, null), env, b.values)
			}
			want, err := with(expr.Null(part.Type()))
			if err != nil || expr.IsVolatile(bound) {
				continue
			}
			tested++
			got, err := with(column)
			require.NoError(t, err, e.sql)
			assert.Equal(t, want.Get(0), got.Get(0), e.sql)
		}
	}
	assert.Greater(t, tested, 500)
}

func replaced(e, part, by expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	switch {
	case e == part:
		return by
	case !ok:
		return e
	}
	args := slices.Clone(call.Args)
	for i, arg := range args {
		args[i] = replaced(arg, part, by)
	}
	return call.WithArgs(args)
}

func isStrictIn(e expr.Expr, column *expr.Column) bool {
	call, ok := e.(*expr.Call)
	return e == column ||
		(ok && call.Func.Strict && slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return isStrictIn(arg, column) }))
}

// No value may make a kernel panic, give an error without a class, or break a promise to be total.
func TestExamplesOnExtremeValues(t *testing.T) {
	env, random := testEnv(t), rand.New(rand.NewPCG(1, 2))
	for _, e := range loadExamples(t) {
		b, bound, ok := lifted(t, e)
		for range 60 * vec.Bit(ok) {
			values := slices.Clone(b.values)
			for i, column := range b.columns {
				if choices := extremes(column.DataType); random.IntN(3) > 0 {
					values[i] = choices[random.IntN(len(choices))]
				}
			}
			require.NotPanics(t, func() {
				results, err := b.evaluate(bound, env, values)
				if err == nil {
					show(results.Get(0), bound.Type(), env)
					return
				}
				require.True(t, expr.CanFail(bound), "%s is total, but: %v", e.sql, err)
				if !isLimit(err) {
					require.ErrorIs(t, err, diag.ErrBadValue, e.sql)
				}
			}, "%s on %v", e.sql, values)
		}
	}
}

func extremes(t changelog.Type) []vec.Value {
	values := []vec.Value{vec.Null}
	switch {
	case types.IsText(t) || types.IsBinary(t):
		for _, s := range []string{"", " ", "\xff\x80", "\x80", "😀é", "%", `\`, "'", `"`, "(", "[", "$..*", "-", "9999999999999999999999", "{\"a\":[]}"} {
			values = append(values, vec.StringValue(s))
		}
	case types.IsFloating(t):
		for _, f := range []float64{0, -1, math.NaN(), math.Inf(1), -math.MaxFloat64, math.SmallestNonzeroFloat64} {
			values = append(values, vec.FloatValue(f))
		}
	case t.ID == changelog.TypeDecimal:
		most, _ := decimal.Pow10(t.Precision).Add(decimal.FromInt64(-1))
		values = append(values, vec.DecimalValue(most, t), vec.DecimalValue(most.Neg(), t), vec.DecimalValue(decimal.Int128{}, t))
	case t.ID == changelog.TypeBoolean:
		values = append(values, vec.BoolValue(true), vec.BoolValue(false))
	case t.ID == changelog.TypeTime:
		values = append(values, vec.IntValue(0), vec.IntValue(datetime.Day-datetime.Second))
	case vec.LayoutOf(t) == vec.Int && t.ID != changelog.TypeNull:
		for _, n := range []int64{0, 1, -1, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64} {
			if types.IsInteger(t) {
				n = types.WrapInteger(n, t)
			}
			values = append(values, vec.IntValue(n))
		}
	}
	return values
}
