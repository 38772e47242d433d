package freshet_test

import (
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

const timedTables = `
	CREATE TABLE a (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
	CREATE TABLE b (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('scan.watermark.idle-timeout' = '1 min');
	CREATE TABLE untimed (k INT)`

func operatorNamed(t *testing.T, status freshet.DataflowStatus, name string) freshet.OperatorStatus {
	t.Helper()
	at := slices.IndexFunc(status.Operators, func(operator freshet.OperatorStatus) bool { return operator.Name == name })
	require.GreaterOrEqual(t, at, 0, "no %s in %v", name, status.Operators)
	return status.Operators[at]
}

func TestEngineListsWhatRuns(t *testing.T) {
	engine := open(t, `CREATE TABLE t (k INT); CREATE TABLE sink (k INT) WITH ('connector' = 'blackhole')`)
	job, err := engine.Submit(t.Context(), "copy", `INSERT INTO sink SELECT k FROM t WHERE k > ? -- a note`, 7)
	require.NoError(t, err)
	result := query(t, engine, `SELECT k, COUNT(*) FROM t GROUP BY k`, freshet.Set("parallelism.default", "3"))
	require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW total AS SELECT COUNT(*) AS n FROM t`))
	listed := func() (lines []string) {
		for _, flow := range engine.Status().Dataflows {
			assert.True(t, flow.Running)
			lines = append(lines, string(flow.Kind)+", "+flow.Name+": "+flow.SQL)
		}
		return lines
	}
	require.Equal(t, []string{
		"job, copy: INSERT INTO sink SELECT k FROM t WHERE k > ?",
		"query, query 2: SELECT k, COUNT(*) FROM t GROUP BY k",
		"view, total: CREATE MATERIALIZED VIEW total AS SELECT COUNT(*) AS n FROM t",
	}, listed())

	aggregate := operatorNamed(t, result.Status(), "Aggregate")
	assert.Equal(t, []string{"Scan t"}, aggregate.Inputs)
	assert.Equal(t, 3, aggregate.Parallelism)
	assert.True(t, aggregate.Mode.Has(changelog.UpdateBefore))
	assert.Equal(t, changelog.Append, operatorNamed(t, result.Status(), "Scan t").Mode)

	require.NoError(t, job.Stop(t.Context()))
	require.NoError(t, result.Close())
	require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW total`))
	assert.Empty(t, listed())
}

func TestFiguresAreLiveWithoutAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, timedTables)
		result := query(t, engine, `SELECT k, COUNT(*) FROM TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY k, window_start, window_end`)
		assert.Zero(t, operatorNamed(t, result.Status(), "WindowAggregate").Watermark)
		noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
		require.NoError(t, writer(t, engine, "a").Insert(t.Context(), row{1, noon}, row{2, noon}, row{3, noon.Add(-time.Hour)}))
		synctest.Wait()
		window := operatorNamed(t, result.Status(), "WindowAggregate")
		assert.EqualValues(t, 3, window.RowsIn)
		assert.EqualValues(t, 2, window.StateRows)
		assert.Positive(t, window.StateBytes)
		assert.Equal(t, window.StateBytes, engine.Status().MemoryBytes)
		assert.Equal(t, noon, window.Watermark)
		assert.EqualValues(t, 1, window.Dropped[freshet.DropLate])
	})
}

func TestStatusNamesTheInputThatHoldsAWatermarkBack(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	clock := timeattr.NewManualClock(noon)
	engine := open(t, timedTables, freshet.WithClock(clock))
	union := query(t, engine, `SELECT k, COUNT(*) OVER (ORDER BY ts) FROM (SELECT * FROM a UNION ALL SELECT * FROM b)`)
	join := query(t, engine, `SELECT a.ts FROM a JOIN untimed ON a.k = untimed.k`)
	a, b := writer(t, engine, "a"), writer(t, engine, "b")
	expect := func(want string) {
		t.Helper()
		require.NoError(t, engine.Flush(t.Context()))
		assert.Equal(t, want, operatorNamed(t, union.Status(), "Union").HeldBackBy)
		assert.Empty(t, operatorNamed(t, join.Status(), "Join").HeldBackBy, "a table without a watermark holds nothing back")
	}
	expect("")
	require.NoError(t, a.AdvanceWatermark(noon))
	expect("Watermark b")
	require.NoError(t, b.AdvanceWatermark(noon))
	expect("")
	require.NoError(t, b.AdvanceWatermark(noon.Add(time.Second)))
	expect("Watermark a")
	require.NoError(t, a.AdvanceWatermark(noon.Add(time.Hour)))
	expect("Watermark b")

	clock.Advance(2 * time.Minute)
	expect("")
	assert.True(t, operatorNamed(t, union.Status(), "Watermark b").Idle)
	require.NoError(t, b.Insert(t.Context(), row{1, noon.Add(time.Minute)}))
	expect("Watermark b")
	require.NoError(t, b.EndOfInput())
	expect("")
}

