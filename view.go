package freshet

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/internal/view"
)

// View reads a materialized view as Ts. It is safe for concurrent use, and no reader holds the view's query up.
//
// What it shows is always the true answer after a whole number of commits. Reading it is an error while it is
// still loading ([ErrLoading]), and once it has failed or been dropped.
type View[T any] struct {
	engine  *engine.Engine
	core    *engine.View
	decoder *govalue.Decoder[T]
}

// ViewReader is a [View] as it is now, or as it was at a [Snapshot].
type ViewReader[T any] interface {
	Get(key ...any) (row T, found bool, err error)
	Scan(Range) iter.Seq2[T, error]
	// sealed lets later releases add methods.
	sealed()
}

// Range picks rows by the first columns of a view's key. Each list that is not empty narrows it,
// so the zero Range is every row.
type Range struct {
	// Prefix is what a key must start with.
	Prefix []any
	// From is the first key that is in the range, and To the first that is past it.
	From, To   []any
	Descending bool
}

// OpenView returns a reader for a materialized view, which is named as in SQL. T is matched to its columns as in [Query].
func OpenView[T any](e *Engine, name string) (*View[T], error) {
	core, err := e.view(name)
	if err != nil {
		return nil, err
	}
	decoder, err := govalue.NewDecoder[T](core.Fields)
	if err != nil {
		return nil, fmt.Errorf("view %s: %w", diag.Quote(core.Name), err)
	}
	return &View[T]{e.core, core, decoder}, nil
}

func (e *Engine) view(name string) (*engine.View, error) {
	path, err := parseName(name)
	if err != nil {
		return nil, err
	}
	return e.core.View(path)
}

// Columns describes the view's columns.
func (v *View[T]) Columns() []changelog.Field { return slices.Clone(v.core.Fields) }

// Key names the columns that identify a row, in the order of [View.Get] and [View.Scan]. That is the view's
// PRIMARY KEY, or else what its query implies. It is nil if there is none, and empty if there is at most one row.
func (v *View[T]) Key() []string { return keyNames(v.core.Fields, v.core.Key) }

// Ready returns when the view has caught up with what its tables held at its start, or with the reason why it will not.
func (v *View[T]) Ready(ctx context.Context) error { return v.core.Ready(ctx) }

// Get returns the row that has a key, given a value for each of the key's columns.
func (v *View[T]) Get(key ...any) (row T, found bool, err error) { return v.get(v.core, key) }

// Scan yields the rows of a range in the order of their keys, or without a key, of all their columns. NULL comes first.
// They are all of the moment when the loop starts. The first scan of a view builds its index.
func (v *View[T]) Scan(r Range) iter.Seq2[T, error] { return v.scan(v.core, r) }

func (*View[T]) sealed() {}

// rowSource is a view, or one of its moments.
type rowSource interface {
	Get(key []vec.Value) (*vec.Batch, error)
	Scan(view.Range) iter.Seq2[*vec.Batch, error]
}

func (v *View[T]) get(from rowSource, key []any) (row T, found bool, err error) {
	switch name := v.core.Name; {
	case v.core.Key == nil:
		return row, false, diag.Errorf(diag.ErrInvalid, "the view %s has no key; scan it, or declare a PRIMARY KEY", diag.Quote(name))
	case len(key) != len(v.core.Key):
		return row, false, diag.Errorf(diag.ErrInvalid, "the key of the view %s is %v, but %d values were given", diag.Quote(name), v.Key(), len(key))
	}
	values, err := v.keyValues(key)
	if err != nil {
		return row, false, err
	}
	batch, err := from.Get(values)
	if batch == nil {
		return row, false, err
	}
	rows, err := v.decoder.Decode(batch, nil)
	if err != nil {
		return row, false, err
	}
	return rows[0], true, nil
}

func (v *View[T]) keyValues(given []any) ([]vec.Value, error) {
	fields := v.core.SortFields()
	if len(given) > len(fields) {
		return nil, diag.Errorf(diag.ErrInvalid, "the key of the view %s has %d columns, but %d values were given", diag.Quote(v.core.Name), len(fields), len(given))
	}
	values := make([]vec.Value, len(given))
	for i, value := range given {
		var err error
		if values[i], err = govalue.FromGo(value, fields[i]); err != nil {
			return nil, fmt.Errorf("the key of the view %s: %w", diag.Quote(v.core.Name), err)
		}
	}
	return values, nil
}

func (v *View[T]) scan(from rowSource, r Range) iter.Seq2[T, error] {
	return endingInError(func(yield func(T, error) bool) (err error) {
		var bounds [3][]vec.Value
		for i, given := range [...][]any{r.Prefix, r.From, r.To} {
			if bounds[i], err = v.keyValues(given); err != nil {
				return err
			}
		}
		var rows []T
		for batch, err := range from.Scan(view.Range{Prefix: bounds[0], From: bounds[1], To: bounds[2], Descending: r.Descending}) {
			if err == nil {
				rows, err = v.decoder.Decode(batch, rows)
			}
			if err != nil || slices.ContainsFunc(rows, func(row T) bool { return !yield(row, nil) }) {
				return err
			}
		}
		return nil
	})
}

// Subscribe waits until the view is ready, and then follows it until ctx ends or the result is closed.
// The result gives the current rows as inserts, and then every later change, with no gap or repeat.
//
// By default a subscriber that falls behind gets net changes, and holds no one up. With [BlockWhenBehind]
// or [FailWhenBehind] it gets the change of each single commit, which costs the view speed.
func (v *View[T]) Subscribe(ctx context.Context, whenBehind ...WhenBehind) (*Result[T], error) {
	policy, err := policyOf(whenBehind, result.Fold)
	if err != nil {
		return nil, err
	}
	s, err := v.core.Subscribe(ctx, policy)
	if err != nil {
		return nil, err
	}
	stop := func() {
		s.Changes.Close()
		s.Cancel()
	}
	return &Result[T]{first: s.Rows, queue: s.Changes, engine: v.engine, job: v.core.Job(), stop: stop, decoder: v.decoder}, nil
}
