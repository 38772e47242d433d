package freshet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/sql"
)

// Writer feeds a table that has no connector. It is safe for concurrent use, and a table may have several.
//
// Each call is one commit, unless it is made [Writer.In] a transaction.
// A nil error means that all its rows were accepted, and any other that none was.
// A call waits while a query that reads the table is behind, until ctx ends. A write that no query
// reads and the table does not keep is an error.
type Writer[T any] struct {
	engine  *engine.Engine
	tx      *Tx // nil outside one
	table   *fed.Table
	encoder *govalue.Encoder[T]
}

// NewWriter returns a writer for a table, which is named as in SQL. T is matched to the table's
// stored columns as in [Query].
func NewWriter[T any](e *Engine, table string) (*Writer[T], error) {
	path, err := parseName(table)
	if err != nil {
		return nil, err
	}
	w := &Writer[T]{engine: e.core}
	if w.table, err = e.core.FedTable(path); err != nil {
		return nil, err
	}
	if w.encoder, err = govalue.NewEncoder[T](w.table.Fields); err != nil {
		return nil, w.named(err)
	}
	return w, nil
}

func parseName(name string) (path ast.Path, err error) {
	if !strings.Contains(name, "`") {
		for part := range strings.SplitSeq(name, ".") {
			path = append(path, ast.Ident{Text: part})
		}
		return path, nil
	}
	if script, err := sql.Parse(diag.NewScript("DESCRIBE " + name)); err == nil && len(script.Statements) == 1 {
		if describe, ok := script.Statements[0].(*ast.Describe); ok {
			return describe.Name, nil
		}
	}
	return nil, diag.Errorf(diag.ErrSyntax, "%s is not the name of a table", diag.Quote(name))
}

func (w *Writer[T]) named(err error) error {
	return diag.InTable(w.table.Name, err)
}

// Insert adds rows. In a table with a primary key, a row replaces the one that has its key.
func (w *Writer[T]) Insert(ctx context.Context, rows ...T) error {
	if len(rows) > fewRows || w.tx != nil || w.table.KeepsRows() {
		batch, err := w.encoder.Encode(rows)
		return w.write(ctx, batch, err)
	}
	batch, err := w.encoder.Lend(rows)
	if err != nil {
		return w.named(err)
	}
	defer w.encoder.GiveBack(batch)
	return w.table.WriteCopy(ctx, batch)
}

// fewRows is the most that are cheaper to copy to each query than to give a batch of their own.
const fewRows = 16

// write commits a batch, or adds it to the transaction, unless making it has failed.
func (w *Writer[T]) write(ctx context.Context, batch *vec.Batch, err error) error {
	switch err = w.named(err); {
	case w.tx != nil:
		return w.tx.add(w.engine, w.table, batch, err)
	case err != nil:
		return err
	}
	return w.table.Write(ctx, batch)
}

// outsideTx refuses a call that a transaction cannot hold.
func (w *Writer[T]) outsideTx(call string) error {
	if w.tx == nil {
		return nil
	}
	return w.named(diag.Errorf(diag.ErrInvalid, "%s cannot be part of a transaction; call it after the commit", call))
}

// Upsert is [Writer.Insert] for a table that must have a primary key.
func (w *Writer[T]) Upsert(ctx context.Context, rows ...T) error {
	if w.table.Key == nil {
		return w.write(ctx, nil, diag.Errorf(diag.ErrInvalid, "Upsert needs a PRIMARY KEY"))
	}
	return w.Insert(ctx, rows...)
}

// Delete removes rows. In a table with a primary key only the key's fields are read, and a key that
// is not there changes nothing. Any other table needs the option 'changelog-mode' = 'I,UB,UA,D',
// and then refuses to delete a row that it does not hold.
func (w *Writer[T]) Delete(ctx context.Context, rows ...T) error {
	batch, err := w.encodeRetractions(rows)
	if err == nil {
		batch.Kinds = slices.Repeat([]changelog.Kind{changelog.Delete}, len(rows))
	}
	return w.write(ctx, batch, err)
}

func (w *Writer[T]) encodeRetractions(rows []T) (*vec.Batch, error) {
	if w.table.Key != nil {
		return w.encoder.EncodeOnly(rows, w.table.Key)
	}
	return w.encoder.Encode(rows)
}

// Apply writes changes of any kinds in order, such as those of a [Result].
// +I and +U act as [Writer.Insert] does, and -U and -D as [Writer.Delete].
func (w *Writer[T]) Apply(ctx context.Context, changes ...changelog.Change[T]) error {
	batch, err := w.encodeChanges(changes)
	return w.write(ctx, batch, err)
}

func (w *Writer[T]) encodeChanges(changes []changelog.Change[T]) (*vec.Batch, error) {
	var added, retracted []T
	kinds := make([]changelog.Kind, len(changes))
	for i, change := range changes {
		switch kinds[i] = change.Kind; {
		case change.Kind > changelog.Delete:
			return nil, diag.Errorf(diag.ErrBadValue, "change %d has the unknown kind %d", i+1, change.Kind)
		case change.Kind.Retracts():
			retracted = append(retracted, change.Row)
		default:
			added = append(added, change.Row)
		}
	}
	additions, err := w.encoder.Encode(added)
	if err != nil {
		return nil, fmt.Errorf("among the +I and +U changes: %w", err)
	}
	retractions, err := w.encodeRetractions(retracted)
	if err != nil {
		return nil, fmt.Errorf("among the -U and -D changes: %w", err)
	}
	return interleave(additions, retractions, kinds), nil
}

func interleave(additions, retractions *vec.Batch, kinds []changelog.Kind) *vec.Batch {
	rows, next := make([]int32, len(kinds)), [2]int32{0, int32(additions.Len)}
	for i, kind := range kinds {
		source := vec.Bit(kind.Retracts())
		rows[i] = next[source]
		next[source]++
	}
	batch := vec.Concat([]*vec.Batch{additions, retractions}).Take(rows)
	batch.Kinds = kinds
	return batch
}

// AdvanceWatermark promises that the table will get no more rows whose event time is t or earlier,
// so that windows can close though no later row has come. A watermark never goes back.
func (w *Writer[T]) AdvanceWatermark(t time.Time) error {
	if err := w.outsideTx("AdvanceWatermark"); err != nil {
		return err
	}
	if w.table.EventTime == nil {
		return w.named(diag.Errorf(diag.ErrInvalid, "AdvanceWatermark needs a WATERMARK clause"))
	}
	watermark, err := govalue.FromGo(t.Truncate(time.Millisecond), changelog.Field{Name: "watermark", Type: changelog.Type{ID: w.table.EventTime.Type.ID, Precision: 3}})
	if err != nil {
		return w.named(err)
	}
	return w.table.AdvanceWatermark(watermark.Int())
}

// EndOfInput says that the table will never get another row, from any writer: open windows fire,
// and queries complete once their other inputs have. A service has no need of it.
func (w *Writer[T]) EndOfInput() error {
	if err := w.outsideTx("EndOfInput"); err != nil {
		return err
	}
	return w.table.End()
}

// Discarded counts the rows that a table with 'unread-rows' = 'discard' was given while nothing read it.
func (w *Writer[T]) Discarded() int64 { return w.table.Discarded() }
