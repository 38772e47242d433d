package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/filetable"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/internal/shell"
)

// newRunner sends whatever is bound for a terminal through the one that escapes it and keeps the progress line below it.
func newRunner(stdin io.Reader, stdout, stderr io.Writer) *runner {
	r := &runner{stdin: stdin, stdout: stdout, stderr: stderr}
	out, complaints := screen.TerminalOf(stdout), screen.TerminalOf(stderr)
	if out != nil {
		r.stdout, r.terminal = out, out
	}
	switch {
	case complaints == nil:
	case out != nil:
		r.stderr, r.progress = out, out
	case isPipe(stdout): // the program at its other end may be drawing on the terminal
		r.stderr = complaints
	default:
		r.stderr, r.progress = complaints, complaints
	}
	return r
}

func isPipe(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// interact opens the shell, or runs standard input as a script if no one is typing it.
func interact(ctx context.Context, r *runner) error {
	if !screen.IsTerminal(r.stdin) {
		script, err := r.readScript(ctx, "-")
		if err != nil {
			return err
		}
		return r.run(ctx, script)
	}
	if r.terminal == nil {
		return errors.New("the shell needs a terminal as its output; to save a result, use freshet run")
	}
	r.interactive, r.stdin = true, nil // the editor has the input
	if err := r.open(); err != nil {
		return err
	}
	defer r.engine.Close()
	// Ctrl-C is for the statement that is running, and between statements for nothing.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	editor := shell.OpenEditor()
	err := (&shell.Shell{
		Engine: r.engine, Editor: editor, Terminal: r.terminal, HistoryFile: shell.HistoryFile(), Ended: r.reportDrops,
		Interruptible: func(ctx context.Context) (context.Context, context.CancelFunc) {
			return signal.NotifyContext(ctx, os.Interrupt)
		},
	}).Run(ctx)
	if ctx.Err() != nil {
		err = errInterrupted
	}
	return errors.Join(err, editor.Close())
}

var errInterrupted = errors.New("interrupted")

// inferFile implements [engine.InferFile], and passes on what the inference has to say.
func (r *runner) inferFile(path string, hinted map[string]string) ([]changelog.Field, map[string]string, error) {
	table, err := filetable.Infer(context.Background(), path, hinted)
	for _, note := range table.Notes {
		r.noteOnce(screen.Printable(path) + ": " + note)
	}
	if len(table.Notes) > 0 {
		r.noteOnce("to set an option, follow the path with /*+ OPTIONS('key' = 'value') */")
	}
	return table.Fields, table.Options, err
}

func (r *runner) noteOnce(note string) {
	if _, said := r.notes.LoadOrStore(note, true); !said {
		_, _ = fmt.Fprintln(r.stderr, "freshet: note:", note)
	}
}
