package freshet

import (
	"context"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
)

// Job is an INSERT that runs in the background. Its failure leaves other jobs running.
type Job struct{ core *engine.Job }

// Submit starts one INSERT, statement set or CREATE TABLE AS. It runs until its input ends, it is
// stopped, or the engine closes; ctx bounds only this call. No two running jobs have the same name.
func (e *Engine) Submit(ctx context.Context, name, sql string, args ...any) (*Job, error) {
	request, err := parseOne("Submit", sql, args)
	if err != nil {
		return nil, err
	}
	switch {
	case name == "":
		return nil, diag.Errorf(diag.ErrInvalid, "a job needs a name")
	case !writes(request.Statement):
		return nil, request.Statement.Position().Errorf("Submit takes an INSERT, a statement set, or a CREATE TABLE AS without IF NOT EXISTS")
	}
	request.Name, request.Detached = name, true
	outcome, err := e.core.Execute(ctx, request)
	if err != nil {
		return nil, err
	}
	return &Job{outcome.Job}, nil
}

func writes(statement ast.Statement) bool {
	switch statement := statement.(type) {
	case *ast.Insert, *ast.StatementSet:
		return true
	case *ast.CreateTable:
		return statement.As != nil && !statement.IfNotExists
	}
	return false
}

// Wait returns when the job has ended: nil if its sinks have committed, and otherwise what stopped it.
// If ctx ends first, it returns that error and the job goes on.
func (j *Job) Wait(ctx context.Context) error { return j.core.Wait(ctx) }

// Stop makes the job stop reading, process what it has read, and commit its sinks. No watermark advances.
// If ctx ends first, the job stops at once with nothing committed. Stop returns as [Job.Wait] does.
func (j *Job) Stop(ctx context.Context) error { return j.core.Stop(ctx) }

// Status returns the job's present state and figures.
func (j *Job) Status() DataflowStatus { return statusOf(j.core) }
