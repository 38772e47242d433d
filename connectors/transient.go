package connectors

import "errors"

// ErrTransient matches an error that may pass by itself, such as a lost connection.
//
// The engine then makes the same call again, with growing pauses, while the query waits. That holds for the
// calls that open, write and publish, for [Lookup.Find], and for [Source.Read] if everything that
// it emitted has a position. So a call that fails this way must be safe to repeat.
var ErrTransient = errors.New("transient failure")

// Transient returns an error with the text of err that matches both err and [ErrTransient]. It returns nil for nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transient{err}
}

type transient struct{ error }

func (t transient) Unwrap() []error { return []error{ErrTransient, t.error} }
