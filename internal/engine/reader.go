package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// reader runs a connector's source for some taps. As its [connectors.Feed] it holds
// the source to its contract, since the plans rely on that.
type reader struct {
	timeline    *dataflow.Timeline
	checkpoints *checkpoints // nil unless its positions go into them
	retrier     retrier
	first       *tap
	taps        []*tap
	tables      []*readTable
	ctx         context.Context
	cancel      context.CancelFunc
	done        chan struct{}
	fault       error

	// The reader's goroutine writes these with the timeline locked.
	position string
	loose    bool // rows have come since the position
	emitted  bool
	loading  bool
	holding  bool // the watermarks, for a snapshot
}

func (r *reader) read() {
	defer close(r.done)
	defer r.cancel()
	r.begin()
	diag.Conclude(r.readAndRetry, r.end)
}

func (r *reader) readAndRetry() error {
	return r.retrier.do(r.ctx, "reading the table "+diag.Quote(r.first.Name), func() error {
		err := diag.Contain(r.readOnce)
		if r.fault != nil || err != nil && r.loose {
			// Reading again would repeat the rows that have no position.
			return permanent{cmp.Or(err, r.fault)}
		}
		return err
	})
}

func (r *reader) end(err error) {
	// A source may return nil when it is told to stop, which does not make its input complete.
	if r.ctx.Err() != nil {
		return
	}
	r.each(func(t *tap) {
		if err != nil {
			t.feed.Fail(outside{diag.InTable(t.Name, err)})
		} else if !t.closed {
			t.finished = true
			t.feed.Complete()
		}
	})
	r.checkpoints.nudge()
}

func (r *reader) begin() {
	r.first.feed.JoinAlignment()
	r.each(func(t *tap) {
		if r.holding = r.position == "" && r.first.backlog == connectors.Snapshot; r.holding {
			t.feed.Partition(dataflow.Backlog)
			t.feed.Partition(0)
		}
	})
}

func (r *reader) readOnce() error {
	shared, ok := r.first.source.(connectors.SharedSource)
	if !ok {
		return r.tables[0].filtered().Read(r.ctx, slices.Clone(r.tables[0].columns), r)
	}
	tables := make([]connectors.SharedTable, len(r.tables))
	for i, table := range r.tables {
		tables[i] = connectors.SharedTable{Source: table.filtered(), Columns: slices.Clone(table.columns)}
	}
	return shared.ReadShared(r.ctx, tables, r)
}

// each does something to every tap, as one commit.
func (r *reader) each(do func(*tap)) {
	r.timeline.Lock()
	defer r.timeline.Unlock()
	for _, t := range r.taps {
		do(t)
	}
}

func (r *reader) deserted() bool {
	return !slices.ContainsFunc(r.taps, func(t *tap) bool { return !t.closed })
}

// betweenPositions reports whether a restart would read again rows that no position accounts for.
// A source that has only new rows to give would not.
func (r *reader) betweenPositions() bool {
	return r.loose && (r.first.Source.Bounded || r.loading && r.first.backlog != connectors.NoBacklog) || r.holding
}

// canReplay reports whether all that it has emitted can be read again.
func (r *reader) canReplay() bool {
	return !r.loose || r.first.Source.Bounded && r.position != "" || r.holding
}

func (r *reader) Position() string { return r.position }

func (r *reader) Emit(batch connectors.Batch) error { return r.EmitAt("", batch) }

func (r *reader) EmitAt(position string, batches ...connectors.Batch) error {
	if r.fault == nil {
		r.fault = r.emit(position, batches)
	}
	return r.fault
}

