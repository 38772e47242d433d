package aggregate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Retell implements [dataflow.Reteller].
func (g *groups) Retell() error {
	var shown []int32
	for id := range int32(g.keys.Bound()) {
		if g.keys.Has(id) && (g.set.Size(id) > 0 || g.showsEmpty) {
			shown = append(shown, id)
		}
	}
	for ids := range slices.Chunk(shown, g.host.BatchSize()) {
		values := g.program.NewVectors()
		if err := g.set.AppendValues(values, ids); err != nil {
			return err
		}
		g.host.Emit(&vec.Batch{Len: len(ids), Columns: append(g.keys.Take(ids), values...)})
	}
	return nil
}
