package over

import "github.com/freshet-sql/freshet/internal/paged"

func (q *queues) bytes() int { return q.rows.Bytes() + q.lengths.Bytes() }

func (s *slider) StateBytes() int {
	size := s.keys.Bytes() + s.calls.tape.set.Bytes() + s.waiting.bytes() + s.framed.bytes() + s.places.Bytes()
	for _, earlier := range s.lagging {
		size += earlier.bytes()
	}
	return size
}

func (t *timed) StateBytes() int {
	size := t.slider.StateBytes() + t.pending.Bytes() + t.partitions.Bytes() + t.expiries.Bytes()
	if t.timers != nil {
		size += t.timers.bytes()
	}
	return size
}

func (t *table) StateBytes() int {
	return t.keys.Bytes() + t.rows.Bytes() + t.calls.tape.set.Bytes() +
		t.order.operands.Bytes() + t.order.rows.Bytes() + t.sweeper.dense.Bytes()
}

func (r *revising) StateBytes() int {
	// Each partition has at least one block, and a block is two thirds full on average.
	sequences := r.partitions.Bytes() + paged.BytesOf[block](r.keys.Len()) + paged.BytesOf[int32](r.rows.Len())*3/2
	return r.table.StateBytes() + sequences + r.shown.Bytes() + paged.SliceBytes(r.changes) + paged.SliceBytes(r.gone)
}
