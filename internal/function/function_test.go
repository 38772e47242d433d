package function

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func TestCommonType(t *testing.T) {
	for _, c := range [][3]string{
		{"NULL", "DATE", "DATE"}, {"TINYINT", "BIGINT", "BIGINT"}, {"INT", "DECIMAL(3, 2)", "DECIMAL(12, 2)"},
		{"DECIMAL(38, 18)", "DECIMAL(38, 0)", "DECIMAL(38, 0)"}, {"FLOAT", "DECIMAL(3, 2)", "DOUBLE"}, {"BIGINT", "FLOAT", "FLOAT"},
		{"CHAR(2)", "VARCHAR(5)", "VARCHAR(5)"}, {"CHAR(2)", "STRING", "STRING"}, {"TIMESTAMP(0)", "TIMESTAMP(9)", "TIMESTAMP(9)"},
		{"ARRAY<INT>", "ARRAY<DOUBLE>", "ARRAY<DOUBLE>"}, {"INT", "STRING"}, {"DATE", "TIMESTAMP(3)"}, {"ROW<a INT>", "ROW<a DATE>"},
	} {
		a, b := parseType(t, c[0]), parseType(t, c[1])
		for _, pair := range [][]changelog.Type{{a, b}, {b, a}} {
			common, ok := CommonType(pair...)
			if assert.Equal(t, c[2] != "", ok, c) && ok {
				assert.Equal(t, c[2], common.String())
			}
		}
	}
}

func TestAssign(t *testing.T) {
	for pair, allowed := range map[[2]string]bool{
		{"INT", "BIGINT"}: true, {"BIGINT", "INT"}: false, {"DOUBLE", "DECIMAL(5, 2)"}: true, {"DOUBLE", "FLOAT"}: false,
		{"DECIMAL(5, 0)", "BIGINT"}: false, {"STRING", "VARCHAR(3)"}: true, {"INT", "STRING"}: false, {"STRING", "DATE"}: false,
		{"TIMESTAMP(6)", "TIMESTAMP_LTZ(3)"}: true, {"TIMESTAMP(3)", "DATE"}: true, {"NULL", "ARRAY<INT>"}: true,
		{"ROW<a INT>", "ROW<b BIGINT>"}: true, {"ARRAY<BIGINT>", "ARRAY<INT>"}: false,
	} {
		assigned, err := Assign(&expr.Column{DataType: parseType(t, pair[0])}, parseType(t, pair[1]))
		if allowed {
			require.NoError(t, err, pair)
			assert.Equal(t, pair[1], strings.ReplaceAll(assigned.Type().String(), "`", ""))
		} else {
			require.ErrorIs(t, err, diag.ErrInvalid, pair)
		}
	}
	_, err := Assign(expr.BigInt(127), types.TinyInt)
	require.NoError(t, err)
	_, err = Assign(expr.BigInt(128), types.TinyInt)
	require.ErrorContains(t, err, "BIGINT does not go into TINYINT")
}

// Joins use the operands of = as keys, so they must be stored alike, and be cast only if they are not yet.
func TestEqualityOperandsHaveComparableBits(t *testing.T) {
	for pair, casts := range map[[2]string]int{
		{"INT", "BIGINT"}: 0, {"TIMESTAMP(0)", "TIMESTAMP(3)"}: 0, {"CHAR(3)", "STRING"}: 0, {"BIGINT", "DECIMAL(5, 0)"}: 0,
		{"FLOAT", "DOUBLE"}: 0, {"ARRAY<INT>", "ARRAY<BIGINT>"}: 0, {"INT", "DECIMAL(5, 2)"}: 1, {"INT", "DECIMAL(20, 0)"}: 1,
		{"TIMESTAMP(3)", "TIMESTAMP(9)"}: 1, {"TIMESTAMP(3)", "TIMESTAMP_LTZ(3)"}: 1, {"BIGINT", "DECIMAL(5, 2)"}: 2,
	} {
		var b testBinder
		equal, err := Call("=", b.column("a", parseType(t, pair[0])), b.column("b", parseType(t, pair[1])))
		require.NoError(t, err)
		operands := expr.Types(equal.(*expr.Call).Args)
		assert.Equal(t, vec.LayoutOf(operands[0]), vec.LayoutOf(operands[1]), pair)
		assert.Equal(t, operands[0].Scale, operands[1].Scale, pair)
		assert.Equal(t, 3+casts, expr.Size(equal), pair)
	}
}

