package freshet_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/timeattr"
)

const journalSQL = `CREATE TABLE a (v BIGINT) WITH ('connector' = 'journal'); CREATE TABLE b (v BIGINT) WITH ('connector' = 'journal');
	CREATE TABLE sink (v BIGINT) WITH ('connector' = 'journal');`

func checkpointsIn(dir string) freshet.Option { return freshet.WithCheckpoints(storage.Dir(dir), 0) }

// resumed returns an engine that has run a script, submitted the job "copy" if one is given, and started from the checkpoints in dir.
func resumed(t *testing.T, dir, script, job string, options ...freshet.Option) (*freshet.Engine, *freshet.Job) {
	t.Helper()
	engine, submitted := declared(t, dir, script, job, options...)
	require.NoError(t, engine.Start(t.Context()))
	return engine, submitted
}

func declared(t *testing.T, dir, script, job string, options ...freshet.Option) (engine *freshet.Engine, submitted *freshet.Job) {
	t.Helper()
	engine = open(t, script, append([]freshet.Option{checkpointsIn(dir)}, options...)...)
	if job != "" {
		var err error
		submitted, err = engine.Submit(t.Context(), "copy", job)
		require.NoError(t, err)
	}
	return engine, submitted
}

func TestNothingRunsBeforeStart(t *testing.T) {
	engine, _ := declared(t, t.TempDir(), scoresSQL, "")
	require.ErrorContains(t, writer(t, engine, "games").Insert(t.Context(), row{"ann", 1}), "before Start")
	require.ErrorContains(t, engine.Flush(t.Context()), "before Start")
	require.ErrorContains(t, engine.Exec(t.Context(), `INSERT INTO games VALUES ('ann', 1)`), "before Start")
	require.ErrorContains(t, engine.Exec(t.Context(), `SET 'execution.checkpointing.interval' = '1 s'`), "must come before")
	_, _, err := openView(t, engine, "scores").Get("ann")
	require.ErrorIs(t, err, freshet.ErrLoading)
	require.NoError(t, engine.Shutdown(t.Context()))
	require.ErrorContains(t, open(t, "").Checkpoint(t.Context()), "checkpoints are off")
}

func TestCrashGoesBackToTheCheckpointAndItsPosition(t *testing.T) {
	dir, clock := t.TempDir(), freshet.WithClock(timeattr.NewManualClock(time.Unix(0, 0)))
	const script = scoresSQL + `; CREATE MATERIALIZED VIEW best AS SELECT MAX(total) FROM scores;
		CREATE TABLE keyed (k INT PRIMARY KEY NOT ENFORCED); CREATE TABLE bag (k INT) WITH ('changelog-mode' = 'I,UB,UA,D'); CREATE TABLE kept (k INT) WITH ('retention' = '1 h')`
	commit := func(engine *freshet.Engine, n int) {
		tx := engine.Begin()
		require.NoError(t, writer(t, engine, "games").In(tx).Insert(t.Context(), row{"ann", n}))
		for _, table := range []string{"keyed", "bag", "kept"} {
			require.NoError(t, writer(t, engine, table).In(tx).Insert(t.Context(), row{n}))
		}
		tx.SetPosition("me", strconv.Itoa(n))
		require.NoError(t, tx.Commit(t.Context()))
	}
	engine, _ := resumed(t, dir, script, "", clock)
	commit(engine, 1)
	require.NoError(t, engine.AwaitDurable(t.Context()))
	commit(engine, 2)
	require.NoError(t, engine.Checkpoint(t.Context()))
	commit(engine, 4)
	require.NoError(t, engine.Close())

	engine, _ = resumed(t, dir, script, "", clock, freshet.Set("parallelism.default", "3"))
	assert.Equal(t, "2", position(t, engine))
	assert.Equal(t, []string{"[3]"}, viewRows(t, engine, "best"))
	commit(engine, 8)
	require.NoError(t, engine.Shutdown(t.Context()))

	engine, _ = resumed(t, dir, script, "", clock)
	assert.Equal(t, []string{"[11]"}, viewRows(t, engine, "best"))
	for _, table := range []string{"keyed", "bag", "kept"} {
		assert.Equal(t, []string{"+I [1]", "+I [2]", "+I [8]"}, changes(t, query(t, engine, "SELECT * FROM "+table, freshet.Set("execution.runtime-mode", "batch"))), table)
	}
}

