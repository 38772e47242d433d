package dataflow

import (
	"sync"

	"github.com/freshet-sql/freshet/internal/vec"
)

// outlet is one task's end of an edge: a lane to each instance that it may send rows to.
type outlet struct {
	lanes     []*lane
	columns   []int
	keys      []int
	broadcast bool

	spare  *sync.Pool // of *selection
	hashes []uint64
	shares []*selection // of the batch in hand, by lane
}

// selection is the rows of a batch that are one receiver's. The receivers copy them out, so that
// they share the work, and each has its rows in its own cache.
type selection struct {
	rows []int32
	home *sync.Pool
}

func (o *outlet) emit(kind messageKind, batch *vec.Batch) {
	if o.columns != nil {
		batch = batch.Project(o.columns)
	}
	if text := batch.Weigh(); text <= vec.BatchText {
		o.send(message{kind: kind, batch: batch, text: text})
		return
	}
	for piece := range batch.Pieces() {
		o.send(message{kind: kind, batch: piece, text: piece.TextBytes()})
	}
}

func (o *outlet) send(whole message) {
	batch := whole.batch
	if len(o.lanes) == 1 || o.broadcast {
		for _, l := range o.lanes {
			batch.Hold()
			l.send(whole)
		}
		return
	}
	o.partition(batch)
	for i, share := range o.shares {
		if len(share.rows) == 0 {
			continue
		}
		m := whole
		if len(share.rows) < batch.Len {
			m.selected, o.shares[i] = share, nil
		}
		batch.Hold()
		o.lanes[i].send(m)
	}
}

func (o *outlet) partition(batch *vec.Batch) {
	o.shares = vec.Resized(o.shares, len(o.lanes))
	for i := range o.shares {
		if o.shares[i] == nil {
			o.shares[i] = o.newSelection()
		}
		o.shares[i].rows = o.shares[i].rows[:0]
	}
	o.hashes = vec.HashRows(o.hashes, batch.Pick(o.keys), batch.Len)
	if len(o.shares) == 2 {
		halve(o.hashes, o.shares[0], o.shares[1])
		return
	}
	for row, hash := range o.hashes {
		share := o.shares[instanceOf(hash, len(o.shares))]
		share.rows = append(share.rows, int32(row))
	}
}

// halve shares rows out between two. Each row is written to both and counts in one, so the counts stay in registers.
func halve(hashes []uint64, first, second *selection) {
	low, high, highs := vec.Resized(first.rows, len(hashes)), vec.Resized(second.rows, len(hashes)), 0
	for row, hash := range hashes {
		low[row-highs], high[highs] = int32(row), int32(row)
		highs += int(instanceOf(hash, 2))
	}
	first.rows, second.rows = low[:len(hashes)-highs], high[:highs]
}

func (o *outlet) newSelection() *selection {
	if spare, ok := o.spare.Get().(*selection); ok {
		return spare
	}
	return &selection{home: o.spare}
}

// instanceOf goes by the high half of a hash, and leaves the low half to the instance's hash tables.
func instanceOf(hash uint64, instances int) uint64 { return hash >> 32 * uint64(instances) >> 32 }
