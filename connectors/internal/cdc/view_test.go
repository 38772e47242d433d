//go:build integration

package cdc_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/mysqlcdc"
	"github.com/freshet-sql/freshet/connectors/postgrescdc"
)

func TestViewNeverShowsHalfATransaction(t *testing.T) {
	forEachShop(t, func(t *testing.T, s *shop) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		s.trade()
		s.awaitCommits(100)
		engine, err := freshet.Open(freshet.WithConnectors(mysqlcdc.Connector(), postgrescdc.Connector()), freshet.Set("parallelism.default", "2"))
		require.NoError(t, err)
		defer func() { _ = engine.Close() }()
		require.NoError(t, engine.Exec(ctx, s.declarations()+`
			CREATE MATERIALIZED VIEW balances AS
			SELECT id, CAST(100 * total AS BIGINT) AS stated, CAST(100 * COALESCE(summed, 0) AS BIGINT) AS summed
			FROM orders FULL JOIN (SELECT order_id, SUM(amount) AS summed FROM order_lines GROUP BY order_id) ON id = order_id`))

		type balance struct {
			ID, Stated *int64
			Summed     int64
		}
		view, err := freshet.OpenView[balance](engine, "balances")
		require.NoError(t, err)
		balances, err := view.Subscribe(ctx, freshet.BlockWhenBehind)
		require.NoError(t, err)
		seen := 0
		for change, err := range balances.Changes() {
			require.NoError(t, err)
			require.NotNil(t, change.Row.ID, "lines are shown without their order")
			require.Equal(t, *change.Row.Stated, change.Row.Summed, "order %d", *change.Row.ID)
			if seen++; seen == 600 {
				return
			}
		}
		require.Fail(t, "the view has ended")
	})
}

func TestSnapshotThatIsCutShortStartsOver(t *testing.T) {
	forEachShop(t, func(t *testing.T, s *shop) {
		// That is more than the queues and the network can hold.
		const doublings = 16
		s.open(s.database, "ALTER TABLE orders ADD note TEXT", "INSERT INTO orders VALUES (0, 0, 0, REPEAT('x', 600))")
		for i := range doublings {
			_, err := s.Exec(fmt.Sprintf("INSERT INTO orders SELECT id + %d, customer, total, note FROM orders", 1<<i))
			require.NoError(t, err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		engine, err := freshet.Open(freshet.WithConnectors(mysqlcdc.Connector(), postgrescdc.Connector()), freshet.WithLogger(nil),
			freshet.Set("execution.checkpointing.dir", t.TempDir()))
		require.NoError(t, err)
		defer func() { _ = engine.Close() }()
		var firstRows atomic.Int32
		require.NoError(t, freshet.RegisterScalar(engine, "crash_once", func(id int, _ string) (int, error) {
			if id == 0 && firstRows.Add(1) == 1 {
				return 0, errors.Join(s.running.Crash(), s.running.Resume())
			}
			return id, nil
		}, freshet.Deterministic()))
		require.NoError(t, engine.Exec(ctx, `CREATE TABLE orders (id INT, note STRING) WITH (`+s.cdcOptions()+`, 'table-name' = 'orders');
			CREATE MATERIALIZED VIEW counted AS SELECT COUNT(crash_once(id, note)) FROM orders`))
		require.NoError(t, engine.Start(ctx))

		view, err := freshet.OpenView[int](engine, "counted")
		require.NoError(t, err)
		require.NoError(t, view.Ready(ctx))
		count, _, err := view.Get()
		require.NoError(t, err)
		require.Equal(t, 1<<doublings, count)
		require.EqualValues(t, 2, firstRows.Load(), "the snapshot was not cut short")
	})
}