func (r *reader) emit(position string, batches []connectors.Batch) error {
	if len(batches) > 0 && len(batches) != len(r.tables) {
		return fmt.Errorf("its connector gave %d batches for %d tables", len(batches), len(r.tables))
	}
	var pushes []push
	for i, b := range batches {
		batch := vec.Handle(b).Batch()
		if batch == nil || batch.Len == 0 {
			continue
		}
		if err := r.tables[i].check(batch, b.Fields()); err != nil {
			return err
		}
		for _, t := range r.tables[i].taps {
			fitted, err := r.fit(t, batch)
			if err != nil {
				return err
			}
			pushes = append(pushes, push{t.feed, fitted})
		}
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.commit(position, pushes)
	return nil
}

type push struct {
	feed  *dataflow.Feed
	batch *vec.Batch
}

// fit returns a tap's part of a batch, once it has room for it.
func (r *reader) fit(t *tap, batch *vec.Batch) (*vec.Batch, error) {
	if t.picked != nil {
		batch = batch.Project(t.picked)
	}
	batch, err := t.notNull.enforce(batch)
	switch {
	case err != nil && slices.ContainsFunc(r.taps, func(other *tap) bool { return other.run != t.run }):
		// The other views may not read that column. This one shows nothing more once it is cancelled.
		t.run.flow.Cancel(diag.InTable(t.Name, err))
		return &vec.Batch{}, nil
	case err != nil:
		return nil, err
	case len(r.taps) > 1:
		return batch, t.feed.AwaitRoom(r.ctx)
	}
	return batch, t.feed.AwaitTurn(r.ctx, t.maxDrift)
}

func (r *reader) commit(position string, pushes []push) {
	r.timeline.Lock()
	heldBack := r.betweenPositions()
	for _, p := range pushes {
		p.feed.Push(p.batch)
	}
	r.emitted, r.loose = r.emitted || len(pushes) > 0, position == "" && (r.loose || len(pushes) > 0)
	if position != "" && r.position == "" && !r.emitted {
		for _, t := range r.taps {
			t.start = position
		}
	}
	r.position = cmp.Or(position, r.position)
	r.timeline.Unlock()
	if position == "" {
		return
	}
	r.retrier.progress()
	if r.checkpoints == nil {
		r.confirm(position)
	} else if heldBack {
		r.checkpoints.nudge()
	}
}

func (r *reader) confirm(position string) {
	if confirmer, ok := r.first.source.(connectors.Confirmer); ok {
		confirmer.Confirm(position)
	}
}

func (table *readTable) check(batch *vec.Batch, fields []changelog.Field) error {
	if err := checkFields(fields, table.fields); err != nil {
		return err
	}
	for _, kind := range batch.Kinds {
		if !table.Mode.Has(kind) {
			return fmt.Errorf("its connector gave a %s, though it declares the mode [%s]", kind, table.Mode)
		}
	}
	return nil
}

func checkFields(given, wanted []changelog.Field) error {
	if len(given) != len(wanted) {
		return fmt.Errorf("its connector gave %d columns where %d were asked for", len(given), len(wanted))
	}
	for i, want := range wanted {
		if !given[i].Type.Equal(want.Type) {
			return fmt.Errorf("its connector gave a %s for the %s column %s", given[i].Type, want.Type, diag.Quote(want.Name))
		}
	}
	return nil
}

func (r *reader) CaughtUp() {
	holding := r.holding
	r.each(func(t *tap) {
		if r.loading, r.holding = false, false; holding {
			t.feed.EndPartition(dataflow.Backlog)
		}
		t.feed.SetLoading(false)
	})
	r.checkpoints.nudge()
}

func (r *reader) Partition(number int) { r.partition(number, (*dataflow.Feed).Partition) }

func (r *reader) EndPartition(number int) { r.partition(number, (*dataflow.Feed).EndPartition) }

func (r *reader) partition(number int, tell func(*dataflow.Feed, int)) {
	if number < 0 {
		r.fault = cmp.Or(r.fault, errors.New("its connector gave a negative partition number"))
		return
	}
	r.each(func(t *tap) { tell(t.feed, number) })
}

func (r *reader) Reject(reason error) {
	for _, t := range r.taps {
		t.feed.Reject(reason)
	}
}
