package over

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
)

// queues keeps a queue of encoded rows for each partition.
type queues struct {
	rows    *state.Rows
	lengths paged.Array[int64]
}

func newQueues() *queues { return &queues{rows: state.NewRows()} }

func (q *queues) push(key int32, row string) {
	q.rows.Add(key, row)
	q.count(key)
}

func (q *queues) count(key int32) {
	q.lengths.Grow(int(key) + 1)
	*q.lengths.At(key)++
}

func (q *queues) length(key int32) int64 {
	if int(key) >= q.lengths.Len() {
		return 0
	}
	return *q.lengths.At(key)
}

// oldest returns the first row of a queue that is not empty.
func (q *queues) oldest(key int32) string { return q.rows.Get(q.rows.First(key)) }

func (q *queues) pop(key int32) string {
	row := q.oldest(key)
	q.rows.Remove(key, q.rows.First(key))
	*q.lengths.At(key)--
	return row
}

func (q *queues) clear(key int32) {
	if q.length(key) > 0 {
		q.rows.Clear(key)
		*q.lengths.At(key) = 0
	}
}