func TestRowsBetweenTwoTablesSurviveACrashAtAnyMoment(t *testing.T) {
	dir := t.TempDir()
	const script = `CREATE TABLE first (k BIGINT); CREATE TABLE next (k BIGINT); CREATE MATERIALIZED VIEW sums AS SELECT COUNT(*), COALESCE(SUM(k), 0) FROM next`
	for range 8 {
		engine, _ := resumed(t, dir, script, `INSERT INTO next SELECT k FROM first`)
		n, _ := strconv.Atoi(position(t, engine))
		require.Equal(t, []string{fmt.Sprint([]int{n, n * (n + 1) / 2})}, viewRows(t, engine, "sums"))
		var writing sync.WaitGroup
		w := writer(t, engine, "first")
		writing.Go(func() {
			for err := error(nil); err == nil; {
				n++
				tx := engine.Begin()
				tx.SetPosition("me", strconv.Itoa(n))
				err = errors.Join(w.In(tx).Insert(t.Context(), row{n}), tx.Commit(t.Context()))
			}
		})
		for range 3 {
			require.NoError(t, engine.AwaitDurable(t.Context()))
		}
		require.NoError(t, engine.Close())
		writing.Wait()
	}
}

func TestSinkShowsEachRowOnceWhereverTheCrashFalls(t *testing.T) {
	dir, outside := t.TempDir(), newJournal()
	start := func() (*freshet.Engine, *freshet.Job) {
		return resumed(t, dir, journalSQL, `INSERT INTO sink SELECT v FROM a`, outside.option(), freshet.Set("restart-strategy.fixed-delay.attempts", "0"))
	}
	give := func(values ...int64) {
		outside.add(values...)
		require.NoError(t, outside.awaitRead(t.Context()))
	}
	engine, _ := start()
	give(1, 2)
	require.NoError(t, engine.Flush(t.Context()))
	assert.Empty(t, outside.shown())
	require.NoError(t, engine.Checkpoint(t.Context()))
	assert.Equal(t, []int64{1, 2}, outside.shown())
	assert.Equal(t, "2", outside.confirmed)
	give(3)
	require.NoError(t, engine.Close())

	engine, job := start()
	give(4)
	outside.failNext("publish", errors.New("power cut"))
	_ = engine.Checkpoint(t.Context()) // the job may be gone by the time that it looks
	require.ErrorContains(t, job.Wait(t.Context()), "power cut")
	require.ErrorContains(t, engine.Savepoint(t.Context(), storage.Dir(t.TempDir())), "rows left to publish")
	require.NoError(t, engine.Close())

	engine, job = start()
	give(5)
	require.NoError(t, job.Stop(t.Context()))
	assert.Equal(t, []int64{1, 2, 3, 4, 5}, outside.shown())
	_, err := engine.Submit(t.Context(), "copy", `INSERT INTO sink SELECT v FROM a`)
	require.NoError(t, err)
	give(6)
	require.NoError(t, engine.Shutdown(t.Context()))
	assert.Equal(t, []int64{1, 2, 3, 4, 5, 6}, outside.shown())
}

func TestFinishedJobWritesNothingTwice(t *testing.T) {
	dir, outside := t.TempDir(), newJournal()
	for _, mode := range []string{"batch", "batch", "streaming"} {
		engine, job := resumed(t, dir+"/"+mode, journalSQL, `INSERT INTO sink VALUES (7)`, outside.option(), freshet.Set("execution.runtime-mode", mode))
		require.NoError(t, job.Wait(t.Context()))
		require.NoError(t, engine.Close())
	}
	assert.Equal(t, []int64{7, 7}, outside.shown())
}

