package freshet

import (
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/vec"
)

// WhenBehind says what happens when a reader does not keep up. It goes to [View.Subscribe], or among the arguments of [Query].
type WhenBehind uint8

// The choices.
const (
	// BlockWhenBehind, the default of a query, makes it wait, and so in the end the writers of its tables.
	BlockWhenBehind = WhenBehind(result.Block)
	// FoldWhenBehind, the default of a subscription, gives the net change of all that was missed.
	FoldWhenBehind = WhenBehind(result.Fold)
	// FailWhenBehind ends the changes with [ErrLimit], after those that were waiting.
	FailWhenBehind = WhenBehind(result.Fail)
)

func policyOf(given []WhenBehind, fallback result.Policy) (result.Policy, error) {
	switch {
	case len(given) == 0:
		return fallback, nil
	case len(given) > 1 || given[0] < BlockWhenBehind || given[0] > FailWhenBehind:
		return 0, diag.Errorf(diag.ErrInvalid, "give at most one of BlockWhenBehind, FoldWhenBehind and FailWhenBehind")
	}
	return result.Policy(given[0]), nil
}

// Result is a running query or a subscription, whose rows are read as Ts.
type Result[T any] struct {
	first   *vec.Batch // the rows that a subscription starts with
	queue   *result.Queue
	engine  *engine.Engine
	job     *engine.Job // nil if the rows were known from the start
	stop    func()
	decoder *govalue.Decoder[T]
	read    atomic.Bool
}

// Columns describes the result's columns.
func (r *Result[T]) Columns() []changelog.Field { return slices.Clone(r.queue.Fields) }

// Key names the columns that identify a row through its updates. It is nil if none do,
// and empty if the result never has more than one row.
func (r *Result[T]) Key() []string { return keyNames(r.queue.Fields, r.queue.Key) }

func keyNames(fields []changelog.Field, key []int) []string {
	if key == nil {
		return nil
	}
	names := make([]string, len(key))
	for i, position := range key {
		names[i] = fields[position].Name
	}
	return names
}

// Changes yields each change in order. If the query fails or is stopped, it yields the error last.
// Leaving the loop closes the result, so it can be ranged over only once.
func (r *Result[T]) Changes() iter.Seq2[changelog.Change[T], error] {
	return endingInError(func(yield func(changelog.Change[T], error) bool) error {
		return r.each(func(batch *vec.Batch, rows []T) bool {
			for i, row := range rows {
				if !yield(changelog.Change[T]{Kind: batch.Kind(i), Row: row}, nil) {
					return false
				}
			}
			return true
		})
	})
}

// Steps is [Result.Changes] in runs, which the caller may keep. For a subscription, and for a query in mini-batch mode,
// each run leads from one true answer to the next. A subscription's first is the current rows, even if there are none.
func (r *Result[T]) Steps() iter.Seq2[[]changelog.Change[T], error] {
	return endingInError(func(yield func([]changelog.Change[T], error) bool) error {
		return r.each(func(batch *vec.Batch, rows []T) bool {
			step := make([]changelog.Change[T], len(rows))
			for i, row := range rows {
				step[i] = changelog.Change[T]{Kind: batch.Kind(i), Row: row}
			}
			return yield(step, nil)
		})
	})
}

// endingInError makes a sequence of a loop, which returns nil once yield has told it to stop.
func endingInError[T any](loop func(yield func(T, error) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := loop(yield); err != nil {
			var none T
			yield(none, err)
		}
	}
}

func (r *Result[T]) each(take func(*vec.Batch, []T) bool) error {
	if r.read.Swap(true) {
		return diag.Errorf(diag.ErrClosed, "the result's changes have been read already")
	}
	defer r.stop()
	var spare weak.Pointer[[]T] // so that a reader who waits does not keep its last rows alive
	for {
		batch, err := r.next()
		if errors.Is(err, result.ErrEnd) {
			return nil
		}
		if err != nil {
			return err
		}
		rows := spare.Value()
		if rows == nil {
			rows = new([]T)
			spare = weak.Make(rows)
		}
		if *rows, err = r.decoder.Decode(batch, *rows); err != nil || !take(batch, *rows) {
			return err
		}
	}
}

func (r *Result[T]) next() (*vec.Batch, error) {
	if first := r.first; first != nil {
		r.first = nil
		return first, nil
	}
	return r.queue.Next()
}

// Status returns the present state and figures of the query, or of the view that is followed.
func (r *Result[T]) Status() DataflowStatus { return statusOf(r.job) }

// Close ends the subscription, or stops the query and returns when that no longer reads its tables. It may be called
// again, and from any goroutine; a loop over [Result.Changes] then ends with [ErrClosed].
func (r *Result[T]) Close() error {
	r.stop()
	return nil
}
