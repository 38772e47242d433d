package guest

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/internal/racebuild"
)

type visit struct {
	Account, Amount int64
	Page            string
	Seen            time.Time
}

const createVisits = `CREATE TABLE visits (account BIGINT, amount BIGINT, page STRING, seen TIMESTAMP_LTZ(3), WATERMARK FOR seen AS seen)`

// visitsOfMinute returns four full batches, in which each of eight accounts has 512 rows.
func visitsOfMinute(minute int64) []visit {
	visits := make([]visit, 4*sliceRows)
	for i := range int64(len(visits)) {
		visits[i] = visit{i % 8, i, fmt.Sprint("page", i%8), time.UnixMilli(minute*60_000 + i)}
	}
	return visits
}

func TestAnIdleQueryHoldsLittleAndGoesOnAsBefore(t *testing.T) {
	for name, query := range map[string]string{
		"filter": `SELECT account, COUNT(*) AS n FROM visits WHERE amount * 2 + 1 < 50000 AND (page LIKE 'pa%' OR account IN (1, 2, 3))
			AND UPPER(page) <> 'X' AND CASE WHEN amount > 5 THEN 9 / amount ELSE 3 END < 77 GROUP BY account`,
		"aggregates": `SELECT MAX(account) AS account, COUNT(*) FILTER (WHERE amount >= 0) AS n, SUM(amount * 2) AS s, AVG(amount) AS a FROM visits GROUP BY page`,
		"window": `SELECT account, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE visits, DESCRIPTOR(seen), INTERVAL '1' HOUR))
			GROUP BY account, window_start, window_end`,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { restBetweenBursts(t, query, name == "window") })
		})
	}
}

// restBetweenBursts runs a query many times over, as views and as subscriptions.
func restBetweenBursts(t *testing.T, query string, windowed bool) {
	const pairs = 10
	h := newHost(t, createVisits)
	defer h.close()
	writer, err := freshet.NewWriter[visit](h.Engine, "visits")
	require.NoError(t, err)
	insert := func(visits []visit) {
		for rows := range slices.Chunk(visits, sliceRows) {
			require.NoError(t, writer.Insert(t.Context(), rows...))
		}
		require.NoError(t, h.Flush(t.Context()))
		time.Sleep(time.Second) // on the bubble's clock
	}
	before, counts := liveBytes(), make([]any, pairs)
	for i := range pairs {
		require.NoError(t, h.Exec(t.Context(), fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query)))
		result, err := freshet.Query[[]any](t.Context(), h.Engine, query)
		require.NoError(t, err)
		go func() {
			for change, err := range result.Changes() {
				if !errors.Is(err, freshet.ErrClosed) && assert.NoError(t, err) {
					counts[i] = change.Row[1]
				}
			}
		}()
	}
	for minute := range int64(2) {
		insert(visitsOfMinute(minute))
		if !racebuild.On { // which makes stacks larger
			assert.Less(t, (liveBytes()-before)/(2*pairs), 90_000.0)
		}
	}
	if windowed {
		insert([]visit{{Seen: time.UnixMilli(0).Add(2 * time.Hour)}})
	}
	synctest.Wait()
	assert.Equal(t, slices.Repeat([]any{int64(1024)}, pairs), counts)
	rows, err := freshet.Query[struct{ N int64 }](t.Context(), h.Engine, `SELECT n FROM v0 WHERE account = 3`)
	require.NoError(t, err)
	for change, err := range rows.Changes() {
		require.NoError(t, err)
		assert.EqualValues(t, 1024, change.Row.N)
		break
	}
}
