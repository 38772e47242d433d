package jdbc

import (
	"context"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

type sink struct{ *table }

func newSink(t *table) (connectors.Sink, error) {
	switch {
	case t.Overwrite:
		return nil, invalid("the connector 'jdbc' does not support INSERT OVERWRITE")
	case t.exactlyOnce:
		return exactSink{sink{t}}, nil
	}
	return sink{t}, nil
}

func (s sink) Mode() changelog.Mode {
	if len(s.PrimaryKey) > 0 {
		return changelog.Upsert
	}
	return changelog.Append
}

func (s sink) Open(ctx context.Context) (connectors.Writer, error) {
	a, err := s.openApplier(ctx)
	if err != nil {
		return nil, err
	}
	return &writer{applier: a}, nil
}

// writer holds changes until it is flushed, and then applies them in one transaction.
type writer struct {
	*applier
	held  []*vec.Batch
	rows  int64
	since time.Time
}

// Write flushes before it takes the batch, so that a call that has failed can be made again.
func (w *writer) Write(batch connectors.Batch) error {
	if w.flushRows > 0 && w.rows >= w.flushRows || w.flushInterval > 0 && time.Since(w.since) >= w.flushInterval {
		if err := w.Flush(); err != nil {
			return err
		}
	}
	if w.rows == 0 {
		w.since = time.Now()
	}
	w.held, w.rows = append(w.held, vec.Handle(batch).Batch()), w.rows+int64(batch.Len())
	return nil
}

func (w *writer) Flush() error {
	if w.rows == 0 {
		return nil
	}
	if err := w.apply(w.held, nil); err != nil {
		return w.explain(err)
	}
	w.held, w.rows = nil, 0
	return nil
}

func (w *writer) Commit() error { return w.Flush() }
