package dataflow

import (
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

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

func (t *task) drop(d Drop) {
	d.First = t.counts.dropped[d.Reason].Add(1) == 1
	if handle := t.job.config.OnDrop; handle != nil {
		d.Stage = t.stage.Name
		blame := func(err error) error { return fmt.Errorf("the drop handler: %w", err) }
		if err := diag.Call(t.job.ctx, blame, func() error { handle(d); return nil }); err != nil {
			t.job.cancel(err)
		}
	}
}
