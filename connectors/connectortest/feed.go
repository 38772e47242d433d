package connectortest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// feed records what a source emits, and holds it to its contract.
type feed struct {
	ctx    context.Context
	stop   context.CancelFunc
	mode   changelog.Mode
	fields []changelog.Field
	// enough is the number of changes at which the feed stops a source that has caught up, or is negative.
	enough     int
	backlogged bool
	// interrupt stops the source at its first rows.
	interrupt bool

	position string
	changes  []change
	batches  []connectors.Batch
	marks    []mark
	caughtUp bool
	fault    error
}

// mark is a position, and the number of changes before it.
type mark struct {
	position string
	changes  int
}

// read runs a source until it ends. One that has no end is stopped once it has given a number of changes.
func (t *trial) read(source connectors.Source, columns []int, f *feed) error {
	f.ctx, f.stop = context.WithCancel(t.ctx)
	defer f.stop()
	f.mode, f.fields = source.Mode()|changelog.Append, t.batch(columns, nil).Fields()
	backlogged, ok := source.(connectors.Backlogged)
	if f.backlogged = ok && backlogged.Backlog() != connectors.NoBacklog; source.Bounded() {
		f.enough = -1
	}
	if f.enough == 0 && !f.backlogged {
		return nil
	}
	err := source.Read(f.ctx, slices.Clone(columns), f)
	switch {
	case f.fault != nil || f.ctx.Err() != nil:
		return cmp.Or(f.fault, f.checkUnchanged())
	case err != nil:
		return err
	case !source.Bounded():
		return errors.New("the source has ended, though it says that it is not bounded")
	case f.backlogged && !f.caughtUp:
		return errors.New("the source declares a backlog, and has not called CaughtUp")
	}
	return f.checkUnchanged()
}

func (f *feed) checkUnchanged() error {
	var now []change
	for _, batch := range f.batches {
		now = append(now, changesOf(batch)...)
	}
	if !slices.EqualFunc(now, f.changes, func(a, b change) bool { return a.Kind == b.Kind && slices.Equal(a.Row, b.Row) }) {
		return errors.New("a batch was changed after it had been emitted")
	}
	return nil
}

func (f *feed) Position() string                  { return f.position }
func (f *feed) Emit(batch connectors.Batch) error { return f.EmitAt("", batch) }

func (f *feed) EmitAt(position string, batches ...connectors.Batch) error {
	if err := cmp.Or(f.fault, f.ctx.Err()); err != nil {
		return err
	}
	if len(batches) > 1 {
		f.fail(fmt.Errorf("the source gave %d batches for one table", len(batches)))
	}
	for _, batch := range batches {
		if !isZero(batch) {
			f.take(batch)
		}
	}
	if position != "" {
		f.position, f.marks = position, append(f.marks, mark{position, len(f.changes)})
	}
	f.stopIfDone()
	return f.fault
}

func (f *feed) take(batch connectors.Batch) {
	if batch.Len() == 0 {
		return
	}
	if err := checkFields(batch, f.fields); err != nil {
		f.fail(err)
		return
	}
	changes := changesOf(batch)
	for _, c := range changes {
		if !f.mode.Has(c.Kind) {
			f.fail(fmt.Errorf("the source gave a %v, though it declares the mode [%v]", c.Kind, f.mode))
		}
	}
	f.changes, f.batches = append(f.changes, changes...), append(f.batches, batch)
}

func isZero(batch connectors.Batch) bool { return vec.Handle(batch).Batch() == nil }

func checkFields(batch connectors.Batch, want []changelog.Field) error {
	if !slices.EqualFunc(batch.Fields(), want, func(a, b changelog.Field) bool { return a.Type.Equal(b.Type) }) {
		return fmt.Errorf("a batch has the columns %v, where %v were asked for", batch.Fields(), want)
	}
	return nil
}

func (f *feed) stopIfDone() {
	if f.interrupt && len(f.changes) > 0 || f.enough >= 0 && len(f.changes) >= f.enough && (f.caughtUp || !f.backlogged) {
		f.stop()
	}
}

func (f *feed) fail(err error) {
	f.fault = cmp.Or(f.fault, err)
	f.stop()
}

func (f *feed) CaughtUp() {
	f.caughtUp = true
	f.stopIfDone()
}

func (f *feed) Reject(reason error) {
	f.fail(fmt.Errorf("the source rejected a sound record: %w", reason))
}

func (f *feed) Partition(number int) {
	if number < 0 {
		f.fail(errors.New("the source gave a negative partition number"))
	}
}

func (f *feed) EndPartition(number int) { f.Partition(number) }
