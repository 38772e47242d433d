package modeltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/freshettest"
)

// Each join runs beside a twin whose condition the planner cannot read, and which so keeps every row.
func TestAJoinToWindowsForgetsOnlyRowsThatNoWindowCanMatch(t *testing.T) {
	const tumble = "TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '10' SECOND)"
	for _, c := range []struct {
		windows, from, condition string
		forgets                  bool
	}{
		{tumble, "r JOIN w", "r.ts BETWEEN w.closed - INTERVAL '10' SECOND AND w.closed", true},
		{tumble, "w LEFT JOIN r", "w.opened <= r.ts", true},
		{tumble, "r FULL JOIN w", "r.ts + INTERVAL '25' SECOND > w.closed", true},
		{"HOP(TABLE e, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '20' SECOND)", "r JOIN w", "r.ts >= w.opened", true},
		{"CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '30' SECOND)", "r JOIN w", "r.ts >= w.opened", true},
		{"SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), INTERVAL '4' SECOND)", "r JOIN w", "r.ts >= w.opened", false},
		{tumble, "r JOIN w", "r.ts <= w.closed", false},
		{tumble, "r JOIN w", "(r.ts >= w.closed OR r.id < w.n)", false},
	} {
		t.Run(c.from+" ON "+c.condition, func(t *testing.T) {
			h := freshettest.New(t, fmt.Sprintf(`CREATE TABLE r (id INT, k INT, ts TIMESTAMP(3));
				CREATE TABLE e (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
				CREATE VIEW w AS SELECT k, COUNT(*) AS n, window_start AS opened, window_end AS closed
				FROM TABLE(%s) GROUP BY k, window_start, window_end`, c.windows), freshet.Set("parallelism.default", "2"))
			differences := h.Query(fmt.Sprintf(`SELECT id, closed FROM (
				SELECT id, closed, 1 AS side FROM %[1]s ON r.k = w.k AND %[2]s UNION ALL
				SELECT id, closed, -1 FROM %[1]s ON r.k = w.k AND CAST(%[2]s AS STRING) = 'TRUE')
				GROUP BY id, closed HAVING SUM(side) <> 0`, c.from, c.condition))
			random := rand.New(rand.NewPCG(1, 2))
			for second := range 200 {
				var ts any = time.Unix(int64(second+10-random.IntN(40)), 0).UTC()
				if second%50 == 7 {
					ts = nil
				}
				h.Insert("r", freshettest.Row{second, random.IntN(3), ts})
				h.Insert("e", freshettest.Row{random.IntN(3), time.Unix(int64(second), 0).UTC()})
			}
			differences.ExpectTable()

			var kept []int64
			for _, operator := range h.Engine().Status().Dataflows[0].Operators {
				if strings.HasPrefix(operator.Name, "Join") {
					kept = append(kept, operator.StateRows)
				}
			}
			require.Len(t, kept, 2)
			require.Equal(t, c.forgets, kept[0] < kept[1]-100, "the joins keep %v", kept)
		})
	}
}
