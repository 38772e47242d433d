package sqldriver

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// readAhead is how many rows are decoded before they are asked for, so that not each costs a switch of goroutine.
const readAhead = 256

// rows hands a result over through a channel. iter.Pull would end the process
// if rows opened on a locked thread were closed from another, as a cancelled context has them.
type rows struct {
	columns
	result *freshet.Result[changelog.Row]
	queue  chan changelog.Row
	err    error // what ended the result, to be read once queue is closed
}

func query(ctx context.Context, engine *freshet.Engine, sql string, args []any) (driver.Rows, error) {
	// These come last, so that no argument can turn the rows into a stream of changes.
	args = append(args, freshet.Set("execution.runtime-mode", "batch"), freshet.AsAppend)
	result, err := freshet.Query[changelog.Row](ctx, engine, sql, args...)
	if err != nil {
		return nil, err
	}
	r := &rows{columns: result.Columns(), result: result, queue: make(chan changelog.Row, readAhead), err: io.EOF}
	go r.read()
	return r, nil
}

func (r *rows) read() {
	defer close(r.queue)
	for change, err := range r.result.Changes() {
		if err != nil {
			r.err = err
			return
		}
		r.queue <- change.Row
	}
}

func (r *rows) Next(values []driver.Value) error {
	row, ok := <-r.queue
	if !ok {
		return r.err
	}
	for i, value := range row {
		// database/sql can scan a string into any number, and decimal libraries expect one.
		if exact, ok := value.(changelog.Decimal); ok {
			value = exact.String()
		}
		values[i] = value
	}
	return nil
}

// Close stops the query, and returns when read has.
func (r *rows) Close() error {
	err := r.result.Close()
	for range r.queue {
		continue
	}
	return err
}
