package freshet_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// repeatLarge gives 1,024 rows that share one value of a mebibyte.
const repeatLarge = `SELECT n, s FROM large CROSS JOIN UNNEST(numbers) AS u (n)`

func withLargeRow(t *testing.T) *freshet.Engine {
	t.Helper()
	engine := open(t, `CREATE TABLE large (s STRING, numbers ARRAY<INT>) WITH ('retention' = 'all')`)
	numbers := make([]int, 1024)
	for i := range numbers {
		numbers[i] = i
	}
	w := writer(t, engine, "large")
	require.NoError(t, w.Insert(t.Context(), row{strings.Repeat("x", 1<<20), numbers}))
	require.NoError(t, w.EndOfInput())
	return engine
}

func TestQueuesHoldFewLargeValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := query(t, withLargeRow(t), repeatLarge)
		synctest.Wait()
		operators := result.Status().Operators
		assert.InDelta(t, 64, operators[len(operators)-1].RowsIn, 8, "what the reader's queue has taken")

		read := 0
		for change, err := range result.Changes() {
			require.NoError(t, err)
			require.EqualValues(t, read, change.Row[0])
			read++
		}
		assert.Equal(t, 1024, read)
	})
}

func TestBudgetStopsLargeValuesBeforeABatchOfThemIsStored(t *testing.T) {
	for _, parallelism := range []string{"1", "4"} {
		err := outcome(t, withLargeRow(t), `SELECT DISTINCT * FROM (`+repeatLarge+`)`,
			freshet.Set(queryBudget, "10 MB"), freshet.Set("parallelism.default", parallelism))
		require.ErrorIs(t, err, freshet.ErrLimit)
		assert.Regexp(t, `holds \d\d?(\.\d)? MiB`, err.Error())
	}
}

func TestAnUpdateOfLargeValuesStaysInOneStep(t *testing.T) {
	engine := open(t, `CREATE TABLE t (s STRING) WITH ('retention' = 'all')`)
	w := writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), row{strings.Repeat("a", 5<<20)}, row{strings.Repeat("b", 5<<20)}))
	require.NoError(t, w.EndOfInput())
	var kinds []changelog.Kind
	for step, err := range query(t, engine, `SELECT MAX(s) FROM t`).Steps() {
		require.NoError(t, err)
		for _, change := range step {
			kinds = append(kinds, change.Kind)
		}
		require.NotEqual(t, changelog.UpdateBefore, kinds[len(kinds)-1])
	}
	assert.Equal(t, []changelog.Kind{changelog.Insert, changelog.UpdateBefore, changelog.UpdateAfter}, kinds)
}

// Each of these would take many minutes.
func TestALongMatchEndsWithItsQuery(t *testing.T) {
	const text, branching = `REPEAT(s, 4000000)`, `'(?:.?){1000}(?:.?){1000}[yz]'`
	for _, match := range []string{
		text + ` LIKE '%' || REPEAT('x_', 60000) || 'b%'`,
		text + ` SIMILAR TO '%(_?){1000}(_?){1000}[yz]'`,
		`REGEXP_EXTRACT(` + text + `, ` + branching + `)`,
		`REGEXP_COUNT(` + text + `, 'x*[yz]|x')`,
	} {
		engine := open(t, `CREATE TABLE t (s STRING)`)
		result := query(t, engine, `SELECT `+match+` FROM t`)
		require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{"x"}))
		require.Eventually(t, func() bool { return result.Status().Operators[1].RowsIn > 0 }, time.Minute, time.Millisecond)
		require.NoError(t, engine.Close())
		for _, err := range result.Changes() {
			require.ErrorIs(t, err, freshet.ErrClosed, match)
		}
	}
}
