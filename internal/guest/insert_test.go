package guest

import (
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

type total struct{ N, Amount int64 }

func BenchmarkInsertSlices(b *testing.B) {
	compareInserts(b, sliceRows, func(totals map[int64]total, events []event) {
		for _, e := range events {
			t := totals[e.Account]
			totals[e.Account] = total{t.N + 1, t.Amount + e.Amount}
		}
	})
}

// BenchmarkInsertOrders is BenchmarkInsertSlices with a key that is text, and columns that the view does not read.
func BenchmarkInsertOrders(b *testing.B) {
	type order struct {
		ID       int64
		Customer string
		Amount   int64
		Note     string
		Placed   time.Time
	}
	orders := make([]order, sized(3*million))
	for i, e := range newEvents(len(orders), sized(million)) {
		orders[i] = order{int64(i), "c" + strconv.FormatInt(e.Account, 36), e.Amount, "leave at the door", time.UnixMilli(int64(i))}
	}
	report(b, func() figures {
		want := map[string]total{}
		byHand := timed(func() {
			for i := range orders {
				t := want[orders[i].Customer]
				want[orders[i].Customer] = total{t.N + 1, t.Amount + orders[i].Amount}
			}
		})
		h := newHost(b, `CREATE TABLE orders (id BIGINT, customer STRING, amount BIGINT, note STRING, placed TIMESTAMP_LTZ(3));
			CREATE MATERIALIZED VIEW totals AS SELECT customer, COUNT(*) AS n, SUM(amount) AS amount FROM orders GROUP BY customer`)
		defer h.close()
		writer, err := freshet.NewWriter[order](h.Engine, "orders")
		require.NoError(b, err)
		took := timed(func() {
			for rows := range slices.Chunk(orders, sliceRows) {
				require.NoError(b, writer.Insert(b.Context(), rows...))
			}
			require.NoError(b, h.Flush(b.Context()))
		})
		type row struct {
			Customer  string
			N, Amount int64
		}
		view, err := freshet.OpenView[row](h.Engine, "totals")
		require.NoError(b, err)
		got, _, err := view.Get(orders[0].Customer)
		require.NoError(b, err)
		first := want[orders[0].Customer]
		require.Equal(b, row{orders[0].Customer, first.N, first.Amount}, got)
		return figures{"rate/map": ratio(byHand, took), "Mrows/s": float64(len(orders)) / million / took.Seconds()}
	})
}

func BenchmarkInsertRows(b *testing.B) {
	var mu sync.Mutex
	compareInserts(b, 1, func(totals map[int64]total, events []event) {
		for _, e := range events {
			mu.Lock()
			t := totals[e.Account]
			totals[e.Account] = total{t.N + 1, t.Amount + e.Amount}
			mu.Unlock()
		}
	})
}

// compareInserts times a view and a loop that both start empty, and checks that they agree.
func compareInserts(b *testing.B, perCall int, loop func(map[int64]total, []event)) {
	events := newEvents(sized(5*million), sized(million))
	rows := float64(len(events))
	report(b, func() figures {
		want := map[int64]total{}
		byHand := timed(func() { loop(want, events) })

		h := newHost(b, createTotals)
		defer h.close()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		took := timed(func() { h.insert(events, perCall) })
		runtime.ReadMemStats(&after)
		requireTotals(b, h.Engine, want)
		return figures{
			"rate/map":    ratio(byHand, took),
			"Mrows/s":     rows / million / took.Seconds(),
			"map-Mrows/s": rows / million / byHand.Seconds(),
			"allocs/row":  float64(after.Mallocs-before.Mallocs) / rows,
		}
	})
}

// requireTotals checks a sample, so that a profile shows the writes rather than the check.
func requireTotals(b *testing.B, engine *freshet.Engine, want map[int64]total) {
	b.Helper()
	type row struct{ Account, N, Amount int64 }
	view, err := freshet.OpenView[row](engine, "totals")
	require.NoError(b, err)
	left := 1000
	for account, t := range want {
		got, _, err := view.Get(account)
		require.NoError(b, err)
		require.Equal(b, row{account, t.N, t.Amount}, got)
		if left--; left == 0 {
			return
		}
	}
}
