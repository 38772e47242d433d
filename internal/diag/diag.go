// Package diag makes errors that say what went wrong and where.
package diag

import (
	"errors"
	"fmt"
	"strings"
)

// The classes of error that callers can match with errors.Is.
var (
	ErrSyntax   = errors.New("syntax error")
	ErrInvalid  = errors.New("invalid statement")
	ErrBadValue = errors.New("bad value")
	ErrLimit    = errors.New("limit exceeded")
	ErrClosed   = errors.New("closed")
	// ErrCorrupt is for stored state that is torn or damaged, and ErrIncompatible for state that is sound but does not fit.
	ErrCorrupt      = errors.New("damaged checkpoint")
	ErrIncompatible = errors.New("incompatible state")
)

// Errorf is fmt.Errorf for an error that also matches class, without the class in its message.
func Errorf(class error, format string, args ...any) error {
	return &classified{class: class, error: fmt.Errorf(format, args...)}
}

type classified struct {
	error
	class error
}

func (e *classified) Error() string { return shorten(e.error.Error()) }

// shorten leaves out the middle of a message that names something huge, such as a type.
func shorten(message string) string {
	const kept = 1000 // bytes at each end
	if len(message) <= 2*kept {
		return message
	}
	return strings.ToValidUTF8(message[:kept]+" ... "+message[len(message)-kept:], "")
}

func (e *classified) Unwrap() []error { return []error{e.class, e.error} }

// InTable says which table err is about, unless it is nil.
func InTable(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", Quote(name), err)
}

// Quote shows a value from the user's data in a message, cut short if it is long.
func Quote(value string) string {
	const most = 100
	if len(value) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(value[:most], ""))
	}
	return fmt.Sprintf("%q", value)
}
