package guest

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func BenchmarkTenTimes(b *testing.B) {
	b.Run("events", func(b *testing.B) { compareSizes(b, sized(2*million), sized(100_000), 1) })
	b.Run("keys", func(b *testing.B) { compareSizes(b, sized(million), sized(million), 10) })
}

// compareSizes fills a view, and then another from ten times the events and some multiple of the keys.
func compareSizes(b *testing.B, events, keys, keyFactor int) {
	fill := func(events []event) (took time.Duration, bytes float64) {
		defer runtime.KeepAlive(events)
		before := liveBytes()
		h := newHost(b, createTotals)
		defer h.close()
		took = timed(func() { h.insert(events, sliceRows) })
		return took, liveBytes() - before
	}
	report(b, func() figures {
		smallTime, smallBytes := fill(newEvents(events, keys))
		largeTime, largeBytes := fill(newEvents(10*events, keyFactor*keys))
		return figures{"time/small": ratio(largeTime, smallTime), "memory/small": largeBytes / smallBytes}
	})
}

func BenchmarkTwoCores(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("this machine has one core")
	}
	const passes = 4
	events := newEvents(sized(5*million), sized(million))
	source := &replay{passes: passes}
	engine, err := freshet.Open(freshet.WithConnectors(connectors.Connector{
		Name:      "memory",
		NewSource: func(table connectors.Table) (connectors.Source, error) { return source, source.load(table, events) },
	}))
	require.NoError(b, err)
	defer func() { require.NoError(b, engine.Close()) }()
	require.NoError(b, engine.Exec(b.Context(), `
		CREATE TABLE events (account BIGINT, amount BIGINT) WITH ('connector' = 'memory');
		CREATE TABLE sink (account BIGINT, n BIGINT, amount BIGINT) WITH ('connector' = 'blackhole')`))

	on := func(cores int) time.Duration {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return timed(func() {
			require.NoError(b, engine.Exec(b.Context(), `INSERT INTO sink SELECT account, COUNT(*), SUM(amount) FROM events GROUP BY account`,
				freshet.Set("parallelism.default", strconv.Itoa(cores))))
		})
	}
	on(2) // loads the source
	report(b, func() figures {
		one, two := on(1), on(2)
		return figures{"rate/one-core": ratio(one, two), "Mrows/s": float64(passes*len(events)) / million / two.Seconds()}
	})
}

// replay is a source that gives the same batches several times over.
type replay struct {
	passes  int
	batches []connectors.Batch
}

func (r *replay) load(table connectors.Table, events []event) error {
	if r.batches != nil {
		return nil
	}
	for rows := range slices.Chunk(events, sliceRows) {
		batch := table.NewBatch([]int{0, 1})
		for _, e := range rows {
			if err := batch.Append(changelog.Insert, e.Account, e.Amount); err != nil {
				return err
			}
		}
		r.batches = append(r.batches, batch)
	}
	return nil
}

func (*replay) Mode() changelog.Mode { return changelog.Append }

func (*replay) Bounded() bool { return true }

func (r *replay) Read(_ context.Context, columns []int, feed connectors.Feed) error {
	for _, batch := range slices.Repeat(r.batches, r.passes) {
		if err := feed.Emit(batch.Project(columns)); err != nil {
			return err
		}
	}
	return nil
}
