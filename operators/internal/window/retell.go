package window

import "github.com/freshet-sql/freshet/changelog"

// Retell implements [dataflow.Reteller].
func (e *expiring) Retell() error {
	for id := range e.rows.All(0) {
		if e.spans.At(id).shown {
			e.out.Add(changelog.Insert, e.rows.Get(id))
		}
	}
	e.out.Flush()
	return nil
}
