// Package cdctest reads change-data-capture sources as the engine would, and shows tests what they emit.
package cdctest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// patience is how long a test waits for what a server should send, before it fails.
const patience = time.Minute

// Declare plans a query of a table with these columns and options, and returns its source, to be read in full.
func Declare(t testing.TB, connector connectors.Connector, columns, options string) connectors.SharedTable {
	t.Helper()
	table, err := TryDeclare(t, connector, columns, options)
	require.NoError(t, err)
	return table
}

// TryDeclare is Declare for a table that may be refused.
func TryDeclare(t testing.TB, connector connectors.Connector, columns, options string) (table connectors.SharedTable, err error) {
	t.Helper()
	engine, err := freshet.Open(freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC"), freshet.WithConnectors(connectors.Connector{
		Name: connector.Name,
		NewSource: func(declared connectors.Table) (_ connectors.Source, err error) {
			table.Columns = make([]int, len(declared.Columns))
			for i := range table.Columns {
				table.Columns[i] = i
			}
			table.Source, err = connector.NewSource(declared)
			return table.Source, err
		},
	}))
	require.NoError(t, err)
	defer func() { _ = engine.Close() }()
	if err := engine.Exec(t.Context(), fmt.Sprintf("CREATE TABLE t (%s) WITH ('connector' = '%s', %s)", columns, connector.Name, options)); err != nil {
		return table, err
	}
	_, err = freshet.Query[string](t.Context(), engine, "EXPLAIN SELECT * FROM t")
	return table, err
}

// Emission is one call of EmitAt.
type Emission struct {
	Position string
	// Changes are spelled as "+I [1 a]", and table after table.
	Changes []string
}

// Feed is a [connectors.CheckpointedFeed] that keeps what it is given.
type Feed struct {
	// Name is what ID returns, and From the first position.
	Name, From string
	// Observe, if not nil, is given the batches, which are then not kept.
	Observe func(connectors.Batch)

	mu        sync.Mutex
	emissions []Emission
	caughtUp  bool
}

// ID implements [connectors.CheckpointedFeed].
func (f *Feed) ID() string { return f.Name }

// Position implements [connectors.Feed].
func (f *Feed) Position() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.From
}

// EmitAt implements [connectors.Feed].
func (f *Feed) EmitAt(position string, batches ...connectors.Batch) error {
	emission := Emission{Position: position}
	for _, batch := range batches {
		switch {
		case vec.Handle(batch).Batch() == nil:
		case f.Observe != nil:
			f.Observe(batch)
		default:
			for i := range batch.Len() {
				emission.Changes = append(emission.Changes, fmt.Sprint(batch.Kind(i), " ", batch.Row(i)))
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if position != "" {
		f.From = position
	}
	if len(emission.Changes) > 0 {
		f.emissions = append(f.emissions, emission)
	}
	return nil
}

// Emit implements [connectors.Feed].
func (f *Feed) Emit(batch connectors.Batch) error { return f.EmitAt("", batch) }

// CaughtUp implements [connectors.Feed].
func (f *Feed) CaughtUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.caughtUp = true
}

// Reject implements [connectors.Feed]. These sources never get past a bad record.
func (*Feed) Reject(reason error) { panic(reason) }

// Partition implements [connectors.Feed].
func (*Feed) Partition(int) {}

// EndPartition implements [connectors.Feed].
func (*Feed) EndPartition(int) {}

// Take returns the emissions with rows since it was last called.
func (f *Feed) Take() []Emission {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := f.emissions
	f.emissions = nil
	return taken
}

// Changes is Take for just the changes.
func (f *Feed) Changes() (changes []string) {
	for _, emission := range f.Take() {
		changes = append(changes, emission.Changes...)
	}
	return changes
}

// Reading is one call of ReadShared.
type Reading struct {
	*Feed
	t      testing.TB
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
}

// Start begins to read tables together, until the test ends.
func Start(t testing.TB, feed *Feed, tables ...connectors.SharedTable) *Reading {
	ctx, cancel := context.WithCancel(t.Context())
	feed.caughtUp = false
	r := &Reading{Feed: feed, t: t, cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(r.ended)
		r.err = tables[0].Source.(connectors.SharedSource).ReadShared(ctx, tables, feed)
	}()
	t.Cleanup(r.Stop)
	return r
}

// Follow is Start, and returns once the reading has caught up.
func Follow(t testing.TB, feed *Feed, tables ...connectors.SharedTable) *Reading {
	t.Helper()
	r := Start(t, feed, tables...)
	r.Await("catching up", func() bool {
		feed.mu.Lock()
		defer feed.mu.Unlock()
		return feed.caughtUp
	})
	return r
}

// Await returns when a condition holds, and fails the test if the reading ends before.
func (r *Reading) Await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.After(patience); !condition(); {
		select {
		case <-r.ended:
			require.True(r.t, condition(), "reading ended before %s: %v", what, r.err)
			return
		case <-deadline:
			require.FailNow(r.t, "waited in vain for "+what)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Next returns the next changes, once there are at least n.
func (r *Reading) Next(n int) (changes []string) {
	r.t.Helper()
	r.Await(fmt.Sprint(n, " changes"), func() bool {
		changes = append(changes, r.Changes()...)
		return len(changes) >= n
	})
	return changes
}

// Expect checks that exactly these changes come next.
func (r *Reading) Expect(want ...string) {
	r.t.Helper()
	require.Equal(r.t, strings.Join(want, "\n"), strings.Join(r.Next(len(want)), "\n"))
}

// Err waits for the reading to end by itself.
func (r *Reading) Err() error {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(patience):
		require.FailNow(r.t, "the reading goes on")
	}
	return r.err
}

// Fails checks that the reading ends for good, with an error that has each of these texts.
func (r *Reading) Fails(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		require.ErrorContains(r.t, r.Err(), text)
	}
	require.NotErrorIs(r.t, r.Err(), connectors.ErrTransient)
}

// Stop ends the reading.
func (r *Reading) Stop() {
	r.cancel()
	<-r.ended
}