func TestConnectorIsRetriedInPlaceThenRolledBackWithThoseConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside, lost := newJournal(), connectors.Transient(errors.New("connection lost"))
		engine, job := resumed(t, t.TempDir(), journalSQL+`CREATE MATERIALIZED VIEW copied AS SELECT v FROM a; CREATE MATERIALIZED VIEW total AS SELECT SUM(v) FROM b`,
			`INSERT INTO sink SELECT v FROM copied`, outside.option())
		settle := func(values ...int64) {
			outside.add(values...)
			<-time.After(time.Minute) // on the bubble's clock
			require.NoError(t, engine.Checkpoint(t.Context()))
		}
		outside.failNext("read", nil, lost, lost)
		outside.failNext("write", lost)
		outside.failNext("publish", lost)
		settle(1, 2)
		assert.Equal(t, []int64{1, 2}, outside.shown())
		assert.Equal(t, 3, outside.reads)

		outside.failNext("write", errors.New("broken pipe"))
		outside.add(3)
		synctest.Wait()
		_, _, err := openView(t, engine, "total").Get()
		require.ErrorIs(t, err, freshet.ErrLoading)
		settle(4)
		assert.Equal(t, []int64{1, 2, 3, 4}, outside.shown())
		assert.Equal(t, []string{"[-10]"}, viewRows(t, engine, "total"))

		for range 3 {
			outside.failNext("write", errors.New("broken for good"))
		}
		outside.add(5)
		require.ErrorContains(t, job.Wait(t.Context()), "broken for good")
		assert.Equal(t, []string{"[-15]"}, viewRows(t, engine, "total"))
	})
}

func TestJobOverRowsFromGoFailsRatherThanRollBackAndThenOwnsUpToTheGap(t *testing.T) {
	dir, outside := t.TempDir(), newJournal()
	const script, insert = journalSQL + `CREATE TABLE t (v BIGINT) WITH ('unread-rows' = 'discard')`, `INSERT INTO sink SELECT v FROM t`
	engine, job := resumed(t, dir, script, insert, outside.option())
	put(t, engine, "t", row{1})
	require.NoError(t, engine.Checkpoint(t.Context()))
	outside.failNext("write", errors.New("broken pipe"))
	put(t, engine, "t", row{2})
	require.ErrorContains(t, job.Wait(t.Context()), `broken pipe; it cannot roll back to its checkpoint, because the table "t" cannot be replayed`)
	require.NoError(t, engine.Shutdown(t.Context()))

	engine, _ = declared(t, dir, script, insert, outside.option())
	require.ErrorContains(t, engine.Start(t.Context()), "so it has missed rows")
	engine, _ = resumed(t, dir, script, insert, outside.option(), freshet.Set("freshet.state.on-mismatch", "skip-missed-rows"))
	put(t, engine, "t", row{3})
	require.NoError(t, engine.Shutdown(t.Context()))
	assert.Equal(t, []int64{1, 3}, outside.shown())
}

