package connectors

import (
	"context"

	"github.com/freshet-sql/freshet/changelog"
)

// Sink writes a table for one query. It may also be a [TwoPhaseSink].
type Sink interface {
	// Mode declares the kinds of change that the sink takes: [changelog.Append], [changelog.Retract],
	// or [changelog.Upsert] to have them by the table's primary key.
	Mode() changelog.Mode
	// Open starts writing. ctx lasts as long as the query.
	Open(ctx context.Context) (Writer, error)
}

// Writer is an open [Sink]. The engine calls it from one goroutine at a time.
// After a restart it is given again what it had been given since the last checkpoint.
type Writer interface {
	// Write takes a batch with every column of [Table.Columns]. It may keep the batch but not change it.
	Write(Batch) error
	// Flush returns when all that was written has gone out. It is called when the query has nothing more
	// to write for now, and before each checkpoint.
	Flush() error
	// Commit makes all that was written visible and lasting. It is called when the input has
	// ended or the engine is shutting down in good order.
	Commit() error
	// Close releases the writer, and discards where it can what was not committed. It is always called.
	Close() error
}

// TwoPhaseSink is a [Sink] that shows each change exactly once, however often its job restarts.
type TwoPhaseSink interface {
	Sink
	// OpenTwoPhase is called instead of Open for a job that is checkpointed. It publishes what is pending,
	// unless that has been done, and discards whatever else the same ID has left unpublished.
	OpenTwoPhase(ctx context.Context, recovery Recovery) (TwoPhaseWriter, error)
}

// Recovery is what a checkpoint knows of a [TwoPhaseSink].
type Recovery struct {
	// ID is the same for this sink of this job at every start from the same checkpoint storage,
	// and differs from that of every other. It has only lower-case letters and digits.
	ID string
	// Resumed is false if the job starts from nothing.
	Resumed bool
	// Last is the greatest number that can have been published. Later transactions have greater ones.
	Last int64
	// Pending holds the transactions that may not have been published, oldest first.
	Pending []Transaction
}

// Transaction is what a [TwoPhaseWriter] was given between two checkpoints.
type Transaction struct {
	// Number rises with each transaction of an ID, though not by one.
	Number int64
	// Data is what Prepare returned.
	Data []byte
}

// TwoPhaseWriter is an open [TwoPhaseSink]. The engine calls it from one goroutine at a time.
type TwoPhaseWriter interface {
	// Write takes a batch as [Writer.Write] does, and shows it to no one.
	Write(Batch) error
	// Prepare ends a transaction, and returns all that another process would need to publish it, or nil
	// if there is nothing to publish. The checkpoint stores that. last means that the input has ended.
	Prepare(number int64, last bool) ([]byte, error)
	// Publish shows a prepared transaction, once its checkpoint is durable. Transactions are published
	// in order, while later ones are being written.
	Publish(Transaction) error
	// Close releases the writer. It keeps what was prepared, and discards the rest. It is always called.
	Close() error
}
