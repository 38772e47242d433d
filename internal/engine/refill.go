package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/view"
)

// DescribeView implements [operators.Ends].
func (r *run) DescribeView(planned *saved.Shape) {
	rows := r.sinks[0]
	rows.Inputs, rows.Tail = planned.Inputs, planned.Tail
	maps.Copy(rows.Traits, planned.Traits)
	for i, column := range planned.Added {
		rows.Added[i].Origin = column.Origin
	}
}

// redefinition is what a run has to remember of a view whose rows are not those of its checkpoint.
type redefinition struct {
	firstVersion int64
	// outdated lists the operators whose stored entries its first checkpoint replaces. Until then they stay,
	// with the shapes that describe them. The lock on writing checkpoints guards it.
	outdated []string
}

// tail is the state that depends on a view's last filters and projections.
type tail struct {
	rows        *saved.Shape
	materialize *saved.Shape // may be nil
}

func inTail(shape *saved.Shape) bool { return shape.Tail != "" }

func withoutTail(shapes []*saved.Shape) []*saved.Shape {
	return slices.DeleteFunc(slices.Clone(shapes), inTail)
}

func tailOf(shapes []*saved.Shape) (t tail) {
	for _, shape := range shapes {
		if inTail(shape) && shape.Kind == rowsKind {
			t.rows = shape
		} else if inTail(shape) {
			t.materialize = shape
		}
	}
	return t
}

func (t tail) shapes() []*saved.Shape {
	if t.materialize == nil {
		return []*saved.Shape{t.rows}
	}
	return []*saved.Shape{t.rows, t.materialize}
}

// restoreView gives a view its rows, once the operators before its tail have their state. The tail has changed, so
// they are what those operators retell, or else what is still true of the stored ones.
func (r *run) restoreView(ctx context.Context, owner checkpoint.Owner) (mismatch, err error) {
	was, is := tailOf(storedShapes(owner)), tailOf(r.shapes)
	if was.rows == nil {
		return nil, fmt.Errorf("%w: it has no rows", saved.ErrMalformed)
	}
	unable := r.flow.Retell()
	if unable == nil {
		r.redefine(was.shapes()...)
		return nil, nil
	}
	if mismatch := was.stayTrueFor(is); mismatch != nil {
		return fmt.Errorf("%w; its rows cannot be computed again, because %s does not keep them", mismatch, unable.Name), nil
	}
	if was.laidOutAs(is) {
		r.keepVersion(owner, was, is)
		return nil, r.restoreStages(ctx, owner, was.shapes())
	}
	return nil, r.adoptRows(ctx, owner, was, is)
}

// isUnchangedIn reports whether a stored tail's rows are just what a planned one would have made.
func (t tail) isUnchangedIn(planned tail) bool {
	return t.rows != nil && t.rows.Tail == planned.rows.Tail && t.laidOutAs(planned)
}

// laidOutAs reports whether the entries of a stored tail are those of a planned one as they stand.
func (t tail) laidOutAs(planned tail) bool {
	sameOrigin := func(a, b saved.Column) bool { return a.Origin == b.Origin }
	return slices.EqualFunc(t.rows.Added, planned.rows.Added, sameOrigin) && saved.Match(t.shapes(), planned.shapes(), false) == nil
}

// stayTrueFor says why the rows of a stored tail are no start for a planned one, if they are not.
func (t tail) stayTrueFor(planned tail) error {
	// A row that is never replaced stays true of the time when it came. Any other must be one that the query would give now.
	revised := planned.rows.Inputs[0].Updating || planned.rows.Traits[saved.SharedKey] != ""
	// Another key will do only if it is sure to tell the stored rows apart, and the old one hid none.
	byKey := t.rows.Traits[saved.SharedKey] != "" || t.rows.Tail != planned.rows.Tail && planned.rows.Traits["key"] != noKey
	essence := func(of tail) []*saved.Shape {
		rows := *of.rows
		rows.Traits = maps.Clone(rows.Traits)
		delete(rows.Traits, "columns")
		if delete(rows.Traits, "key"); byKey {
			rows.Traits["key"] = keyOrigins(of.rows)
		}
		if revised {
			rows.Traits["choice of rows"] = rows.Tail
		}
		if of.rows = &rows; planned.materialize == nil {
			of.materialize = nil
		}
		return of.shapes()
	}
	return saved.Match(essence(t), essence(planned), false)
}

func keyOrigins(rows *saved.Shape) string {
	key, err := keyOf(rows)
	if key == nil || err != nil {
		return rows.Traits["key"]
	}
	var origins []string
	for _, position := range key {
		origins = append(origins, rows.Added[position].Origin)
	}
	slices.Sort(origins)
	return "(" + strings.Join(origins, ", ") + ")"
}

// keepVersion lets the view go on with its history, for rows that are kept as they are.
func (r *run) keepVersion(owner checkpoint.Owner, was, is tail) {
	// Those who follow the view know its columns by name.
	for i, column := range is.rows.Added {
		if at := slices.IndexFunc(was.rows.Added, func(old saved.Column) bool { return old.Name == column.Name }); at >= 0 && at != i {
			r.redefine()
		}
	}
	if r.redefined == nil {
		r.job.view.SetVersion(owner.Version)
	}
}

func (r *run) adoptRows(ctx context.Context, owner checkpoint.Owner, was, is tail) error {
	key, err := keyOf(was.rows)
	if err != nil {
		return err
	}
	if r.redefine(was.rows); is.materialize != nil {
		if err := r.restoreStages(ctx, owner, []*saved.Shape{was.materialize}); err != nil {
			return err
		}
	}
	former := view.Former{Width: len(was.rows.Added), Key: key, Picks: saved.Locate(was.rows.Added, is.rows.Added)}
	return restoreFrom(ctx, r.job.execution.checkpoints.store, owner.Name, was.rows.ID, func(entries saved.Entries) error {
		return r.job.view.Adopt(former, entries)
	})
}

// redefine leaves the view with the version that it was made with, which starts a new history.
func (r *run) redefine(outdated ...*saved.Shape) {
	r.redefined = &redefinition{firstVersion: r.job.view.Version()}
	for _, shape := range outdated {
		r.redefined.outdated = append(r.redefined.outdated, shape.ID)
	}
}

// clearOutdated must come just before the run's state is staged.
func (r *run) clearOutdated(store *checkpoint.Store) {
	if r.redefined == nil {
		return
	}
	for _, id := range r.redefined.outdated {
		store.Clear(r.job.stateName(), id)
	}
	r.redefined.outdated = nil
}

// checkSameQuery refuses a follower that had the view at a version from before its query changed.
// Leave to skip rows is not enough, since the follower would get the view's rows a second time.
func (v *View) checkSameQuery(version int64) error {
	if v == nil || v.job == nil {
		return nil
	}
	if redefined := v.job.run.Load().redefined; redefined != nil && (version < redefined.firstVersion || version > v.Version()) {
		return diag.Errorf(diag.ErrIncompatible, "it follows the view %s, whose query has changed", diag.Quote(v.Name))
	}
	return nil
}
