package freshet

import (
	"context"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/engine"
)

// EngineStatus describes all that an engine runs and holds.
type EngineStatus struct {
	// Dataflows are the running queries and jobs, and the materialized views, oldest first.
	Dataflows []DataflowStatus
	// TableBytes holds the memory of each table that has no connector and keeps its rows, by name.
	TableBytes map[string]int64
	// MemoryBytes is what all state, views and tables hold, and MemoryBudget its limit, or 0 if it has none.
	MemoryBytes, MemoryBudget int64
}

// DataflowKind says what started a dataflow.
type DataflowKind string

// The kinds of dataflow.
const (
	KindQuery DataflowKind = "query" // [Query]
	KindJob   DataflowKind = "job"   // an INSERT, from [Engine.Submit] or [Engine.Exec]
	KindView  DataflowKind = "view"  // CREATE MATERIALIZED VIEW
)

// DataflowStatus describes a query, a job or a materialized view.
type DataflowStatus struct {
	Kind DataflowKind
	// Name is that of a view, the one given to [Engine.Submit], or else one such as "query 3".
	Name string
	// SQL is its statement, up to 16 KiB, without comments, options or the values of parameters.
	SQL     string
	Running bool
	// Err is what stopped it, if it did not end in good order.
	Err error
	// MemoryBudget limits the sum of its operators' StateBytes. It is 0 if there is no limit.
	MemoryBudget int64
	// Operators come in the order that rows pass them.
	Operators []OperatorStatus
}

// OperatorStatus holds the figures of one operator, over all its parallel instances.
// They follow it from batch to batch, and are exact after [Engine.Flush].
type OperatorStatus struct {
	// Name is unique within its dataflow.
	Name string
	// Inputs names the operators that it reads.
	Inputs []string
	// Mode is the kinds of change that it can emit, or for a sink, write.
	Mode        changelog.Mode
	Parallelism int

	RowsIn, RowsOut int64
	// StateRows is how many rows and keys it holds, or held at its end.
	StateRows int64
	// StateBytes is the memory that those take, with the spare room among them.
	StateBytes int64
	// Dropped counts the rows that it left out, late ones among them. It is nil if there are none.
	Dropped map[DropReason]int64
	// Blocked is how long it has waited for the next operator to make room, as a mean over its instances.
	Blocked time.Duration

	// Watermark is the last that it has emitted, in UTC. It is zero until there is one.
	Watermark time.Time
	// Idle means that its readers do not wait for its watermark.
	Idle bool
	// HeldBackBy names the input whose watermark it waits for while another input's is ahead. It is empty if none is.
	HeldBackBy string
}

// Status returns the engine's present figures. It holds up no query.
func (e *Engine) Status() EngineStatus {
	inventory := e.core.Inventory()
	status := EngineStatus{TableBytes: inventory.TableBytes, MemoryBytes: inventory.Bytes, MemoryBudget: inventory.Budget}
	for _, job := range inventory.Jobs {
		status.Dataflows = append(status.Dataflows, statusOf(job))
	}
	return status
}

func statusOf(job *engine.Job) DataflowStatus {
	if job == nil {
		return DataflowStatus{}
	}
	status := DataflowStatus{Kind: DataflowKind(job.Kind()), Name: job.Name, SQL: job.SQL(), MemoryBudget: job.MemoryBudget()}
	select {
	case <-job.Done():
		status.Err = job.Wait(context.Background())
	default:
		status.Running = true
	}
	for _, stats := range job.Stats() {
		status.Operators = append(status.Operators, operatorStatus(stats))
	}
	return status
}

func operatorStatus(stats dataflow.Stats) OperatorStatus {
	operator := OperatorStatus{
		Name: stats.Name, Inputs: stats.Inputs, Mode: stats.Mode, Parallelism: stats.Parallelism,
		RowsIn: stats.RowsIn, RowsOut: stats.RowsOut, StateRows: stats.StateSize, StateBytes: stats.StateBytes,
		Blocked: stats.Blocked, Idle: stats.Idle, HeldBackBy: stats.HeldBackBy,
	}
	if stats.Watermark != dataflow.BeforeAll {
		operator.Watermark = time.UnixMicro(stats.Watermark).UTC()
	}
	for reason, count := range stats.Dropped {
		if count == 0 {
			continue
		}
		if operator.Dropped == nil {
			operator.Dropped = map[DropReason]int64{}
		}
		operator.Dropped[DropReason(reason)] = count
	}
	return operator
}
