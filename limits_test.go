package freshet_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// listOf joins n copies of a text, in which # counts from 1 and @ from 0.
func listOf(n int, separator, text string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(strings.ReplaceAll(text, "#", strconv.Itoa(i+1)), "@", strconv.Itoa(i))
	}
	return strings.Join(items, separator)
}

// nested puts a text n times in the place of its own #.
func nested(n int, text, core string) string {
	before, after, _ := strings.Cut(text, "#")
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

// stacked returns a query over n named ones, each of which reads the one before as v@.
func stacked(n int, first, next string) string {
	return fmt.Sprintf("WITH v0 AS (%s), %s SELECT * FROM v%d", first, listOf(n, ", ", "v# AS ("+next+")"), n)
}

// slowMatch would take minutes.
const slowMatch = "REPEAT('a', 1000000) LIKE '%' || REPEAT('a_', 60000) || 'b%'"

const doubled = "TABLE v@ UNION ALL TABLE v@"

// limited returns an engine whose table t gives 1,024 rows in one batch.
func limited(t *testing.T) *freshet.Engine {
	t.Helper()
	engine := open(t, `CREATE TABLE t (a INT, s STRING, ts AS TIMESTAMP '2024-01-01 00:00:00.000', WATERMARK FOR ts AS ts) WITH ('retention' = 'all');
		CREATE TABLE wide (`+listOf(4000, ", ", "c# INT")+`) WITH ('connector' = 'datagen', 'number-of-rows' = '1');
		CREATE TABLE deep (a `+nested(30, "ARRAY<#>", "INT")+`) WITH ('connector' = 'datagen')`)
	w, rows := writer(t, engine, "t"), make([]row, 1024)
	for i := range rows {
		rows[i] = row{1, "x"}
	}
	require.NoError(t, w.Insert(t.Context(), rows...))
	require.NoError(t, w.EndOfInput())
	return engine
}

func outcome(t *testing.T, engine *freshet.Engine, statement string, args ...any) error {
	t.Helper()
	if strings.HasPrefix(statement, "CREATE") || strings.HasPrefix(statement, "SET") {
		return engine.Exec(t.Context(), statement, args...)
	}
	result, err := freshet.Query[row](t.Context(), engine, statement, args...)
	if err != nil {
		return err
	}
	return failure(result)
}

func TestPassingALimitIsAShortError(t *testing.T) {
	engine := limited(t)
	const columns, terms, effort, value, batch = "more than 10000", "more than 300000 terms", "too large to plan", "larger than 64 MiB", "one batch of rows"
	const large = "REPEAT('x', 2000000)"
	for _, c := range []struct{ name, want, statement string }{
		{"nested types", "deeper than 1000", stacked(2, "SELECT a FROM t", "SELECT "+nested(600, "ARRAY[#]", "a")+" AS a FROM v@")},
		{"doubling types", "65536 parts", stacked(40, "SELECT a FROM t", "SELECT ROW(a, a) AS a FROM v@")},
		{"doubling tables", "2000 tables", stacked(40, "TABLE t", doubled)},
		{"doubling columns", columns, stacked(40, "SELECT a FROM t", "SELECT *, * FROM v@")},
		{"wide table", columns, "CREATE TABLE w (" + listOf(10_001, ", ", "c# INT") + ")"},
		{"wide join", columns, "SELECT 1 FROM wide a, wide b, wide c"},
		{"many keys", effort, "SELECT 1 FROM t ORDER BY " + listOf(6000, ", ", "a") + " LIMIT 1"},
		{"repeated arguments", terms, "SELECT " + listOf(100, ", ", nested(13, "NULLIF(#, 1)", "a")) + " FROM t"},
		{"repeated alias", terms, "SELECT COALESCE(" + listOf(2000, ", ", "a") + ") AS x FROM t QUALIFY " + listOf(2000, " AND ", "x > #")},
		{"repeated constant", terms, stacked(8, "SELECT '"+strings.Repeat("x", 1<<20)+"'", doubled)},
		{"grouping sets times keys", terms, "SELECT 1 FROM t GROUP BY " + listOf(300, ", ", "a + #") + ", CUBE(" + listOf(12, ", ", "a - #") + ")"},
		{"filter times branches", effort, "SELECT * FROM (" + listOf(600, " UNION ALL ", "SELECT a FROM t") + ") WHERE " + listOf(8000, " OR ", "a + # = 0")},
		{"long pattern", "1000 variables", "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A1.a AS x PATTERN (" + listOf(1001, " ", "A#") + ") DEFINE A1 AS a > 0)"},
		{"parallelism", "1 to 256", "SET 'parallelism.default' = '257'"},
		{"windows", "100000 windows", "SELECT COUNT(*) FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' DAY)"},
		{"REPEAT", value, "SELECT REPEAT(s, 2000000000) FROM t"},
		{"LPAD", value, "SELECT LPAD(s, 2000000000, 'ab') FROM t"},
		{"CAST", value, "SELECT CAST(s AS CHAR(2000000000)) FROM t"},
		{"SPLIT", value, "SELECT SPLIT(REPEAT('x', 12000000), '')"},
		{"folded constant", value, "SELECT REPEAT('x', 2000000000)"},
		{"constant for each row", batch, "SELECT DISTINCT a, " + large + " FROM t"},
		{"constant as an argument", batch, "SELECT " + large + " || s FROM t"},
		{"constant in a branch", batch, "SELECT UPPER(IF(a > 0, " + large + ", s)) FROM t"},
		{"columns together", batch, "SELECT " + listOf(3, ", ", "IF(a > -#, REPEAT('x', 500000), s)") + " FROM t"},
		{"LISTAGG", value, "SELECT LISTAGG(s, '" + strings.Repeat("x", 70_000) + "') FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY) GROUP BY window_start, window_end"},
		{"regular expression", "of this size", "SELECT REGEXP(s, '" + nested(300, "(#)", "a") + "') FROM t"},
		{"many regular expressions", terms, "SELECT " + listOf(3000, ", ", "REGEXP(s, '#"+strings.Repeat("a{1000}", 90)+"')") + " FROM t"},
		{"many malformed ones", terms, "SELECT " + listOf(3000, ", ", `REGEXP(s, '\pL\pL\pL(#')`) + " FROM t"},
		{"many SIMILAR TO", terms, "SELECT " + listOf(3000, ", ", "s SIMILAR TO '#"+strings.Repeat("a{1000}", 90)+"'") + " FROM t"},
		{"long statement", "200000 words", "SELECT a FROM t WHERE a IN (" + listOf(200_000, ", ", "#") + ")"},
		{"JSON path", "4096 bytes", "SELECT JSON_VALUE(s, '$" + strings.Repeat(".a", 3000) + "' ERROR ON ERROR) FROM t"},
		{"date pattern", "1000 bytes", "SELECT DATE_FORMAT(ts, '" + strings.Repeat("-", 2000) + "') FROM t"},
		{"text while planning", "too long to compute", "SELECT SUM(a) OVER (ORDER BY ts ROWS (CHAR_LENGTH(SHA512(REPEAT('a', 60000000)))) PRECEDING) FROM t"},
		{"wildcards", "65536 wildcards", "SELECT s LIKE REPEAT('%' || s, 70000) FROM t WHERE a = 1 LIMIT 1"},
		{"wildcards of SIMILAR TO", "65536 wildcards", "SELECT s SIMILAR TO '" + strings.Repeat("_", 70_000) + "' FROM t"},
		{"pattern for names", "256 bytes", "SHOW TABLES LIKE '%" + strings.Repeat("a_", 200) + "b%'"},
		{"match while planning", "too long to compute", "SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), IF(" + slowMatch + ", INTERVAL '1' DAY, INTERVAL '2' DAY))"},
		{"generated row", "16 MiB", "TABLE deep"},
	} {
		err := outcome(t, engine, c.statement)
		if assert.ErrorIs(t, err, freshet.ErrLimit, c.name) {
			assert.ErrorContains(t, err, c.want, c.name)
			assert.Less(t, len(err.Error()), 500, c.name)
		}
	}
}

func TestParallelismAndBatchSizeAreLimitedWithThePlan(t *testing.T) {
	engine := limited(t)
	err := outcome(t, engine, stacked(20, "SELECT a, a AS b FROM t", "SELECT b AS a, MAX(a) AS b FROM v@ GROUP BY b"), freshet.Set("parallelism.default", "256"))
	require.ErrorIs(t, err, freshet.ErrLimit)
	require.ErrorContains(t, err, "queues; lower 'parallelism.default'")
	err = outcome(t, engine, "SELECT "+listOf(600, ", ", "a + #")+" FROM t", freshet.Set("parallelism.default", "8"), freshet.Set("freshet.batch-size", "65536"))
	require.ErrorIs(t, err, freshet.ErrLimit)
	require.ErrorContains(t, err, "values at once")
}

func TestLargeStatementsWithinTheLimitsArePlanned(t *testing.T) {
	engine := limited(t)
	for name, statement := range map[string]string{
		"wide":              "SELECT DISTINCT * FROM wide",
		"joins":             "EXPLAIN SELECT t0.a FROM t t0, " + listOf(60, ", ", "t t#") + " WHERE " + listOf(60, " AND ", "t#.a = t@.a"),
		"slow":              "EXPLAIN SELECT " + slowMatch,
		"list":              "SELECT a FROM t WHERE a IN (" + listOf(100_000, ", ", "#") + ")",
		"constant matches":  "EXPLAIN SELECT " + listOf(3000, ", ", "REGEXP_COUNT('#"+strings.Repeat("x", 250)+"', 'x*y|x')"),
		"large constant":    "EXPLAIN SELECT CARDINALITY(ARRAY_SORT(SPLIT(REPEAT('b,a,c,', 200000), ',')))",
		"words in any case": "SELECT CASE " + listOf(300, " ", `WHEN REGEXP(s, '(?iu)k# \S+ \p{L}+') THEN #`) + " END FROM t",
		"trimmed":           "SELECT BTRIM(REPEAT('é', 1000000), REPEAT('è', 1000000) || 'é')",
		"branches":          "SELECT CASE a " + listOf(2000, " ", "WHEN # THEN '#'") + " END FROM t",
		"views":             stacked(150, "SELECT a FROM t", "SELECT a + a - a AS a FROM v@ WHERE a > 0"),
	} {
		assert.NoError(t, outcome(t, engine, statement), name)
	}
}

func TestErrorAboutSomethingHugeIsShort(t *testing.T) {
	engine, huge := limited(t), strings.Repeat("é", 100_000)
	for _, statement := range []string{
		"SELECT " + huge,
		"SELECT " + huge + "(1) OVER ()",
		"SELECT CAST(NULL AS ROW<" + huge + " INT>) + 1",
		"SELECT * FROM wide /*+ OPTIONS(" + listOf(5000, ", ", "'k#' = ''") + ") */",
	} {
		err := outcome(t, engine, statement)
		require.ErrorIs(t, err, freshet.ErrInvalid)
		assert.Less(t, len(err.Error()), 3000, statement[:20])
	}
	err := outcome(t, engine, "SELECT '"+huge+"', nope")
	assert.EqualError(t, err, "line 1, column 100012: unknown column \"nope\"\n..."+strings.Repeat("é", 77)+"', nope\n"+strings.Repeat(" ", 83)+"^")
}

func TestPlanningEndsWithItsContext(t *testing.T) {
	var cancel context.CancelFunc
	engine := open(t, `CREATE TABLE t (a INT) WITH ('connector' = 'cancelling'); CREATE TABLE sink (a INT) WITH ('connector' = 'blackhole')`,
		freshet.WithConnectors(connectors.Connector{Name: "cancelling", NewSource: func(connectors.Table) (connectors.Source, error) {
			cancel()
			return scripted{mode: changelog.Append, bounded: true}, nil
		}}))
	long := "SELECT a FROM t WHERE " + listOf(1000, " OR ", "a = #")
	for _, call := range []func(context.Context) error{
		func(ctx context.Context) error {
			_, err := freshet.Query[row](ctx, engine, "EXPLAIN "+long)
			return err
		},
		func(ctx context.Context) error {
			_, err := engine.Submit(ctx, "job", "INSERT INTO sink "+long)
			return err
		},
		func(ctx context.Context) error { return engine.Exec(ctx, "CREATE MATERIALIZED VIEW v AS "+long) },
	} {
		var ctx context.Context
		ctx, cancel = context.WithCancel(t.Context())
		require.ErrorIs(t, call(ctx), context.Canceled)
		cancel()
	}
}
