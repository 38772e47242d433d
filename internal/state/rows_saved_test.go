package state

import (
	"strings"
	"testing"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// BenchmarkJoinSide stores rows like those of a join, and with checkpoints saves each of them once.
func BenchmarkJoinSide(b *testing.B) {
	const batches = 500
	layouts := []vec.Layout{vec.Int, vec.Int, vec.Int, vec.Int, vec.String, vec.String}
	columns := make([]*vec.Vector, len(layouts))
	for i, layout := range layouts {
		columns[i] = &vec.Vector{Layout: layout}
		for row := range int64(vec.BatchSize) {
			if layout == vec.Int {
				columns[i].Append(vec.IntValue(row << (12 * i)))
			} else {
				columns[i].Append(vec.StringValue(strings.Repeat("x", 60)))
			}
		}
	}
	for name, newJournal := range map[string]func(*saved.Shape) *Journal{"plain": func(*saved.Shape) *Journal { return nil }, "saved": NewJournal} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				keys, rows, codec, journal := NewKeys(layouts[:1]), NewRows(), NewCodec(layouts), newJournal(nil)
				rows.TrackIn(journal, saved.Rows, RowForm{Keys: keys, Coding: codec})
				for range batches {
					ids := keys.Add(columns[:1], vec.BatchSize)
					for i, row := range codec.Encode(columns, vec.BatchSize) {
						rows.Add(ids[i], row)
					}
				}
				if journal != nil {
					journal.write(&saved.Delta{})
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batches*vec.BatchSize), "ns/row")
		})
	}
}
