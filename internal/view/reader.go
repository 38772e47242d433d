package view

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Reading says how a job reads a view.
type Reading struct {
	Columns []int
	// Once ends the input after the rows of the job's first epoch.
	Once bool
	// Awaited means that other rows of the job wait for the view to load.
	Awaited bool
	// Version says where the view must be for a job that resumes, if that matters.
	Version func() (version int64, matters bool)
}

// reader is a job's subscription. It gets the view's epochs with their numbers,
// so that they line up with those of the job's other inputs.
type reader struct {
	Reading
	view  *View
	feed  *dataflow.Feed
	first int64 // the epoch that it starts with; zero once it has
	// retold holds the rows from before that epoch, until then, if the job wants them again.
	retold *vec.Batch
}

// Source returns a source of the view's rows, and then of their changes.
func (v *View) Source(reading Reading) dataflow.Source { return &reader{Reading: reading, view: v} }

func (r *reader) Bounded() bool { return r.Once }

// RetainsAll implements [dataflow.Retainer].
func (*reader) RetainsAll() bool { return true }

// recall must come before the table takes the reader's first epoch.
func (r *reader) recall(t *table) {
	if r.feed.Retelling() {
		r.retold = t.all()
	}
}

func (r *reader) Attach(feed *dataflow.Feed) {
	v, s := r.view, r.view.status.Load()
	switch r.feed = feed; {
	case s.table == nil:
		feed.Fail(s.err)
	case v.finished:
		r.recall(s.table)
		r.start(v.Version(), s.table.all, &vec.Batch{})
		feed.Complete()
	default:
		r.first, v.readers = feed.RelayFrom(v.job, r.Awaited), append(v.readers, r)
	}
}

func (r *reader) Detach() {
	r.view.readers = slices.DeleteFunc(r.view.readers, func(other *reader) bool { return other == r })
}

// start gives a new job all the rows, and one that resumes at a version just the changes since.
func (r *reader) start(version int64, rows func() *vec.Batch, changes *vec.Batch) {
	r.first = 0
	switch expected, matters := r.Version(); {
	case !r.feed.Resumed():
		r.push(rows())
	case !matters || expected == version:
		if r.retold != nil {
			r.feed.Retell(r.retold.Project(r.Columns))
			r.retold = nil
		}
		r.push(changes)
	default:
		r.feed.Fail(diag.Errorf(diag.ErrIncompatible, "the view %s has changed since this query's state was saved", diag.Quote(r.view.Name)))
	}
}

func (r *reader) push(batch *vec.Batch) {
	if batch.Len > 0 {
		r.feed.Push(batch.Project(r.Columns))
	}
}

// all returns every row of a table that is not being written.
func (t *table) all() *vec.Batch {
	rows, _ := t.newMoment().all() // only a released moment fails
	return rows
}
