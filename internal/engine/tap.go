package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// tap is where one run takes a connector's table from a reader. The timeline guards it.
type tap struct {
	*openSource
	run     *run
	columns []int
	wanted  *plan.Wanted
	// position and finished are first what a checkpoint says. Then the reader has the position.
	position string
	finished bool

	feed    *dataflow.Feed
	reader  *reader
	picked  []int // the columns among those that the reader gets, or nil for all
	notNull notNull
	closed  bool
}

func (t *tap) Bounded() bool { return t.Source.Bounded }

func (t *tap) Attach(feed *dataflow.Feed) {
	if t.feed = feed; t.finished {
		feed.Complete()
	} else {
		feed.SetLoading(t.Source.Bounded || t.backlog != connectors.NoBacklog)
	}
}

func (t *tap) prepareNotNull() {
	t.notNull = newNotNull(t.Fields, t.columns, t.Key, t.Mode)
	if t.run.job.execution.options.DropNulls {
		t.notNull.drop = func(batch *vec.Batch, row int) { t.feed.Drop(dataflow.NullValue, t.notNull.fields, batch, row) }
	}
}

func (t *tap) Detach() {
	if t.closed = true; t.reader != nil && t.reader.deserted() {
		t.reader.cancel()
	}
}

// lastReader returns the tap's reader if that has no one left to read for.
func (t *tap) lastReader() *reader {
	timeline := &t.run.job.execution.timeline
	timeline.Lock()
	defer timeline.Unlock()
	if t.reader == nil || !t.reader.deserted() {
		return nil
	}
	return t.reader
}

// adopt asks a connector's source about itself once, so that none of its code runs with the timeline locked.
func (o *openSource) adopt(source connectors.Source) {
	o.source, o.Mode, o.Bounded, o.origin = source, source.Mode()|changelog.Append, source.Bounded(), o.identity()
	if backlogged, ok := source.(connectors.Backlogged); ok {
		o.backlog = backlogged.Backlog()
	}
	if shared, ok := source.(connectors.SharedSource); ok {
		o.origin = fmt.Sprintf("%q %q", o.table.Options["connector"], shared.Origin())
	}
}

// identity is equal for the sources that give the same rows.
func (o *openSource) identity() string { return fmt.Sprintf("%p %q %s", o.table, o.hinted, o.zone) }

// Launch starts reading for the materialized views that have been declared since the last call.
// They share a reader for each origin, so that all of them see the same commits.
func (e *Engine) Launch() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.launchReaders()
}

func (e *Engine) launchReaders() {
	type sharing struct {
		origin, position string
		job              *Job // nil for all views
		// A table that is read as one commit holds barriers back, so it would stall whatever shared its reader.
		alone *tap
	}
	e.timeline.Lock()
	defer e.timeline.Unlock()
	var launched []*reader
	readers := map[sharing]*reader{}
	for _, t := range e.unread {
		if t.closed || t.feed == nil {
			continue
		}
		key := sharing{origin: t.origin, position: t.position}
		if t.run.job.view == nil {
			key.job = t.run.job
		}
		if t.Whole {
			key.alone = t
		}
		if readers[key] == nil {
			readers[key] = e.newReader(t)
			launched = append(launched, readers[key])
		}
		readers[key].add(t)
	}
	e.unread = nil
	for _, r := range launched {
		r.settleColumns()
		e.running.Go(r.read)
	}
}

func (e *Engine) newReader(first *tap) *reader {
	x := first.run.job.execution
	r := &reader{
		timeline: &e.timeline, first: first, position: first.position, loading: true,
		retrier: x.retrier(), done: make(chan struct{}),
	}
	if first.run.job.checkpointed {
		r.checkpoints = e.checkpoints
	}
	r.ctx, r.cancel = context.WithCancel(e.ctx)
	return r
}

// readTable is one of the tables that a reader asks its connector for.
type readTable struct {
	*openSource
	columns []int
	fields  []changelog.Field // of those columns
	taps    []*tap
}

func (r *reader) add(t *tap) {
	t.reader, r.taps = r, append(r.taps, t)
	at := slices.IndexFunc(r.tables, func(table *readTable) bool { return table.identity() == t.identity() })
	if at < 0 {
		at, r.tables = len(r.tables), append(r.tables, &readTable{openSource: t.openSource})
	}
	table := r.tables[at]
	table.columns, table.taps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(table.columns, t.columns)))), append(table.taps, t)
}

func (r *reader) settleColumns() {
	for _, table := range r.tables {
		table.fields = fieldsAt(table.Fields, table.columns)
		for _, t := range table.taps {
			t.prepareNotNull()
			if len(t.columns) == len(table.columns) {
				continue
			}
			t.picked = make([]int, len(t.columns))
			for i, column := range t.columns {
				t.picked[i] = slices.Index(table.columns, column)
			}
		}
	}
}
