package state

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/freshet-sql/freshet/internal/vec"
)

// BenchmarkKeys adds 4 million rows to an empty table.
func BenchmarkKeys(b *testing.B) {
	const rows = 4 << 20
	names := make([]string, 10_000)
	for i := range names {
		names[i] = "name-" + strconv.Itoa(i)
	}
	among := func(n int64) func(*rand.Rand) vec.Value {
		return func(r *rand.Rand) vec.Value { return vec.IntValue(r.Int64N(n)) }
	}
	name := func(r *rand.Rand) vec.Value { return vec.StringValue(names[r.IntN(len(names))]) }
	day := func(*rand.Rand) vec.Value { return vec.StringValue("2024-06-01") }
	type key []func(*rand.Rand) vec.Value
	for _, c := range []struct {
		name string
		key  key
	}{
		{"few", key{among(10_000)}}, {"many", key{among(1 << 20)}}, {"new", key{among(1 << 40), among(2)}},
		{"one", key{day}}, {"name and day", key{name, day}},
	} {
		b.Run(c.name, func(b *testing.B) {
			random, batches := rand.New(rand.NewPCG(1, 2)), make([][]*vec.Vector, rows/vec.BatchSize)
			var layouts []vec.Layout
			for _, draw := range c.key {
				layout := draw(random).Layout()
				layouts = append(layouts, layout)
				for i := range batches {
					column := &vec.Vector{Layout: layout}
					column.Resize(vec.BatchSize)
					for row := range vec.BatchSize {
						column.Set(row, draw(random))
					}
					batches[i] = append(batches[i], column)
				}
			}
			for b.Loop() {
				keys := NewKeys(layouts)
				for _, columns := range batches {
					keys.Add(columns, vec.BatchSize)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
