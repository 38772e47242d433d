package freshettest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/freshet-sql/freshet/freshettest"
)

func Example() {
	// This is the body of a test function.
	test := func(t testing.TB) {
		h := freshettest.New(t, `CREATE TABLE sales (store STRING, qty INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)`)
		hourly := h.Query(`
			SELECT window_end, store, SUM(qty) AS units
			FROM TUMBLE(TABLE sales, DESCRIPTOR(ts), INTERVAL '1' HOUR)
			GROUP BY window_start, window_end, store`)

		h.Insert("sales", freshettest.Row{"Oslo", 2, h.Now()}, freshettest.Row{"Oslo", 3, h.Now().Add(time.Minute)})
		hourly.ExpectChanges() // the window is still open

		h.AdvanceWatermark("sales", h.Now().Add(time.Hour))
		hourly.ExpectChanges("+I(2025-01-01 01:00:00, 'Oslo', 5)")
		hourly.ExpectTable("(2025-01-01 01:00:00, 'Oslo', 6)") // wrong, to show a failure
	}
	fmt.Println(failuresOf(test))
	// Output:
	// the table of (window_end, store, units) differs
	// missing:
	//   (2025-01-01 01:00:00, 'Oslo', 6)
	// unexpected:
	//   (2025-01-01 01:00:00, 'Oslo', 5)
}
