package freshettest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
)

// Query is a running query whose changes are recorded. If it fails, so does the test.
//
// Rows are spelt much as in VALUES, and a change has its kind in front:
//
//	+I('alice', 2, 0.5, TRUE, NULL, 2025-01-01 00:00:10.5, [1, 2], {'a': 1}, x'00ff', 1m30s)
type Query struct {
	h       *Harness
	result  *freshet.Result[Row]
	upserts bool
	checked int  // how many changes ExpectChanges has been through
	blamed  bool // whether its failure has been reported

	grew  chan struct{} // holds a signal if there may be new changes
	ended chan struct{}
	err   error // to be read once ended is closed

	mu      sync.Mutex
	changes []changelog.Change[Row]
}

// Query starts a query, as [freshet.Query] does. Start it before writing to a table that keeps no rows.
func (h *Harness) Query(sql string, args ...any) *Query {
	h.t.Helper()
	result, err := freshet.Query[Row](context.Background(), h.engine, sql, args...)
	h.must("Query", err)
	q := &Query{h: h, result: result, grew: make(chan struct{}, 1), ended: make(chan struct{})}
	for _, arg := range args {
		if encoding, ok := arg.(freshet.Encoding); ok {
			q.upserts = encoding == freshet.AsUpsert && result.Key() != nil
		}
	}
	h.queries = append(h.queries, q)
	go q.record()
	h.flush("Query")
	return q
}

func (q *Query) record() {
	defer close(q.ended)
	for change, err := range q.result.Changes() {
		if q.err = err; err != nil {
			return
		}
		q.mu.Lock()
		q.changes = append(q.changes, change)
		q.mu.Unlock()
		select {
		case q.grew <- struct{}{}:
		default:
		}
	}
}

func (q *Query) recorded() []changelog.Change[Row] {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.changes
}

// settled returns all the changes that everything written so far leads to.
func (q *Query) settled(name string) []changelog.Change[Row] {
	q.h.t.Helper()
	q.h.flush(name)
	status := q.result.Status()
	if !status.Running {
		q.awaitEnd(name)
		return q.recorded()
	}
	// After a flush they are all in the result's queue, and its last operator has counted them.
	for due := status.Operators[len(status.Operators)-1].RowsIn; int64(len(q.recorded())) < due; {
		select {
		case <-q.grew:
		case <-q.ended:
			q.awaitEnd(name)
			return q.recorded()
		}
	}
	return q.recorded()
}

// Wait waits for the query to complete. Only one that reads a bounded connector, such as a file, needs it.
func (q *Query) Wait() {
	q.h.t.Helper()
	q.awaitEnd("Wait")
}

func (q *Query) awaitEnd(name string) {
	q.h.t.Helper()
	q.h.must(name, patiently(func(ctx context.Context) error {
		select {
		case <-q.ended:
			return q.failure()
		case <-ctx.Done():
			return fmt.Errorf("the query has not ended after %v; does it read a table that has no end?", patience)
		}
	}))
}

func (q *Query) failure() error {
	if q.err == nil {
		return nil
	}
	q.blamed = true
	return fmt.Errorf("the query failed: %w", q.err)
}

// finish follows the closing of the engine.
func (q *Query) finish() {
	q.h.t.Helper()
	if <-q.ended; q.err != nil && !q.blamed && !errors.Is(q.err, freshet.ErrClosed) {
		q.h.t.Errorf("%v", q.failure())
	}
}

// ExpectChanges checks that exactly these changes have come, in this order, since it was last called.
// With none, it checks that the query has been silent. After a mismatch the test fails, and goes on.
func (q *Query) ExpectChanges(want ...string) {
	q.h.t.Helper()
	var got []string
	columns := q.result.Columns()
	for _, change := range q.settled("ExpectChanges")[q.checked:] {
		got = append(got, change.Kind.String()+spellRow(change.Row, columns))
	}
	if q.checked += len(got); slices.Equal(got, want) {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	q.h.t.Errorf("the changes of %s differ from number %d on%s%s", q.heading(), same+1, listing("got", got), listing("want", want))
}

// ExpectTable checks that all the changes so far add up to exactly these rows, in any order.
// After a mismatch the test fails, and goes on.
func (q *Query) ExpectTable(want ...string) {
	q.h.t.Helper()
	got := q.table(q.settled("ExpectTable"))
	if missing, unexpected := without(want, got), without(got, want); len(missing)+len(unexpected) > 0 {
		q.h.t.Errorf("the table of %s differs%s%s", q.heading(), listing("missing", missing), listing("unexpected", unexpected))
	}
}

// table returns the rows that changes leave, sorted.
func (q *Query) table(changes []changelog.Change[Row]) []string {
	columns, key := q.result.Columns(), q.result.Key()
	live := map[string][]string{} // rows by what identifies them
	for _, change := range changes {
		row := spellRow(change.Row, columns)
		identity := row
		if q.upserts {
			identity = spellKey(change.Row, columns, key)
		}
		switch held := live[identity]; {
		case change.Kind.Retracts():
			live[identity] = held[:max(len(held)-1, 0)]
		case q.upserts:
			live[identity] = []string{row}
		default:
			live[identity] = append(held, row)
		}
	}
	var rows []string
	for _, held := range live {
		rows = append(rows, held...)
	}
	slices.Sort(rows)
	return rows
}

// without returns rows less one copy for each of others.
func without(rows, others []string) (rest []string) {
	copies := map[string]int{}
	for _, row := range others {
		copies[row]++
	}
	for _, row := range rows {
		if copies[row]--; copies[row] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

func (q *Query) heading() string {
	return "(" + strings.Join(types.Names(q.result.Columns()), ", ") + ")"
}

func listing(title string, lines []string) string {
	if len(lines) == 0 {
		return "\n" + title + ": nothing"
	}
	return "\n" + title + ":\n  " + strings.Join(lines, "\n  ")
}
