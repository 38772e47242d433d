package freshet_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func TestClosingTheEngineEndsSendToOfEveryKindOfResult(t *testing.T) {
	subscribe := func(t *testing.T, engine *freshet.Engine, view string) *freshet.Result[row] {
		result, err := openView(t, engine, view).Subscribe(t.Context())
		require.NoError(t, err)
		return result
	}
	for name, start := range map[string]func(*testing.T, *freshet.Engine) *freshet.Result[row]{
		"SHOW":           func(t *testing.T, e *freshet.Engine) *freshet.Result[row] { return query(t, e, `SHOW TABLES`) },
		"complete query": func(t *testing.T, e *freshet.Engine) *freshet.Result[row] { return query(t, e, `VALUES (1)`) },
		"running view":   func(t *testing.T, e *freshet.Engine) *freshet.Result[row] { return subscribe(t, e, "counted") },
		"complete view":  func(t *testing.T, e *freshet.Engine) *freshet.Result[row] { return subscribe(t, e, "fixed") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				engine := open(t, `CREATE TABLE t (n INT); CREATE MATERIALIZED VIEW counted AS SELECT COUNT(*) FROM t;
					CREATE MATERIALIZED VIEW fixed AS VALUES (1)`)
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				result, ended := start(t, engine), make(chan error)
				go func() { ended <- result.SendTo(ctx, make(chan changelog.Change[row])) }()
				synctest.Wait()
				require.NoError(t, engine.Close())
				require.ErrorIs(t, <-ended, freshet.ErrClosed)
			})
		})
	}
}

func TestInsertFromInATransaction(t *testing.T) {
	engine := open(t, `CREATE TABLE t (n INT); CREATE MATERIALIZED VIEW copied AS SELECT * FROM t`)
	filled := func(rows ...row) <-chan row {
		channel := make(chan row, len(rows))
		for _, r := range rows {
			channel <- r
		}
		close(channel)
		return channel
	}
	tx := engine.Begin()
	rest, err := writer(t, engine, "t").In(tx).InsertFrom(t.Context(), filled(row{1}, row{"two"}, row{3}))
	require.ErrorIs(t, err, freshet.ErrBadValue)
	assert.Equal(t, []row{{"two"}, {3}}, rest)
	require.ErrorIs(t, tx.Commit(t.Context()), freshet.ErrBadValue)

	tx = engine.Begin()
	_, err = writer(t, engine, "t").In(tx).InsertFrom(t.Context(), filled(row{4}, row{5}))
	require.NoError(t, err)
	assert.Empty(t, viewRows(t, engine, "copied"))
	require.NoError(t, tx.Commit(t.Context()))
	assert.Equal(t, []string{"[4]", "[5]"}, viewRows(t, engine, "copied"))
}
