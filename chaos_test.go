package freshet_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

// Everything happens at once, and the engine ends in the middle of it, by turns in good order and as in a crash.
func TestViewsAndSinksStayTrueThroughAnyMixOfUses(t *testing.T) {
	const script = journalSQL + `CREATE TABLE plus (n BIGINT); CREATE TABLE minus (k BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT); CREATE TABLE copied (n BIGINT);
		CREATE MATERIALIZED VIEW parts AS SELECT MOD(n, 7) AS k, SUM(n) AS n FROM plus GROUP BY MOD(n, 7);
		CREATE MATERIALIZED VIEW zero AS SELECT SUM(n) FROM (SELECT n FROM parts UNION ALL SELECT n FROM minus);
		CREATE MATERIALIZED VIEW late AS SELECT COUNT(*) FROM (SELECT n FROM copied UNION ALL SELECT n FROM parts WHERE n < 0);
		CREATE MATERIALIZED VIEW of_a AS SELECT v FROM a; CREATE MATERIALIZED VIEW of_b AS SELECT SUM(v) FROM b`
	dir, outside, random := t.TempDir(), newJournal(), rand.New(rand.NewPCG(1, 2))
	added := 0
	for life := range 6 {
		clear(outside.faults)
		engine, _ := declared(t, dir, script+`; DROP MATERIALIZED VIEW IF EXISTS passing`, `INSERT INTO copied SELECT n FROM plus`, outside.option(),
			freshet.Set("parallelism.default", strconv.Itoa(1+life%3)), freshet.Set("restart-strategy.fixed-delay.delay", "0 ms"), freshet.Set("restart-strategy.fixed-delay.attempts", "100"))
		_, err := engine.Submit(t.Context(), "publish", `INSERT INTO sink SELECT v FROM of_a`)
		require.NoError(t, err)
		require.NoError(t, engine.Start(t.Context()))
		n, _ := strconv.Atoi(position(t, engine))
		require.Equal(t, []string{fmt.Sprint([]int{n})}, viewRows(t, engine, "late"), "life %d", life)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var using sync.WaitGroup
		again := func(use func() error) {
			using.Go(func() {
				err := use()
				for err == nil || errors.Is(err, freshet.ErrLoading) {
					err = use()
				}
				assert.ErrorIs(t, err, freshet.ErrClosed)
			})
		}
		plus, minus, zero := writer(t, engine, "plus"), writer(t, engine, "minus"), openView(t, engine, "zero")
		again(func() error {
			tx := engine.Begin()
			n++
			tx.SetPosition("me", strconv.Itoa(n))
			_ = engine.Flush(ctx) // it reports the failures that are rolled back
			return errors.Join(plus.In(tx).Insert(ctx, row{n}), minus.In(tx).Insert(ctx, row{n % 3, -sumOfEveryThird(n)}), tx.Commit(ctx))
		})
		again(func() error {
			snapshot, err := engine.Snapshot(ctx, "zero", "parts")
			if err != nil {
				return err
			}
			total, found, err := zero.At(snapshot).Get()
			assert.True(t, !found || total[0] == nil || total[0] == int64(0), total)
			return errors.Join(err, snapshot.Close())
		})
		again(func() error {
			return engine.Exec(ctx, `CREATE MATERIALIZED VIEW passing AS SELECT * FROM zero, parts; DROP MATERIALIZED VIEW passing`)
		})
		for range 1 + random.IntN(5) {
			if random.IntN(3) == 0 {
				outside.failNext([]string{"read", "write", "publish"}[random.IntN(3)], errors.New("refused"))
			}
			added++
			outside.add(int64(added))
			require.NoError(t, engine.AwaitDurable(ctx))
		}
		if life%2 == 0 {
			if err := engine.Shutdown(ctx); err != nil && !errors.Is(err, freshet.ErrClosed) {
				require.ErrorContains(t, err, "refused")
			}
		}
		require.NoError(t, engine.Close())
		using.Wait()
		require.NoError(t, ctx.Err())
		cancel()
		for i, value := range outside.shown() {
			require.EqualValues(t, i+1, value)
		}
	}
}

// sumOfEveryThird adds up n, n-3, n-6 and so on.
func sumOfEveryThird(n int) (sum int) {
	for ; n > 0; n -= 3 {
		sum += n
	}
	return sum
}
