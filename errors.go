package freshet

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/view"
)

// The classes of error, for [errors.Is].
var (
	// ErrSyntax is for text that is not SQL.
	ErrSyntax = diag.ErrSyntax
	// ErrInvalid is for a statement or call that cannot be carried out as it stands:
	// an unknown name, a wrong type, a result that its sink cannot take.
	ErrInvalid = diag.ErrInvalid
	// ErrBadValue is for data that does not fit: a malformed record, a Go value
	// that its column cannot hold, a division by zero.
	ErrBadValue = diag.ErrBadValue
	// ErrLimit is for input beyond a stated limit.
	ErrLimit = diag.ErrLimit
	// ErrClosed is for the use of an engine, a table or a result that has ended.
	ErrClosed = diag.ErrClosed
	// ErrLoading is for reading a view that has not caught up with its tables. See [View.Ready].
	ErrLoading = view.ErrLoading
	// ErrIncompatibleState is for a checkpoint that does not fit what has been declared, or is from a later release.
	ErrIncompatibleState = diag.ErrIncompatible
	// ErrCorrupt is for a checkpoint that is torn or damaged.
	ErrCorrupt = diag.ErrCorrupt
)

// SQLError is an error at a place in SQL text. Find a *SQLError with [errors.As]. It has these fields:
//
//	Line   int    // counted from 1
//	Column int    // counted from 1, in characters
//	Source string // that line, with stars for the values of options and settings; of a huge line, 16 KiB each side of the place
//	Err    error  // the cause, which its method Unwrap returns
//
// Its method Error gives the place and the cause, then the line with a caret under the place.
type SQLError = diag.Error
