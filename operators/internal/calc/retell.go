package calc

import "slices"

// Retell implements [dataflow.Reteller].
func (r *remember) Retell() error {
	ids := slices.Collect(r.rows.All(0))
	for batch := range r.rows.Batches(0, r.codec) {
		for _, column := range r.values {
			batch.Columns = append(batch.Columns, column.Take(ids[:batch.Len]))
		}
		ids = ids[batch.Len:]
		r.host.EmitAll(batch)
	}
	return nil
}
