package cdctest

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
)

// OrderColumns declares the table that the benchmarks read.
const OrderColumns = "id BIGINT PRIMARY KEY NOT ENFORCED, customer INT, status STRING, total DECIMAL(10, 2), placed TIMESTAMP(3), note STRING"

// Order is a row of that table in a plain program.
type Order struct {
	ID, Customer int64
	Status, Note string
	Cents        int64
	Placed       time.Time
}

// Parse sets the fields that client libraries give as text.
func (o *Order) Parse(total, placed string) (err error) {
	if o.Cents, err = strconv.ParseInt(strings.Replace(total, ".", "", 1), 10, 64); err != nil {
		return err
	}
	o.Placed, err = time.Parse(time.DateTime, placed)
	return err
}

// Compare has a plain program and a source take turns to read so many rows, and reports their speeds and the ratio.
// The source reads for the job of that name, from the same position each time.
func Compare(b *testing.B, rows int, plain func(deliver func(Order)) error, table connectors.SharedTable, job, from string) {
	var plainTime, sourceTime time.Duration
	timed := func(total *time.Duration, work func()) {
		runtime.GC()
		start := time.Now()
		work()
		*total += time.Since(start)
	}
	for b.Loop() {
		delivered := 0
		timed(&plainTime, func() { require.NoError(b, plain(func(Order) { delivered++ })) })
		require.Equal(b, rows, delivered)

		emitted := 0
		timed(&sourceTime, func() {
			Follow(b, &Feed{Name: job, From: from, Observe: func(batch connectors.Batch) { emitted += batch.Len() }}, table).Stop()
		})
		require.Equal(b, rows, emitted)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(rows*b.N)/sourceTime.Seconds(), "rows/s")
	b.ReportMetric(float64(rows*b.N)/plainTime.Seconds(), "plain-rows/s")
	b.ReportMetric(100*plainTime.Seconds()/sourceTime.Seconds(), "%-of-plain")
}
