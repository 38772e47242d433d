package dataflow

import (
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Weigher reports how much memory an operator's state takes. It is asked often, so it must not walk the state.
type Weigher interface{ StateBytes() int }

// Reason says why a row was left out.
type Reason uint8

// The reasons to leave a row out.
const (
	Late       Reason = iota // the watermark had passed everything that it could count for
	Unparsable               // the source could not read it in full
	Unmatched                // it retracts a row that is not there
	TooEarly                 // its event time is too far ahead of the clock
	NullValue                // it has a NULL for a NOT NULL column
	reasons
)

func (r Reason) String() string {
	return [...]string{"late", "unparsable", "retracting an absent row", "too far in the future", "NULL in a NOT NULL column"}[r]
}

// Drop describes a row that was left out: Row of Batch, or if that is nil, Err.
type Drop struct {
	Stage  string
	Reason Reason
	// First marks an instance's first drop for this reason.
	First  bool
	Err    error
	Fields []changelog.Field
	Batch  *vec.Batch
	Row    int
}

// Stats are the running figures of one stage, over all its instances.
type Stats struct {
	Name            string
	RowsIn, RowsOut int64
	// StateSize is how many rows and keys it held at the last barrier, or at the end.
	StateSize int64
	Dropped   [reasons]int64
}

type counts struct {
	rowsIn, rowsOut, stateSize atomic.Int64
	dropped                    [reasons]atomic.Int64
}

func (t *task) drop(d Drop) {
	d.First = t.counts.dropped[d.Reason].Add(1) == 1
	if handle := t.job.config.OnDrop; handle != nil {
		d.Stage = t.stage.Name
		handle(d)
	}
}

// Stats returns the figures of each stage, in the order that the job was given them.
func (j *Job) Stats() []Stats {
	var all []Stats
	for i, t := range j.tasks {
		if i == 0 || t.stage != j.tasks[i-1].stage {
			all = append(all, Stats{Name: t.stage.Name})
		}
		stats := &all[len(all)-1]
		stats.RowsIn += t.counts.rowsIn.Load()
		stats.RowsOut += t.counts.rowsOut.Load()
		stats.StateSize += t.counts.stateSize.Load()
		for reason := range stats.Dropped {
			stats.Dropped[reason] += t.counts.dropped[reason].Load()
		}
	}
	return all
}