func TestBlockedTimeRunsWhileTheNextOperatorIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &recorder{mode: changelog.Append, block: make(chan struct{})}
		engine := open(t, `CREATE TABLE t (k INT); CREATE TABLE sink (k INT) WITH ('connector' = 'sink')`, sink.connector())
		job, err := engine.Submit(t.Context(), "copy", `INSERT INTO sink SELECT k FROM t`)
		require.NoError(t, err)
		blocked := func() time.Duration { return operatorNamed(t, job.Status(), "Scan t").Blocked }
		time.Sleep(time.Hour)
		assert.Zero(t, blocked(), "waiting for input is not being blocked")

		require.NoError(t, writer(t, engine, "t").Insert(t.Context(), slices.Repeat([]row{{1}}, 20_000)...))
		time.Sleep(time.Minute)
		assert.Equal(t, time.Minute, blocked())
		close(sink.block)
		time.Sleep(time.Hour)
		assert.Equal(t, time.Minute, blocked())
	})
}

func TestMemoryFiguresAreCloseToTheHeap(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills a dozen engines")
	}
	const rows = 30_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	const into = "INSERT INTO sink SELECT CAST(x AS STRING) FROM "
	for name, sql := range map[string]string{
		"aggregate":     into + `(SELECT MAX(s) || CAST(COUNT(DISTINCT n) + SUM(n) AS STRING) AS x FROM t GROUP BY k)`,
		"retracted MAX": into + `(SELECT MAX(total) AS x FROM (SELECT n, SUM(n) AS total FROM t GROUP BY n) GROUP BY MOD(n, 7))`,
		"join":          into + `(SELECT l.s || r.s AS x FROM t l LEFT JOIN t r ON l.n = r.n)`,
		"interval join": into + `(SELECT l.s || r.s AS x FROM t l JOIN t r ON l.n = r.n AND l.ts BETWEEN r.ts AND r.ts + INTERVAL '1' DAY)`,
		"Top-N":         into + `(SELECT s AS x, ROW_NUMBER() OVER (PARTITION BY k ORDER BY n) AS place FROM t) WHERE place <= 3`,
		"window":        into + `(SELECT MAX(s) AS x FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY n, window_start, window_end)`,
		"session":       into + `(SELECT MAX(s) AS x FROM t GROUP BY n, SESSION(ts, INTERVAL '1' DAY))`,
		"OVER":          into + `(SELECT MAX(s) OVER (PARTITION BY k ORDER BY n) AS x FROM t)`,
		"pattern": into + `t MATCH_RECOGNIZE (PARTITION BY k ORDER BY pt MEASURES A.s AS x
			PATTERN (A B+ C) DEFINE B AS B.n >= 0, C AS C.n < 0)`,
		"view":         `CREATE MATERIALIZED VIEW v AS SELECT n, s FROM t`,
		"keyed table":  `INSERT INTO keyed SELECT n, s FROM t`,
		"logged table": `INSERT INTO logged SELECT n, UPPER(s) FROM t`,
	} {
		t.Run(name, func(t *testing.T) {
			engine := open(t, `
				CREATE TABLE source (n BIGINT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '1' DAY);
				CREATE VIEW t AS SELECT *, n / 3 AS k, 'the text of row ' || CAST(n AS STRING) AS s FROM source;
				CREATE TABLE sink (x STRING) WITH ('connector' = 'blackhole');
				CREATE TABLE keyed (n BIGINT PRIMARY KEY NOT ENFORCED, s STRING);
				CREATE TABLE logged (n BIGINT, s STRING) WITH ('retention' = 'all')`)
			if name == "view" {
				require.NoError(t, engine.Exec(t.Context(), sql))
			} else {
				_, err := engine.Submit(t.Context(), name, sql)
				require.NoError(t, err)
			}
			type event struct {
				N  int64
				TS time.Time
			}
			source, err := freshet.NewWriter[event](engine, "source")
			require.NoError(t, err)
			before, events := heap(), make([]event, 0, 250)
			for n := range int64(rows) {
				if events = append(events, event{n, time.UnixMilli(n)}); len(events) == cap(events) {
					require.NoError(t, source.Insert(t.Context(), events...))
					events = events[:0]
				}
			}
			require.NoError(t, engine.Flush(t.Context()))
			tolerance := 0.2
			if name == "logged table" {
				tolerance = 0.3 // it keeps batches as they came, with whatever else lies in their blocks
			}
			assert.InEpsilon(t, heap()-before, float64(engine.Status().MemoryBytes), tolerance)
		})
	}
}
