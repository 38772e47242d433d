package freshet_test

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/storage"
)

// patiently returns a context that, in a synctest bubble, ends only if everything has come to a halt.
func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	t.Cleanup(cancel)
	return ctx
}

func TestShutdownStopsAViewThatHasInputsBesideAView(t *testing.T) {
	for name, job := range map[string]string{"at the same checkpoint": "", "at a later one": `INSERT INTO u SELECT k FROM w`} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				const script = `CREATE TABLE t (k INT); CREATE TABLE u (k INT); CREATE TABLE w (k INT) WITH ('unread-rows' = 'discard');
					CREATE MATERIALIZED VIEW low AS SELECT k FROM t;
					CREATE MATERIALIZED VIEW high AS SELECT COUNT(*) FROM (SELECT k FROM low UNION ALL SELECT k FROM u)`
				engine, _ := resumed(t, dir, script, job)
				put(t, engine, "t", row{1})
				put(t, engine, "u", row{2})
				require.NoError(t, engine.Shutdown(patiently(t)))
				engine, _ = resumed(t, dir, script, job)
				assert.Equal(t, []string{"[2]"}, viewRows(t, engine, "high"))
			})
		})
	}
}

func TestViewsStillShareTheirReaderAfterAShutdownUnderLoad(t *testing.T) {
	dir, j := t.TempDir(), newJournal()
	const script = journalSQL + `CREATE TABLE t (k BIGINT); CREATE MATERIALIZED VIEW low AS SELECT k FROM t;
		CREATE MATERIALIZED VIEW plain AS SELECT COUNT(*) FROM a;
		CREATE MATERIALIZED VIEW mixed AS SELECT COUNT(*) FROM (SELECT k FROM low UNION ALL SELECT v FROM b)`
	// Each checkpoint takes long enough for another commit to be read.
	slow := &watched{Storage: storage.Dir(dir), beforeWrite: func(ctx context.Context) error {
		j.add(1)
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = j.awaitRead(ctx) // no one reads once the views have stopped
		return nil
	}}
	synctest.Test(t, func(t *testing.T) {
		j.grown = make(chan struct{})
		engine, _ := resumed(t, dir, script, "", j.option(), freshet.WithCheckpoints(slow, 0))
		require.NoError(t, openView(t, engine, "mixed").Ready(t.Context()))
		require.NoError(t, engine.Shutdown(patiently(t)))
		engine, _ = resumed(t, dir, script, "", j.option())
		require.NoError(t, openView(t, engine, "mixed").Ready(t.Context()))
		require.NoError(t, openView(t, engine, "plain").Ready(t.Context()))
		snapshot, err := engine.Snapshot(t.Context(), "plain", "mixed")
		require.NoError(t, err)
		require.NoError(t, snapshot.Close())
	})
}

// watched is a storage that calls a function before each write.
type watched struct {
	storage.Storage
	beforeWrite func(context.Context) error
}

func (w *watched) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if err := w.beforeWrite(ctx); err != nil {
		return err
	}
	return w.Storage.Write(ctx, name, fill)
}

func TestCloseEndsASavepointThatIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, _ := resumed(t, t.TempDir(), scoresSQL, "")
		put(t, engine, "games", row{"ann", 1})
		stuck := &watched{Storage: storage.Dir(t.TempDir()), beforeWrite: func(ctx context.Context) error {
			<-ctx.Done()
			return context.Cause(ctx)
		}}
		saved := make(chan error)
		go func() { saved <- engine.Savepoint(patiently(t), stuck) }()
		synctest.Wait()
		go func() { _ = engine.AwaitDurable(t.Context()) }()
		synctest.Wait()
		require.NoError(t, engine.Close())
		require.ErrorIs(t, <-saved, freshet.ErrClosed)
	})
}

func TestPanicInAStorageFailsOnlyItsCheckpoint(t *testing.T) {
	var broken atomic.Bool
	in := &watched{Storage: storage.Dir(t.TempDir()), beforeWrite: func(context.Context) error {
		if broken.Load() {
			panic("out of order")
		}
		return nil
	}}
	engine, _ := resumed(t, "", scoresSQL, "", freshet.WithCheckpoints(in, 0))
	put(t, engine, "games", row{"ann", 1})
	broken.Store(true)
	require.ErrorContains(t, engine.Checkpoint(t.Context()), "out of order")
	broken.Store(false)
	require.NoError(t, engine.Close())
}

