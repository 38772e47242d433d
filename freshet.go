// Package freshet runs continuous SQL queries inside a Go program, with Apache Flink's dialect and semantics.
//
// [Open] an engine and declare tables with [Engine.Exec]. Feed a table through a [Writer], or let a
// connector read it. Follow a query's result as it changes with [Query], or keep writing it to
// another table with [Engine.Submit]. Or keep it in a materialized view, and look rows up through [OpenView].
// To keep all state through a restart, see [WithCheckpoints].
//
// # Arguments
//
// Exec, Query and Submit take a value for each ? in their SQL, in order, so that no one has to paste
// text into a statement. Among those values they also take any [Setting], which then holds for that
// call alone, and Query takes an [Encoding] and a [WhenBehind]. A ? also takes a [Table], an [Insert] or a [Name].
package freshet

import (
	"context"
	"log/slog"
	"os"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/connectors/datagen"
	"github.com/freshet-sql/freshet/connectors/filesystem"
	"github.com/freshet-sql/freshet/connectors/printer"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/timeattr"
)

// Engine holds tables, views and settings, and runs queries over them. It is safe for concurrent use.
// Engines share nothing with each other.
type Engine struct{ core *engine.Engine }

// Open returns an engine with no tables. It starts no goroutine until a query runs.
func Open(options ...Option) (*Engine, error) {
	config := engine.Config{
		Connectors: []connectors.Connector{filesystem.Connector(), datagen.Connector(), printer.Connector(), blackhole.Connector()},
		Settings:   settings.Values{}, Clock: timeattr.SystemClock{}, Logger: slog.Default(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	for _, option := range options {
		option.configure(&config)
	}
	core, err := engine.New(config)
	if err != nil {
		return nil, err
	}
	return &Engine{core}, nil
}

// Exec runs a script of statements that give no rows: DDL, SET, and INSERTs over bounded input,
// each of which it waits for. A syntax error anywhere stops the whole script from running; any other
// error leaves the earlier statements done. ctx bounds only this call.
func (e *Engine) Exec(ctx context.Context, sql string, args ...any) error {
	requests, err := parse(sql, args, false)
	if err != nil {
		return err
	}
	for _, request := range requests {
		if engine.GivesRows(request.Statement) {
			return request.Statement.Position().Errorf("this statement gives rows, so it needs Query rather than Exec")
		}
	}
	defer e.core.Launch()
	for _, request := range requests {
		request.Check = requireBounded
		outcome, err := e.core.Execute(ctx, request)
		if err == nil && outcome.Job != nil {
			// The job ends with ctx, and is gone when Exec returns.
			err = outcome.Job.Wait(context.WithoutCancel(ctx))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func requireBounded(outline engine.Outline) error {
	if outline.Bounded && outline.Waits {
		return diag.Errorf(diag.ErrInvalid, "checkpoints are on, so nothing runs before Start; Exec this INSERT after it, or Submit it")
	}
	if !outline.Bounded {
		return diag.Errorf(diag.ErrInvalid, "this INSERT reads a table that has no end, so it needs Submit rather than Exec")
	}
	return nil
}

// Flush returns when everything written so far has passed through every running query: into its view or sink,
// or into the queue of its [Result]. So it may be called from the loop that reads a result.
// It reports the queries that fail meanwhile, and if ctx ends first, the one that it was waiting for.
func (e *Engine) Flush(ctx context.Context) error { return e.core.Flush(ctx) }

// Shutdown closes the engine in good order. It refuses new work, lets queries over bounded input
// complete, stops the others once they have processed what they had read, and commits every sink.
// With checkpoints on, views and submitted jobs stop at a last checkpoint instead, even if they are bounded.
// No watermark advances, so no half-full window fires. If ctx ends first, the rest is as [Engine.Close].
func (e *Engine) Shutdown(ctx context.Context) error { return e.core.Shutdown(ctx) }

// Close stops every query at once, commits nothing, and makes blocked calls return [ErrClosed].
// When it returns, no goroutine of the engine is left, unless one is blocked reading standard input.
// It may be called again, and after Shutdown.
func (e *Engine) Close() error {
	e.core.Close()
	return nil
}
