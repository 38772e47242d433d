package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/planner"
)

// Request is a statement with what it is to run with.
type Request struct {
	Statement ast.Statement
	// Shown is its text as it may be shown to anyone.
	Shown  string
	Params []*expr.Literal
	// Settings hold for this statement alone.
	Settings settings.Values
	// Name is that of its job, if it starts one. Only a job with a name is checkpointed.
	Name string
	// Detached means that its job outlives the context of the call.
	Detached bool
	// Encoding is how a query's result is read.
	Encoding changelog.Mode
	// WhenBehind is what happens when its reader is. The default is to block.
	WhenBehind result.Policy
	// Sandboxed means that it may choose no connector or option, and change no setting.
	Sandboxed bool
	// Only, if not nil, lists the tables and views that exist for it. It must then be one that gives rows.
	Only []ast.Path
	// Check, if not nil, may refuse a statement that has been planned, before it starts.
	Check func(Outline) error
	// Rehearsal, if not nil, is given its job's plan, and the job does not start.
	Rehearsal *Rehearsal
}

// Outline is what is known of a job or a result before it starts.
type Outline struct {
	Bounded bool
	// Waits means that it will not run before the engine is started.
	Waits  bool
	Fields []changelog.Field // of the result
}

// Outcome is what a statement has started. A query has both parts, an INSERT only a job,
// SHOW and the like only a result, and other statements neither.
type Outcome struct {
	Result *Result
	Job    *Job
}

// GivesRows reports whether a statement has a result.
func GivesRows(statement ast.Statement) bool {
	switch statement := statement.(type) {
	case *ast.Query, *ast.Explain, *ast.Show, *ast.Describe:
		return true
	case *ast.Set:
		return statement.Option == nil
	}
	return false
}

// execution is one statement being carried out, with the engine locked.
type execution struct {
	*Engine
	Request
	catalog *catalog.Catalog // the engine's, or the part that the request may see
	options settings.Settings
	env     *catalog.Env
	ends    *ends
	files   []inferredFile
}

// Execute carries out a statement. A job that it starts runs until ctx ends at the latest, unless it is detached.
func (e *Engine) Execute(ctx context.Context, request Request) (Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return Outcome{}, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Load() {
		return Outcome{}, errClosed
	}
	options, err := e.settings.With(request.Settings).Read()
	if err != nil {
		return Outcome{}, err
	}
	if err := cmp.Or(e.checkUnchanged(options.Checkpoints), checkBudgets(request.Settings)); err != nil {
		return Outcome{}, err
	}
	x := &execution{Engine: e, Request: request, catalog: e.catalog, options: options}
	if request.Only != nil {
		x.catalog = e.catalog.Only(request.Only, e.database)
	}
	x.ends = &ends{execution: x}
	x.env = &catalog.Env{
		Catalog: x.catalog, Database: e.database, Params: request.Params, Tables: x.ends, Planning: options.Planning,
		Expr: &expr.Env{Zone: options.Zone, Now: e.config.Clock.Now}, File: x.fileTable, Sandboxed: request.Sandboxed,
	}
	if options.Batch {
		began := e.config.Clock.Now()
		x.env.Expr.Now = func() time.Time { return began }
	}
	// A job is planned again when it resumes, and by then the call has ended.
	x.env.Interrupted = func() error { return cmp.Or(context.Cause(ctx), context.Cause(e.ctx)) }
	defer func() { x.env.Interrupted = nil }()
	lifetime := ctx
	if request.Detached {
		lifetime = context.WithoutCancel(ctx)
	}
	outcome, err := x.contained(lifetime)
	return outcome, request.Statement.Position().Wrap(err)
}

func (x *execution) contained(ctx context.Context) (outcome Outcome, err error) {
	err = diag.Contain(func() error {
		outcome, err = x.run(ctx)
		return err
	})
	return outcome, err
}

func (x *execution) run(ctx context.Context) (Outcome, error) {
	if x.Sandboxed {
		if err := checkSandboxed(x.Statement); err != nil {
			return Outcome{}, err
		}
	}
	switch statement := x.Statement.(type) {
	case *ast.Query, *ast.Insert, *ast.StatementSet:
		return x.planAndStart(ctx, statement)
	case *ast.CreateTable:
		return x.createTable(ctx, statement)
	case *ast.CreateView:
		return Outcome{}, x.createView(statement)
	case *ast.CreateMaterializedView:
		return Outcome{}, x.createMaterialized(ctx, statement)
	case *ast.CreateDatabase:
		return Outcome{}, x.createDatabase(statement)
	case *ast.Drop:
		return Outcome{}, x.drop(statement)
	case *ast.Use:
		return Outcome{}, x.use(statement)
	case *ast.Reset:
		return Outcome{}, x.reset(statement)
	case *ast.Set:
		if statement.Option != nil {
			return Outcome{}, x.set(statement.Option)
		}
	}
	report, err := x.report()
	if err == nil && x.Check != nil {
		err = x.Check(Outline{Bounded: true, Fields: report.fields})
	}
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Result: report.result()}, nil
}

func (x *execution) plan(statement ast.Statement) (plan.Graph, error) {
	switch statement := statement.(type) {
	case *ast.Insert:
		return planner.Inserts(x.env, statement)
	case *ast.StatementSet:
		return planner.Inserts(x.env, statement.Inserts...)
	case *ast.CreateMaterializedView:
		return x.planView(statement)
	}
	return planner.Query(x.env, statement.(*ast.Query), cmp.Or(x.Encoding, changelog.Retract))
}

func (x *execution) planAndStart(ctx context.Context, statement ast.Statement) (Outcome, error) {
	if x.Rehearsal != nil {
		return Outcome{}, x.rehearse(statement)
	}
	graph, err := x.plan(statement)
	if err != nil {
		return Outcome{}, err
	}
	return x.start(ctx, statement, graph, nil)
}
