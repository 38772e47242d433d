package join

import "github.com/freshet-sql/freshet/internal/vec"

// Held is an inner join of two insert-only inputs that emits nothing before their end, and has no checkpoints.
// It keeps the rows by column, as they came. At the end only the smaller input goes into a join's store.
type Held struct {
	pool    *vec.Pool
	newJoin func() *Regular
	inputs  [2]heldRows
	texts   vec.Arena
	bytes   int
}

type heldRows struct {
	batches     []*vec.Batch
	count, room int // of all batches, and in the last
}

// NewHeld returns an empty Held.
func NewHeld(pool *vec.Pool, newJoin func() *Regular) *Held {
	return &Held{pool: pool, newJoin: newJoin}
}

// Process implements [dataflow.Operator].
func (h *Held) Process(input int, batch *vec.Batch) error {
	rows := &h.inputs[input]
	if batch.Len > rows.room {
		// Room doubles, so that a window with few rows stays light.
		rows.room = max(batch.Len, min(rows.count, vec.BatchSize))
		rows.batches = append(rows.batches, h.newBatch(batch, rows.room))
	}
	last := rows.batches[len(rows.batches)-1]
	last.AppendBatch(batch)
	rows.count, rows.room = rows.count+batch.Len, rows.room-batch.Len
	// A string may be a small part of a large buffer, which it would keep alive.
	for _, column := range last.Columns {
		for row := last.Len - batch.Len; row < len(column.Strings); row++ {
			column.Strings[row] = h.texts.Copy(vec.ReadOnlyBytes(column.Strings[row]))
			h.bytes += len(column.Strings[row])
		}
	}
	return nil
}

func (h *Held) newBatch(like *vec.Batch, room int) *vec.Batch {
	batch := &vec.Batch{Columns: make([]*vec.Vector, len(like.Columns))}
	for i, column := range like.Columns {
		batch.Columns[i] = h.pool.Vector(column.Layout, room)
		batch.Columns[i].Resize(0)
	}
	batch.Hold()
	h.bytes += batch.Bytes()
	return batch
}

// Finish implements [dataflow.Finisher].
func (h *Held) Finish() error {
	join, smaller := h.newJoin(), int(vec.Bit(h.inputs[1].count <= h.inputs[0].count))
	for _, input := range [...]int{smaller, 1 - smaller} {
		for _, batch := range h.inputs[input].batches {
			if err := join.Process(input, batch); err != nil {
				return err
			}
			batch.Release()
		}
		join.EndInput(input)
	}
	return nil
}

// StateSize implements [dataflow.Sizer].
func (h *Held) StateSize() int { return h.inputs[0].count + h.inputs[1].count }

// StateBytes implements [dataflow.Sizer].
func (h *Held) StateBytes() int { return h.bytes }
