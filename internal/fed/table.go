// Package fed holds the tables that have no connector, and are fed from Go or by INSERT.
package fed

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/timeattr"
)

// Table passes each write to the queries that read it, as one commit. It is safe for concurrent use.
type Table struct {
	Name   string
	Fields []changelog.Field
	Key    []int
	// Mode is the kinds of change that queries get from it.
	Mode changelog.Mode
	// EventTime is the column that has a WATERMARK, or nil.
	EventTime *changelog.Field
	// Memory counts its rows towards the engine's budget.
	Memory *dataflow.Share
	// Engine ends when the engine closes. That stops the jobs, so from then on no write is accepted.
	Engine context.Context

	timeline *dataflow.Timeline
	discards bool
	open     context.Context
	shut     context.CancelCauseFunc
	readers  atomic.Pointer[[]*reader] // replaced with the timeline locked, never changed in place

	// The timeline guards the rest.
	store     store // nil if it keeps no rows
	ended     bool
	dropped   bool
	refusal   error // why it takes no more writes
	sealed    error // why it takes no more from the host, though jobs may still write to it
	discarded int64
	watermark int64 // the latest that a writer has given
	version   int64
}

// New returns an empty table with the given options.
func New(name string, fields []changelog.Field, key []int, values map[string]string, clock timeattr.Clock, timeline *dataflow.Timeline) (*Table, error) {
	t := &Table{
		Name: name, Fields: fields, Key: key, Mode: changelog.Append,
		timeline: timeline, watermark: dataflow.BeforeAll, version: rand.Int64N(1 << 50),
	}
	t.open, t.shut = context.WithCancelCause(context.Background())
	t.readers.Store(new([]*reader))
	options := connectors.NewOptions(values)
	options.Lookup("connector")
	t.discards = options.Choice("unread-rows", "refuse", "discard") == "discard"
	if t.store = newStore(t, options, clock); key != nil {
		t.Mode = changelog.Retract
	}
	return t, options.Err()
}

// KeepsRows reports whether a new query starts from earlier writes.
func (t *Table) KeepsRows() bool { return t.store != nil }

// Version counts the table's commits from a random start, so that it tells one history from another.
// The timeline must be locked.
func (t *Table) Version() int64 { return t.version }

// AdvanceWatermark follows the writes so far with a watermark, unless an earlier call gave a later one.
func (t *Table) AdvanceWatermark(watermark int64) error {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	if err := cmp.Or(t.sealed, t.refusal); err != nil {
		return err
	}
	if watermark > t.watermark {
		t.watermark = watermark
		for _, r := range *t.readers.Load() {
			r.feed.PushWatermark(watermark)
		}
	}
	return nil
}

// Discarded returns how many rows were written while nothing read or kept them.
func (t *Table) Discarded() int64 {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	return t.discarded
}

// End completes the table's input for good. A second call does nothing.
func (t *Table) End() error {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	if t.ended {
		return nil
	}
	if err := cmp.Or(t.sealed, t.refusal); err != nil {
		return err
	}
	t.end()
	return nil
}

func (t *Table) end() {
	t.ended, t.refusal = true, diag.Errorf(diag.ErrClosed, "the input of the table %s has ended", diag.Quote(t.Name))
	t.shut(t.refusal)
	for _, r := range *t.readers.Load() {
		r.feed.Complete()
	}
}

// Ended reports whether the input is complete.
func (t *Table) Ended() bool {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	return t.ended
}

// Seal makes everything that the host does from now on fail with an error, or with nil, work again.
// The timeline must be locked.
func (t *Table) Seal(reason error) {
	if t.sealed = reason; errors.Is(reason, diag.ErrClosed) {
		t.shut(reason)
	}
}

// Lifetime returns a context that ends, with the reason as its cause, when the host can never write again.
func (t *Table) Lifetime() context.Context { return t.open }

// Drop makes every later write fail.
func (t *Table) Drop() {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	t.dropped, t.refusal = true, cmp.Or(t.refusal, diag.Errorf(diag.ErrClosed, "the table %s was dropped", diag.Quote(t.Name)))
	t.shut(t.refusal)
	t.Memory.Resize(0)
}

// Dropped reports whether [Table.Drop] has been called.
func (t *Table) Dropped() bool {
	t.timeline.Lock()
	defer t.timeline.Unlock()
	return t.dropped
}
