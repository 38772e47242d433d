package aggregate

import (
	"math/bits"

	"github.com/freshet-sql/freshet/internal/vec"
)

// eager emits a change for each input row, as Flink does, though it works a column at a time.
// The accumulators give every row's running values; a row's old values are then those of the
// previous row of its group, or for the first one, those that the group had before the batch.
type eager struct {
	groups
	before   []*vec.Vector
	existing []int32 // the groups in the batch that had a row before it
	steps    []transition
	sizes    []int64 // of each row's group after it
	latest   []int32 // a hash table of each group's latest row plus one
}

func (e *eager) Process(_ int, batch *vec.Batch) error {
	ids := e.identify(batch)
	e.set.WarmSizes(ids)
	rows := e.set.Admit(e.host.Context, batch, ids)
	e.trace(ids, rows.Weights)
	for _, column := range e.before {
		column.Resize(0)
	}
	if err := e.appendOld(e.before, e.existing); err != nil {
		return err
	}
	values := e.program.Borrow(e.host.Pool(), len(ids)+len(e.existing))
	if err := e.set.Apply(rows, values); err != nil {
		return err
	}
	for i, column := range values {
		column.AppendVector(e.before[i])
	}
	e.out.emit(batch.Pick(e.keys.Positions), values, e.steps)
	for row := range batch.Kinds {
		if id := ids[row]; !e.steps[row].exists && e.set.Size(id) == 0 {
			e.remove(id)
		}
	}
	return nil
}

// trace finds each row's transition.
func (e *eager) trace(ids, weights []int32) {
	// A table for the batch stays in the cache, as a mark for every group would not.
	width := bits.Len(uint(len(ids)-1)) + 2
	latest, steps, sizes := vec.Resized(e.latest, 1<<width), vec.Resized(e.steps, len(ids)), vec.Resized(e.sizes, len(ids))
	e.latest, e.steps, e.sizes, e.existing = latest, steps, sizes, e.existing[:0]
	clear(latest)
	for row, id := range ids {
		at := int(uint64(id) * vec.GoldenRatio >> ((64 - width) & 63))
		for latest[at] != 0 && ids[latest[at]-1] != id {
			at = (at + 1) & (len(latest) - 1)
		}
		var size int64
		step := transition{before: latest[at] - 1}
		if step.before >= 0 {
			size = sizes[step.before]
		} else if size = e.set.Size(id); size > 0 || e.showsEmpty {
			step.before = int32(len(ids) + len(e.existing))
			e.existing = append(e.existing, id)
		}
		sizes[row] = size + int64(weights[row])
		step.existed, step.exists, e.showsEmpty = size > 0 || e.showsEmpty, sizes[row] > 0, false
		steps[row], latest[at] = step, int32(row)+1
	}
}

func (e *eager) EndEpoch() error { return e.showEmpty() }

func (*eager) Finish() error { return nil }
