package view

import (
	"errors"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/vec"
)

// writer is the sink that holds each epoch back, and then shows it at once.
type writer struct {
	view    *View
	table   *table
	context *dataflow.Context

	held      []*vec.Batch
	heldBytes int
	epoch     int64 // the last that was shown
	// unmatched are reported once no lock is held, since the host's handler may read the view.
	unmatched []*vec.Batch
}

// NewWriter returns the operator that fills the view.
func (v *View) NewWriter(c *dataflow.Context) (dataflow.Operator, error) {
	w := &writer{view: v, table: v.status.Load().table, context: c}
	if c.Checkpointed() {
		w.table.track()
	}
	return w, nil
}

// Borrows implements [vec.Borrower]: the writer has a hold of its own until the epoch ends.
func (*writer) Borrows() vec.Borrowing { return true }

func (w *writer) Process(_ int, batch *vec.Batch) error {
	batch.Hold()
	w.held, w.heldBytes = append(w.held, batch), w.heldBytes+batch.Bytes()
	return nil
}

func (w *writer) EndEpoch() error {
	v, epoch, ctx := w.view, w.context.Epoch(), w.context.Lifetime()
	// A job that drains ends without a barrier, and one that has stopped may have lost rows.
	if epoch.Number <= w.epoch || ctx.Err() != nil {
		return ctx.Err()
	}
	w.epoch = epoch.Number
	readers := w.readers()
	for _, r := range readers {
		if err := r.feed.AwaitRoom(ctx); err != nil {
			return err
		}
		if r.first != 0 {
			r.recall(w.table)
		}
	}
	version := v.Version()
	changes, subscribers := w.apply(len(readers) > 0 || epoch.Number == dataflow.LastEpoch)
	if w.context.Saving() {
		v.checkpointed.Store(&versionMark{epoch.Number, v.Version()})
	}
	for _, row := range w.unmatched {
		w.context.Drop(dataflow.Unmatched, 0, row, 0)
	}
	w.unmatched = nil
	if !epoch.Loading && errors.Is(v.status.Load().err, ErrLoading) {
		v.setStatus(w.table, nil)
	}
	rows := sync.OnceValue(w.table.all)
	if slices.ContainsFunc(readers, func(r *reader) bool { return r.first != 0 && !r.feed.Resumed() }) {
		rows() // now, rather than with the timeline locked
	}
	w.passOn(epoch, version, rows, changes)
	if changes.Len > 0 {
		for _, s := range subscribers {
			_ = s.queue.Put(ctx, changes) // a subscriber's failure is its own, and its queue tells it
		}
	}
	if epoch.Number == dataflow.LastEpoch {
		v.endSubscriptions(nil)
	}
	return nil
}

// readers returns those that have joined by this epoch.
func (w *writer) readers() []*reader {
	w.view.timeline.Lock()
	defer w.view.timeline.Unlock()
	return w.readersLocked()
}

func (w *writer) readersLocked() []*reader {
	return slices.DeleteFunc(slices.Clone(w.view.readers), func(r *reader) bool { return r.first > w.epoch })
}

func (w *writer) apply(followed bool) (changes *vec.Batch, subscribers []*subscriber) {
	v := w.view
	if len(w.held) == 0 {
		return &vec.Batch{}, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	changes = w.table.apply(w.held, followed || len(v.subscribers) > 0, func(batch *vec.Batch, row int) {
		w.unmatched = append(w.unmatched, batch.Take([]int32{int32(row)}))
	})
	v.version.Add(1)
	for _, batch := range w.held {
		batch.Release()
	}
	clear(w.held)
	w.held, w.heldBytes = w.held[:0], 0
	return changes, v.subscribers
}

// passOn gives the epoch to the jobs and the snapshots that wait for it.
func (w *writer) passOn(epoch dataflow.Epoch, versionBefore int64, rows func() *vec.Batch, changes *vec.Batch) {
	v, last := w.view, epoch.Number == dataflow.LastEpoch
	v.timeline.Lock()
	defer v.timeline.Unlock()
	for _, r := range w.readersLocked() {
		if r.first != 0 {
			r.start(versionBefore, rows, changes)
		} else {
			r.push(changes)
		}
		switch err := v.status.Load().err; {
		case r.Once && err != nil:
			r.feed.Fail(err)
		case r.Once || last:
			r.feed.Complete()
		default:
			r.feed.Relay(epoch)
		}
	}
	v.appointments = slices.DeleteFunc(v.appointments, func(a *Appointment) bool {
		if a.epoch <= epoch.Number {
			a.keep(v.hold())
		}
		return a.epoch <= epoch.Number
	})
	if last {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.finished = true
	}
}

func (w *writer) StateSize() int { return w.table.rows }

func (w *writer) StateBytes() int { return w.table.bytes() + w.heldBytes }
