package freshet_test

import (
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/timeattr"
)

const (
	queryBudget  = "freshet.memory.query-budget"
	engineBudget = "freshet.memory.engine-budget"
	budgetTables = `
		CREATE TABLE t (k BIGINT, s STRING) WITH ('unread-rows' = 'discard');
		CREATE TABLE sink (k BIGINT, s STRING) WITH ('connector' = 'blackhole')`
	keepEachKey = `INSERT INTO sink SELECT k, MAX(s) FROM t GROUP BY k`
	keepFewKeys = `INSERT INTO sink SELECT MOD(k, 10), MAX(s) FROM t GROUP BY MOD(k, 10)`
)

// thousand returns the n-th thousand of rows, each with its own key and about 100 bytes.
func thousand(n int) (rows []row) {
	for k := n * 1000; k < (n+1)*1000; k++ {
		rows = append(rows, row{k, fmt.Sprintf("%0100d", k)})
	}
	return rows
}

// pour writes some thousands of rows. The failures that Flush would report are left to each job's status.
func pour(t *testing.T, engine *freshet.Engine, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		require.NoError(t, writer(t, engine, "t").Insert(t.Context(), thousand(n)...))
		_ = engine.Flush(t.Context())
	}
}

func startJob(t *testing.T, engine *freshet.Engine, name, sql string, args ...any) *freshet.Job {
	t.Helper()
	job, err := engine.Submit(t.Context(), name, sql, args...)
	require.NoError(t, err)
	return job
}

func TestQueryBudgetFailsOnlyItsQuery(t *testing.T) {
	for _, parallelism := range []string{"1", "4"} {
		engine := open(t, budgetTables, freshet.Set("parallelism.default", parallelism))
		limited := startJob(t, engine, "limited", keepEachKey, freshet.Set(queryBudget, "1 MB"))
		small := startJob(t, engine, "small", keepFewKeys, freshet.Set(queryBudget, "1 MB"))
		free := startJob(t, engine, "free", keepEachKey)
		pour(t, engine, 0, 2)
		require.True(t, limited.Status().Running)
		assert.EqualValues(t, 1<<20, limited.Status().MemoryBudget)

		pour(t, engine, 2, 12)
		err := limited.Wait(t.Context())
		require.ErrorIs(t, err, freshet.ErrLimit)
		assert.Regexp(t, `memory budget of 1 MiB: the operator "Aggregate" holds 1.* MiB in \d+ rows.*TTL.*`+queryBudget, err)
		require.NoError(t, small.Stop(t.Context()))
		require.NoError(t, free.Stop(t.Context()))
		assert.Zero(t, engine.Status().MemoryBytes, "ended jobs hold nothing")
	}
}

func TestBudgetStopsAnEndlessSourceWithoutABarrier(t *testing.T) {
	engine := open(t, budgetTables+`; CREATE TABLE endless (k BIGINT, s STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000')`)
	job := startJob(t, engine, "endless", `INSERT INTO sink SELECT k, MAX(s) FROM endless GROUP BY k`, freshet.Set(queryBudget, "2 MB"))
	for job.Status().Running {
		require.Less(t, engine.Status().MemoryBytes, int64(4<<20))
		runtime.Gosched()
	}
	require.ErrorIs(t, job.Wait(t.Context()), freshet.ErrLimit)
	assert.Less(t, stateSize(job.Status()), int64(30_000))
}

func TestTTLKeepsAQueryWithinItsBudget(t *testing.T) {
	clock := timeattr.NewManualClock(time.Unix(0, 0))
	engine := open(t, budgetTables, freshet.WithClock(clock), freshet.Set(queryBudget, "1 MB"))
	job := startJob(t, engine, "expiring", keepEachKey, freshet.Set("table.exec.state.ttl", "1 s"))
	for n := range 30 {
		pour(t, engine, n, n+1)
		clock.Advance(time.Minute)
	}
	require.NoError(t, job.Stop(t.Context()))
}

