package guest

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

const (
	rowInterval = time.Second / 10_000
	// hops counts the goroutines that a row reaches after its writer: the table's, the join's, the aggregate's, the view's and the subscriber.
	hops = 5
)

func BenchmarkDelay(b *testing.B) {
	rows := sized(30_000)
	report(b, func() figures {
		bare, ours := delaysThroughChannels(rows, 1, 0), delaysThroughView(b, rows)
		// Bare channels are done before a second thread joins in. These take as long as the view and queue as it does,
		// so their tail shows what the system's scheduler adds to any such pipeline beside a sender that spins.
		busy := delaysThroughChannels(rows, rows, quantile(ours, 0.5)/hops)
		micros := func(times []time.Duration, q float64) float64 { return ratio(quantile(times, q), time.Microsecond) }
		return figures{
			"p50/channels":         micros(ours, 0.5) / micros(bare, 0.5),
			"p50-µs":               micros(ours, 0.5),
			"p99-µs":               micros(ours, 0.99),
			"channels-p50-µs":      micros(bare, 0.5),
			"channels-p99-µs":      micros(bare, 0.99),
			"busy-channels-p99-µs": micros(busy, 0.99),
		}
	})
}

// delays sends numbered rows at a steady rate. receive runs beside that until it has seen the
// last, and passes on the highest number so far, which stands for all before it too.
func delays(rows int, send func(int), receive func(seen func(int))) []time.Duration {
	sent, arrived := make([]time.Duration, rows), make([]time.Duration, 0, rows)
	runtime.GC()
	began := time.Now()
	var receiver sync.WaitGroup
	receiver.Go(func() {
		receive(func(number int) {
			for now := time.Since(began); len(arrived) <= number; {
				arrived = append(arrived, now)
			}
		})
	})
	for number := range rows {
		// Sleeping is too coarse for this rate.
		for time.Since(began) < time.Duration(number)*rowInterval {
			runtime.Gosched()
		}
		sent[number] = time.Since(began)
		send(number)
	}
	receiver.Wait()
	for number := range arrived {
		arrived[number] -= sent[number]
	}
	return arrived
}

// delaysThroughChannels gives each channel a capacity, and spends some time on a value between each two.
func delaysThroughChannels(rows, capacity int, work time.Duration) []time.Duration {
	first := make(chan int, capacity)
	last := first
	for range hops - 1 {
		in, out := last, make(chan int, capacity)
		go func() {
			for range rows {
				number := <-in
				if work > 0 {
					spin(work)
				}
				out <- number
			}
		}()
		last = out
	}
	return delays(rows, func(number int) { first <- number }, func(seen func(int)) {
		for range rows {
			seen(<-last)
		}
	})
}

func spin(span time.Duration) {
	for end := time.Now().Add(span); time.Now().Before(end); {
		continue
	}
}

func delaysThroughView(b *testing.B, rows int) []time.Duration {
	const accounts = 1000
	ctx := b.Context()
	h := newHost(b, `
		CREATE TABLE accounts (id BIGINT PRIMARY KEY NOT ENFORCED, region BIGINT);
		CREATE MATERIALIZED VIEW regions AS SELECT a.region, COUNT(*) AS n, MAX(e.amount) AS latest
		FROM events e JOIN accounts a ON e.account = a.id GROUP BY a.region`)
	defer h.close()

	type account struct{ ID, Region int64 }
	writer, err := freshet.NewWriter[account](h.Engine, "accounts")
	require.NoError(b, err)
	for id := range int64(accounts) {
		require.NoError(b, writer.Insert(ctx, account{id, id % 10}))
	}
	require.NoError(b, h.Flush(ctx))
	view, err := freshet.OpenView[struct{ Region, N, Latest int }](h.Engine, "regions")
	require.NoError(b, err)
	subscription, err := view.Subscribe(ctx)
	require.NoError(b, err)

	times := delays(rows, func(number int) {
		if err := h.events.Insert(ctx, event{int64(number % accounts), int64(number)}); err != nil {
			b.Fatal(err)
		}
	}, func(seen func(int)) {
		for change, err := range subscription.Changes() {
			if err != nil {
				b.Error(err)
				return
			}
			if seen(change.Row.Latest); change.Row.Latest == rows-1 {
				return
			}
		}
	})
	require.Len(b, times, rows)
	return times
}
