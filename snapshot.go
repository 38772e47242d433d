package freshet

import (
	"context"
	"iter"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/internal/view"
)

// Snapshot is several materialized views after the same commits. Read it through [View.At], and close it soon:
// until then it keeps the old row of every key that changes. It is safe for concurrent use.
type Snapshot struct {
	moments map[*engine.View]*view.Moment
	release func()
}

// Snapshot returns the named views at one moment, which follows every commit so far. It waits until they have reached that.
func (e *Engine) Snapshot(ctx context.Context, views ...string) (*Snapshot, error) {
	cores := make([]*engine.View, len(views))
	for i, name := range views {
		var err error
		if cores[i], err = e.view(name); err != nil {
			return nil, err
		}
	}
	moments, release, err := e.core.Snapshot(ctx, cores)
	if err != nil {
		return nil, err
	}
	return &Snapshot{moments, release}, nil
}

// Close releases the snapshot. Reading it is then an error.
func (s *Snapshot) Close() error {
	s.release()
	return nil
}

// At returns the view as it was at a snapshot, which must have named it.
func (v *View[T]) At(s *Snapshot) ViewReader[T] {
	if moment := s.moments[v.core]; moment != nil {
		return viewAt[T]{v, moment}
	}
	return viewAt[T]{v, unreadable{diag.Errorf(diag.ErrInvalid, "the view %s is not in the snapshot", diag.Quote(v.core.Name))}}
}

type viewAt[T any] struct {
	view *View[T]
	rows rowSource
}

func (v viewAt[T]) Get(key ...any) (T, bool, error) { return v.view.get(v.rows, key) }

func (v viewAt[T]) Scan(r Range) iter.Seq2[T, error] { return v.view.scan(v.rows, r) }

func (viewAt[T]) sealed() {}

type unreadable struct{ err error }

func (u unreadable) Get([]vec.Value) (*vec.Batch, error) { return nil, u.err }

func (u unreadable) Scan(view.Range) iter.Seq2[*vec.Batch, error] {
	return func(yield func(*vec.Batch, error) bool) { yield(nil, u.err) }
}