func TestResolveAggregate(t *testing.T) {
	env := testEnv(t)
	for text, want := range map[string]string{
		"COUNT()":                        "COUNT() BIGINT",
		"SUM(1.5)":                       "SUM(1.5) DECIMAL(38, 1)",
		"AVG(1.5)":                       "AVG(1.5) DECIMAL(38, 6)",
		"AVG(1)":                         "AVG(1) INT",
		"STDDEV(1e0)":                    "STDDEV_SAMP(1.0) DOUBLE",
		"COLLECT(1)":                     "COLLECT(1) MULTISET<INT>",
		"ARRAY_AGG(1)":                   "ARRAY_AGG(1 TRUE) ARRAY<INT>",
		"ARRAY_AGG(1 IGNORE NULLS)":      "ARRAY_AGG(1 FALSE) ARRAY<INT>",
		"LISTAGG('a')":                   "LISTAGG(a ,) STRING",
		"LAG(1.5)":                       "LAG(1.5 1 NULL) DECIMAL(2, 1)",
		"LEAD(1.5, 2, 0)":                "LEAD(1.5 2 0.0) DECIMAL(2, 1)",
		"JSON_ARRAYAGG('a')":             `JSON_ARRAYAGG("a") STRING`,
		"JSON_ARRAYAGG(NULL)":            "JSON_ARRAYAGG(NULL) STRING",
		"JSON_OBJECTAGG('k' VALUE NULL)": "JSON_OBJECTAGG(k null) STRING",
		"SUM('a')":                       "cannot apply SUM to (STRING); it takes SUM(x:numeric)",
		"LISTAGG('a', UPPER('b'))":       "the separator of LISTAGG must be a literal that is not NULL",
		"LAG(1, -1)":                     "the offset of LAG must be a literal that is not negative",
		"LAG(1, 1, 'a')":                 "the default of LAG is STRING, but its value is INT",
		"UPPER('a')":                     "UPPER is not an aggregate function",
	} {
		call := parseExpr(t, text).(*ast.Call)
		args, err := new(testBinder).bindAll(call.Args)
		require.NoError(t, err)
		aggregate, err := ResolveAggregate(call.Name, args...)
		if err != nil {
			require.EqualError(t, err, want)
			continue
		}
		var shown []string
		for _, arg := range aggregate.Args {
			value, err := expr.Constant(arg, env)
			require.NoError(t, err)
			shown = append(shown, show(value, arg.Type(), env))
		}
		assert.Equal(t, want, fmt.Sprintf("%s(%s) %s", aggregate.Name, strings.Join(shown, " "), aggregate.Type))
	}
}

func TestNamesListsFunctionsButNotOperators(t *testing.T) {
	names := Names()
	assert.True(t, slices.IsSorted(names))
	assert.Subset(t, names, []string{"ABS", "CURRENT_DATE", "SUM", "TUMBLE"})
	assert.NotContains(t, names, "+")
	assert.NotContains(t, names, "ITEM")
}

func TestLike(t *testing.T) {
	for ignoreCase, want := range map[bool]bool{true: true, false: false} {
		matches, err := Like("Ord%", ignoreCase)
		require.NoError(t, err)
		assert.Equal(t, want, matches("oRders"))
	}
}

func TestLoadZone(t *testing.T) {
	for name, hours := range map[string]float64{"UTC": 0, "Asia/Kolkata": 5.5, "GMT+08:00": 8, "UTC-3": -3, "+0530": 5.5, "Etc/GMT+2": -2} {
		zone, err := LoadZone(name)
		require.NoError(t, err)
		_, offset := time.Unix(0, 0).In(zone).Zone()
		assert.Equal(t, int(hours*3600), offset, name)
	}
	for _, name := range []string{"", "Local", "Nowhere", "GMT+19:00", "../UTC"} {
		_, err := LoadZone(name)
		require.ErrorIs(t, err, diag.ErrInvalid, name)
	}
}

func TestNestedRewritesCannotGrowWithoutBound(t *testing.T) {
	var e expr.Expr = &expr.Column{DataType: types.Int}
	var err error
	for depth := 0; depth < 100 && err == nil; depth++ {
		e, err = Call("NULLIF", e, expr.BigInt(0))
	}
	require.ErrorIs(t, err, diag.ErrLimit)
}

