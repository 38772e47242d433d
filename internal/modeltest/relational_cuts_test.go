package modeltest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// TestEmptiedGroupStartsAfreshWhereverBatchesAreCut retracts a row that an expired group has forgotten.
// That takes the group's size to zero though its sum is not, and the next row must find nothing of either.
func TestEmptiedGroupStartsAfreshWhereverBatchesAreCut(t *testing.T) {
	changes := []changelog.Change[changelog.Row]{
		{Kind: changelog.Insert, Row: changelog.Row{1, 50}},
		{Kind: changelog.Delete, Row: changelog.Row{1, 3}},
		{Kind: changelog.Insert, Row: changelog.Row{1, 4}},
		{Kind: changelog.Insert, Row: changelog.Row{1, 50}},
	}
	for _, miniBatch := range []string{"false", "true"} {
		for cuts := range 1 << (len(changes) - 1) {
			t.Run(fmt.Sprintf("%s/%03b", miniBatch, cuts), func(t *testing.T) {
				ctx := t.Context()
				engine, clock, mirror := openExpiring(t, miniBatch)
				require.NoError(t, engine.Exec(ctx, `CREATE TABLE a (k BIGINT, v BIGINT) WITH ('changelog-mode' = 'I,UB,UA,D');
					CREATE TABLE mirror (total BIGINT, earliest BIGINT, once BIGINT) WITH ('connector' = 'model')`))
				_, err := engine.Submit(ctx, "job", "INSERT INTO mirror SELECT SUM(v), FIRST_VALUE(v), SUM(DISTINCT v) FROM a GROUP BY k")
				require.NoError(t, err)
				writer, err := freshet.NewWriter[changelog.Row](engine, "a")
				require.NoError(t, err)
				require.NoError(t, writer.Insert(ctx, changelog.Row{1, 3}))
				require.NoError(t, engine.Flush(ctx))
				clock.Advance(time.Minute)
				require.NoError(t, engine.Flush(ctx))

				for start, end := 0, 1; end <= len(changes); end++ {
					if end == len(changes) || cuts>>(end-1)&1 == 1 {
						require.NoError(t, writer.Apply(ctx, changes[start:end]...))
						require.NoError(t, engine.Flush(ctx))
						start = end
					}
				}
				assert.Empty(t, mirror.faults)
				assert.Equal(t, []relRow{{3, 3, 3}, {54, 4, 54}}, mirror.table())
			})
		}
	}
}
