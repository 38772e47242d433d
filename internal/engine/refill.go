package engine

import (
	"maps"

	"github.com/freshet-sql/freshet/internal/saved"
)

// DescribeView implements [operators.Ends].
func (r *run) DescribeView(planned *saved.Shape) {
	rows := r.sinks[0]
	rows.Inputs, rows.Tail = planned.Inputs, planned.Tail
	maps.Copy(rows.Traits, planned.Traits)
	for i, column := range planned.Added {
		rows.Added[i].Origin = column.Origin
	}
}
