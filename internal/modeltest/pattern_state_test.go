package modeltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/timeattr"
)

// patternSeries returns a row each second, in one partition.
func patternSeries(values ...int) (rows []patternRow) {
	for id, v := range values {
		rows = append(rows, patternRow{ID: id, V: v, TS: time.Date(2024, 8, 5, 10, 0, id, 0, time.UTC)})
	}
	return rows
}

func TestPatternHoldsOnlyPartialMatches(t *testing.T) {
	engine, writer, result := patternStart[patternRow, patternMatch](t, patternTable,
		`SELECT * FROM moves MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.id AS first_id, SUM(v) AS total, COUNT(B.v) AS shape
			PATTERN (A B+ C) DEFINE A AS v = 1, B AS v = 2, C AS v = 3)`)
	held := func(rows []patternRow) int64 {
		require.NoError(t, writer.Insert(t.Context(), rows...))
		require.NoError(t, writer.AdvanceWatermark(rows[len(rows)-1].TS))
		require.NoError(t, engine.Flush(t.Context()))
		return patternStatus(t, result.Status()).StateRows
	}
	rows := patternSeries(0, 0, 1, 2, 2, 0)
	assert.Zero(t, held(rows[:2]))
	assert.EqualValues(t, 5, held(rows[2:5]), "a key, a partial match and its three rows")
	assert.Zero(t, held(rows[5:]))
}

func TestPatternLimitsPartialMatches(t *testing.T) {
	_, writer, result := patternStart[patternRow, int](t, patternTable,
		`SELECT * FROM moves MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS id PATTERN (A+? B+? C+? D+? E+? F) DEFINE F AS v > 0)`)
	require.NoError(t, writer.Insert(t.Context(), patternSeries(make([]int, 60)...)...))
	_, err := patternCollect(result)()
	require.ErrorIs(t, err, freshet.ErrLimit)
	assert.ErrorContains(t, err, "more than 100000 partial matches; bound them with WITHIN")
}

func TestPatternTimesAMatchThatWaitedForATimeout(t *testing.T) {
	type match struct {
		ID int
		At time.Time
	}
	_, writer, result := patternStart[patternRow, match](t, patternTable,
		`SELECT * FROM moves MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS id, MATCH_ROWTIME() AS `+"`at`"+`
			PATTERN (A B*? C) WITHIN INTERVAL '10' SECOND DEFINE A AS v > 0, C AS v = -A.v)`)
	rows := patternSeries(1, 2, -2)
	require.NoError(t, writer.Insert(t.Context(), rows...))
	require.NoError(t, writer.EndOfInput())
	got, err := patternCollect(result)()
	require.NoError(t, err)
	assert.Equal(t, []match{{1, rows[0].TS.Add(10 * time.Second)}}, got)
}

func TestPatternFormsThatFlinkLacks(t *testing.T) {
	for measure, want := range map[string]int{
		"COUNT(B.*)":                        3,
		"COUNT(1)":                          5,
		"SUM(DISTINCT B.v)":                 5,
		"COUNT(B.*) FILTER (WHERE B.v = 2)": 2,
		"RUNNING LAST(B.id)":                3,
		"moves.id":                          4,
	} {
		t.Run(measure, func(t *testing.T) {
			_, writer, result := patternStart[patternRow, int](t, patternTable, `SELECT * FROM moves MATCH_RECOGNIZE (ORDER BY ts
				MEASURES `+measure+` AS n PATTERN (A B{,4} C) DEFINE A AS v = 1, B AS v > 1 AND COUNT(DISTINCT B.v) < 3)`)
			require.NoError(t, writer.Insert(t.Context(), patternSeries(1, 2, 3, 2, 4)...))
			require.NoError(t, writer.EndOfInput())
			got, err := patternCollect(result)()
			require.NoError(t, err)
			assert.Equal(t, []int{want}, got)
		})
	}
}

// Flink puts the values of the keys in the order of the input's columns, and so under the wrong names.
func TestPatternKeysKeepTheirNames(t *testing.T) {
	type key struct{ V, K int }
	_, writer, result := patternStart[patternRow, key](t, patternTable,
		`SELECT v, k FROM moves MATCH_RECOGNIZE (PARTITION BY v, k ORDER BY ts MEASURES id AS id PATTERN (A B) DEFINE A AS TRUE)`)
	require.NoError(t, writer.Insert(t.Context(), patternSeries(7, 8, 7)...))
	require.NoError(t, writer.EndOfInput())
	got, err := patternCollect(result)()
	require.NoError(t, err)
	assert.Equal(t, []key{{V: 7, K: 0}}, got)
}

