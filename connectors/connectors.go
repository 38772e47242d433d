// Package connectors holds the contracts between freshet and the systems that it reads and writes.
//
// A [Connector] is chosen by a table's 'connector' option. It makes a [Source] for each query that
// reads the table and a [Sink] for each that writes it. Both declare their changelog mode, and the
// planner fits the query between them or refuses it.
//
// A source takes part in checkpoints by giving positions to [Feed.EmitAt], and a sink by being a [TwoPhaseSink].
//
// No interface here will gain a method, so a program may implement any of them. Later abilities come as optional ones.
package connectors

import (
	"io"
	"log/slog"
	"time"

	"github.com/freshet-sql/freshet/changelog"
)

// Connector makes the sources and sinks of one kind of system.
//
// Its functions run while a statement is planned, also for EXPLAIN, so they check options but touch
// nothing outside. Each must look up every option that it accepts, whether for reading or writing:
// the engine refuses a table with an option that was never asked for.
type Connector struct {
	// Name is the value of the 'connector' option.
	Name string
	// NewSource is nil if the connector cannot be read.
	NewSource func(Table) (Source, error)
	// NewSink is nil if the connector cannot be written.
	NewSink func(Table) (Sink, error)
}

// Table is what a CREATE TABLE statement says to its connector.
type Table struct {
	Name string
	// Columns are the physical and metadata columns in declared order. Computed columns are left
	// out, and for a sink so are virtual ones.
	Columns []Column
	// PrimaryKey and PartitionKeys are positions in Columns.
	PrimaryKey    []int
	PartitionKeys []int
	Options       *Options
	// Zone is the query's 'table.local-time-zone'.
	Zone   *time.Location
	Logger *slog.Logger
	// Stdin, Stdout and Stderr are the standard streams, or nil where the host has not granted them.
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer
	// Checkpointed is set if checkpoints hold the positions and state of the query.
	Checkpointed bool
	// Overwrite is set for the sink of an INSERT OVERWRITE.
	Overwrite bool
	// StaticPartition is an INSERT's PARTITION clause, by column name. Batches still carry those columns.
	StaticPartition map[string]string
}

// Column is a column that a connector reads or writes.
type Column struct {
	changelog.Field
	// Metadata is the key of a METADATA column, and empty for a physical one.
	Metadata string
}
