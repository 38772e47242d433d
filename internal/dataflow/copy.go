package dataflow

import "github.com/freshet-sql/freshet/internal/vec"

// PushCopy queues some columns of a few inserts, and leaves the batch to its caller. Copies that queue up
// behind each other share one batch, so a job that is behind costs its writers no allocation for each.
// It is not for a feed that is relayed.
func (f *Feed) PushCopy(inserts *vec.Batch, columns []int) {
	if f.attached && inserts.Len > 0 {
		f.lane.pushCopy(inserts, columns)
		f.task.job.epochs.note(inserts.Len, !f.task.stage.Source.Bounded())
	}
}

func (l *lane) pushCopy(inserts *vec.Batch, columns []int) {
	l.inbox.mu.Lock()
	defer l.inbox.mu.Unlock()
	last := len(l.queue) - 1
	if last >= 0 && l.queue[last].growing && l.queue[last].batch.Len+inserts.Len <= vec.BatchSize {
		l.weight -= l.queue[last].weight()
		l.queue[last].appendInserts(inserts, columns)
		l.weight += l.queue[last].weight()
		return
	}
	own, vectors := &vec.Batch{Columns: make([]*vec.Vector, len(columns))}, make([]vec.Vector, len(columns))
	for i, position := range columns {
		own.Columns[i], vectors[i].Layout = &vectors[i], inserts.Columns[position].Layout
	}
	m := message{batch: own, growing: true}
	m.appendInserts(inserts, columns)
	l.enqueue(m)
}

func (m *message) appendInserts(inserts *vec.Batch, columns []int) {
	for i, position := range columns {
		m.batch.Columns[i].AppendVector(inserts.Columns[position])
		m.text += inserts.Columns[position].TextBytes()
	}
	m.batch.Len += inserts.Len
}
