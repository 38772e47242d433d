package function

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// requireLiteralsChangeNothing evaluates an expression of x as it is written, which lets the fast paths
// see its literals, and again with each literal in a column. It reports whether a shortcut was taken.
func requireLiteralsChangeNothing(t *testing.T, text string, of changelog.Type, values []vec.Value) (shortened bool) {
	var results [2]*vec.Vector
	node, env := parseExpr(t, text), testEnv(t)
	for i := range results {
		b := &testBinder{lift: i == 1}
		b.column("x", of)
		e, err := b.bind(node)
		require.NoError(t, err, text)
		e = expr.Rewrite(e, func(e expr.Expr) expr.Expr {
			call, ok := e.(*expr.Call)
			if ok && len(expr.ColumnsOf(e)) == 0 { // as the planner does
				value, err := expr.Constant(e, env)
				require.NoError(t, err, text)
				return &expr.Literal{Value: value, DataType: e.Type()}
			}
			shortened = shortened || ok && call.Func.Shortcut != nil && call.Func.Shortcut(call) != e
			return e
		})
		rows := make([][]vec.Value, len(values))
		for row, value := range values {
			rows[row] = slices.Concat([]vec.Value{value}, b.values)
		}
		results[i], err = b.evaluate(e, env, rows...)
		require.NoError(t, err, text)
	}
	for row, value := range values {
		require.Equal(t, results[1].Get(row), results[0].Get(row), "%s of %#v", text, value)
	}
	return shortened
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTexts(random *rand.Rand, longest int, pieces ...string) []vec.Value {
	values := []vec.Value{vec.Null, vec.StringValue("")}
	for range 70 {
		var text strings.Builder
		for range random.IntN(longest + 1) {
			text.WriteString(pick(random, pieces...))
		}
		values = append(values, vec.StringValue(text.String()))
	}
	return values
}

func TestComparingAMultipleWithAConstant(t *testing.T) {
	random, shortened := rand.New(rand.NewPCG(1, 2)), int64(0)
	for range 400 {
		product := fmt.Sprintf(pick(random, "x * %s", "%s * x"), pick(random, "2.5", "0.908", "3.0", "0.0", "-1.5", "0.000000000000000000003"))
		sides := []string{product, pick(random, "10", "11", "-11", "-7.5", "0", "9.08", "0.0001", "99999999999999999999999")}
		random.Shuffle(2, func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
		of, values := pick(random, types.BigInt, types.Int, types.Decimal(5, 1)), []vec.Value{vec.Null}
		for x := range int64(121) {
			values = append(values, vec.IntValue(x-60))
		}
		if of.Equal(types.BigInt) {
			values = append(values, vec.IntValue(math.MinInt64), vec.IntValue(math.MaxInt64))
		}
		shortened += vec.Bit(requireLiteralsChangeNothing(t, strings.Join(sides, pick(random, " < ", " <= ", " > ", " >= ", " = ")), of, values))
	}
	require.Greater(t, shortened, int64(50))
}

func TestTextsCompareAsInGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 140 {
		a, b, results := make([]string, n), make([]string, n), make([]int64, n)
		for i := range n {
			a[i], b[i] = pick(random, "", "a", "b", "ab"), pick(random, "", "a", "b", "ab")
		}
		negate := n%2 == 0
		compareTexts(negate, results, a, b)
		for i, got := range results {
			require.Equal(t, vec.Bit((a[i] == b[i]) != negate), got)
		}
	}
}

func TestShortcutsOnStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, write := range map[string]func() string{
		"length": func() string {
			return fmt.Sprintf("CHAR_LENGTH(REPLACE(x, '%s', '%s'))", pick(random, "a", "aa", "é", "aé/", ""), pick(random, "", "a", "é", "bb"))
		},
		"split": func() string {
			return fmt.Sprintf("COALESCE(SPLIT_INDEX(x, '%s', %d), SPLIT_INDEX(x, '%s', %d))",
				pick(random, "/", "a", "é", ""), random.IntN(30)-1, pick(random, "/", "a"), random.IntN(5))
		},
		"extract": func() string {
			return fmt.Sprintf("REGEXP_EXTRACT(x, '%s'%s)", pick(random, "(/|^)a([^/]*)", "(b)|(é)", "(", ""), pick(random, "", ", -1", ", 1", ", 2", ", 3"))
		},
	} {
		shortened := int64(0)
		for range 60 {
			values := randomTexts(random, 10<<random.IntN(5), "a", "a", "b", "/", "é", "\xa9")
			shortened += vec.Bit(requireLiteralsChangeNothing(t, write(), types.String, values))
		}
		require.Greater(t, shortened, int64(10), name)
	}
}

func TestChangingCaseAgreesWithUnicode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, caser := range map[string]cases.Caser{"LOWER": cases.Lower(language.Und), "UPPER": cases.Upper(language.Und)} {
		for longest := range 40 {
			b := new(testBinder)
			e, err := Call(name, b.column("x", types.String))
			require.NoError(t, err)
			values := randomTexts(random, longest, []string{"a", "z", "A", "Z", "@", "[", "`", "{", "É"}[:2+longest%8]...)[1:]
			results, err := b.evaluate(e, nil, slices.Collect(slices.Chunk(values, 1))...)
			require.NoError(t, err)
			for i, value := range values {
				require.Equal(t, caser.String(value.Text()), results.Strings[i])
			}
		}
	}
}

func TestIntsCompareAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		op, size := []string{"=", "<>", "<", "<="}[n%4], n/4
		a, b, want, got := make([]int64, size), make([]int64, size), make([]int64, size), make([]int64, size)
		for i := range size {
			a[i], b[i] = pick[int64](random, math.MinInt64, -1, 0, 1<<32, math.MaxInt64), pick[int64](random, math.MinInt64, -1, 0, 1<<32)
		}
		compareOrdered(op, want, a, b)
		compareInts(op, got, a, b)
		require.Equal(t, want, got, op)
	}
}
