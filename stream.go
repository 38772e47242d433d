package freshet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/vec"
)

// TableSpec is what [CreateTable] cannot tell from a Go type. Its zero value is a plain table.
type TableSpec struct {
	// PrimaryKey names the columns that identify a row, so that a later row replaces an earlier one.
	PrimaryKey []string
	// EventTime names a [time.Time] column to give a watermark, which stays Delay behind its latest value.
	// Both are in whole milliseconds.
	EventTime string
	Delay     time.Duration
	// Options are those of a WITH clause, such as 'retention'.
	Options map[string]string
}

// CreateTable declares a table that is fed from Go, and returns its writer. It has a column for each field
// of the struct T, named by its `sql:"name"` tag or else in snake case. With [Writer.InsertFrom] or
// [Writer.InsertSeq], it turns a channel or an iterator into a table.
func CreateTable[T any](ctx context.Context, e *Engine, name string, spec TableSpec) (*Writer[T], error) {
	path, err := parseName(name)
	if err != nil {
		return nil, err
	}
	statement, err := tableOf[T](path, spec)
	if err == nil {
		_, err = e.core.Execute(ctx, engine.Request{Statement: statement})
	}
	if err != nil {
		return nil, diag.InTable(path.String(), err)
	}
	return NewWriter[T](e, name)
}

func tableOf[T any](path ast.Path, spec TableSpec) (*ast.CreateTable, error) {
	fields, err := govalue.FieldsOf[T]()
	if err != nil {
		return nil, err
	}
	table := &ast.CreateTable{Name: path}
	if table.Watermark, err = spec.watermark(fields); err != nil {
		return nil, err
	}
	// What would make NewWriter fail must not leave a table behind.
	if _, err := govalue.NewEncoder[T](fields); err != nil {
		return nil, err
	}
	if _, connected := spec.Options["connector"]; connected {
		return nil, diag.Errorf(diag.ErrInvalid, "a table that is fed from Go has no 'connector'")
	}
	for _, field := range fields {
		table.Columns = append(table.Columns, ast.ColumnDef{Name: ast.Ident{Text: field.Name}, Type: field.Type})
	}
	for _, column := range spec.PrimaryKey {
		table.PrimaryKey = append(table.PrimaryKey, ast.Ident{Text: column})
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Options)) {
		table.Options = append(table.Options, ast.Option{Key: key, Value: spec.Options[key]})
	}
	return table, nil
}

// watermark returns the table's WATERMARK clause, if it has one, and gives its column the type for that.
func (spec TableSpec) watermark(fields []changelog.Field) (*ast.Watermark, error) {
	switch {
	case spec.EventTime == "" && spec.Delay == 0:
		return nil, nil
	case spec.EventTime == "":
		return nil, diag.Errorf(diag.ErrInvalid, "a Delay needs an EventTime")
	case spec.Delay < 0 || spec.Delay%time.Millisecond != 0:
		return nil, diag.Errorf(diag.ErrInvalid, "the Delay must be a whole number of milliseconds and not negative, but is %s", spec.Delay)
	}
	if err := govalue.MakeEventTime(fields, spec.EventTime); err != nil {
		return nil, err
	}
	column := quote.Name(spec.EventTime)
	request, err := parseOne("CreateTable", fmt.Sprintf("CREATE TABLE t (%s TIMESTAMP(3), WATERMARK FOR %[1]s AS %[1]s - INTERVAL '%d.%03d' SECOND(10, 3))",
		column, spec.Delay/time.Second, spec.Delay.Milliseconds()%1000), nil)
	if err != nil {
		return nil, err
	}
	return request.Statement.(*ast.CreateTable).Watermark, nil
}

// InsertFrom inserts the rows of a channel until it is closed, and then returns nil. That is not the end of
// the table's input, and advances no watermark: call [Writer.EndOfInput] if it should be.
// The rows that are waiting in the channel go in as one commit, and none waits for another to come.
//
// It stops with an error when ctx ends, the table takes no more writes, or [Writer.Insert] refuses a row.
// It then returns the rows that it had received but not inserted, in order. If one was at fault, it is the first.
// [Writer.In] a transaction, the rows wait for its commit, which a refused one makes fail.
func (w *Writer[T]) InsertFrom(ctx context.Context, rows <-chan T) (rest []T, err error) {
	var ready []T
	for {
		select {
		case row, open := <-rows:
			if !open {
				return nil, nil
			}
			ready = appendWaiting(append(ready[:0], row), rows)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.table.Lifetime().Done():
			return nil, context.Cause(w.table.Lifetime())
		}
		if rest, err := w.insertUpToFault(ctx, ready); err != nil {
			return rest, err
		}
	}
}

