//go:build integration

package cdc_test

import (
	"context"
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
