package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/internal/view"
	"github.com/freshet-sql/freshet/planner"
)

// View is a materialized view.
type View struct {
	*view.View
	job   *Job // nil if its rows come from a savepoint alone
	ended bool // its job has; the engine's lock guards it
	// memory counts the rows of a complete view, which outlast its job.
	memory *dataflow.Share
}

var errDropped = diag.Errorf(diag.ErrClosed, "it was dropped")

func (x *execution) createMaterialized(ctx context.Context, statement *ast.CreateMaterializedView) error {
	name, free, err := x.newName(statement.Name, false, statement.IfNotExists)
	if !free {
		return err
	}
	// A view shows the net change of whole commits, so its operators may as well fold.
	x.Name, x.options.Batch, x.options.MiniBatch, x.env.Batch, x.env.MiniBatch = name.String(), false, true, false, true
	x.options.MiniBatchRows = cmp.Or(x.options.MiniBatchRows, settings.ViewEpochRows)
	x.env.Expr.Now = x.config.Clock.Now
	definition, err := x.defineView(name, &statement.CreateView)
	if err != nil {
		return err
	}
	table := &catalog.Table{Header: definition.Header, Materialized: definition}
	for _, field := range definition.Fields {
		table.Columns = append(table.Columns, ast.ColumnDef{Name: ast.Ident{Pos: statement.Pos, Text: field.Name}, Type: field.Type})
	}
	if err := checkPhysical(table, "PRIMARY KEY", statement.PrimaryKey); err != nil {
		return err
	}
	x.ends.keeps = &plan.Target{Name: x.Name, Fields: definition.Fields, Key: table.Readable().Positions(ast.Texts(statement.PrimaryKey)), Kept: true}
	graph, err := x.plan(statement)
	if err != nil {
		return err
	}
	target, mode := x.ends.keeps, changelog.Retract
	if last := graph[len(graph)-1]; !last.Updating(0) && (statement.PrimaryKey == nil || target.Unique) {
		mode = changelog.Append
	}
	for _, position := range target.Key {
		table.PrimaryKey = append(table.PrimaryKey, target.Fields[position].Name)
	}
	v := &View{View: view.New(x.Name, target.Fields, target.Key, mode, &x.timeline), memory: x.budget.NewShare()}
	outcome, err := x.start(context.WithoutCancel(ctx), statement, graph, v)
	if err == nil {
		v.job, x.views[table] = outcome.Job, v
		x.catalog.Put(table)
	}
	return err
}

// planView plans a view's query. Two readers of one connector are never at the same place. So if the query would
// join what two of them have read, it is planned from the definitions of those views, with one reader of its own.
func (x *execution) planView(statement *ast.CreateMaterializedView) (plan.Graph, error) {
	target := *x.ends.keeps
	graph, err := planner.View(x.env, statement.Query, x.ends.keeps)
	if err != nil || !x.ends.mixesReaders() {
		return graph, err
	}
	x.renewEnds()
	*x.ends.keeps = target
	x.env.Unfolds = func(table *catalog.Table) bool { return len(x.views[table].taps()) > 0 }
	return planner.View(x.env, statement.Query, x.ends.keeps)
}

// taps returns those from which a view's rows come, also by way of other views.
func (v *View) taps() []*tap {
	if v.job == nil {
		return nil
	}
	taps := slices.Clone(v.job.run.Load().taps)
	for _, upstream := range v.job.follows {
		for _, t := range upstream.taps() {
			if !slices.Contains(taps, t) {
				taps = append(taps, t)
			}
		}
	}
	return taps
}

// mixesReaders reports whether the rows of some connector with no end would come through the taps of two jobs.
func (e *ends) mixesReaders() bool {
	tappedBy := map[string]*Job{}
	for _, open := range e.sources {
		if open.source != nil && !open.Bounded {
			tappedBy[open.origin] = nil
		}
	}
	for _, v := range e.follows {
		for _, t := range v.taps() {
			if job, tapped := tappedBy[t.origin]; tapped && job != t.run.job {
				return true
			} else if !t.Bounded() {
				tappedBy[t.origin] = t.run.job
			}
		}
	}
	return false
}

// Job returns what keeps the view up, or nil.
func (v *View) Job() *Job { return v.job }

// end makes the view show how its job has ended.
func (v *View) end(err error, logger *slog.Logger) {
	switch v.ended = true; {
	case err == nil && v.Finished():
	case err == nil || errors.Is(err, errClosed):
		v.Stop(errClosed, err == nil)
	case errors.Is(err, errDropped):
		v.Stop(v.dropped(), false)
	default:
		logger.Error("a freshet view has failed", "view", v.Name, "error", err)
		v.Stop(fmt.Errorf("the view %s has failed: %w", diag.Quote(v.Name), err), false)
	}
}

func (v *View) dropped() error {
	return diag.Errorf(diag.ErrClosed, "the view %s was dropped", diag.Quote(v.Name))
}

// dropView stops a view's job. Its name is free at once, though the job takes a moment to end.
func (e *Engine) dropView(table *catalog.Table) {
	v := e.views[table]
	delete(e.views, table)
	if v.job != nil {
		v.job.cancel(errDropped)
		e.jobs = slices.DeleteFunc(e.jobs, func(job *Job) bool { return job == v.job })
	}
	v.Stop(v.dropped(), false)
	v.memory.Resize(0)
}

// View returns a materialized view.
func (e *Engine) View(path ast.Path) (*View, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	table, err := e.findTable(path)
	if err == nil && e.views[table] == nil {
		err = diag.Errorf(diag.ErrInvalid, "%s is not a materialized view", diag.Quote(path.String()))
	}
	return e.views[table], err
}

// findTable returns nil for an object that is not one.
func (e *Engine) findTable(path ast.Path) (*catalog.Table, error) {
	if e.closing.Load() {
		return nil, errClosed
	}
	object, err := e.catalog.Find(path, e.database)
	table, _ := object.(*catalog.Table)
	return table, err
}

// Snapshot returns the moments of some views after the same commits, which are at least those so far.
func (e *Engine) Snapshot(ctx context.Context, views []*View) (moments map[*View]*view.Moment, release func(), err error) {
	appointments, err := e.appoint(views)
	release = func() {
		for _, appointment := range appointments {
			appointment.Cancel()
		}
	}
	defer e.liftLimits()()
	moments = map[*View]*view.Moment{}
	for i := 0; i < len(appointments) && err == nil; i++ {
		moments[views[i]], err = appointments[i].Await(ctx)
	}
	if err != nil {
		release()
	}
	return moments, release, err
}

func (e *Engine) appoint(views []*View) (appointments []*view.Appointment, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.timeline.Lock()
	defer e.timeline.Unlock()
	readers := map[string]*tap{}
	for _, v := range views {
		for _, t := range v.taps() {
			if other := readers[t.origin]; other != nil && other.reader != t.reader && !t.Bounded() {
				return nil, diag.Errorf(diag.ErrInvalid, "the views %s and %s are never at the same moment, because each reads the table %s by itself; "+
					"create them in one call of Exec, or before Start, so that they share a reader", diag.Quote(other.run.job.Name), diag.Quote(t.run.job.Name), diag.Quote(t.Name))
			}
			readers[t.origin] = t
		}
	}
	for _, v := range views {
		appointments = append(appointments, v.Appoint())
	}
	return appointments, nil
}
