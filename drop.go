package freshet

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
)

// DropReason says why a query left a row out.
type DropReason uint8

// The reasons to leave a row out.
const (
	// DropLate is for a row that came after the watermark had closed all that it could count for.
	DropLate = DropReason(dataflow.Late)
	// DropUnparsable is for a record that 'ignore-parse-errors' let pass, in part or not at all.
	DropUnparsable = DropReason(dataflow.Unparsable)
	// DropUnmatched is for the retraction of a row that was never there, or whose state has expired.
	DropUnmatched = DropReason(dataflow.Unmatched)
	// DropTooEarly is for a row whose event time is further ahead of the clock than the settings allow.
	DropTooEarly = DropReason(dataflow.TooEarly)
	// DropNullValue is for a NULL in a NOT NULL column, when the settings say to drop such rows.
	DropNullValue = DropReason(dataflow.NullValue)
)

// String describes the reason in a few words.
func (r DropReason) String() string { return dataflow.Reason(r).String() }

// DroppedRow is a row that a query left out.
type DroppedRow struct {
	// Dataflow and Operator are named as in [Engine.Status].
	Dataflow string
	Operator string
	Reason   DropReason
	// Change is the row as it reached the operator: just the Columns that the query still needed there.
	// Both are empty for an unparsable record, which Err describes instead.
	Change  changelog.Change[changelog.Row]
	Columns []changelog.Field
	Err     error
}

// WithDropHandler passes each row that a query leaves out to handle. Without it such rows are
// counted in [OperatorStatus], and the first of each kind is logged. The query waits for handle, which may be
// called from several goroutines at once, and must not wait for the engine.
func WithDropHandler(handle func(DroppedRow)) Option {
	return optionFunc(func(config *engine.Config) {
		if config.OnDrop = nil; handle != nil {
			config.OnDrop = func(job string, drop dataflow.Drop) { handle(droppedRow(job, drop)) }
		}
	})
}

func droppedRow(job string, drop dataflow.Drop) DroppedRow {
	dropped := DroppedRow{Dataflow: job, Operator: drop.Stage, Reason: DropReason(drop.Reason), Columns: drop.Fields, Err: drop.Err}
	if drop.Batch != nil {
		dropped.Change.Kind = drop.Batch.Kind(drop.Row)
		for i, field := range drop.Fields {
			dropped.Change.Row = append(dropped.Change.Row, govalue.ToGo(drop.Batch.Columns[i].Get(drop.Row), field.Type))
		}
	}
	return dropped
}
