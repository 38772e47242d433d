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
	"github.com/freshet-sql/freshet/timeattr"
)

type change = changelog.Change[row]

func TestKeyedTableKnowsWhatEachWriteTakesBack(t *testing.T) {
	engine := open(t, `CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED, v INT NOT NULL)`)
	w := writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), row{"a", 1}, row{"b", 2}))
	require.NoError(t, w.Delete(t.Context(), row{"b", nil}))
	all := follow(t, engine, `SELECT * FROM t`)
	all.expect("+I [a 1]")

	require.NoError(t, w.Upsert(t.Context(), row{"a", 5}, row{"a", 5}))
	all.expect("-U [a 1]", "+U [a 5]")
	require.NoError(t, w.Delete(t.Context(), row{"never", 9}))
	all.expect()
	require.NoError(t, w.Apply(t.Context(), change{Kind: changelog.UpdateBefore, Row: row{"a", 99}}, change{Kind: changelog.UpdateAfter, Row: row{"c", 6}}))
	all.expect("-D [a 5]", "+I [c 6]")
}

func TestDeletingARowThatWasNeverThereRefusesTheWholeCall(t *testing.T) {
	engine := open(t, `CREATE TABLE t (k STRING, v INT) WITH ('changelog-mode' = 'I,UB,UA,D'); CREATE TABLE plain (v INT)`)
	sums, w := follow(t, engine, `SELECT k, SUM(v) FROM t GROUP BY k`), writer(t, engine, "t")
	require.NoError(t, w.Insert(t.Context(), row{"a", 1}))
	err := w.Apply(t.Context(), change{Row: row{"a", 10}}, change{Kind: changelog.Delete, Row: row{"a", 1}}, change{Kind: changelog.Delete, Row: row{"a", 7}})
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorContains(t, err, "change 3")
	sums.expect("+I [a 1]")

	require.ErrorIs(t, w.Delete(t.Context(), row{"a", 10}), freshet.ErrBadValue)
	require.NoError(t, w.Delete(t.Context(), row{"a", 1}))
	sums.expect("-D [a 1]")
	require.ErrorContains(t, writer(t, engine, "plain").Delete(t.Context(), row{1}), "takes only inserts")
	require.ErrorContains(t, w.Upsert(t.Context(), row{"a", 1}), "PRIMARY KEY")
}

func TestConnectorRetractingAnAbsentRowIsCounted(t *testing.T) {
	source := scripted{mode: changelog.Retract, bounded: true, read: func(_ context.Context, out scriptedOutput) error {
		return errors.Join(out.emit(changelog.Delete, "a", 5), out.emit(changelog.Insert, "a", 1))
	}}
	engine := open(t, `CREATE TABLE t (k STRING, v INT) WITH ('connector' = 'source')`, source.named("source"))
	result := query(t, engine, `SELECT k, SUM(v) FROM t GROUP BY k`)
	assert.Equal(t, []string{"+I [a 1]"}, changes(t, result))
	assert.EqualValues(t, 1, dropped(result.Status(), freshet.DropUnmatched))
}

func TestUpsertSourceIsNormalizedOnlyForThoseWhoNeedOldRows(t *testing.T) {
	source := scripted{mode: changelog.Upsert, bounded: true, read: func(_ context.Context, out scriptedOutput) error {
		return errors.Join(out.emit(changelog.UpdateAfter, "a", 1), out.emit(changelog.UpdateAfter, "a", 2), out.emit(changelog.Delete, "a", nil))
	}}
	engine := open(t, `CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED, v INT) WITH ('connector' = 'source')`, source.named("source"))
	assert.Equal(t, []string{"+I [a 1]", "-U [a 1]", "+U [a 2]", "-D [a 2]"}, changes(t, query(t, engine, `SELECT * FROM t`)))
	assert.Equal(t, []string{"+U [a 1]", "+U [a 2]", "-D [a <nil>]"}, changes(t, query(t, engine, `SELECT * FROM t`, freshet.AsUpsert)))
}

func TestValueThatDoesNotFitRefusesTheWholeCall(t *testing.T) {
	engine := open(t, `CREATE TABLE t (small TINYINT)`)
	all := follow(t, engine, `SELECT * FROM t`)
	err := writer(t, engine, "t").Insert(t.Context(), row{1}, row{300})
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorContains(t, err, "small")
	all.expect()
}

func TestUnreadRowsAreKeptOrCountedOnRequest(t *testing.T) {
	clock := timeattr.NewManualClock(time.Unix(0, 0))
	engine := open(t, `CREATE TABLE recent (a INT) WITH ('retention' = '1 min'); CREATE TABLE loose (a INT) WITH ('unread-rows' = 'discard')`,
		freshet.WithClock(clock))
	recent, loose := writer(t, engine, "recent"), writer(t, engine, "`default_database`.loose")
	for i := range 3 {
		require.NoError(t, recent.Insert(t.Context(), row{i}))
		require.NoError(t, loose.Insert(t.Context(), row{i}))
		clock.Advance(25 * time.Second)
	}
	follow(t, engine, `SELECT * FROM recent`).expect("+I [1]", "+I [2]")
	assert.EqualValues(t, 3, loose.Discarded())
	require.ErrorContains(t, engine.Exec(t.Context(), `CREATE TABLE typo (a INT) WITH ('retension' = 'all')`), `did you mean "retention"?`)
}

// fill writes until the pipeline is full, and returns how many rows it took.
func fill(t *testing.T, w *freshet.Writer[row]) (accepted int) {
	t.Helper()
	rows := slices.Repeat([]row{{1}}, 1000)
	for ; ; accepted += len(rows) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		err := w.Insert(ctx, rows...)
		if cancel(); err != nil {
			require.ErrorIs(t, err, context.DeadlineExceeded)
			return accepted
		}
	}
}

func TestFullPipelineBlocksTheWriterAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, `CREATE TABLE t (a INT)`)
		result, w := query(t, engine, `SELECT a + 1 FROM t`), writer(t, engine, "t")
		accepted := fill(t, w)
		assert.Less(t, accepted, 250_000) // three queues of up to 64 batches, and the result's own
		require.NoError(t, w.EndOfInput())
		assert.Len(t, changes(t, result), accepted)
		require.ErrorIs(t, w.Insert(t.Context(), row{1}), freshet.ErrClosed)
	})
}

func TestConcurrentWritersAndQueries(t *testing.T) {
	const writers, each = 4, 500
	engine := open(t, `CREATE TABLE t (k INT)`, freshet.Set("parallelism.default", "3"))
	total := query(t, engine, `SELECT SUM(n) FROM (SELECT k, COUNT(*) AS n FROM t GROUP BY k)`)
	w, errs := writer(t, engine, "t"), make(chan error)
	for range writers {
		go func() {
			var err error
			for i := range each {
				err = errors.Join(err, w.Insert(t.Context(), row{i % 7}))
			}
			passing, queryErr := freshet.Query[row](t.Context(), engine, `SELECT k FROM t`)
			if err = errors.Join(err, queryErr, engine.Flush(t.Context())); queryErr == nil {
				err = errors.Join(err, passing.Close())
			}
			errs <- err
		}()
	}
	for range writers {
		require.NoError(t, <-errs)
	}
	require.NoError(t, writer(t, engine, "t").EndOfInput())
	got := changes(t, total)
	assert.Contains(t, got[len(got)-1], "[2000]")
}
