package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/settings"
)

// writersName owns the positions that the host's writers have committed.
var writersName = checkpoint.Name{Kind: checkpoint.Writers, Name: "positions"}

// Start restores all that has been declared, and runs it. expected names the state that will be claimed later.
// With checkpoints off, or a second time, it does nothing. If restoring fails, the engine is closed.
func (e *Engine) Start(ctx context.Context, expected ...checkpoint.Name) error {
	e.mu.Lock()
	c := e.checkpoints
	e.mu.Unlock()
	if e.closing.Load() {
		return errClosed
	}
	if c == nil || e.startedCheckpoints() != nil {
		return nil
	}
	ctx, cancel := e.untilClosed(ctx)
	defer cancel()
	store, err := checkpoint.Open(ctx, c.storage, checkpoint.Options{Wait: c.WaitForLock, Retain: c.Retained, Logger: e.config.Logger})
	if err != nil {
		return err
	}
	if broken, err := e.startFrom(ctx, c, store, expected); err != nil {
		if broken {
			e.Close()
		}
		return errors.Join(err, store.Close())
	}
	return nil
}

// untilClosed returns a context that also ends when the engine closes.
func (e *Engine) untilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(e.ctx, func() { cancel(errClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

func (e *Engine) startFrom(ctx context.Context, c *checkpoints, store *checkpoint.Store, expected []checkpoint.Name) (broken bool, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Load() || e.checkpoints != c {
		return false, errClosed
	}
	if err := c.importSavepoint(ctx, store); err != nil {
		return false, err
	}
	for name := range c.dropped {
		store.Drop(name)
	}
	if err := e.checkClaims(store, expected); err != nil && !c.IgnoreUnclaimed {
		return false, err
	}
	c.store = store
	c.counter.Store(store.Counter())
	c.expect(expected, e.jobs)
	for _, table := range e.fed {
		if err := e.restoreTable(ctx, table, e.mismatches[table]); err != nil {
			e.cancel(err)
			return true, err
		}
	}
	if err := e.startJobs(ctx, e.waiting()...); err != nil {
		e.cancel(err)
		return true, err
	}
	writers, _ := store.Owner(writersName)
	maps.Copy(e.positions, writers.Positions) // no one touches them while the engine is sealed
	e.seal(nil)
	e.launchReaders()
	e.running.Go(func() { e.keepCheckpointing(c) })
	return false, nil
}

// checkClaims refuses state that nothing has been declared for, since its rows would be ignored.
func (e *Engine) checkClaims(store *checkpoint.Store, expected []checkpoint.Name) error {
	claimed := map[checkpoint.Name]bool{writersName: true}
	for _, name := range expected {
		claimed[name] = true
	}
	for _, table := range e.fed {
		claimed[tableName(table)] = true
	}
	for _, job := range e.jobs {
		claimed[job.stateName()] = job.checkpointed
	}
	var unclaimed, drops []string
	for _, owner := range store.Owners() {
		if !claimed[owner.Name] {
			unclaimed = append(unclaimed, fmt.Sprintf("the %s %s", owner.Kind, diag.Quote(owner.Name.Name)))
			drops = append(drops, dropStatement(owner.Name))
		}
	}
	if unclaimed == nil {
		return nil
	}
	return diag.Errorf(diag.ErrIncompatible, "the checkpoint has state that nothing claims, of %s; declare each before the start, or discard its state with %s",
		strings.Join(unclaimed, ", "), strings.Join(drops, "; "))
}

func dropStatement(name checkpoint.Name) string {
	if name.Kind == checkpoint.Job {
		return "DROP JOB IF EXISTS " + quote.Text(name.Name)
	}
	kind := map[checkpoint.Kind]string{checkpoint.View: "MATERIALIZED VIEW", checkpoint.Table: "TABLE"}[name.Kind]
	return fmt.Sprintf("DROP %s IF EXISTS %s", kind, strings.ReplaceAll(quote.Name(name.Name), ".", "`.`"))
}

func tableName(table *fed.Table) checkpoint.Name {
	return checkpoint.Name{Kind: checkpoint.Table, Name: table.Name}
}

func tableShape(table *fed.Table) saved.Shape {
	shape := rowsShape(table.Fields, table.Key)
	shape.Traits["way of keeping rows"] = table.Keeping()
	return shape
}

// restoreTable readies a new table for checkpoints, and gives it the state of its name.
func (e *Engine) restoreTable(ctx context.Context, table *fed.Table, onMismatch settings.OnMismatch) error {
	store, name := e.checkpoints.store, tableName(table)
	table.Track()
	owner, found := store.Owner(name)
	if !found || len(owner.Operators) != 1 {
		return nil
	}
	rows := owner.Operators[0]
	if err := saved.Match([]*saved.Shape{&rows.Shape}, []*saved.Shape{new(tableShape(table))}, false); err != nil {
		return e.refuseOrForget(name, err, onMismatch)
	}
	marks := fed.Marks{Version: owner.Version, Watermark: rows.Watermark, Ended: owner.Ended}
	return diag.InTable(table.Name, restoreFrom(ctx, store, name, rows.Shape.ID, func(entries saved.Entries) error { return table.Restore(marks, entries) }))
}

// restoreFrom passes an operator's entries to restore, and returns the error of either side.
func restoreFrom(ctx context.Context, store *checkpoint.Store, name checkpoint.Name, id string, restore func(saved.Entries) error) error {
	var readErr error
	stopped := errors.New("no more entries are wanted")
	err := restore(func(yield func([]saved.Entry) bool) {
		readErr = store.Read(ctx, name, id, func(run []saved.Entry) error {
			if !yield(run) {
				return stopped
			}
			return nil
		})
	})
	if readErr != nil && !errors.Is(readErr, stopped) {
		return readErr
	}
	return asCorrupt(err)
}

func asCorrupt(err error) error {
	if errors.Is(err, saved.ErrMalformed) {
		return diag.Errorf(diag.ErrCorrupt, "%w", err)
	}
	return err
}

// refuseOrForget deals with state that does not fit what now has its name.
func (e *Engine) refuseOrForget(name checkpoint.Name, mismatch error, onMismatch settings.OnMismatch) error {
	if !onMismatch.StartAfresh {
		return fmt.Errorf("the %s %s cannot go on from its checkpoint: %w. To discard its state, give it the setting '%s' = 'start-afresh'",
			name.Kind, diag.Quote(name.Name), mismatch, settings.OnMismatchKey)
	}
	e.config.Logger.Warn("freshet is discarding state that no longer fits", string(name.Kind), name.Name, "because", mismatch)
	e.checkpoints.writing.Lock()
	defer e.checkpoints.writing.Unlock()
	e.checkpoints.store.Drop(name)
	return nil
}

func sorted[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