func TestEngineBudgetFailsTheLargestQuery(t *testing.T) {
	engine := open(t, budgetTables, freshet.Set(engineBudget, "4 MB"))
	// The largest has stopped growing by the time that another passes the limit.
	largest := startJob(t, engine, "largest", `INSERT INTO sink SELECT k, MAX(s) FROM t WHERE k < 20000 GROUP BY k`)
	growing := startJob(t, engine, "growing", `INSERT INTO sink SELECT k, MAX(s) FROM t WHERE k >= 20000 GROUP BY k`)
	pour(t, engine, 0, 20)
	require.True(t, largest.Status().Running)
	pour(t, engine, 20, 32)
	err := largest.Wait(t.Context())
	require.ErrorIs(t, err, freshet.ErrLimit)
	assert.Regexp(t, `engine has passed its memory budget of 4 MiB.*largest.*"Aggregate".*TTL.*`+engineBudget, err)
	require.True(t, growing.Status().Running)

	require.NoError(t, engine.Exec(t.Context(), `SET '`+engineBudget+`' = '100 KB'`))
	require.ErrorIs(t, growing.Wait(t.Context()), freshet.ErrLimit)
	require.NoError(t, engine.Exec(t.Context(), `RESET`))
	assert.EqualValues(t, 4<<20, engine.Status().MemoryBudget)
}

func TestFullTableRefusesWritesAndSparesSmallQueries(t *testing.T) {
	engine := open(t, `
		CREATE TABLE t (k BIGINT PRIMARY KEY NOT ENFORCED, s STRING);
		CREATE MATERIALIZED VIEW total AS SELECT COUNT(*) AS n FROM t`, freshet.Set(engineBudget, "4 MB"))
	w := writer(t, engine, "t")
	written, err := 0, error(nil)
	for ; err == nil; written++ {
		require.Less(t, written, 40)
		err = w.Insert(t.Context(), thousand(written)...)
	}
	written--
	require.ErrorIs(t, err, freshet.ErrLimit)
	assert.Regexp(t, `table "t".*memory budget of 4 MiB.*retention`, err)
	require.NoError(t, engine.Flush(t.Context()))
	total, err := freshet.OpenView[int](engine, "total")
	require.NoError(t, err)
	count, _, err := total.Get()
	require.NoError(t, err)
	assert.Equal(t, written*1000, count, "nothing of the refused write was applied")
	assert.InEpsilon(t, 3.6*(1<<20), engine.Status().TableBytes["t"], 0.1)

	for n := range written {
		require.NoError(t, w.Delete(t.Context(), thousand(n)...))
	}
	require.NoError(t, w.Insert(t.Context(), thousand(0)...))
	require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW total; DROP TABLE t`))
	require.NoError(t, engine.Close())
	assert.Zero(t, engine.Status().MemoryBytes)
}

func TestFullTableTakesWritesOnceItsRowsHaveExpired(t *testing.T) {
	clock := timeattr.NewManualClock(time.Unix(0, 0))
	engine := open(t, `CREATE TABLE t (k BIGINT, s STRING) WITH ('retention' = '1 h')`, freshet.WithClock(clock), freshet.Set(engineBudget, "200 KB"))
	w := writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), thousand(0)...))
	require.ErrorIs(t, w.Insert(t.Context(), thousand(1)...), freshet.ErrLimit)
	clock.Advance(time.Hour)
	require.NoError(t, w.Insert(t.Context(), thousand(1)...))
}

func TestViewRowsCountTowardsItsBudget(t *testing.T) {
	engine := open(t, budgetTables)
	require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW copy AS SELECT * FROM t`, freshet.Set(queryBudget, "1 MB")))
	view, err := freshet.OpenView[row](engine, "copy")
	require.NoError(t, err)
	pour(t, engine, 0, 12)
	require.ErrorIs(t, view.Ready(t.Context()), freshet.ErrLimit)
}

func TestCompleteViewStillCountsAsMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, budgetTables+`; CREATE MATERIALIZED VIEW copy AS SELECT * FROM t`)
		pour(t, engine, 0, 2)
		require.NoError(t, writer(t, engine, "t").EndOfInput())
		synctest.Wait()
		status := engine.Status()
		assert.False(t, status.Dataflows[0].Running)
		assert.Greater(t, status.MemoryBytes, int64(2000*100))
		require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW copy`))
		assert.Zero(t, engine.Status().MemoryBytes)
	})
}

func TestBadBudgetsAreRefused(t *testing.T) {
	_, err := freshet.Open(freshet.Set(engineBudget, "plenty"))
	require.ErrorContains(t, err, "want a size")
	_, err = freshet.Query[row](t.Context(), open(t, budgetTables), `SELECT * FROM t`, freshet.Set(engineBudget, "1 GB"))
	require.ErrorIs(t, err, freshet.ErrInvalid)
	assert.ErrorContains(t, err, queryBudget)
}
