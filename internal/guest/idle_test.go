//go:build unix

package guest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

func BenchmarkManyQueries(b *testing.B) {
	queries := sized(1000)
	events := newEvents(100*queries, 10*queries)
	benchmark := func(b *testing.B, start starter) {
		report(b, func() figures {
			before, without := liveBytes(), idleCPU(b)
			h := newHost(b, "")
			defer h.close()
			for i := range queries {
				start(h, fmt.Sprintf("q%d", i), fmt.Sprintf(`SELECT account, COUNT(*) AS n FROM events WHERE account %% %d = %d GROUP BY account`, queries, i))
			}
			// Whole batches make each query take its working memory.
			h.insert(events, sliceRows)
			atOnce := liveBytes()
			time.Sleep(300 * time.Millisecond) // in which each task wakes to rest
			cpu := idleCPU(b)
			return figures{
				"KB/query":             (atOnce - before) / 1000 / float64(queries),
				"KB/idle-query":        (liveBytes() - before) / 1000 / float64(queries),
				"idle-cpu-%":           cpu,
				"idle-cpu-%-with-none": without,
			}
		})
	}
	asJobAndView(b, benchmark)
	b.Run("subscription", func(b *testing.B) {
		var readers sync.WaitGroup
		defer readers.Wait()
		benchmark(b, func(h *host, _, query string) {
			result, err := freshet.Query[struct{ Account, N int64 }](b.Context(), h.Engine, query)
			require.NoError(b, err)
			readers.Go(func() {
				for _, err := range result.Changes() {
					if !errors.Is(err, freshet.ErrClosed) {
						assert.NoError(b, err)
					}
				}
			})
		})
	})
}

// idleCPU returns the percentage of a core that the process uses while its host does nothing.
func idleCPU(b *testing.B) float64 {
	b.Helper()
	cpu := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	debug.FreeOSMemory() // or else the runtime would be doing so in the background
	span, before := time.Duration(sized(2000))*time.Millisecond, cpu()
	time.Sleep(span)
	return 100 * ratio(cpu()-before, span)
}
