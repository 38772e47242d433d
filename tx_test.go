package freshet_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

func TestTransfersNeverShowATotalButZero(t *testing.T) {
	for _, parallelism := range []string{"1", "4"} {
		engine := open(t, `
			CREATE TABLE credits (account INT, amount BIGINT);
			CREATE TABLE debits (account INT, amount BIGINT);
			CREATE MATERIALIZED VIEW paid_in AS SELECT account, SUM(amount) AS amount FROM credits GROUP BY account;
			CREATE MATERIALIZED VIEW paid_out AS SELECT account, SUM(amount) AS amount FROM debits GROUP BY account;
			CREATE VIEW debited AS SELECT account, SUM(amount) AS amount FROM debits GROUP BY account;
			CREATE VIEW credited AS SELECT account, SUM(amount) AS amount FROM credits GROUP BY account`, freshet.Set("parallelism.default", parallelism))
		total := func(in, out string) string {
			return fmt.Sprintf(`SELECT COALESCE(SUM(COALESCE(i.amount, 0) - COALESCE(o.amount, 0)), 0) FROM %s i FULL JOIN %s o ON i.account = o.account`, in, out)
		}
		// Each of these must always be zero.
		views := map[string]string{
			"direct": total("credited", "debited"), "on_views": total("paid_in", "paid_out"),
			"unmatched": `SELECT COUNT(*) FROM credited a LEFT JOIN paid_in b ON a.account = b.account AND a.amount = b.amount WHERE b.amount IS NULL`,
			"self":      `SELECT COUNT(*) FROM credited a LEFT JOIN credited b ON a.account = b.account WHERE b.amount IS NULL`,
		}
		ctx, stop := context.WithCancel(t.Context())
		var readers, writers sync.WaitGroup
		for name, sql := range views {
			require.NoError(t, engine.Exec(ctx, "CREATE MATERIALIZED VIEW `"+name+"` AS "+sql))
			readers.Go(func() { watchZero(ctx, t, engine, name) })
		}
		readers.Go(func() {
			for ctx.Err() == nil {
				assert.Equal(t, 0, imbalance(t, engine))
			}
		})
		credits, debits := writer(t, engine, "credits"), writer(t, engine, "debits")
		for seed := range uint64(3) {
			writers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for i := range 300 {
					tx, amount := engine.Begin(), 1+random.IntN(100)
					assert.NoError(t, debits.In(tx).Insert(ctx, row{random.IntN(10), amount}))
					assert.NoError(t, credits.In(tx).Insert(ctx, row{random.IntN(10), amount}))
					assert.NoError(t, tx.Commit(ctx))
					if i%30 == 0 {
						name := fmt.Sprintf("late_%d", seed)
						if assert.NoError(t, engine.Exec(ctx, "CREATE MATERIALIZED VIEW ? AS "+views["on_views"], freshet.Name(name))) {
							assert.Equal(t, []string{"[0]"}, viewRows(t, engine, name))
						}
						assert.NoError(t, engine.Exec(ctx, "DROP MATERIALIZED VIEW ?", freshet.Name(name)))
					}
				}
			})
		}
		writers.Wait()
		assert.Len(t, viewRows(t, engine, "paid_in"), 10)
		stop()
		readers.Wait()
	}
}

// watchZero checks every state that a view of one number shows.
func watchZero(ctx context.Context, t *testing.T, engine *freshet.Engine, name string) {
	view, err := freshet.OpenView[int64](engine, name)
	if err != nil {
		t.Error(err)
		return
	}
	changes, err := view.Subscribe(context.WithoutCancel(ctx))
	if err != nil {
		t.Error(err)
		return
	}
	var subscriber sync.WaitGroup
	defer subscriber.Wait()
	defer func() { assert.NoError(t, changes.Close()) }()
	subscriber.Go(func() {
		for change, err := range changes.Changes() {
			assert.Zero(t, change.Row, name)
			assert.True(t, err == nil || ctx.Err() != nil, err)
		}
	})
	for ctx.Err() == nil {
		total, found, err := view.Get()
		if !assert.Equal(t, []any{int64(0), true, nil}, []any{total, found, err}, name) {
			return
		}
		runtime.Gosched()
	}
}

func imbalance(t *testing.T, engine *freshet.Engine) (sum int) {
	snapshot, err := engine.Snapshot(t.Context(), "paid_in", "paid_out")
	if err != nil {
		t.Error(err)
		return 0
	}
	defer func() { assert.NoError(t, snapshot.Close()) }()
	for name, sign := range map[string]int{"paid_in": 1, "paid_out": -1} {
		for found, err := range openView(t, engine, name).At(snapshot).Scan(freshet.Range{}) {
			if assert.NoError(t, err) {
				sum += sign * int(found[1].(int64))
			}
		}
	}
	return sum
}

func TestTransactionIsAppliedWholeOrNotAtAll(t *testing.T) {
	engine := open(t, `CREATE TABLE a (k INT PRIMARY KEY NOT ENFORCED); CREATE TABLE b (k INT) WITH ('changelog-mode' = 'I,UB,UA,D');
		CREATE MATERIALIZED VIEW v AS SELECT * FROM a UNION ALL SELECT * FROM b`)
	ctx, a, b := t.Context(), writer(t, engine, "a"), writer(t, engine, "b")
	tx := engine.Begin()
	require.NoError(t, a.In(tx).Insert(ctx, row{1}))
	require.ErrorIs(t, b.In(tx).Insert(ctx, row{"two"}), freshet.ErrBadValue)
	require.ErrorIs(t, tx.Commit(ctx), freshet.ErrBadValue)

	tx = engine.Begin()
	require.NoError(t, a.In(tx).Insert(ctx, row{1}))
	require.NoError(t, b.In(tx).Delete(ctx, row{2}, row{2}))
	tx.SetPosition("me", "7")
	require.NoError(t, b.Insert(ctx, row{2}))
	require.ErrorContains(t, tx.Commit(ctx), "change 2 retracts a row")
	assert.Equal(t, []string{"[2]"}, viewRows(t, engine, "v"))
	assert.Empty(t, position(t, engine))

	require.NoError(t, b.Insert(ctx, row{2}))
	require.NoError(t, tx.Commit(ctx))
	assert.Equal(t, []string{"[1]"}, viewRows(t, engine, "v"))
	assert.Equal(t, "7", position(t, engine))
	require.ErrorIs(t, tx.Commit(ctx), freshet.ErrClosed)
	require.ErrorContains(t, a.In(open(t, "").Begin()).Insert(ctx, row{1}), "different engines")
}

func position(t *testing.T, engine *freshet.Engine) string {
	t.Helper()
	at, err := engine.Position("me")
	require.NoError(t, err)
	return at
}
