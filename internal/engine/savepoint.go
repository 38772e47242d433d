package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/view"
	"github.com/freshet-sql/freshet/sql"
	"github.com/freshet-sql/freshet/storage"
)

// Savepoint takes a checkpoint, and copies it to an empty storage.
// The copy has none of the sinks' transactions, which belong to this storage, so those are published first.
func (e *Engine) Savepoint(ctx context.Context, to storage.Storage) error {
	if err := e.AwaitDurable(ctx, true); err != nil {
		return err
	}
	ctx, cancel := e.untilClosed(ctx)
	defer cancel()
	c := e.startedCheckpoints()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for a checkpoint: %w", context.Cause(ctx))
	}
	if err := e.publishAll(ctx); err != nil {
		return err
	}
	if err := c.store.Export(ctx, to, isSink); err != nil {
		return cmp.Or(context.Cause(e.ctx), err)
	}
	return nil
}

// publishAll returns when the sinks have published what the newest checkpoint holds. No other may be taken meanwhile.
func (e *Engine) publishAll(ctx context.Context) error {
	e.mu.Lock()
	running := map[checkpoint.Name]*run{}
	for _, job := range e.jobs {
		if r := job.run.Load(); job.checkpointed && r.started {
			running[job.stateName()] = r
		}
	}
	store := e.checkpoints.store
	e.mu.Unlock()
	defer e.liftLimits()()
	for _, owner := range store.Owners() {
		var err error
		if r := running[owner.Name]; r != nil {
			err = r.flow.AwaitPublished(ctx)
		} else {
			err = checkPublished(ctx, store, owner)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", owner.Name.Name, err)
		}
	}
	return nil
}

func isSink(_ checkpoint.Name, operator checkpoint.Operator) bool {
	return operator.Shape.Kind == sinkKind
}

func checkPublished(ctx context.Context, store *checkpoint.Store, owner checkpoint.Owner) error {
	for _, operator := range owner.Operators {
		if !isSink(owner.Name, operator) {
			continue
		}
		err := store.Read(ctx, owner.Name, operator.Shape.ID, func([]saved.Entry) error {
			return diag.Errorf(diag.ErrInvalid, "the job did not stop in good order, so its sinks may have rows left to publish; run it again first")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CopySavepoint makes a savepoint of the newest checkpoint of an engine that has been shut down.
func CopySavepoint(ctx context.Context, from, to storage.Storage) (err error) {
	store, err := checkpoint.Open(ctx, from, checkpoint.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	for _, owner := range store.Owners() {
		if err := checkPublished(ctx, store, owner); err != nil {
			return fmt.Errorf("%s: %w", owner.Name.Name, err)
		}
	}
	return store.Export(ctx, to, isSink)
}

// importSavepoint makes a savepoint the newest checkpoint, unless an earlier start has done so.
func (c *checkpoints) importSavepoint(ctx context.Context, into *checkpoint.Store) (err error) {
	if c.savepoint == nil {
		return nil
	}
	from, err := checkpoint.Open(ctx, c.savepoint, checkpoint.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	if into.Imported(from) {
		return nil
	}
	for _, owner := range from.Owners() {
		if err := checkPublished(ctx, from, owner); err != nil {
			return fmt.Errorf("%s: %w", owner.Name.Name, err)
		}
	}
	return into.Import(ctx, from)
}

// LoadViews declares the materialized views of a savepoint or checkpoint, with the rows that they had. Nothing keeps them up.
func (e *Engine) LoadViews(ctx context.Context, from storage.Storage) (err error) {
	store, err := checkpoint.Open(ctx, from, checkpoint.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, owner := range store.Owners() {
		for _, operator := range owner.Operators {
			if owner.Kind != checkpoint.View || operator.Shape.Kind != rowsKind {
				continue
			}
			if err := e.loadView(ctx, store, owner.Name, &operator.Shape); err != nil {
				return fmt.Errorf("the view %s: %w", diag.Quote(owner.Name.Name), err)
			}
		}
	}
	return nil
}

func (e *Engine) loadView(ctx context.Context, store *checkpoint.Store, name checkpoint.Name, shape *saved.Shape) error {
	table, key, err := tableOf(shape)
	if err != nil {
		return err
	}
	table.Name = catalog.Name{Database: catalog.DefaultDatabase, Object: name.Name}
	if database, object, ok := strings.Cut(name.Name, "."); ok {
		table.Name = catalog.Name{Database: database, Object: object}
	}
	table.Materialized = &catalog.View{Header: table.Header, Fields: table.Readable().Fields()}
	v := &View{View: view.NewFixed(name.Name, table.Materialized.Fields, key, &e.timeline), memory: e.budget.NewShare()}
	if err := restoreFrom(ctx, store, name, shape.ID, v.Load); err != nil {
		return err
	}
	if !e.catalog.HasDatabase(table.Name.Database) {
		e.catalog.AddDatabase(table.Name.Database)
	}
	e.views[table] = v
	e.catalog.Put(table)
	return nil
}

// tableOf undoes [rowsShape].
func tableOf(shape *saved.Shape) (table *catalog.Table, key []int, err error) {
	var columns []string
	for _, column := range shape.Added {
		columns = append(columns, quote.Name(column.Name)+" "+column.Type)
	}
	script, err := sql.Parse(diag.NewScript("CREATE TABLE t " + block(columns)))
	if err != nil || len(script.Statements) != 1 {
		return nil, nil, diag.Errorf(diag.ErrCorrupt, "its columns cannot be read: %w", errors.Join(saved.ErrMalformed, err))
	}
	table = &catalog.Table{Columns: script.Statements[0].(*ast.CreateTable).Columns}
	key, err = keyOf(shape)
	for _, position := range key {
		table.PrimaryKey = append(table.PrimaryKey, table.Columns[position].Name.Text)
	}
	return table, key, err
}

// keyOf returns the positions of the key of some rows, or nil if they have none.
func keyOf(shape *saved.Shape) (key []int, err error) {
	if shape.Traits["key"] == noKey {
		return nil, nil
	}
	key = []int{}
	for text := range strings.FieldsSeq(shape.Traits["key"]) {
		position, err := strconv.ParseUint(text, 10, 16)
		if err != nil || int(position) >= len(shape.Added) {
			return nil, diag.Errorf(diag.ErrCorrupt, "its key cannot be read: %w", saved.ErrMalformed)
		}
		key = append(key, int(position))
	}
	return key, nil
}
