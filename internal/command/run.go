package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/sql"
	"github.com/freshet-sql/freshet/timeattr"
)

// runner runs the statements of a script one after another.
type runner struct {
	json           bool
	stdin          io.Reader
	stdout, stderr io.Writer
	engine         *engine.Engine

	firstFaults sync.Map // of the running job: an unparsable record's error, by operator
}

// resultWriter shows one result.
type resultWriter interface {
	write(*vec.Batch)
	end()
}

func (r *runner) run(ctx context.Context, text string) error {
	script, err := sql.Parse(text)
	if err != nil {
		return err
	}
	r.engine, err = engine.New(engine.Config{
		Connectors: allConnectors(),
		Clock:      timeattr.SystemClock{}, Logger: slog.New(slog.NewTextHandler(r.stderr, nil)),
		Stdin: r.stdin, Stdout: r.stdout, Stderr: r.stderr, Unfed: true, OnDrop: r.noteDrop,
	})
	if err != nil {
		return err
	}
	defer r.engine.Close()
	for _, statement := range script.Statements {
		if err := r.statement(ctx, statement); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (r *runner) statement(ctx context.Context, statement ast.Statement) error {
	lifetime, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	outcome, err := r.engine.Execute(lifetime, engine.Request{Statement: statement})
	if err != nil {
		return err
	}
	if job := outcome.Job; job != nil {
		defer r.reportDrops(job)
		// An interrupt is how an endless job ends, so it commits. Half of a bounded one is worth nothing.
		defer context.AfterFunc(ctx, func() {
			if job.Bounded() {
				cancel(context.Cause(ctx))
			} else {
				job.Drain()
			}
		})()
	}
	if outcome.Result != nil {
		return r.show(outcome.Result, statement)
	}
	if outcome.Job != nil {
		return outcome.Job.Wait(context.Background())
	}
	return nil
}

func (r *runner) show(result *engine.Result, statement ast.Statement) error {
	defer result.Close()
	out := bufio.NewWriterSize(r.stdout, 64<<10)
	writer := r.newWriter(out, result, statement)
	for {
		if !result.Ready() {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		batch, err := result.Next()
		switch {
		case errors.Is(err, engine.ErrEndOfResult):
			writer.end()
			return out.Flush()
		case err != nil:
			return errors.Join(err, out.Flush())
		}
		writer.write(batch)
		if _, err := out.Write(nil); err != nil {
			return err
		}
	}
}

func (r *runner) newWriter(out *bufio.Writer, result *engine.Result, statement ast.Statement) resultWriter {
	_, query := statement.(*ast.Query)
	switch {
	case r.json:
		return newJSONWriter(out, result.Fields)
	case !query && result.Fields[0].Name == "result":
		return textWriter{out}
	}
	return &tableWriter{out: out, fields: result.Fields, zone: result.Zone, withKinds: query}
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
			line := fmt.Sprintf("freshet: warning: %s: %s dropped: %s", stats.Name, rows(count), dataflow.Reason(reason))
			if dataflow.Reason(reason) == dataflow.Unparsable {
				first, _ := r.firstFaults.LoadAndDelete(stats.Name)
				line = fmt.Sprintf("freshet: warning: %s: %s with parse errors ignored; the first: %v", stats.Name, rows(count), first)
			}
			_, _ = fmt.Fprintln(r.stderr, line)
		}
	}
}

func rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", count)
}