func TestStateBelongsToNamesAndOnlyDropDiscardsIt(t *testing.T) {
	dir := t.TempDir()
	const counts = `; CREATE MATERIALIZED VIEW counts AS SELECT COUNT(*) FROM games`
	engine, _ := resumed(t, dir, scoresSQL+counts+`; CREATE TABLE sink (p STRING) WITH ('connector' = 'blackhole')`, `INSERT INTO sink SELECT player FROM games`)
	put(t, engine, "games", row{"ann", 1})
	require.ErrorContains(t, engine.Exec(t.Context(), `DROP JOB 'copy'`), "stop it first")
	require.NoError(t, engine.Shutdown(t.Context()))

	engine, _ = declared(t, dir, scoresSQL+`; CREATE MATERIALIZED VIEW best AS SELECT MAX(total) FROM scores`, "")
	err := engine.Start(t.Context())
	require.ErrorIs(t, err, freshet.ErrIncompatibleState)
	const remedy = "DROP JOB IF EXISTS 'copy'; DROP MATERIALIZED VIEW IF EXISTS `counts`"
	require.ErrorContains(t, err, remedy)
	require.NoError(t, engine.Exec(t.Context(), remedy))
	require.NoError(t, engine.Start(t.Context()))
	assert.Equal(t, []string{"[1]"}, viewRows(t, engine, "best"))
	require.NoError(t, engine.Exec(t.Context(), counts+`; DROP MATERIALIZED VIEW best`))
	assert.Equal(t, []string{"[0]"}, viewRows(t, engine, "counts"))
	require.NoError(t, engine.Shutdown(t.Context()))

	const regrouped = `CREATE TABLE games (player STRING, points BIGINT)` + counts + `; CREATE MATERIALIZED VIEW scores AS SELECT points, COUNT(*) FROM games GROUP BY points`
	engine, _ = declared(t, dir, regrouped, "")
	require.ErrorContains(t, engine.Start(t.Context()), `the view "scores" cannot go on from its checkpoint: in aggregate`)
	require.ErrorIs(t, engine.Flush(t.Context()), freshet.ErrClosed)
	engine, _ = resumed(t, dir, regrouped, "", freshet.Set("freshet.state.on-mismatch", "start-afresh"))
	assert.Empty(t, viewRows(t, engine, "scores"))
}

func TestSavepointTakesStateBackAndElsewhere(t *testing.T) {
	dir, saved := t.TempDir(), storage.Dir(t.TempDir())
	engine, _ := resumed(t, dir, scoresSQL, "")
	put(t, engine, "games", row{"ann", 1}, row{"bob", 2})
	require.NoError(t, engine.Savepoint(t.Context(), saved))
	put(t, engine, "games", row{"ann", 10})
	require.NoError(t, engine.Shutdown(t.Context()))

	for i, dir := range []string{t.TempDir(), dir, dir} {
		engine, _ = resumed(t, dir, scoresSQL, "", freshet.WithSavepoint(saved), freshet.Set("parallelism.default", "4"))
		put(t, engine, "games", row{"ann", 100})
		assert.Equal(t, []string{[]string{"[ann 101]", "[ann 101]", "[ann 201]"}[i], "[bob 2]"}, viewRows(t, engine, "scores"))
		require.NoError(t, engine.Shutdown(t.Context()))
	}

	detached, err := freshet.OpenSavepoint(t.Context(), saved)
	require.NoError(t, err)
	defer func() { require.NoError(t, detached.Close()) }()
	assert.Equal(t, []string{"[ann 1]", "[bob 2]"}, viewRows(t, detached, "scores"))
	assert.Equal(t, []string{"+I [2]"}, changes(t, query(t, detached, `SELECT total FROM scores WHERE player = 'bob'`)))

	bare, err := freshet.Open(freshet.WithSavepoint(saved))
	require.NoError(t, err)
	require.ErrorContains(t, bare.Exec(t.Context(), scoresSQL), "checkpoints are off")
}

func TestSecondEngineIsRefusedOrWaitsItsTurn(t *testing.T) {
	dir := t.TempDir()
	first, _ := resumed(t, dir, scoresSQL, "")
	second, _ := declared(t, dir, scoresSQL, "")
	require.ErrorIs(t, second.Start(t.Context()), storage.ErrLocked)
	patient, _ := declared(t, dir, scoresSQL, "", freshet.Set("freshet.checkpointing.wait-for-lock", "true"))
	started := make(chan error)
	go func() { started <- patient.Start(t.Context()) }()
	put(t, first, "games", row{"ann", 1})
	require.NoError(t, first.Shutdown(t.Context()))
	require.NoError(t, <-started)
	assert.Equal(t, []string{"[ann 1]"}, viewRows(t, patient, "scores"))
}

