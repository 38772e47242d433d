package freshet_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/internal/checkpoint/storagetest"
	"github.com/freshet-sql/freshet/storage"
)

// BenchmarkCheckpoint changes 1% of 10 million keys before each checkpoint. A pause is how long
// one row takes from Insert to the end of Flush while the checkpoint is being taken. Give it -benchtime 100x.
func BenchmarkCheckpoint(b *testing.B) {
	const keys, sums = 10_000_000, `SELECT k, COUNT(*), SUM(v) FROM t GROUP BY k`
	type event struct{ K, V int64 }
	for _, form := range []string{"job", "view"} {
		b.Run(form, func(b *testing.B) {
			ctx, disk := b.Context(), &storagetest.Metered{Storage: storage.Dir(b.TempDir())}
			start := func() (*freshet.Engine, *freshet.Writer[event]) {
				engine, err := freshet.Open(freshet.WithCheckpoints(disk, 0))
				require.NoError(b, err)
				require.NoError(b, engine.Exec(ctx, `CREATE TABLE t (k BIGINT, v BIGINT); CREATE TABLE sink (k BIGINT, n BIGINT, total BIGINT) WITH ('connector' = 'blackhole')`))
				if form == "view" {
					err = engine.Exec(ctx, `CREATE MATERIALIZED VIEW sums AS `+sums)
				} else {
					_, err = engine.Submit(ctx, "sums", `INSERT INTO sink `+sums)
				}
				require.NoError(b, err)
				require.NoError(b, engine.Start(ctx))
				w, err := freshet.NewWriter[event](engine, "t")
				require.NoError(b, err)
				return engine, w
			}
			engine, w := start()
			random, events := rand.New(rand.NewPCG(1, 2)), make([]event, keys/100)
			write := func(key func(i int) int64) {
				for i := range events {
					events[i] = event{key(i), random.Int64N(1000)}
				}
				for chunk := range slices.Chunk(events, 1000) {
					require.NoError(b, w.Insert(ctx, chunk...))
				}
				require.NoError(b, engine.Flush(ctx))
			}
			for first := 0; first < keys; first += len(events) {
				write(func(i int) int64 { return int64(first + i) })
			}
			require.NoError(b, engine.Checkpoint(ctx))
			full, longest := disk.Written.Swap(0), time.Duration(0)

			for b.Loop() {
				write(func(int) int64 { return random.Int64N(keys) })
				var taken atomic.Bool
				var taking sync.WaitGroup
				taking.Go(func() {
					defer taken.Store(true)
					assert.NoError(b, engine.Checkpoint(ctx))
				})
				for !taken.Load() {
					began := time.Now()
					require.NoError(b, w.Insert(ctx, event{0, 1}))
					require.NoError(b, engine.Flush(ctx))
					longest = max(longest, time.Since(began))
				}
				taking.Wait()
			}
			require.NoError(b, engine.Shutdown(ctx))
			b.ReportMetric(100*float64(disk.Written.Load())/float64(b.N)/float64(full), "%-of-full-written")
			b.ReportMetric(longest.Seconds()*1000, "longest-pause-ms")

			began := time.Now()
			engine, _ = start()
			require.NoError(b, engine.Flush(ctx))
			b.ReportMetric(keys/time.Since(began).Seconds()/1e6, "Mkeys-restored/s")
			for _, operator := range engine.Status().Dataflows[0].Operators {
				require.Contains(b, []int64{0, keys}, operator.StateRows, operator.Name)
			}
			require.EqualValues(b, keys, engine.Status().Dataflows[0].Operators[1].StateRows)
			require.NoError(b, engine.Close())
		})
	}
}
