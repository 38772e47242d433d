package stream

import (
	"fmt"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Output collects what a [Parser] makes of one stretch of text.
type Output struct {
	settings *Settings
	batches  []*vec.Batch
	rejects  []fault
	failure  *fault
}

type fault struct {
	offset int
	err    error
}

// Add appends a batch.
func (o *Output) Add(b *vec.Batch) {
	if b != nil && b.Len > 0 {
		b.MostText = b.TextBytes() // while the strings are in this core's cache
		o.batches = append(o.batches, b)
	}
}

// Bad reports the one fault of a record, at an offset in the text that is beyond those reported
// before. It returns whether to go on; if not, the parser adds only the rows before that record.
func (o *Output) Bad(offset int, err error) (goOn bool) {
	if o.settings.Lenient {
		o.rejects = append(o.rejects, fault{offset, err})
	} else {
		o.Fail(offset, err)
	}
	return o.settings.Lenient
}

// Fail reports a fault that no option gets past. Of several, the earliest counts.
func (o *Output) Fail(offset int, err error) {
	if o.failure == nil || offset < o.failure.offset {
		o.failure = &fault{offset, err}
	}
}

// Failed reports whether the parser must stop.
func (o *Output) Failed() bool { return o.failure != nil }

// Fits reports whether the record from start up to end is within the size limit, and fails if not.
func (o *Output) Fits(start, end int) bool {
	if end-start > o.settings.maxRecordSize {
		o.Fail(start, o.settings.tooLarge())
		return false
	}
	return true
}

func (s *Settings) tooLarge() error {
	return diag.Errorf(diag.ErrLimit, "the record is longer than %d bytes: look for a quote or bracket "+
		"that is never closed, or raise '%smax-record-size'", s.maxRecordSize, s.Prefix)
}

// NotUTF8 is the error for text in an encoding that the table does not declare.
func (s *Settings) NotUTF8(text string) error {
	return diag.Errorf(diag.ErrBadValue, "%+q is not UTF-8: set '%scharset' to the file's encoding, such as 'windows-1252'",
		text[:min(len(text), 100)], s.Prefix)
}

// InColumn places an error in a column.
func InColumn(name string, err error) error {
	return fmt.Errorf("column %s: %w", diag.Quote(name), err)
}
