package freshet_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// journal is a system outside that outlives engines: a log of commits that can be replayed, and an exactly-once sink.
// A commit holds a row of one BIGINT for each of the tables named in it.
type journal struct {
	mu        sync.Mutex
	grown     chan struct{}
	commits   []map[string]int64
	read      int // the furthest that the latest Read has come
	reads     int
	confirmed string
	faults    map[string][]error // what the next calls of each kind return

	published []int64
	newest    map[string]int64
}

func newJournal() *journal {
	return &journal{grown: make(chan struct{}), faults: map[string][]error{}, newest: map[string]int64{}}
}

func (j *journal) option() freshet.Option {
	return freshet.WithConnectors(connectors.Connector{
		Name:      "journal",
		NewSource: func(table connectors.Table) (connectors.Source, error) { return journalSource{j, table}, nil },
		NewSink:   func(connectors.Table) (connectors.Sink, error) { return journalSink{j}, nil },
	})
}

func (j *journal) change(alter func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	alter()
	close(j.grown)
	j.grown = make(chan struct{})
}

// await returns when done holds, or with the error of ctx.
func (j *journal) await(ctx context.Context, done func() bool) error {
	for {
		j.mu.Lock()
		ok, grown := done(), j.grown
		j.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// add commits each value to the tables a and b.
func (j *journal) add(values ...int64) {
	j.change(func() {
		for _, value := range values {
			j.commits = append(j.commits, map[string]int64{"a": value, "b": -value})
		}
	})
}

func (j *journal) awaitRead(ctx context.Context) error {
	return j.await(ctx, func() bool { return j.read == len(j.commits) })
}

func (j *journal) failNext(call string, faults ...error) {
	j.change(func() { j.faults[call] = append(j.faults[call], faults...) })
}

func (j *journal) fault(call string) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if faults := j.faults[call]; len(faults) > 0 {
		err, j.faults[call] = faults[0], faults[1:]
	}
	return err
}

func (j *journal) shown() []int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.published)
}

type journalSource struct {
	*journal
	table connectors.Table
}

func (journalSource) Mode() changelog.Mode        { return changelog.Append }
func (journalSource) Bounded() bool               { return false }
func (journalSource) Origin() string              { return "journal" }
func (journalSource) Backlog() connectors.Backlog { return connectors.History }

func (s journalSource) Confirm(position string) { s.change(func() { s.confirmed = position }) }

func (s journalSource) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	return s.ReadShared(ctx, []connectors.SharedTable{{Source: s, Columns: columns}}, feed)
}

func (s journalSource) ReadShared(ctx context.Context, tables []connectors.SharedTable, feed connectors.Feed) error {
	next, _ := strconv.Atoi(feed.Position())
	var backlog int
	s.change(func() { s.reads, s.read, backlog = s.reads+1, next, len(s.commits) })
	for ; ; next++ {
		if err := s.fault("read"); err != nil {
			return err
		}
		if next == backlog {
			feed.CaughtUp()
		}
		var commit map[string]int64
		if err := s.await(ctx, func() bool {
			if next < len(s.commits) {
				commit = s.commits[next]
			}
			return commit != nil
		}); err != nil {
			return err
		}
		var batches []connectors.Batch
		for _, table := range tables {
			described := table.Source.(journalSource).table
			batches = append(batches, described.NewBatch(table.Columns))
			if err := batches[len(batches)-1].Append(changelog.Insert, []any{commit[described.Name]}[:len(table.Columns)]...); err != nil {
				return err
			}
		}
		if err := feed.EmitAt(strconv.Itoa(next+1), batches...); err != nil {
			return err
		}
		s.change(func() { s.read = next + 1 })
	}
}

type journalSink struct{ *journal }

func (journalSink) Mode() changelog.Mode { return changelog.Append }

func (journalSink) Open(context.Context) (connectors.Writer, error) {
	return nil, fmt.Errorf("the journal is written only with checkpoints")
}

func (s journalSink) OpenTwoPhase(_ context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	w := &journalWriter{journal: s.journal, id: recovery.ID}
	for _, pending := range recovery.Pending {
		if err := w.Publish(pending); err != nil {
			return nil, err
		}
	}
	return w, nil
}

type journalWriter struct {
	*journal
	id   string
	open []byte
}

func (w *journalWriter) Write(batch connectors.Batch) error {
	if err := w.fault("write"); err != nil {
		return err
	}
	for i := range batch.Len() {
		w.open = append(w.open, byte(batch.Row(i)[0].(int64)))
	}
	return nil
}

func (w *journalWriter) Prepare(int64, bool) (data []byte, _ error) {
	data, w.open = w.open, nil
	return data, nil
}

func (w *journalWriter) Publish(transaction connectors.Transaction) error {
	if err := w.fault("publish"); err != nil {
		return err
	}
	w.change(func() {
		if transaction.Number > w.newest[w.id] {
			w.newest[w.id] = transaction.Number
			for _, value := range transaction.Data {
				w.published = append(w.published, int64(value))
			}
		}
	})
	return nil
}

func (*journalWriter) Close() error { return nil }
