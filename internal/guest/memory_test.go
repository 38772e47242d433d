package guest

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// starter runs a query of accounts and counts under a name.
type starter func(h *host, name, query string)

// asJobAndView runs a benchmark for a job, which has only the query's state, and for a view, which also keeps its result.
func asJobAndView(b *testing.B, benchmark func(*testing.B, starter)) {
	b.Run("job", func(b *testing.B) {
		benchmark(b, func(h *host, name, query string) {
			require.NoError(b, h.Exec(b.Context(), `CREATE TABLE IF NOT EXISTS sink (account BIGINT, n BIGINT) WITH ('connector' = 'blackhole')`))
			_, err := h.Submit(b.Context(), name, "INSERT INTO sink "+query)
			require.NoError(b, err)
		})
	})
	b.Run("view", func(b *testing.B) {
		benchmark(b, func(h *host, name, query string) {
			require.NoError(b, h.Exec(b.Context(), fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s", name, query)))
		})
	})
}

func BenchmarkMemory(b *testing.B) {
	keys := sized(10 * million)
	asJobAndView(b, func(b *testing.B, start starter) {
		report(b, func() figures {
			overMap := collectionOverMap(keys)
			before := liveBytes()
			h := newHost(b, "")
			defer h.close()
			start(h, "counts", `SELECT account, COUNT(*) AS n FROM events GROUP BY account`)
			h.insert(newEvents(keys, keys), sliceRows)
			bytes, ours := liveBytes()-before, collection()
			return figures{
				"B/key":     bytes / float64(keys),
				"gc/map":    ratio(ours, overMap),
				"gc-ms":     ratio(ours, time.Millisecond),
				"map-gc-ms": ratio(overMap, time.Millisecond),
			}
		})
	})
}

func TestAViewOfCountsStaysWithinItsBytesForEachKey(t *testing.T) {
	const keys = 10 * million / 8 // Indexes double, so these fill them as ten million do.
	before := liveBytes()
	h := newHost(t, `CREATE MATERIALIZED VIEW counts AS SELECT account, COUNT(*) AS n FROM events GROUP BY account`)
	defer h.close()
	h.insert(newEvents(keys, keys), sliceRows)
	require.LessOrEqual(t, (liveBytes()-before)/keys, 48.0)
}

// collection is the median time of a forced garbage collection.
func collection() time.Duration {
	return quantile([]time.Duration{timed(runtime.GC), timed(runtime.GC), timed(runtime.GC)}, 0.5)
}

func collectionOverMap(keys int) time.Duration {
	counts := make(map[string]*total, keys)
	for key := range keys {
		counts[strconv.Itoa(key)] = &total{N: 1}
	}
	defer runtime.KeepAlive(counts)
	return collection()
}