func TestPatternInProcessingTime(t *testing.T) {
	type move struct{ ID, V int }
	for order, want := range map[string][]int{"pt": {1, 5}, "pt, id DESC": {2, 5}} {
		t.Run(order, func(t *testing.T) {
			clock := timeattr.NewManualClock(time.Date(2024, 8, 5, 10, 0, 0, 0, time.UTC))
			engine, writer, result := patternStart[move, int](t, `CREATE TABLE moves (id INT, v INT, pt AS PROCTIME())`,
				`SELECT * FROM moves MATCH_RECOGNIZE (ORDER BY `+order+` MEASURES A.id AS id
					AFTER MATCH SKIP PAST LAST ROW PATTERN (A B) WITHIN INTERVAL '10' SECOND DEFINE B AS v = A.v)`, freshet.WithClock(clock))
			wait := patternCollect(result)
			write := func(then time.Duration, moves ...move) {
				require.NoError(t, writer.Insert(t.Context(), moves...))
				require.NoError(t, engine.Flush(t.Context()))
				clock.Advance(then)
			}
			write(time.Second, move{1, 7}, move{2, 7})
			write(10*time.Second, move{3, 8})
			write(time.Second, move{4, 8})
			write(10*time.Second-time.Millisecond, move{5, 9})
			write(time.Second, move{6, 9})
			write(time.Minute, move{7, 0})
			require.NoError(t, engine.Flush(t.Context()))
			assert.Zero(t, patternStatus(t, result.Status()).StateRows)
			require.NoError(t, writer.EndOfInput())
			got, err := wait()
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestPatternInBatchMode(t *testing.T) {
	const query = `SELECT * FROM (
			SELECT CAST(NULLIF(ts, ?) AS TIMESTAMP(3)) AS ts, COUNT(*) AS n
			FROM (VALUES ('2024-01-03'), ('2024-01-01'), ('2024-01-02'), ('2024-01-03'), ('2024-01-02'), ('2024-01-03')) AS days(ts) GROUP BY ts)
		MATCH_RECOGNIZE (ORDER BY ts MEASURES 10 * A.n + B.n AS counts PATTERN (A B) DEFINE B AS n > A.n)`
	engine, err := freshet.Open(freshet.Set("execution.runtime-mode", "batch"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, engine.Close()) }()
	run := func(nullDay string) ([]int, error) {
		result, err := freshet.Query[int](t.Context(), engine, query, nullDay)
		require.NoError(t, err)
		return patternCollect(result)()
	}
	got, err := run("")
	require.NoError(t, err)
	assert.Equal(t, []int{12, 23}, got)
	_, err = run("2024-01-02")
	require.ErrorIs(t, err, freshet.ErrBadValue)
	assert.ErrorContains(t, err, `cannot order a row in which "ts" is NULL`)
}

func BenchmarkPattern(b *testing.B) {
	for _, pattern := range []struct{ name, sql string }{
		{"row", "PATTERN (A B+ C) DEFINE A AS v < 2, B AS v < 7, C AS v >= 7"},
		{"navigation", "PATTERN (A B+ C) DEFINE B AS v < LAST(v, 1), C AS v > LAST(B.v)"},
		{"aggregate", "PATTERN (A+ B) DEFINE A AS SUM(A.v) < 20"},
	} {
		for _, keys := range []int{1, 1000} {
			b.Run(fmt.Sprintf("%s/%d keys", pattern.name, keys), func(b *testing.B) {
				random, rows := rand.New(rand.NewPCG(1, 0)), patternSeries(make([]int, b.N)...)
				for i := range rows {
					rows[i].K, rows[i].V = random.IntN(keys), random.IntN(10)
				}
				_, writer, result := patternStart[patternRow, int](b, patternTable, `SELECT total FROM moves MATCH_RECOGNIZE (
					PARTITION BY k ORDER BY ts MEASURES SUM(v) AS total AFTER MATCH SKIP PAST LAST ROW `+pattern.sql+`)`)
				wait := patternCollect(result)
				b.ResetTimer()
				for commit := range slices.Chunk(rows, 1024) {
					require.NoError(b, writer.Insert(b.Context(), commit...))
				}
				require.NoError(b, writer.EndOfInput())
				_, err := wait()
				require.NoError(b, err)
			})
		}
	}
}
