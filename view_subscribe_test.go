package freshet_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

func TestSlowSubscriberGetsNetChangesUnlessItAsksForAll(t *testing.T) {
	engine := open(t, scoresSQL)
	put(t, engine, "games", row{"ann", 1})
	require.NoError(t, engine.Flush(t.Context()))
	subscribe := func(choice ...freshet.WhenBehind) *freshet.Result[row] {
		result, err := openView(t, engine, "scores").Subscribe(t.Context(), choice...)
		require.NoError(t, err)
		return result
	}
	folding, failing, w := stepper(t, subscribe()), subscribe(freshet.FailWhenBehind), writer(t, engine, "games")
	const writes = 10_000
	for range writes {
		require.NoError(t, w.Insert(t.Context(), row{"ann", 1}))
	}
	require.NoError(t, engine.Flush(t.Context()))
	for _, want := range []string{"[{+I [ann 1]}]", "[{-U [ann 1]} {+U [ann 2]}]", "[{-U [ann 2]} {+U [ann 10001]}]"} {
		step, err := folding()
		require.NoError(t, err)
		assert.Equal(t, want, step)
	}
	total := int64(0)
	for change, err := range failing.Changes() {
		if err != nil {
			require.ErrorIs(t, err, freshet.ErrLimit)
		} else if !change.Kind.Retracts() {
			total++
			require.Equal(t, total, change.Row[1])
		}
	}
	assert.Greater(t, total, int64(1000))
	assert.Less(t, total, int64(writes))
}

func TestBlockingSubscriberHoldsTheWriterAndMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, scoresSQL)
		result, err := openView(t, engine, "scores").Subscribe(t.Context(), freshet.BlockWhenBehind)
		require.NoError(t, err)
		w, written := writer(t, engine, "games"), int64(0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for w.Insert(ctx, row{"ann", 1}) == nil {
			written++
		}
		require.NoError(t, w.EndOfInput())
		seen := int64(0)
		for change, err := range result.Changes() {
			if require.NoError(t, err); !change.Kind.Retracts() {
				seen++
				require.Equal(t, seen, change.Row[1])
			}
		}
		assert.Equal(t, written, seen)
	})
}

func TestQueryCanFoldWhatItsReaderHasMissed(t *testing.T) {
	engine := open(t, `CREATE TABLE t (k INT)`)
	next := stepper(t, query(t, engine, `SELECT k, COUNT(*) FROM t GROUP BY k`, freshet.FoldWhenBehind))
	for range 3 {
		put(t, engine, "t", row{1})
		require.NoError(t, engine.Flush(t.Context()))
	}
	_, _ = next()
	step, err := next()
	require.NoError(t, err)
	assert.Equal(t, "[{-U [1 1]} {+U [1 3]}]", step)
	_, err = freshet.Query[row](t.Context(), engine, `SELECT k FROM t`, freshet.FoldWhenBehind, freshet.AsAppend)
	require.ErrorIs(t, err, freshet.ErrInvalid)
}