// faulty is a storage whose writes can be made to fail.
type faulty struct {
	storage.Storage
	fault atomic.Pointer[error]
}

func (f *faulty) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if fault := f.fault.Load(); fault != nil {
		return *fault
	}
	return f.Storage.Write(ctx, name, fill)
}

func TestFullDiskFailsTheCheckpointAndTheNextOneMakesUp(t *testing.T) {
	dir, outside := t.TempDir(), newJournal()
	disk := &faulty{Storage: storage.Dir(dir)}
	engine, _ := resumed(t, dir, journalSQL+scoresSQL, `INSERT INTO sink SELECT points FROM games`, outside.option(), freshet.WithCheckpoints(disk, 0))
	put(t, engine, "games", row{"ann", 1})
	disk.fault.Store(new(error(syscall.ENOSPC)))
	require.ErrorIs(t, engine.Checkpoint(t.Context()), syscall.ENOSPC)
	put(t, engine, "games", row{"bob", 2})
	assert.Len(t, viewRows(t, engine, "scores"), 2)
	assert.Empty(t, outside.shown())
	disk.fault.Store(nil)
	require.NoError(t, engine.Checkpoint(t.Context()))
	require.NoError(t, engine.Close())
	engine, _ = resumed(t, dir, journalSQL+scoresSQL, `INSERT INTO sink SELECT points FROM games`, outside.option())
	assert.Equal(t, []string{"[ann 1]", "[bob 2]"}, viewRows(t, engine, "scores"))
	assert.Equal(t, []int64{1, 2}, outside.shown())
}

func TestEngineThatHasLostItsLockStops(t *testing.T) {
	dir := t.TempDir()
	leased := &faulty{Storage: storage.Dir(dir)}
	engine, job := resumed(t, dir, journalSQL+scoresSQL, `INSERT INTO sink SELECT points FROM games`, newJournal().option(), freshet.WithCheckpoints(leased, 0))
	leased.fault.Store(&storage.ErrLocked)
	require.ErrorIs(t, engine.Checkpoint(t.Context()), storage.ErrLocked)
	require.ErrorIs(t, job.Wait(t.Context()), storage.ErrLocked)
}

func TestCheckpointsComeByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		engine, _ := resumed(t, dir, scoresSQL, "", freshet.WithCheckpoints(storage.Dir(dir), time.Minute))
		began := time.Now()
		require.NoError(t, engine.AwaitDurable(t.Context()))
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestViewsOverOneSystemShowOnlyItsWholeCommits(t *testing.T) {
	outside := newJournal()
	outside.add(1, 2)
	engine := open(t, journalSQL+`CREATE MATERIALIZED VIEW of_a AS SELECT SUM(v) AS s FROM a; CREATE MATERIALIZED VIEW of_b AS SELECT SUM(v) AS s FROM b`, outside.option())
	require.NoError(t, openView(t, engine, "of_a").Ready(t.Context()))
	assert.Equal(t, []string{"[3]"}, scanned(t, openView(t, engine, "of_a"), freshet.Range{}))
	assert.Equal(t, 1, outside.reads)

	require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW late AS SELECT s + t FROM of_a, (SELECT SUM(v) AS t FROM b)`))
	_, err := engine.Snapshot(t.Context(), "of_a", "late")
	require.ErrorContains(t, err, "never at the same moment")
	require.NoError(t, openView(t, engine, "late").Ready(t.Context()))
	for value := range int64(200) {
		outside.add(value)
		snapshot, err := engine.Snapshot(t.Context(), "of_a", "of_b")
		require.NoError(t, err)
		a, _, _ := openView(t, engine, "of_a").At(snapshot).Get()
		b, _, _ := openView(t, engine, "of_b").At(snapshot).Get()
		require.Equal(t, a[0], -b[0].(int64))
		require.NoError(t, snapshot.Close())
		require.Equal(t, []string{"[0]"}, scanned(t, openView(t, engine, "late"), freshet.Range{}))
	}
}
