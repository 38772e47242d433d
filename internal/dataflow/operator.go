// Package dataflow runs a graph of operators, one goroutine for each parallel instance.
//
// Edges are bounded queues of batches, watermarks and barriers. The runtime partitions batches,
// merges watermarks, aligns barriers, counts rows and contains panics, so that an operator is just
// a few callbacks over state that it alone touches.
package dataflow

import (
	"math"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/timeattr"
)

// Operator turns batches into batches, which it passes to [Context.Emit]. It may also implement
// [Opener], [EpochEnder], [WatermarkHandler], [Waker], [Idler], [Rester], [InputEnder], [Finisher], [Committer],
// [Keeper], [Reteller], [Publisher], [Sizer], [Mapper], [vec.Borrower] and [io.Closer].
type Operator interface {
	// Process takes the next batch of an input. The batch is never empty and never changes.
	Process(input int, batch *vec.Batch) error
}

// Opener is called first, on the operator's own goroutine, for work that may take long or wait for the outside.
type Opener interface{ Open() error }

// EpochEnder is told when all the changes before a barrier have arrived, and at the end of input.
type EpochEnder interface{ EndEpoch() error }

// Times, of events and of the clock alike, are microseconds since 1970. A watermark promises
// that no more rows will come with that time or an earlier one.
const (
	// BeforeAll is the watermark until there is one.
	BeforeAll int64 = math.MinInt64
	// AfterAll is the watermark once every input is complete.
	AfterAll int64 = math.MaxInt64
)

// WatermarkHandler is told when the least watermark of its inputs advances.
type WatermarkHandler interface {
	// Advance emits what has become final, and returns the watermark that holds for the output.
	Advance(watermark int64) (int64, error)
}

// PartitionHandler is told which part of a source the rows come from. An operator that is none
// passes the news on, as far as the first with several inputs.
type PartitionHandler interface {
	// Partition says that the next rows are of a partition, which may be new.
	Partition(number int)
	EndPartition(number int)
}

// Waker is told when the clock has reached the time given to [Context.WakeAt].
type Waker interface{ Wake(now int64) error }

// Idler is told when no input is waiting.
type Idler interface{ Idle() error }

// Rester is told when no large batch has come or gone for a while, and drops the memory that it keeps only to work on one.
type Rester interface{ Rest() }

// InputEnder is told when one of its inputs is complete.
type InputEnder interface{ EndInput(input int) }

// Finisher is told that every input is complete, after the watermark [AfterAll] and before the last epoch ends.
type Finisher interface{ Finish() error }

// Committer is told last of all that the job has completed or drained without a fault.
type Committer interface{ Commit() error }

// Sizer reports what an operator holds. It is asked after every message, so it must not walk the state.
type Sizer interface {
	// StateSize counts rows and keys.
	StateSize() int
	// StateBytes is the memory that they take.
	StateBytes() int
}

// Source feeds a job from outside. Attach and Detach are called with the timeline locked.
type Source interface {
	// Bounded reports whether the source reaches an end by itself.
	Bounded() bool
	// Attach is called as the job starts. The source may use the feed from then on.
	Attach(feed *Feed)
	// Detach is called once when the feed has closed, whatever the cause.
	Detach()
}

// Stage is a source or an operator, with all its parallel instances.
type Stage struct {
	Name        string
	Parallelism int
	Inputs      []Edge
	// Helpers is how many more goroutines each instance may use while it is behind, if it is a [Mapper].
	Helpers int
	// Mode is the kinds of change that it emits, or as a sink, takes.
	Mode changelog.Mode
	// Whole makes all of a bounded source one commit: no epoch ends, and no drain stops it, before its end.
	Whole bool
	// Paces marks a stage that gives its source's rows their watermark, and tells [Context.Pace].
	Paces bool
	// Remedy, if not empty, is how to keep its state small, for a stage to which no TTL setting applies.
	Remedy string
	// Shape is set for a stage whose operators are [Keeper]s.
	Shape *saved.Shape
	// Exactly one of Source and New is set.
	Source Source
	New    func(*Context) (Operator, error)
}

// Edge brings a stage one of its inputs.
type Edge struct {
	From *Stage
	// Columns picks the input's columns from those that From emits. Nil takes them as they are.
	Columns []int
	Fields  []changelog.Field
	// Keys are the positions of input columns whose equal values must meet in one instance.
	// Without keys, the stage has one instance, or as many as From with each reading its counterpart.
	Keys []int
	// Broadcast, in the place of keys, gives every row to every instance.
	Broadcast bool
	// Untimed means that the stage's watermark does not wait for this input. Some other input must be timed.
	Untimed bool
}

// Config is what holds for a whole job.
type Config struct {
	// BatchSize is how many rows operators aim to put in a batch.
	BatchSize int
	Clock     timeattr.Clock
	Timeline  *Timeline
	// Checkpointed means that some barriers save the job's state.
	Checkpointed bool
	// OnSinkFinished is called when a sink of such a job has had all its input, and waits for one more checkpoint.
	OnSinkFinished func()
	// MiniBatch, if not nil, makes the job end epochs by itself.
	MiniBatch *MiniBatch
	// OnDrop, if not nil, receives each row that is left out. It is called from many goroutines.
	OnDrop func(Drop)
	// Budget is shared with other jobs. MemoryLimit is the job's own, in bytes, or 0.
	Budget      *Budget
	MemoryLimit int64
	// Pool may be shared with other jobs too.
	Pool *vec.Pool
}

// MiniBatch limits an epoch. With rows from an unbounded source, it also ends as soon as the one before has passed.
type MiniBatch struct {
	Rows    int
	Latency time.Duration
}
