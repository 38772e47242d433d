package freshet_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func submit(t *testing.T, engine *freshet.Engine, name, sql string) *freshet.Job {
	t.Helper()
	job, err := engine.Submit(t.Context(), name, sql)
	require.NoError(t, err)
	return job
}

func TestShutdownDrainsAndCommitsButFiresNoWindow(t *testing.T) {
	sink := &recorder{mode: changelog.Append}
	engine := open(t, `
		CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
		CREATE TABLE counts (n BIGINT);
		CREATE TABLE out (n BIGINT) WITH ('connector' = 'sink')`, sink.connector())
	last := submit(t, engine, "copy", `INSERT INTO out SELECT * FROM counts`)
	submit(t, engine, "count", `INSERT INTO counts SELECT COUNT(*) FROM t GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)`)
	w := writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), row{second(1)}, row{second(2)}, row{second(11)}))

	require.NoError(t, engine.Shutdown(t.Context()))
	assert.Equal(t, []string{"+I [2]", "commit", "close"}, sink.events)
	require.NoError(t, last.Wait(t.Context()))
	require.ErrorIs(t, w.Insert(t.Context(), row{second(12)}), freshet.ErrClosed)
	require.ErrorIs(t, engine.Exec(t.Context(), `CREATE TABLE u (a INT)`), freshet.ErrClosed)
}

func TestEveryWriteAcceptedDuringShutdownArrives(t *testing.T) {
	for range 20 {
		engine := open(t, `CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED)`)
		result, w := query(t, engine, `SELECT k FROM t`), writer(t, engine, "t")
		writing, refusal, accepted := make(chan struct{}), make(chan error), 0
		go func() {
			for ; ; accepted++ {
				if accepted == 10 {
					close(writing)
				}
				if err := w.Insert(t.Context(), row{accepted}); err != nil {
					refusal <- err
					return
				}
			}
		}()
		<-writing
		require.NoError(t, engine.Shutdown(t.Context()))
		require.ErrorIs(t, <-refusal, freshet.ErrClosed)
		assert.Len(t, changes(t, result), accepted)
	}
}

// unreachable is a sink that waits for ever to open.
type unreachable struct{}

func (unreachable) Mode() changelog.Mode { return changelog.Append }

func (unreachable) Open(ctx context.Context) (connectors.Writer, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestSinkThatCannotOpenHoldsNoOneElseUp(t *testing.T) {
	engine := open(t, `CREATE TABLE out (a INT) WITH ('connector' = 'dead')`, freshet.WithConnectors(connectors.Connector{
		Name: "dead", NewSink: func(connectors.Table) (connectors.Sink, error) { return unreachable{}, nil },
	}))
	job := submit(t, engine, "dialling", `INSERT INTO out VALUES (1)`)
	assert.Equal(t, []string{"+I [1]"}, changes(t, query(t, engine, `SELECT 1`)))
	require.NoError(t, engine.Close())
	require.ErrorIs(t, job.Wait(t.Context()), freshet.ErrClosed)
}

func TestMiniBatchKeepsACommitWholeThroughATable(t *testing.T) {
	engine := open(t, `CREATE TABLE a (v INT); CREATE TABLE b (v INT)`,
		freshet.Set("table.exec.mini-batch.enabled", "true"), freshet.Set("table.exec.mini-batch.size", "1"))
	submit(t, engine, "copy", `INSERT INTO b SELECT * FROM a`)
	total := follow(t, engine, `SELECT SUM(v) FROM b`)
	require.NoError(t, writer(t, engine, "a").Insert(t.Context(), slices.Repeat([]row{{1}}, 5000)...))
	total.expect("+I [5000]")
}

func TestCloseUnblocksEveryoneAndCommitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &recorder{mode: changelog.Append, block: make(chan struct{})}
		engine := open(t, `CREATE TABLE t (a INT); CREATE TABLE quiet (a INT); CREATE TABLE out (a INT) WITH ('connector' = 'sink')`, sink.connector())
		job, w := submit(t, engine, "stuck", `INSERT INTO out SELECT * FROM t`), writer(t, engine, "t")
		reader := query(t, engine, `SELECT * FROM quiet`)
		fill(t, w)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.EqualError(t, engine.Flush(ctx), "flush is waiting for stuck: context deadline exceeded")

		blocked := []func() error{
			func() (err error) {
				for err == nil { // a full queue may still have room for a few small writes
					err = w.Insert(t.Context(), row{1})
				}
				return err
			},
			func() error { return engine.Flush(t.Context()) },
			func() error { return job.Wait(t.Context()) },
			func() error { return failure(reader) },
		}
		errs := make(chan error)
		for _, call := range blocked {
			go func() { errs <- call() }()
		}
		synctest.Wait()
		require.NoError(t, engine.Close())
		for range blocked {
			require.ErrorIs(t, <-errs, freshet.ErrClosed)
		}
		assert.Equal(t, []string{"close"}, sink.events)
	})
}

func TestFlushFromInsideTheReadingLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, `CREATE TABLE t (a INT)`)
		result := query(t, engine, `SELECT a FROM t`)
		accepted := fill(t, writer(t, engine, "t"))
		for _, err := range result.Changes() {
			require.NoError(t, err)
			require.NoError(t, engine.Flush(t.Context()))
			operators := result.Status().Operators
			assert.EqualValues(t, accepted, operators[len(operators)-1].RowsIn)
			break
		}
	})
}

func TestOneFailedQueryLeavesTheOthersRunning(t *testing.T) {
	panicking := scripted{mode: changelog.Append, read: func(context.Context, scriptedOutput) error { panic("a bug in a connector") }}
	engine := open(t, `CREATE TABLE t (a INT); CREATE TABLE buggy (a INT) WITH ('connector' = 'buggy')`, panicking.named("buggy"))
	healthy, failing, w := follow(t, engine, `SELECT a FROM t`), query(t, engine, `SELECT 10 / a FROM t`), writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), row{0}))
	require.ErrorIs(t, failure(failing), freshet.ErrBadValue)
	require.ErrorContains(t, failure(query(t, engine, `SELECT * FROM buggy`)), "a bug in a connector")

	require.NoError(t, w.Insert(t.Context(), row{1}))
	healthy.expect("+I [0]", "+I [1]")
}

func TestSourceThatBreaksItsDeclaredModeFailsTheQuery(t *testing.T) {
	liar := scripted{mode: changelog.Append, read: func(_ context.Context, out scriptedOutput) error {
		_ = out.emit(changelog.Delete, 1)
		return nil
	}}
	engine := open(t, `CREATE TABLE t (a INT) WITH ('connector' = 'liar')`, liar.named("liar"))
	require.ErrorContains(t, failure(query(t, engine, `SELECT * FROM t`)), "gave a -D, though it declares the mode [I]")
}

func TestJobOutlivesItsContextUntilStopped(t *testing.T) {
	sink := &recorder{mode: changelog.Upsert}
	engine := open(t, `CREATE TABLE t (k STRING); CREATE TABLE out (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('connector' = 'sink')`, sink.connector())
	const insert = `INSERT INTO out SELECT k, COUNT(*) FROM t GROUP BY k`
	ctx, cancel := context.WithCancel(t.Context())
	job, err := engine.Submit(ctx, "counts", insert)
	require.NoError(t, err)
	cancel()
	require.ErrorIs(t, job.Wait(ctx), context.Canceled)

	_, err = engine.Submit(t.Context(), "counts", insert)
	require.ErrorContains(t, err, "already running")
	require.ErrorContains(t, engine.Exec(t.Context(), `DROP TABLE t`), "in use by counts")
	require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{"a"}, row{"a"}))
	assert.True(t, job.Status().Running)

	require.NoError(t, job.Stop(t.Context()))
	assert.Equal(t, []string{"+I [a 1]", "+U [a 2]", "commit", "close"}, sink.events)
	aggregate := operatorNamed(t, job.Status(), "Aggregate")
	assert.Equal(t, []int64{2, 2, 1}, []int64{aggregate.RowsIn, aggregate.RowsOut, aggregate.StateRows})
	require.NoError(t, engine.Exec(t.Context(), `DROP TABLE t`))
}

func TestJobsCannotFeedEachOtherInACircle(t *testing.T) {
	engine := open(t, `CREATE TABLE a (n INT); CREATE TABLE b (n INT)`)
	submit(t, engine, "there", `INSERT INTO b SELECT * FROM a`)
	_, err := engine.Submit(t.Context(), "back", `INSERT INTO a SELECT * FROM b`)
	require.ErrorContains(t, err, "would flow back")
}

func TestFailedJobCommitsNothing(t *testing.T) {
	broken := errors.New("the disk is on fire")
	source := scripted{mode: changelog.Append, bounded: true, read: func(_ context.Context, out scriptedOutput) error {
		return errors.Join(out.emit(changelog.Insert, 1), broken)
	}}
	sink := &recorder{mode: changelog.Append}
	engine := open(t, `CREATE TABLE t (a INT) WITH ('connector' = 'source'); CREATE TABLE out (a INT NOT NULL) WITH ('connector' = 'sink')`,
		source.named("source"), sink.connector())
	require.ErrorIs(t, engine.Exec(t.Context(), `INSERT INTO out SELECT * FROM t`), broken)
	require.ErrorContains(t, engine.Exec(t.Context(), `INSERT INTO out VALUES (NULL)`), "is NOT NULL")
	assert.NotContains(t, sink.events, "commit")
}

func TestMiniBatchGivesEachCommitsNetChangeWithoutWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &recorder{mode: changelog.Retract}
		engine := open(t, `
			SET 'table.exec.mini-batch.enabled' = 'true';
			SET 'table.exec.mini-batch.allow-latency' = '1 h';
			CREATE TABLE t (k STRING); CREATE TABLE out (k STRING, n BIGINT) WITH ('connector' = 'sink')`, sink.connector())
		submit(t, engine, "counts", `INSERT INTO out SELECT k, COUNT(*) FROM t GROUP BY k`)
		require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{"a"}, row{"a"}, row{"a"}))
		synctest.Wait()
		assert.Equal(t, []string{"+I [a 3]"}, sink.events)
	})
}
