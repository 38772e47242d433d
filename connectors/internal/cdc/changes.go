package cdc

import (
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// SnapshotRead is the position after a snapshot that no log follows.
const SnapshotRead = "end of snapshot"

// fullBytes is how much may gather before it is emitted, even if that is few rows.
const fullBytes = 4 << 20

// Changes gathers the changes of the tables that are read together, and emits them as whole commits.
// Commits that are ready at once share their batches.
type Changes struct {
	Targets []*Target
	// Time is when the changes being added were made. It is the start of 1970 for a snapshot.
	Time time.Time

	feed  connectors.Feed
	limit int64
	// bytes is the size of all that is in the targets, and held that of the transactions set aside.
	bytes, held int64
	committed   Mark
	// position spells where the last commit ended. It is nil if there is nothing to emit.
	position func() string
}

// Target is a declared table as one query reads it.
type Target struct {
	*Table
	// Read holds the columns that the query reads.
	Read []connectors.Column

	changes *Changes
	fields  []changelog.Field
	isKey   []bool
	batch   *vec.Batch
}

// NewChanges prepares to read tables whose sources embed a [Table].
func NewChanges(tables []connectors.SharedTable, feed connectors.Feed) *Changes {
	c := &Changes{Time: time.Unix(0, 0), feed: feed, committed: Mark{rows: make([]int, len(tables))}}
	for _, shared := range tables {
		table := shared.Source.(interface{ Declared() *Table }).Declared()
		empty := vec.Handle(table.NewBatch(shared.Columns))
		t := &Target{Table: table, changes: c, fields: empty.Fields(), batch: empty.Batch()}
		for _, position := range shared.Columns {
			t.Read, t.isKey = append(t.Read, table.Columns[position]), append(t.isKey, slices.Contains(table.PrimaryKey, position))
		}
		c.Targets, c.limit = append(c.Targets, t), max(c.limit, table.maxTransaction)
	}
	return c
}

// Matching returns the targets that stand for a table of the database.
func (c *Changes) Matching(name Name) []*Target {
	var matching []*Target
	for _, t := range c.Targets {
		if t.Matches(name) {
			matching = append(matching, t)
		}
	}
	return matching
}

// Mark is a place among the changes that have not been emitted.
type Mark struct {
	rows  []int
	bytes int64
}

// Mark returns the place after the last change. It is good until the transaction ends.
func (c *Changes) Mark() Mark {
	mark := Mark{rows: make([]int, len(c.Targets))}
	c.moveToEnd(&mark)
	return mark
}

func (c *Changes) moveToEnd(mark *Mark) {
	for i, t := range c.Targets {
		mark.rows[i] = t.batch.Len
	}
	mark.bytes = c.bytes
}

// Rewind forgets the changes after a mark.
func (c *Changes) Rewind(mark Mark) {
	for i, t := range c.Targets {
		t.batch.Truncate(mark.rows[i])
	}
	c.bytes = mark.bytes
}

// Rollback forgets the changes since the last commit.
func (c *Changes) Rollback() { c.Rewind(c.committed) }

// Held is a transaction whose fate is not yet known.
type Held struct {
	batches []*vec.Batch
	bytes   int64
}

// Hold sets aside the changes since the last commit. It returns nil if there are none.
func (c *Changes) Hold() *Held {
	if c.bytes == c.committed.bytes {
		return nil
	}
	held := &Held{bytes: c.bytes - c.committed.bytes}
	for i, t := range c.Targets {
		batch := t.newBatch(0)
		batch.AppendBatch(t.batch.Slice(c.committed.rows[i], t.batch.Len))
		held.batches = append(held.batches, batch)
	}
	c.held += held.bytes
	c.Rollback()
	return held
}

// Release makes held changes part of the current transaction.
func (c *Changes) Release(held *Held) {
	for i, t := range c.Targets {
		t.batch.AppendBatch(held.batches[i])
	}
	c.held, c.bytes = c.held-held.bytes, c.bytes+held.bytes
}

// CheckSize fails if the current transaction, with those that are held, is more than may be kept in memory.
func (c *Changes) CheckSize() error {
	if c.bytes-c.committed.bytes+c.held > c.limit {
		return diag.Errorf(diag.ErrLimit, "a transaction needs more than the %d bytes of memory that '%s' allows: raise that, or %s",
			c.limit, limitOption, StartAfresh)
	}
	return nil
}

// Commit ends a transaction, which may be empty. position is only called if no later commit is emitted with this one.
func (c *Changes) Commit(position func() string) error {
	c.moveToEnd(&c.committed)
	if c.position = position; c.full() {
		return c.Flush()
	}
	return nil
}

// Keep ends a transaction at a place that has no position. Nothing is emitted until a later one has.
func (c *Changes) Keep() {
	c.moveToEnd(&c.committed)
	c.position = nil
}

// Flush emits the commits so far, and forgets any changes after them.
func (c *Changes) Flush() error {
	if c.position == nil {
		return nil
	}
	c.Rollback()
	return c.emit(c.position())
}

// EndSnapshotRow follows each row of a snapshot, which is emitted in parts that have no position.
func (c *Changes) EndSnapshotRow() error {
	if c.full() {
		return c.emit("")
	}
	return nil
}

// Start emits the rest of any snapshot, with the position from which the log goes on.
func (c *Changes) Start(position string) error { return c.emit(position) }

func (c *Changes) full() bool {
	for _, t := range c.Targets {
		if t.batch.Len >= vec.BatchSize {
			return true
		}
	}
	return c.bytes >= fullBytes
}

func (c *Changes) emit(position string) error {
	var batches []connectors.Batch
	if c.bytes > 0 {
		batches = make([]connectors.Batch, len(c.Targets))
	}
	for i, t := range c.Targets {
		if t.batch.Len > 0 {
			batches[i] = connectors.Batch(vec.NewHandle(t.batch, t.fields))
			t.batch = t.newBatch(min(t.batch.Len, 2*vec.BatchSize))
		}
	}
	c.bytes, c.position = 0, nil
	c.moveToEnd(&c.committed)
	return c.feed.EmitAt(position, batches...)
}

func (t *Target) newBatch(capacity int) *vec.Batch { return vec.NewBatch(types.Of(t.fields), capacity) }

func (t *Target) add(kind changelog.Kind, row []vec.Value) {
	const valueBytes = 16 // the most that a value takes in a vector
	size := 1 + valueBytes*len(row)
	for i, value := range row {
		t.batch.Columns[i].Append(value)
		size += len(value.Text())
	}
	t.batch.EndRow(kind)
	t.changes.bytes += int64(size)
}
