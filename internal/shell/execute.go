package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

const (
	// resultModeKey is the setting by which Flink's SQL client chooses between a table and a changelog.
	resultModeKey = "sql-client.execution.result-mode"
	// firstFrame is late enough that a quick query is drawn only once.
	firstFrame = 200 * time.Millisecond
)

func (s *Shell) execute(ctx context.Context, request engine.Request) error {
	if set, ok := request.Statement.(*ast.Set); ok && set.Option != nil {
		if err := s.set(set.Option); err != nil {
			return err
		}
	}
	outcome, err := s.start(context.WithoutCancel(ctx), request)
	if err != nil {
		return err
	}
	rows, job := outcome.Result, outcome.Job
	if rows != nil {
		defer rows.Close()
	}
	switch {
	case job == nil && rows == nil:
		s.print("OK\n")
		return nil
	case job == nil:
		out := bufio.NewWriter(s.Terminal)
		return screen.Copy(screen.NewReport(out, rows.Fields), out, rows.Queue)
	}
	defer s.Ended(job)
	if rows == nil {
		return s.await(ctx, job)
	}
	// A query has nothing to commit, so it need not drain.
	defer context.AfterFunc(ctx, func() {
		job.Cancel(context.Cause(ctx))
		rows.Queue.Close()
	})()
	stages := job.Stats()
	if s.changelog || stages[len(stages)-1].Mode == changelog.Append {
		err = s.showGrowing(rows, job)
	} else {
		err = s.showUpdating(ctx, rows, job, displayOrder(request.Statement, rows))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// start falls back on batch mode for an ORDER BY that a stream cannot have. That works only if the input has an end.
func (s *Shell) start(ctx context.Context, request engine.Request) (engine.Outcome, error) {
	outcome, err := s.Engine.Execute(ctx, request)
	if query, ok := request.Statement.(*ast.Query); ok && errors.Is(err, diag.ErrInvalid) && query.OrderBy != nil {
		request.Settings = settings.Values{"execution.runtime-mode": "batch"}
		if sorted, failure := s.Engine.Execute(ctx, request); failure == nil {
			s.print("Running in batch mode, since a stream cannot be sorted so.\n")
			return sorted, nil
		}
	}
	return outcome, err
}

// set sees to the settings that mean something else in a shell.
func (s *Shell) set(option *ast.Option) error {
	if option.Key == resultModeKey {
		mode := strings.ToLower(option.Value)
		if !slices.Contains([]string{"table", "changelog", "tableau"}, mode) {
			return option.Errorf("the result mode is 'table' or 'changelog'")
		}
		s.changelog = mode != "table"
	}
	if read, _ := (settings.Values{option.Key: option.Value}).Read(); read.Checkpoints.Dir != "" || read.Checkpoints.Savepoint != "" {
		return option.Errorf("checkpoints are restored for a whole script, so use them with freshet run")
	}
	return nil
}

// await sees an INSERT to its end. Ctrl-C lets an endless one commit what it has written, and a second gives up on that.
func (s *Shell) await(ctx context.Context, job *engine.Job) error {
	stop := s.Terminal.Animate(screen.ProgressDelay, screen.NewProgress(job.Stats).Footer)
	defer stop()
	if _ = job.Wait(ctx); ctx.Err() != nil {
		again, release := s.Interruptible(context.WithoutCancel(ctx))
		defer release()
		defer context.AfterFunc(again, func() { job.Cancel(context.Cause(ctx)) })()
		job.Interrupt(context.Cause(ctx))
	}
	if err := job.Wait(context.Background()); err != nil || ctx.Err() != nil {
		return err
	}
	s.print("OK\n")
	return nil
}

// showGrowing prints changes as they come.
func (s *Shell) showGrowing(rows *engine.Result, job *engine.Job) error {
	defer s.Terminal.Animate(screen.ProgressDelay, screen.NewProgress(job.Stats).Footer)()
	out := bufio.NewWriterSize(s.Terminal, 64<<10)
	return screen.Copy(screen.NewTable(out, rows.Fields, rows.Zone, s.changelog), out, rows.Queue)
}

// showUpdating redraws a table in place. At the end it prints all of it, or after Ctrl-C as much as was to be seen.
func (s *Shell) showUpdating(ctx context.Context, rows *engine.Result, job *engine.Job, order []vec.SortKey) error {
	table, progress := screen.NewFolded(rows.Fields, rows.Zone, order), screen.NewProgress(job.Stats)
	lastRoom := 0
	stop := s.Terminal.Animate(firstFrame, func(room int) []string {
		lastRoom = room - 1
		return append(table.Frame(lastRoom), progress.Footer(1)...)
	})
	out := bufio.NewWriterSize(s.Terminal, 64<<10)
	err := screen.Copy(table, out, rows.Queue)
	switch stop(); {
	case err == nil:
		table.Print(ctx, out)
		return out.Flush()
	case ctx.Err() != nil:
		const usualRoom = 22
		s.print("%s\n", strings.Join(table.Frame(cmp.Or(lastRoom, usualRoom)), "\n"))
	}
	return err
}

// displayOrder follows a query's ORDER BY as far as that names columns of the result, and then the result's key.
// A changelog itself has no order.
func displayOrder(statement ast.Statement, rows *engine.Result) (order []vec.SortKey) {
	for _, item := range statement.(*ast.Query).OrderBy {
		column := -1
		switch e := item.Expr.(type) {
		case *ast.Name:
			column = slices.IndexFunc(rows.Fields, func(f changelog.Field) bool { return f.Name == e.Path.Last().Text })
		case *ast.Literal:
			if types.IsInteger(e.Type) {
				column = int(e.Value.Int()) - 1
			}
		}
		if body, ok := statement.(*ast.Query).Body.(*ast.Select); ok && column < 0 && len(body.Items) == len(rows.Fields) {
			column = slices.IndexFunc(body.Items, func(selected ast.SelectItem) bool { return sameText(selected.Expr, item.Expr) })
		}
		if column < 0 || column >= len(rows.Fields) {
			break
		}
		order = append(order, vec.SortKey{Column: column, Type: rows.Fields[column].Type, Descending: item.Descending, NullsFirst: item.NullsFirst})
	}
	for _, column := range rows.Key {
		order = append(order, vec.SortKey{Column: column, Type: rows.Fields[column].Type, NullsFirst: true})
	}
	return order
}

// sameText reports whether two names, literals, or calls of those are written alike.
func sameText(a, b ast.Expr) bool {
	switch a := a.(type) {
	case *ast.Name:
		b, ok := b.(*ast.Name)
		return ok && a.Path.String() == b.Path.String()
	case *ast.Literal:
		b, ok := b.(*ast.Literal)
		return ok && a.Type.Equal(b.Type) && a.Value == b.Value
	case *ast.Star:
		_, ok := b.(*ast.Star)
		return ok
	case *ast.Call:
		b, ok := b.(*ast.Call)
		return ok && a.Name == b.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, sameText)
	}
	return false
}
