package rank

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// NewSort returns the operator for a sort of an insert-only input that is not by event time.
func NewSort(node *plan.Sort, host op.Host) dataflow.Operator {
	if len(node.OrderBy) == 0 {
		l := &limit{Keeper: host.Journal, host: host, places: node.Places}
		host.Journal.TrackMark(saved.Progress, &l.seen)
		return l
	}
	return &sorter{host: host, places: node.Places, order: plan.SortKeys(node.Columns(), node.OrderBy)}
}

// limit passes on the rows that arrive at certain places.
type limit struct {
	dataflow.Keeper
	host   op.Host
	places plan.Places
	seen   int64
}

func (l *limit) Process(_ int, batch *vec.Batch) error {
	l.host.Emit(cut(batch, l.places.From-1-l.seen, l.places.To-l.seen))
	l.seen += int64(batch.Len)
	return nil
}

// cut returns the rows of a batch that lie from start up to end.
func cut(batch *vec.Batch, start, end int64) *vec.Batch {
	end = min(max(end, 0), int64(batch.Len))
	return batch.Slice(int(min(max(start, 0), end)), int(end))
}

// sorter holds its input until it is complete. Equal rows keep their order.
type sorter struct {
	host   op.Host
	places plan.Places
	order  []vec.SortKey
	held   []*vec.Batch
	rows   int
	bytes  int
}

func (s *sorter) Process(_ int, batch *vec.Batch) error {
	s.held, s.rows, s.bytes = append(s.held, batch), s.rows+batch.Len, s.bytes+batch.Bytes()
	// With a limit, memory stays in proportion to it.
	if int64(s.rows-vec.BatchSize)/2 > s.places.To {
		s.held, s.rows = []*vec.Batch{s.sorted()}, int(s.places.To)
		s.bytes = s.held[0].Bytes()
	}
	return nil
}

// sorted returns the rows up to the last place.
func (s *sorter) sorted() *vec.Batch {
	all := vec.Concat(s.held)
	rows := sortRows(all, s.order)
	return all.Take(rows[:min(int64(len(rows)), s.places.To)])
}

// sortRows returns the rows of a batch in an order of at least one key. Equal rows keep their order.
func sortRows(batch *vec.Batch, order []vec.SortKey) []int32 {
	items := make([]state.Item, batch.Len)
	for row := range items {
		items[row] = state.Item{Prefix: order[0].Prefix(batch.Columns[order[0].Column].Get(row)), ID: int32(row)}
	}
	slices.SortFunc(items, func(a, b state.Item) int {
		result := cmp.Compare(a.Prefix, b.Prefix)
		for i := 0; result == 0 && i < len(order); i++ {
			column := batch.Columns[order[i].Column]
			result = order[i].Compare(column.Get(int(a.ID)), column.Get(int(b.ID)))
		}
		return cmp.Or(result, cmp.Compare(a.ID, b.ID))
	})
	rows := make([]int32, len(items))
	for i, item := range items {
		rows[i] = item.ID
	}
	return rows
}

func (s *sorter) Finish() error {
	if s.rows > 0 {
		s.host.EmitAll(cut(s.sorted(), s.places.From-1, s.places.To))
	}
	s.held, s.rows, s.bytes = nil, 0, 0
	return nil
}

func (s *sorter) StateSize() int { return s.rows }
