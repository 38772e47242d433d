package connectors

import (
	"context"
	"errors"

	"github.com/freshet-sql/freshet/changelog"
)

// LookupSource may be implemented by a [Source] that can find rows by key. A join FOR SYSTEM_TIME AS OF
// a processing time then asks it for the partners of its rows, and does not read the table.
type LookupSource interface {
	// OpenLookup starts the lookups of one join. It may be called several times for a query, and the
	// results used at once. ctx lasts as long as the query.
	//
	// key and columns are ascending positions of [Table.Columns]. key holds those that the join sets
	// equal to a value, which need not be the primary key; a source that cannot serve them returns an
	// error. columns holds those that the query reads, and includes key.
	OpenLookup(ctx context.Context, key, columns []int) (Lookup, error)
}

// Lookup is an open [LookupSource]. The engine calls it from one goroutine at a time, and caches nothing.
type Lookup interface {
	// Find takes a batch of the key columns, with distinct keys and no NULL. It may keep the batch but
	// not change it. It returns as inserts, in any order, every row that has one of those keys, with
	// the columns given to OpenLookup. Rows with other keys are ignored. An error fails the query.
	Find(keys Batch) (Batch, error)
	// Close releases the lookup. It is always called.
	Close() error
}

// LookupOnly is the [Source] of a table that can be looked up but not read.
// A query that would read it is refused when it is planned.
type LookupOnly struct{ LookupSource }

// Mode implements [Source].
func (LookupOnly) Mode() changelog.Mode { return changelog.Append }

// Bounded implements [Source].
func (LookupOnly) Bounded() bool { return true }

// Read implements [Source], and always fails.
func (LookupOnly) Read(context.Context, []int, Feed) error {
	return errors.New("the table can be looked up but not read")
}
