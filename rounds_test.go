package freshet_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/storage"
)

const slowSQL = `CREATE TABLE slow (v BIGINT) WITH ('connector' = 'slow');`

// slowSource gives one row with no position, and ends a minute later on a bubble's clock, whatever it is told.
func slowSource(bounded bool) freshet.Option {
	return scripted{bounded: bounded, read: func(ctx context.Context, out scriptedOutput) error {
		err := out.emit(changelog.Insert, int64(1))
		if !bounded {
			<-ctx.Done()
		}
		<-time.After(time.Minute)
		return err
	}}.named("slow")
}

func TestShutdownWaitsForABoundedViewAlongWithItsFollower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside := newJournal()
		engine, _ := resumed(t, t.TempDir(), journalSQL+slowSQL+`CREATE MATERIALIZED VIEW loaded AS SELECT v FROM slow`,
			`INSERT INTO sink SELECT v FROM loaded`, outside.option(), slowSource(true))
		synctest.Wait()
		require.NoError(t, engine.Shutdown(patiently(t)))
		assert.Equal(t, []int64{1}, outside.shown())
	})
}

func TestCheckpointHoldsAViewWhoseFollowerIsDroppedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside := newJournal()
		slow := &watched{Storage: storage.Dir(t.TempDir()), beforeWrite: func(context.Context) error { return nil }}
		engine, _ := resumed(t, "", journalSQL+`CREATE MATERIALIZED VIEW low AS SELECT v FROM a`, "", outside.option(), freshet.WithCheckpoints(slow, 0))
		require.NoError(t, freshet.RegisterScalar(engine, "stuck", func(ctx context.Context, v int64) (int64, error) {
			<-ctx.Done()
			return v, ctx.Err()
		}))
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW high AS SELECT stuck(v) FROM low`))
		outside.add(1)
		synctest.Wait()
		durable := make(chan string)
		go func() {
			assert.NoError(t, engine.AwaitDurable(t.Context()))
			outside.change(func() { durable <- outside.confirmed })
		}()
		synctest.Wait()
		require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW high`))
		assert.Equal(t, "1", <-durable)
	})
}

func TestJobThatFailsDuringACheckpointDoesNotWriteATableTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, outside := t.TempDir(), newJournal()
		var full atomic.Bool
		disk := &watched{Storage: storage.Dir(dir), beforeWrite: func(context.Context) error {
			if full.Load() {
				return errors.New("no space")
			}
			return nil
		}}
		declare := func() *freshet.Engine {
			engine, _ := declared(t, dir, journalSQL+slowSQL+`CREATE TABLE kept (v BIGINT) WITH ('retention' = 'all')`, "",
				outside.option(), slowSource(false), freshet.WithCheckpoints(disk, 0))
			require.NoError(t, freshet.RegisterScalar(engine, "fragile", func(v int64) (int64, error) {
				if v < 3 {
					return v, nil
				}
				<-time.After(time.Second)
				return 0, errors.New("too large")
			}))
			_, err := engine.Submit(t.Context(), "copy", `INSERT INTO kept SELECT fragile(v) FROM a UNION ALL SELECT v FROM slow`)
			require.NoError(t, err)
			return engine
		}
		engine := declare()
		require.NoError(t, engine.Start(t.Context()))
		require.NoError(t, engine.Checkpoint(t.Context()))
		for _, value := range []int64{2, 3} {
			outside.add(value)
			synctest.Wait()
		}
		require.NoError(t, engine.AwaitDurable(t.Context()))
		full.Store(true)
		require.NoError(t, engine.Close())
		full.Store(false)
		require.ErrorContains(t, declare().Start(t.Context()), "would write to the table")
	})
}

func TestRollbackToACheckpointWithNoPositionGoesToTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checkpointed, resumedAt := make(chan struct{}), make(chan string, 1)
		var failed atomic.Bool
		latest := scripted{read: func(ctx context.Context, out scriptedOutput) error {
			if failed.Swap(true) {
				resumedAt <- out.Position()
				<-ctx.Done()
				return nil
			}
			<-checkpointed
			return errors.Join(out.EmitAt("5"), out.emit(changelog.Insert, int64(1)), out.EmitAt("6"), errors.New("refused"))
		}}
		engine, _ := resumed(t, t.TempDir(), slowSQL+`CREATE MATERIALIZED VIEW copied AS SELECT v FROM slow`, "", latest.named("slow"))
		require.NoError(t, engine.Checkpoint(t.Context()))
		close(checkpointed)
		assert.Equal(t, "5", <-resumedAt)
	})
}

func TestJobThatIsLeftOutDoesNotHurryTheCheckpointsOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside := newJournal()
		engine, _ := resumed(t, t.TempDir(), journalSQL+slowSQL+`CREATE MATERIALIZED VIEW loaded AS SELECT v FROM slow`,
			`INSERT INTO sink SELECT v FROM a`, outside.option(), slowSource(true))
		synctest.Wait()
		require.NoError(t, engine.Checkpoint(t.Context()))
		outside.add(1)
		synctest.Wait()
		assert.Empty(t, outside.shown())
	})
}
