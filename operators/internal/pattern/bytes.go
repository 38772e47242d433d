package pattern

import "github.com/freshet-sql/freshet/internal/paged"

// StateBytes implements [dataflow.Sizer].
func (o *Operator) StateBytes() int {
	if o.pending == nil {
		return o.matcher.bytes()
	}
	return o.matcher.bytes() + o.pending.Bytes()
}

func (m *matcher) bytes() int {
	// The slices of partitions hold each attempt, a blank one for each key, and each kept row. They are two thirds full on average.
	lists := (paged.BytesOf[queued](m.attempts.len()+m.keys.Len()) + paged.BytesOf[int32](m.history.rows.Len())) * 3 / 2
	size := m.keys.Bytes() + m.partitions.Bytes() + lists + m.attempts.bytes() + m.history.rows.Bytes() + m.deadlines.Bytes()
	for _, tally := range m.tallies {
		size += tally.taken.Bytes() + tally.offered.Bytes()
	}
	return size
}

func (a *attempts) bytes() int {
	return paged.SliceBytes(a.all) + paged.SliceBytes(a.begins) + paged.SliceBytes(a.free)
}