func TestColumnSizeIsBounded(t *testing.T) {
	var budget sizeBudget
	for range expr.MaxBatchText / maxValueSize {
		require.NoError(t, budget.spend(maxValueSize, false))
	}
	require.ErrorIs(t, budget.spend(1, true), diag.ErrLimit)
}

func TestDivisionByConstant(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		divisor := max(2, []int64{random.Int64(), 1 << 62, 1<<62 + 1, math.MaxInt64}[random.IntN(4)]>>random.IntN(63))
		multiple := random.Int64() / divisor * divisor
		in := &vec.Vector{Ints: []int64{
			0, divisor, divisor - 1, -divisor, multiple, multiple - 1, 1 - multiple, math.MinInt64, math.MaxInt64,
			math.MaxInt64/divisor*divisor - 1, int64(random.Uint64()) >> random.IntN(63),
		}}
		quotients, remainders := in.Clone(), in.Clone()
		require.NoError(t, newReciprocal(divisor).quotients([]*vec.Vector{in}, quotients))
		require.NoError(t, newReciprocal(divisor).remainders([]*vec.Vector{in}, remainders))
		for i, a := range in.Ints {
			require.Equal(t, [2]int64{a / divisor, a % divisor}, [2]int64{quotients.Ints[i], remainders.Ints[i]})
		}
	}
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	operand := func(b *testBinder) (*expr.Column, vec.Value, *big.Rat) {
		precision := 1 + random.IntN(decimal.MaxDigits)
		t := types.Decimal(precision, random.IntN(precision+1))
		digits := []byte{"+-"[random.IntN(2)], '1' + byte(random.IntN(9))}
		for range random.IntN(precision) {
			digits = append(digits, "0123456789599"[random.IntN(13)])
		}
		unscaled, _ := decimal.Parse(string(digits), precision, 0)
		return b.column("", t), vec.DecimalValue(unscaled, t), new(big.Rat).SetFrac(unscaled.Big(), decimal.BigPow10(t.Scale))
	}
	for range 3000 {
		var b testBinder
		left, x, p := operand(&b)
		right, y, q := operand(&b)
		quotient := new(big.Rat).Quo(p, q)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		for op, exact := range map[string]*big.Rat{
			"+": new(big.Rat).Add(p, q), "-": new(big.Rat).Sub(p, q), "*": new(big.Rat).Mul(p, q), "/": quotient,
			"%": new(big.Rat).Sub(p, whole.Mul(whole, q)), "<": big.NewRat(vec.Bit(p.Cmp(q) < 0), 1),
		} {
			e, err := Call(op, left, right)
			require.NoError(t, err)
			got, err := b.evaluate(e, nil, []vec.Value{x, y})
			require.NoError(t, err)
			want := vec.Null
			if op == "<" {
				want = vec.BoolValue(exact.Sign() > 0)
			} else if unscaled, err := decimal.Parse(exact.FloatString(e.Type().Scale), e.Type().Precision, e.Type().Scale); err == nil {
				want = vec.DecimalValue(unscaled, e.Type())
			}
			require.Equal(t, want, got.Get(0), "%s %s %s as %s", p.FloatString(38), op, q.FloatString(38), e.Type())
		}
	}
}

// The kernels that remember a day, a run or an offset must give what they would for each row alone.
func TestTimeKernelsForgetWhatNoLongerHolds(t *testing.T) {
	env, random := testEnv(t), rand.New(rand.NewPCG(7, 8))
	var b testBinder
	b.column("t", types.TimestampLTZ(3))
	var rows [][]vec.Value
	for _, around := range []int64{0, 1710054000, 1730613600, -4e9, 4e9} {
		for range 200 {
			rows = append(rows, []vec.Value{vec.IntValue((around + random.Int64N(1<<random.IntN(26)) - 3600) * 1e6)})
		}
	}
	e, err := b.bind(parseExpr(t, "DATE_FORMAT(t, 'yyyy-MM-dd HH:mm') || PRINTF(' %d %02d', DAYOFMONTH(t), HOUR(t))"))
	require.NoError(t, err)
	results, err := b.evaluate(e, env, rows...)
	require.NoError(t, err)
	for i, values := range rows {
		require.Equal(t, time.UnixMicro(values[0].Int()).In(env.Zone).Format("2006-01-02 15:04 2 15"), results.Strings[i])
	}
}
