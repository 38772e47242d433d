package modeltest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// The tables: t0 only grows, t1 is updated by its key c0, and t2 is updated and has no key.
const (
	relKeyedTable = 1
	relTables     = 3
	relTableWidth = 3
)

// relCommit is one write, and the tables as it leaves them.
type relCommit struct {
	table   int
	changes []changelog.Change[changelog.Row]
	after   [relTables][]relRow
}

func (c *relCommit) add(kind changelog.Kind, row relRow) {
	boxed := make(changelog.Row, len(row))
	for i, value := range row {
		if value != relNull {
			boxed[i] = value
		}
	}
	c.changes = append(c.changes, changelog.Change[changelog.Row]{Kind: kind, Row: boxed})
}

// history starts with a commit that is empty, as the tables are. Sometimes it leaves them empty again.
func (m *relMaker) history() []relCommit {
	commits, vanishes := []relCommit{{}}, m.oneIn(5)
	for range 6 + m.IntN(8) {
		c := relCommit{table: m.IntN(relTables), after: commits[len(commits)-1].after}
		if vanishes {
			c.table = relPick(m, 1, 2)
		}
		for range 1 + m.IntN(4) {
			m.change(&c)
		}
		commits = append(commits, c)
	}
	for table := 1; vanishes && table < relTables; table++ {
		c := relCommit{table: table, after: commits[len(commits)-1].after}
		for _, row := range c.after[table] {
			c.add(changelog.Delete, row)
		}
		c.after[table] = nil
		commits = append(commits, c)
	}
	return commits
}

func (m *relMaker) change(c *relCommit) {
	rows, row, kind := slices.Clone(c.after[c.table]), make(relRow, relTableWidth), changelog.Insert
	for i := range row {
		row[i] = relPick(m, relNull, 0, 1, 1, 2, 2, 3)
	}
	old := -1
	switch {
	case c.table == relKeyedTable:
		row[0] = m.Int64N(5)
		old = slices.IndexFunc(rows, func(r relRow) bool { return r[0] == row[0] })
	case len(rows) > 0 && m.oneIn(6):
		row = relPick(m, rows...)
	case len(rows) > 0 && c.table != 0 && m.oneIn(2):
		old = m.IntN(len(rows))
	}
	if old >= 0 {
		gone := rows[old]
		if rows, kind = slices.Delete(rows, old, old+1), changelog.UpdateAfter; m.oneIn(2) {
			c.add(changelog.Delete, gone)
			c.after[c.table] = rows
			return
		}
		if c.table != relKeyedTable {
			c.add(changelog.UpdateBefore, gone)
		}
	}
	c.add(kind, row)
	c.after[c.table] = append(rows, row)
}

// relReplay is a bounded source of one table's history.
type relReplay struct {
	table   connectors.Table
	number  int
	commits []relCommit
}

func (r relReplay) Mode() changelog.Mode {
	return [...]changelog.Mode{changelog.Append, changelog.Upsert, changelog.Retract}[r.number]
}

func (relReplay) Bounded() bool { return true }

func (r relReplay) Read(_ context.Context, columns []int, out connectors.Feed) error {
	for _, commit := range r.commits {
		if commit.table != r.number {
			continue
		}
		batch := r.table.NewBatch([]int{0, 1, 2})
		for _, change := range commit.changes {
			if err := batch.Append(change.Kind, change.Row...); err != nil {
				return err
			}
		}
		if err := out.Emit(batch.Project(columns)); err != nil {
			return err
		}
	}
	return nil
}

// relMirror rebuilds a table from its changes, and notes each one that breaks a promise. It is also a sink.
type relMirror struct {
	encoding changelog.Mode
	stated   changelog.Mode // by EXPLAIN
	key      []int          // nil if there is none

	mu     sync.Mutex
	rows   []relRow
	seen   [][]relRow // the table at the end of each epoch
	faults []string
}

func (m *relMirror) apply(kind changelog.Kind, boxed changelog.Row) {
	m.mu.Lock()
	defer m.mu.Unlock()
	row := slices.Repeat(relRow{relNull}, len(boxed))
	for i, value := range boxed {
		if value != nil {
			row[i] = value.(int64)
		}
	}
	complain := func(fault string) { m.faults = append(m.faults, fmt.Sprint(kind, boxed, " ", fault)) }
	if !m.stated.Has(kind) {
		complain("is outside the mode " + m.stated.String())
	}
	equal := slices.IndexFunc(m.rows, func(r relRow) bool { return slices.Equal(r, row) })
	sameKey := slices.IndexFunc(m.rows, func(r relRow) bool { return m.key != nil && len(relGroups([]relRow{r, row}, m.key)) == 1 })
	switch {
	case kind.Retracts() && m.encoding == changelog.Upsert && sameKey >= 0:
		m.rows = slices.Delete(m.rows, sameKey, sameKey+1)
	case kind.Retracts() && equal < 0:
		complain("retracts a row that is not there")
	case kind.Retracts():
		m.rows = slices.Delete(m.rows, equal, equal+1)
	case sameKey < 0:
		m.rows = append(m.rows, row)
	case m.encoding == changelog.Upsert:
		m.rows[sameKey] = row
	default:
		complain("has the key of a live row")
	}
}

func (m *relMirror) table() []relRow {
	m.mu.Lock()
	defer m.mu.Unlock()
	return relSorted(m.rows)
}

func (m *relMirror) Mode() changelog.Mode { return m.encoding }

func (m *relMirror) Open(context.Context) (connectors.Writer, error) { return m, nil }

func (m *relMirror) Write(batch connectors.Batch) error {
	for i := range batch.Len() {
		m.apply(batch.Kind(i), batch.Row(i))
	}
	return nil
}

func (m *relMirror) Flush() error {
	m.seen = append(m.seen, m.table())
	return nil
}

func (*relMirror) Commit() error { return nil }

func (*relMirror) Close() error { return nil }
