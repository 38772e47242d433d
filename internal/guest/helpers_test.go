package guest

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

const (
	million   = 1_000_000
	sliceRows = 1024

	createEvents = `CREATE TABLE events (account BIGINT, amount BIGINT);`
	createTotals = `CREATE MATERIALIZED VIEW totals AS SELECT account, COUNT(*) AS n, SUM(amount) AS amount FROM events GROUP BY account;`
)

type event struct{ Account, Amount int64 }

// sized shrinks a count under -short, which only shows that the benchmarks work.
func sized(n int) int {
	if testing.Short() {
		return n / 50
	}
	return n
}

// newEvents gives each of some scattered keys an equal share of the events, in random order.
func newEvents(count, keys int) []event {
	random := rand.New(rand.NewPCG(1, 2))
	events := make([]event, count)
	for i := range events {
		events[i] = event{int64(i%keys) * 2654435761, random.Int64N(1000)}
	}
	random.Shuffle(count, func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

// host is an engine with a table of events. Close it, so that its memory is gone before the next measurement.
type host struct {
	*freshet.Engine
	b      testing.TB
	events *freshet.Writer[event]
}

func newHost(b testing.TB, script string) *host {
	b.Helper()
	engine, err := freshet.Open()
	require.NoError(b, err)
	require.NoError(b, engine.Exec(b.Context(), createEvents+script))
	events, err := freshet.NewWriter[event](engine, "events")
	require.NoError(b, err)
	return &host{engine, b, events}
}

func (h *host) close() { require.NoError(h.b, h.Close()) }

// insert writes so many events in each call, and returns when every query has had them all.
func (h *host) insert(events []event, perCall int) {
	ctx := h.b.Context()
	for rows := range slices.Chunk(events, perCall) {
		var err error
		if perCall == 1 {
			err = h.events.Insert(ctx, rows[0]) // as a host would call it, with no slice of its own
		} else {
			err = h.events.Insert(ctx, rows...)
		}
		if err != nil {
			h.b.Fatal(err)
		}
	}
	require.NoError(h.b, h.Flush(ctx))
}

// timed runs work that does not pay for earlier garbage.
func timed(work func()) time.Duration {
	runtime.GC()
	began := time.Now()
	work()
	return time.Since(began)
}

// liveBytes is the memory of all that is reachable, and of the goroutines' stacks.
func liveBytes() float64 {
	runtime.GC()
	runtime.GC() // A sync.Pool keeps its contents through one collection.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

func quantile(times []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)-1))]
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// figures are what one round of a benchmark measures, by unit.
type figures map[string]float64

// report runs rounds, and gives the median of each figure in place of the time of a round, which is mostly its setup.
func report(b *testing.B, round func() figures) {
	b.Helper()
	all := map[string][]float64{}
	for b.Loop() {
		for unit, value := range round() {
			all[unit] = append(all[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range all {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}
