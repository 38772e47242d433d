package freshet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Tx gathers writes to any of an engine's tables, and commits them as one: no view shows some of them without
// the rest. Write to it through [Writer.In]. It holds no lock, and one that is never committed has no effect.
// It is safe for concurrent use.
type Tx struct {
	engine *engine.Engine

	mu        sync.Mutex
	tables    []*fed.Table
	batches   map[*fed.Table][]*vec.Batch
	positions map[string]string
	err       error
}

var errTxOver = diag.Errorf(diag.ErrClosed, "the transaction has been committed")

// Begin starts a transaction.
func (e *Engine) Begin() *Tx {
	return &Tx{engine: e.core, batches: map[*fed.Table][]*vec.Batch{}, positions: map[string]string{}}
}

// In returns a writer whose rows wait for the transaction's commit. If one of its calls fails, so will that.
func (w *Writer[T]) In(tx *Tx) *Writer[T] {
	inside := *w
	inside.tx = tx
	return &inside
}

func (tx *Tx) add(of *engine.Engine, table *fed.Table, batch *vec.Batch, err error) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err == nil && of != tx.engine {
		err = diag.Errorf(diag.ErrInvalid, "the table %s and the transaction are of different engines", diag.Quote(table.Name))
	}
	if err != nil {
		tx.err = cmp.Or(tx.err, fmt.Errorf("a write of the transaction has failed: %w", err))
		return err
	}
	if tx.err != nil {
		return tx.err
	}
	if tx.batches[table] == nil {
		tx.tables = append(tx.tables, table)
	}
	tx.batches[table] = append(tx.batches[table], batch)
	return nil
}

// SetPosition attaches to the commit how far some writer of the host's has got in its own input.
// After a restart, [Engine.Position] tells it where to resume. Both must be valid UTF-8.
func (tx *Tx) SetPosition(writer, position string) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if !utf8.ValidString(writer) || !utf8.ValidString(position) {
		tx.err = cmp.Or(tx.err, diag.Errorf(diag.ErrBadValue, "the position %s of %s is not valid UTF-8", diag.Quote(position), diag.Quote(writer)))
	}
	tx.positions[writer] = position
}

// Commit applies all the writes, once every query that reads them has room. After an error none was applied,
// and it may be called again.
func (tx *Tx) Commit(ctx context.Context) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.err != nil {
		return tx.err
	}
	writes := make([]fed.Write, len(tx.tables))
	for i, table := range tx.tables {
		writes[i] = fed.Write{Table: table, Batch: vec.Concat(tx.batches[table])}
	}
	if err := tx.engine.Commit(ctx, writes, tx.positions); err != nil {
		return err
	}
	tx.batches, tx.err = nil, errTxOver
	return nil
}
