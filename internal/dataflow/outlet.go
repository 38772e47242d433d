package dataflow

import "github.com/freshet-sql/freshet/internal/vec"

// outlet is one task's end of an edge: a lane to each instance that it may send rows to.
type outlet struct {
	lanes     []*lane
	columns   []int
	keys      []int
	broadcast bool

	hashes []uint64
	rows   [][]int32 // of the batch in hand, by lane
}

func (o *outlet) emit(kind messageKind, batch *vec.Batch) {
	if o.columns != nil {
		batch = batch.Project(o.columns)
	}
	if len(o.lanes) == 1 || o.broadcast {
		for _, l := range o.lanes {
			l.send(message{kind: kind, batch: batch})
		}
		return
	}
	o.partition(batch)
	for i, rows := range o.rows {
		switch {
		case len(rows) == batch.Len:
			o.lanes[i].send(message{kind: kind, batch: batch})
		case len(rows) > 0:
			o.lanes[i].send(message{kind: kind, batch: batch.Take(rows)})
		}
	}
}

func (o *outlet) partition(batch *vec.Batch) {
	o.rows = vec.Resized(o.rows, len(o.lanes))
	for i := range o.rows {
		o.rows[i] = o.rows[i][:0]
	}
	o.hashes = vec.HashRows(o.hashes, batch.Pick(o.keys), batch.Len)
	for row, hash := range o.hashes {
		target := instanceOf(hash, len(o.lanes))
		o.rows[target] = append(o.rows[target], int32(row))
	}
}

// instanceOf goes by the high half of a hash, and leaves the low half to the instance's hash tables.
func instanceOf(hash uint64, instances int) uint64 { return hash >> 32 * uint64(instances) >> 32 }
