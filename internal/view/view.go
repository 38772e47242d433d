// Package view keeps the rows of a materialized view, for readers on any goroutine and for the jobs built on it.
package view

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// ErrLoading is the class of error for reading a view that has not caught up with its inputs.
var ErrLoading = errors.New("still loading")

// View is a table that a job keeps up, and that moves from one true answer to the next. It is safe for concurrent use.
type View struct {
	Name   string
	Fields []changelog.Field
	// Key holds the positions of the columns that identify a row, in sort order. It is nil if none do.
	Key []int
	// Mode is the kinds of change that its readers get.
	Mode changelog.Mode

	sortFields   []changelog.Field
	timeline     *dataflow.Timeline
	status       atomic.Pointer[status]
	version      atomic.Int64
	checkpointed atomic.Pointer[versionMark]

	mu          sync.Mutex // held while an epoch is applied
	subscribers []*subscriber
	finished    bool // written with the timeline locked too

	// The timeline guards these.
	job          *dataflow.Job
	readers      []*reader
	appointments []*Appointment
}

// status is replaced, never changed.
type status struct {
	table    *table
	err      error // why the table cannot be read
	replaced chan struct{}
}

// New returns a view that is loading.
func New(name string, fields []changelog.Field, key []int, mode changelog.Mode, timeline *dataflow.Timeline) *View {
	v := &View{Name: name, Fields: fields, Key: key, Mode: mode, timeline: timeline}
	v.status.Store(&status{replaced: make(chan struct{})})
	v.Reset()
	v.sortFields = v.status.Load().table.keyFields()
	return v
}

func (v *View) setStatus(t *table, err error) {
	close(v.status.Swap(&status{t, err, make(chan struct{})}).replaced)
}

// Reset empties a view whose job has ended, so that another can fill it.
func (v *View) Reset() {
	v.version.Store(rand.Int64N(1 << 50))
	v.timeline.Lock()
	defer v.timeline.Unlock()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.finished, v.job = false, nil
	v.setStatus(newTable(v.Fields, v.Key), diag.Errorf(ErrLoading, "the view %s is still loading; wait for it with Ready", diag.Quote(v.Name)))
}

// SortFields describes the columns that order the view: those of its key, or else all.
func (v *View) SortFields() []changelog.Field { return v.sortFields }

// KeepBy names the job that fills the view. The timeline must be locked.
func (v *View) KeepBy(job *dataflow.Job) { v.job = job }

// Finished reports whether all of the view's input has come.
func (v *View) Finished() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.finished
}

// Version counts the view's changes from a random start, so that it tells one history from another.
func (v *View) Version() int64 { return v.version.Load() }

// SetVersion is for a view that is being restored.
func (v *View) SetVersion(version int64) { v.version.Store(version) }

// Stop makes every read fail from now on, and ends the subscriptions and the jobs that follow the view.
// With inOrder, that is no error for the subscriptions, and the jobs go on until they are drained. The view's own job must have ended.
func (v *View) Stop(reason error, inOrder bool) {
	v.setStatus(nil, reason)
	v.Interrupt(reason, inOrder)
}

// Interrupt is [View.Stop] for those who follow the view, and leaves the rest as it is.
func (v *View) Interrupt(reason error, inOrder bool) {
	v.timeline.Lock()
	for _, r := range slices.Clone(v.readers) {
		if inOrder && r.first == 0 {
			r.feed.EndRelay()
		} else {
			r.feed.Fail(reason)
		}
	}
	for _, a := range v.appointments {
		a.keep(nil, reason)
	}
	v.appointments = nil
	v.timeline.Unlock()
	if inOrder {
		reason = nil
	}
	v.endSubscriptions(reason)
}

// Ready returns when the view has caught up with its inputs, or with the reason why it never will.
func (v *View) Ready(ctx context.Context) error {
	for {
		s := v.status.Load()
		if !errors.Is(s.err, ErrLoading) {
			return s.err
		}
		select {
		case <-s.replaced:
		case <-ctx.Done():
			return fmt.Errorf("the view %s is still loading: %w", diag.Quote(v.Name), context.Cause(ctx))
		}
	}
}

// Get returns the row of a key, or nil.
func (v *View) Get(key []vec.Value) (*vec.Batch, error) {
	s := v.status.Load()
	if s.err != nil {
		return nil, s.err
	}
	return s.table.get(key, nil)
}

// Scan is [Moment.Scan] of the moment when the loop starts.
func (v *View) Scan(r Range) iter.Seq2[*vec.Batch, error] {
	return func(yield func(*vec.Batch, error) bool) {
		m, err := v.hold()
		if err != nil {
			yield(nil, err)
			return
		}
		defer m.Release()
		m.Scan(r)(yield)
	}
}

func (v *View) hold() (*Moment, error) {
	s := v.status.Load()
	if s.err != nil {
		return nil, s.err
	}
	return s.table.hold(), nil
}

// Appointment is the promise of a view's moment at the end of an epoch.
type Appointment struct {
	view   *View
	epoch  int64
	kept   chan struct{}
	moment *Moment
	err    error
}

// Appoint asks for the moment after the present commit. The timeline must be locked.
func (v *View) Appoint() *Appointment {
	a := &Appointment{view: v, kept: make(chan struct{})}
	if v.finished || v.status.Load().table == nil || v.job == nil {
		a.keep(v.hold())
	} else {
		a.epoch, v.appointments = v.job.EndEpoch(), append(v.appointments, a)
	}
	return a
}

func (a *Appointment) keep(moment *Moment, err error) {
	a.moment, a.err = moment, err
	close(a.kept)
}

// Await returns the moment, which lasts until [Appointment.Cancel].
func (a *Appointment) Await(ctx context.Context) (*Moment, error) {
	select {
	case <-a.kept:
		return a.moment, a.err
	case <-ctx.Done():
		return nil, fmt.Errorf("the snapshot is waiting for the view %s: %w", diag.Quote(a.view.Name), context.Cause(ctx))
	}
}

// Cancel gives up the appointment, or releases its moment.
func (a *Appointment) Cancel() {
	v := a.view
	v.timeline.Lock()
	v.appointments = slices.DeleteFunc(v.appointments, func(other *Appointment) bool { return other == a })
	v.timeline.Unlock()
	if a.moment != nil {
		a.moment.Release()
	}
}
