package command

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/sql"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/timeattr"
)

// runner runs the statements of a script one after another.
type runner struct {
	json           bool
	interactive    bool // Ctrl-C then stops a statement, not the command
	stdin          io.Reader
	stdout, stderr io.Writer
	engine         *engine.Engine
	claims         []checkpoint.Name
	views          storage.Storage // if not nil, a savepoint whose views the script starts with
	// terminal is standard output if that is one, and progress is where a long job shows how far it is. Either may be nil.
	terminal, progress *screen.Terminal

	notes       sync.Map // that have been printed
	firstFaults sync.Map // of the running job: an unparsable record's error, by operator
}

func (r *runner) open() (err error) {
	r.engine, err = engine.New(engine.Config{
		Connectors: allConnectors(),
		Clock:      timeattr.SystemClock{}, Logger: slog.New(slog.NewTextHandler(r.stderr, nil)),
		Stdin: r.stdin, Stdout: r.stdout, Stderr: r.stderr, Unfed: true, OpenStorage: remoteStorage, OnDrop: r.noteDrop,
		InferFile: r.inferFile,
	})
	return err
}

func (r *runner) run(ctx context.Context, text string) error {
	script, err := sql.Parse(diag.NewScript(text))
	if err != nil {
		return err
	}
	if err := r.open(); err != nil {
		return err
	}
	defer r.engine.Close()
	if r.views != nil {
		if err := r.engine.LoadViews(ctx, r.views); err != nil {
			return err
		}
	}
	var names []string
	names, r.claims = nameJobs(script.Statements)
	for i, statement := range script.Statements {
		if err := r.statement(ctx, engine.Request{Statement: statement, Name: names[i]}); err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
	}
	if !r.engine.Checkpointed() {
		return nil
	}
	// A script may do nothing but drop state, and views have yet to take their last checkpoint.
	if ctx.Err() == nil {
		err = r.engine.Start(ctx, r.claims...)
	}
	return cmp.Or(err, r.engine.Shutdown(context.WithoutCancel(ctx)))
}

func (r *runner) statement(ctx context.Context, request engine.Request) error {
	statement := request.Statement
	outcome, err := r.engine.Execute(context.WithoutCancel(ctx), request)
	if err != nil {
		return err
	}
	if job := outcome.Job; job != nil {
		// The views that came before it start with it, so that none gets ahead of a job that follows it.
		if err := r.engine.Start(ctx, r.claims...); err != nil {
			return err
		}
		defer r.reportDrops(job)
		defer r.progress.Animate(screen.ProgressDelay, screen.NewProgress(job.Stats).Footer)()
		defer context.AfterFunc(ctx, func() { job.Interrupt(context.Cause(ctx)) })()
	}
	if outcome.Result != nil {
		return r.show(outcome.Result, statement)
	}
	if outcome.Job != nil {
		return outcome.Job.Wait(context.Background())
	}
	return nil
}

func (r *runner) show(rows *engine.Result, statement ast.Statement) error {
	defer rows.Close()
	out := bufio.NewWriterSize(r.stdout, 64<<10)
	return screen.Copy(r.newWriter(out, rows, statement), out, rows.Queue)
}

func (r *runner) newWriter(out *bufio.Writer, result *engine.Result, statement ast.Statement) screen.ResultWriter {
	_, query := statement.(*ast.Query)
	switch {
	case r.json:
		return newJSONWriter(out, result.Fields)
	case !query:
		return screen.NewReport(out, result.Fields)
	}
	return screen.NewTable(out, result.Fields, result.Zone, true)
}

func (r *runner) noteDrop(_ string, drop dataflow.Drop) {
	if drop.First && drop.Err != nil {
		r.firstFaults.LoadOrStore(drop.Stage, drop.Err)
	}
}

// reportDrops says how many rows each operator of a job has left out.
func (r *runner) reportDrops(job *engine.Job) {
	for _, stats := range job.Stats() {
		for reason, count := range stats.Dropped {
			if count == 0 {
				continue
			}
			line := fmt.Sprintf("freshet: warning: %s: %s dropped: %s", stats.Name, screen.Rows(count), dataflow.Reason(reason))
			if dataflow.Reason(reason) == dataflow.Unparsable {
				first, _ := r.firstFaults.LoadAndDelete(stats.Name)
				line = fmt.Sprintf("freshet: warning: %s: %s with parse errors ignored; the first: %v", stats.Name, screen.Rows(count), first)
			}
			_, _ = fmt.Fprintln(r.stderr, line)
		}
	}
}