func appendWaiting[T any](ready []T, rows <-chan T) []T {
	for len(ready) < vec.BatchSize {
		select {
		case row, open := <-rows:
			if !open {
				return ready
			}
			ready = append(ready, row)
		default:
			return ready
		}
	}
	return ready
}

// insertUpToFault inserts the rows before a bad one, so that how many go in does not depend on which came together.
func (w *Writer[T]) insertUpToFault(ctx context.Context, rows []T) (rest []T, err error) {
	// Unlike Insert, this spares a transaction until the bad row is found.
	batch, err := w.encoder.Encode(rows)
	if err == nil || len(rows) == 1 {
		err = w.write(ctx, batch, err)
	}
	switch {
	case err == nil:
		return nil, nil
	case len(rows) == 1 || !errors.Is(err, ErrBadValue):
		return rows, err
	}
	for i := range rows {
		if err := w.Insert(ctx, rows[i]); err != nil {
			return rows[i:], err
		}
	}
	return nil, nil
}

// InsertSeq is [Writer.InsertFrom] for an iterator, which runs on the caller's goroutine. It can stop the
// iterator only at its next row, so one that waits for long should watch ctx itself.
func (w *Writer[T]) InsertSeq(ctx context.Context, rows iter.Seq[T]) (rest []T, err error) {
	if !govalue.SharesMemory(reflect.TypeFor[T]()) {
		return w.insertBehind(ctx, rows)
	}
	// An iterator may reuse what a row points to, so each must be in the table before the next is asked for.
	for row := range rows {
		if err := w.Insert(ctx, row); err != nil {
			return []T{row}, err
		}
	}
	return nil, nil
}

// insertBehind inserts on another goroutine, which can batch the rows without knowing whether the iterator is about to wait.
func (w *Writer[T]) insertBehind(ctx context.Context, rows iter.Seq[T]) (rest []T, err error) {
	queue, stopped := make(chan T, vec.BatchSize), make(chan struct{})
	go diag.Conclude(func() (err error) {
		rest, err = w.InsertFrom(ctx, queue)
		return err
	}, func(outcome error) {
		err = outcome
		close(stopped)
	})
	var unqueued []T
	defer func() {
		close(queue)
		<-stopped
		for row := range queue {
			rest = append(rest, row)
		}
		rest = append(rest, unqueued...)
	}()
	for row := range rows {
		if !send(queue, row, stopped, nil) {
			unqueued = append(unqueued, row)
			break
		}
	}
	return
}

// send reports false if stop or orStop is closed before the channel has taken the value.
// It tries without waiting first, which is several times cheaper than a choice among channels.
func send[T any](to chan<- T, value T, stop, orStop <-chan struct{}) bool {
	select {
	case <-stop:
		return false
	default:
	}
	select {
	case to <- value:
		return true
	default:
	}
	select {
	case to <- value:
		return true
	case <-stop:
		return false
	case <-orStop:
		return false
	}
}

// SendTo sends each change to a channel, as [Result.Changes] would yield it, and then closes the channel and the result.
// It returns nil if the query has completed, and otherwise what stopped it: also ctx, or a Close of the result or the engine.
func (r *Result[T]) SendTo(ctx context.Context, changes chan<- changelog.Change[T]) error {
	if changes == nil {
		return diag.Errorf(diag.ErrInvalid, "SendTo needs a channel that is not nil")
	}
	defer close(changes)
	// Closing the result ends a wait for the next change, and one for the channel.
	stopped := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		defer close(stopped)
		r.stop()
	})
	defer func() {
		if !keep() {
			<-stopped
		}
	}()
	for change, err := range r.Changes() {
		if err == nil && !send(changes, change, r.queue.Closed(), r.engine.Abandoned()) {
			err = result.ErrClosed
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}
