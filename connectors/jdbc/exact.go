package jdbc

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// exactSink keeps its changes in the checkpoint. It applies those of each in one transaction, which also
// raises the sink's number in the progress table, and so can tell which have been applied.
type exactSink struct{ sink }

type exactWriter struct {
	*applier
	id string
	// A transaction is the header, and then each change as its kind and its packed values.
	header  string
	pending []byte
}

func (exactSink) Open(context.Context) (connectors.Writer, error) {
	return nil, invalid("exactly-once delivery needs checkpoints: set 'execution.checkpointing.dir', or use 'sink.delivery-guarantee' = 'at-least-once'")
}

func (s exactSink) OpenTwoPhase(ctx context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	a, err := s.openApplier(ctx)
	if err != nil {
		return nil, err
	}
	layout := list(s.Columns, func(c connectors.Column) string { return c.Type.String() })
	w := &exactWriter{applier: a, id: recovery.ID, header: "jdbc 1 (" + layout + ")\n"}
	if err := w.recover(recovery); err != nil {
		return nil, w.abandon(err)
	}
	return w, nil
}

func (w *exactWriter) recover(recovery connectors.Recovery) error {
	published, err := w.readProgress()
	switch {
	case err != nil:
		return fmt.Errorf("in the 'sink.progress-table' %s: %w", w.dialect.quote(w.progress...), err)
	case published > recovery.Last && recovery.Resumed:
		return diag.Errorf(diag.ErrIncompatible, "the database has rows from a later checkpoint than the one that was restored, "+
			"which would be written again: restore the latest, or delete the row %s from %s", diag.Quote(w.id), w.dialect.quote(w.progress...))
	case published > recovery.Last:
		_, err = w.db.ExecContext(w.ctx, w.onProgress("UPDATE %s SET published = %s WHERE sink_id = %s", 2), recovery.Last, w.id)
	}
	for _, transaction := range recovery.Pending {
		if err == nil {
			err = w.publish(transaction)
		}
	}
	return err
}

// readProgress first makes the table and the row, if need be.
func (w *exactWriter) readProgress() (published int64, err error) {
	add := w.onProgress("INSERT INTO %s (sink_id, published) VALUES (%s, -1)", 1) + w.dialect.onConflict([]string{"sink_id"}, nil)
	// Creating comes second, so that a user who may not do that can be given the table.
	if _, err = w.db.ExecContext(w.ctx, add, w.id); err != nil && !w.dialect.mayPass(err) {
		_, refused := w.db.ExecContext(w.ctx, w.onProgress("CREATE TABLE IF NOT EXISTS %s (sink_id VARCHAR(64) PRIMARY KEY, published BIGINT NOT NULL)", 0))
		// Another sink may have got there first.
		if _, err = w.db.ExecContext(w.ctx, add, w.id); err != nil && refused != nil {
			err = refused
		}
	}
	if err != nil {
		return 0, err
	}
	err = w.db.QueryRowContext(w.ctx, w.onProgress("SELECT published FROM %s WHERE sink_id = %s", 1), w.id).Scan(&published)
	return published, err
}

// onProgress fills in the name of the progress table, and then n placeholders.
func (w *exactWriter) onProgress(format string, n int) string {
	parts := []any{w.dialect.quote(w.progress...)}
	for i := range n {
		parts = append(parts, w.dialect.placeholder(i+1))
	}
	return fmt.Sprintf(format, parts...)
}

func (w *exactWriter) Write(changes connectors.Batch) error {
	batch := vec.Handle(changes).Batch()
	for row := range batch.Len {
		if w.pending == nil {
			w.pending = []byte(w.header)
		}
		w.pending = appendRow(append(w.pending, byte(batch.Kind(row))), batch.Columns, row)
	}
	return nil
}

func (w *exactWriter) Prepare(int64, bool) ([]byte, error) {
	data := w.pending
	w.pending = nil
	return data, nil
}

func (w *exactWriter) Publish(transaction connectors.Transaction) error {
	return w.explain(w.publish(transaction))
}

func (w *exactWriter) publish(transaction connectors.Transaction) error {
	packed, fits := strings.CutPrefix(vec.View(transaction.Data), w.header)
	batch := vec.Handle(w.NewBatch(w.allColumns())).Batch()
	for fits && packed != "" {
		packed = unpackRow(batch, changelog.Kind(packed[0]), packed[1:])
	}
	return w.apply([]*vec.Batch{batch}, func(tx *sql.Tx) (bool, error) {
		done, err := w.claim(tx, transaction.Number)
		if err == nil && !done && !fits {
			err = diag.Errorf(diag.ErrIncompatible, "the checkpoint has rows for it with other column types: run the job once more as it was, and stop it in good order")
		}
		return done, err
	})
}

// claim raises the sink's number. The row's lock makes it wait for the outcome of an attempt whose connection was lost.
func (w *exactWriter) claim(tx *sql.Tx, number int64) (done bool, err error) {
	result, err := tx.ExecContext(w.ctx, w.onProgress("UPDATE %s SET published = %s WHERE sink_id = %s AND published < %s", 3), number, w.id, number)
	if err != nil {
		return false, err
	}
	if raised, err := result.RowsAffected(); raised > 0 || err != nil {
		return false, err
	}
	var rows int
	if err := tx.QueryRowContext(w.ctx, w.onProgress("SELECT COUNT(*) FROM %s WHERE sink_id = %s", 1), w.id).Scan(&rows); err != nil || rows > 0 {
		return true, err
	}
	return false, fmt.Errorf("the row %s has gone from %s, so it is unknown what has been written", diag.Quote(w.id), w.dialect.quote(w.progress...))
}
