package connectors

import (
	"context"

	"github.com/freshet-sql/freshet/changelog"
)

// Source reads a table. It may also implement [Backlogged], [Confirmer], [SharedSource], [FilterSource] and [LookupSource].
type Source interface {
	// Mode declares the kinds of change that Read emits. A mode with UpdateAfter but without
	// UpdateBefore is an upsert stream: the table needs a primary key, and a delete need only carry that.
	Mode() changelog.Mode
	// Bounded reports whether Read reaches an end by itself.
	Bounded() bool
	// Read emits the table's changes in order, from [Feed.Position] until they end or ctx does. Its batches
	// hold just the given positions of [Table.Columns], which ascend and may be none at all.
	// It may be called again after it has returned an error.
	Read(ctx context.Context, columns []int, feed Feed) error
}

// Output receives changes that have been read. Call it from one goroutine at a time.
type Output interface {
	// Emit passes on a batch of whole commits, which must not be changed afterwards. The two halves
	// of an update belong in one batch. Emit blocks while the query is behind, and fails once it has stopped.
	Emit(Batch) error
	// Reject counts a record that could not be read in full and that the table's options say to get past.
	Reject(reason error)
}

// Feed is the [Output] of a [Source].
//
// A position is the source's own text for a place between two commits. Checkpoints store it and
// show it, so it holds no secret, and later versions of the connector must still understand it.
// What goes through Emit has no position: it cannot be read again, unless a later position covers it.
type Feed interface {
	Output
	// Position returns where to read on from: the last one given to EmitAt, in this process or before
	// the checkpoint that it resumed. It is empty at the first start.
	Position() string
	// EmitAt is Emit for whole commits that end at a position, or at none if that is empty. It takes a batch
	// for each table being read, where the zero Batch has no rows, or no batches to move only the position.
	EmitAt(position string, batches ...Batch) error
	// CaughtUp says that the rows from before the start have all been emitted, so views can be shown.
	// It is due from a [Backlogged] source. A bounded source has otherwise caught up at its end.
	CaughtUp()
	// Partition says that the next batches are of a partition: one of several sequences, each in its own
	// time order. The table's watermark is the least of theirs. Name every partition that is known before
	// emitting from any, so that the first to be read does not make the others late. Numbers are not
	// negative, and stay the same when reading resumes.
	Partition(number int)
	// EndPartition says that a partition has no more rows, so no one need wait for it.
	EndPartition(number int)
}

// Backlogged is implemented by a [Source] that starts with rows from the past. Each Read,
// also one that resumes, calls [Feed.CaughtUp] when it is through them.
type Backlogged interface{ Backlog() Backlog }

// Backlog says what a source starts with.
type Backlog uint8

// The kinds of backlog.
const (
	// NoBacklog is for a source that has only new rows to give.
	NoBacklog Backlog = iota
	// History is past changes in their order, such as those of a log.
	History
	// Snapshot is a table's rows in no time order. No watermark advances until they are all in.
	Snapshot
)

// Confirmer is implemented by a [Source] that tells its system which changes it no longer needs.
type Confirmer interface {
	// Confirm says that reading will never resume before a position: a checkpoint holds it, or checkpoints
	// are off and it has been emitted. Confirm may be called from any goroutine, also once Read has
	// returned, and must not block.
	Confirm(position string)
}

// SharedSource is a [Source] whose system has commits that span tables. All the tables that a query
// reads from one origin are then read together, so it never has half of such a commit.
type SharedSource interface {
	Source
	// Origin names the system, with whatever else must be equal for tables to be read together. It holds no secret.
	Origin() string
	// ReadShared is called instead of Read, on the source of the first of the tables.
	// That source is also the one whose [Backlogged] and [Confirmer] count.
	ReadShared(ctx context.Context, tables []SharedTable, feed Feed) error
}

// SharedTable is one of the tables of [SharedSource.ReadShared]. Several may stand for the same table of the system.
type SharedTable struct {
	// Source comes from the same connector, and has the same origin.
	Source Source
	// Columns are as in [Source.Read].
	Columns []int
}
