package fed

import (
	"cmp"
	"context"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Origin says who writes.
type Origin uint8

// The origins of a write.
const (
	FromHost Origin = iota
	FromJob
)

// Write is some changes to a table.
type Write struct {
	Table *Table
	Batch *vec.Batch
	// lent means that the writer will use the batch again.
	lent bool
}

// Commit applies writes to different tables at one moment, once every reader has room for them.
// After an error, none was applied. If also is not nil, it runs as part of the commit, which it can still refuse.
func Commit(ctx context.Context, timeline *dataflow.Timeline, origin Origin, also func() error, writes ...Write) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, w := range writes {
		for _, r := range *w.Table.readers.Load() {
			if err := r.feed.AwaitRoom(ctx); err != nil {
				return err
			}
		}
	}
	timeline.Lock()
	defer timeline.Unlock()
	for _, w := range writes {
		if err := w.Table.check(w.Batch, origin); err != nil {
			return err
		}
	}
	if also != nil {
		if err := also(); err != nil {
			return err
		}
	}
	for _, w := range writes {
		w.Table.apply(w.Batch, w.lent)
	}
	return nil
}

// Write commits one batch from the host.
func (t *Table) Write(ctx context.Context, batch *vec.Batch) error {
	return Commit(ctx, t.timeline, FromHost, nil, Write{Table: t, Batch: batch})
}

// WriteCopy is [Table.Write] for a few inserts whose batch stays the caller's. The table must keep no rows.
func (t *Table) WriteCopy(ctx context.Context, inserts *vec.Batch) error {
	return Commit(ctx, t.timeline, FromHost, nil, Write{Table: t, Batch: inserts, lent: true})
}

func (t *Table) check(batch *vec.Batch, origin Origin) error {
	switch {
	case t.Mode == changelog.Append && slices.ContainsFunc(batch.Kinds, func(k changelog.Kind) bool { return k != changelog.Insert }):
		return diag.Errorf(diag.ErrInvalid, "the table %s takes only inserts; to update or delete rows, give it a primary key or the option '%s' = '%s'",
			diag.Quote(t.Name), modeOption, changelog.Retract)
	case t.Engine.Err() != nil:
		return context.Cause(t.Engine)
	case t.sealed != nil && origin == FromHost:
		return t.sealed
	case t.refusal != nil || batch.Len == 0:
		return t.refusal
	case t.store != nil:
		return cmp.Or(t.store.check(batch), t.admit(batch))
	case t.discards || len(*t.readers.Load()) > 0:
		return nil
	}
	return diag.Errorf(diag.ErrInvalid, "no running query reads the table %s, and it keeps no rows; start the query first, "+
		"or give the table a primary key, a 'retention' option, or 'unread-rows' = 'discard'", diag.Quote(t.Name))
}

func (t *Table) apply(batch *vec.Batch, lent bool) {
	readers := *t.readers.Load()
	switch {
	case batch.Len == 0:
		return
	case t.store != nil:
		batch = t.store.apply(batch)
		t.account()
	case len(readers) == 0:
		t.discarded += int64(batch.Len)
	}
	t.version++
	for _, r := range readers {
		if lent {
			r.feed.PushCopy(batch, r.columns)
		} else {
			r.push(batch)
		}
	}
}