func TestStopDuringARollbackSaysThatNothingWasCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJournal()
		engine, job := resumed(t, t.TempDir(), journalSQL, `INSERT INTO sink SELECT v FROM a`, j.option())
		j.failNext("publish", errors.New("refused"))
		j.add(1)
		require.NoError(t, j.awaitRead(t.Context()))
		require.NoError(t, engine.AwaitDurable(t.Context()))
		synctest.Wait()
		require.ErrorIs(t, job.Stop(patiently(t)), freshet.ErrClosed)
		assert.Empty(t, j.shown())
	})
}

func TestCheckpointThatWaitsForARollbackComesAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed atomic.Bool
		quiet := scripted{read: func(ctx context.Context, _ scriptedOutput) error {
			if failed.Swap(true) {
				<-ctx.Done()
			}
			return errors.New("refused")
		}}
		engine, _ := resumed(t, t.TempDir(), `CREATE TABLE a (v BIGINT) WITH ('connector' = 'quiet'); CREATE TABLE t (k BIGINT PRIMARY KEY NOT ENFORCED);
			CREATE MATERIALIZED VIEW low AS SELECT v FROM a`, "", quiet.named("quiet"))
		synctest.Wait()
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW high AS SELECT v FROM low UNION ALL SELECT k FROM t`))
		require.NoError(t, engine.AwaitDurable(patiently(t)))
	})
}

func TestViewOnOneThatHasFailedForGoodDoesNotRollBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJournal()
		engine, _ := resumed(t, t.TempDir(), journalSQL, "", j.option())
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW low AS SELECT v FROM a`, freshet.Set("restart-strategy.fixed-delay.attempts", "0")))
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW high AS SELECT COUNT(*) FROM low`))
		synctest.Wait()
		j.failNext("read", errors.New("refused"))
		j.add(1)
		synctest.Wait()
		_, _, err := openView(t, engine, "high").Get()
		require.ErrorContains(t, err, "refused")
	})
}

func TestWriteIsRefusedFromTheMomentThatCloseBegins(t *testing.T) {
	running, stopped, planning, planned := make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})
	endless := scripted{read: func(ctx context.Context, _ scriptedOutput) error {
		close(running)
		<-ctx.Done()
		close(stopped)
		return nil
	}}
	slow := freshet.WithConnectors(connectors.Connector{Name: "slow", NewSource: func(connectors.Table) (connectors.Source, error) {
		close(planning)
		<-planned
		return nil, errors.New("gave up")
	}})
	engine := open(t, slowSQL+`CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED); CREATE TABLE a (v BIGINT) WITH ('connector' = 'endless');
		CREATE MATERIALIZED VIEW copied AS SELECT v FROM a`, endless.named("endless"), slow)
	w := writer(t, engine, "t")
	var calls sync.WaitGroup
	<-running
	calls.Go(func() {
		assert.Error(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW other AS SELECT v FROM slow`))
	})
	<-planning
	calls.Go(func() { assert.NoError(t, engine.Close()) })
	<-stopped
	err := w.Insert(t.Context(), row{1})
	close(planned)
	calls.Wait()
	require.ErrorIs(t, err, freshet.ErrClosed)
}

func TestQueryIsRefusedIfItWouldMissWritesWhileAViewRollsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside := newJournal()
		outside.failNext("read", errors.New("refused"))
		engine, _ := resumed(t, t.TempDir(), journalSQL+`CREATE TABLE t (k BIGINT); CREATE MATERIALIZED VIEW low AS SELECT v FROM a`, "", outside.option())
		synctest.Wait()
		const both = `SELECT v FROM low UNION ALL SELECT k FROM t`
		_, err := freshet.Query[row](t.Context(), engine, both)
		require.ErrorIs(t, err, freshet.ErrLoading)
		require.NoError(t, openView(t, engine, "low").Ready(t.Context()))
		following := follow(t, engine, both)
		put(t, engine, "t", row{1})
		following.expect("+I [1]")
	})
}

func TestNullFailsOnlyTheViewsThatReadItsColumn(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("t.json", []byte(`{"k":1} {"k":2}`), 0o600))
	engine := open(t, `CREATE TABLE t (k BIGINT, v BIGINT NOT NULL) WITH ('connector' = 'filesystem', 'path' = 't.json', 'format' = 'json');
		CREATE MATERIALIZED VIEW strict AS SELECT v FROM t; CREATE MATERIALIZED VIEW spared AS SELECT k FROM t`)
	require.ErrorContains(t, openView(t, engine, "strict").Ready(t.Context()), `table "t": the column "v" is NOT NULL`)
	require.NoError(t, openView(t, engine, "spared").Ready(t.Context()))
	assert.Equal(t, []string{"[1]", "[2]"}, viewRows(t, engine, "spared"))
}
