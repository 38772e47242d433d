package fed

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/vec"
)

// reader is one query's subscription. Writers push straight into its feed.
type reader struct {
	table   *Table
	columns []int
	bounded bool
	feed    *dataflow.Feed
}

// Source returns a source of some columns: the rows that the table keeps, then unless it is bounded, every later write.
func (t *Table) Source(columns []int, bounded bool) dataflow.Source {
	return &reader{table: t, columns: columns, bounded: bounded}
}

func (r *reader) Bounded() bool { return r.bounded }

func (r *reader) Attach(feed *dataflow.Feed) {
	t := r.table
	r.feed = feed
	t.readers.Store(new(append(slices.Clip(*t.readers.Load()), r)))
	if t.store != nil && !feed.Resumed() {
		r.pushKept()
	} else if feed.Retelling() {
		r.retell()
	}
	if t.watermark != dataflow.BeforeAll {
		feed.PushWatermark(t.watermark)
	}
	if r.bounded || t.ended {
		feed.Complete()
	}
}

func (r *reader) Detach() {
	t := r.table
	t.readers.Store(new(slices.DeleteFunc(slices.Clone(*t.readers.Load()), func(other *reader) bool { return other == r })))
}

// pushKept gives the kept rows as one commit, so that no state that the table never had is seen on the way.
func (r *reader) pushKept() {
	var kept []*vec.Batch
	for batch := range r.table.store.batches() {
		kept = append(kept, batch.Project(r.columns))
	}
	if kept == nil {
		return
	}
	if r.table.Mode != changelog.Append {
		// Updated rows are in no time order.
		r.feed.Partition(dataflow.Backlog)
		r.feed.Partition(0)
		defer r.feed.EndPartition(dataflow.Backlog)
	}
	r.feed.Push(vec.Concat(kept))
}

func (r *reader) push(batch *vec.Batch) {
	if len(r.columns) < len(batch.Columns) {
		batch = batch.Project(r.columns)
	}
	r.feed.Push(batch)
}
