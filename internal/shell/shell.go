// Package shell is the interactive SQL shell of the freshet command.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/sql"
)

// Editor reads lines from a person.
type Editor interface {
	// ReadLine returns [ErrCancelled] for Ctrl-C, and io.EOF for Ctrl-D.
	ReadLine(ctx context.Context, prompt string, complete Completer) (string, error)
	// Remember adds an entry to those that can be recalled.
	Remember(entry string)
}

// Completer returns what could stand between head and the cursor, given the text on both sides of that.
type Completer func(before, after string) (head string, candidates []string)

// ErrCancelled says that the line was given up.
var ErrCancelled = errors.New("cancelled")

// Shell is one sitting at a terminal.
type Shell struct {
	Engine   *engine.Engine
	Editor   Editor
	Terminal *screen.Terminal
	// HistoryFile is empty if history is not to be kept.
	HistoryFile string
	// Interruptible returns a context that Ctrl-C ends.
	Interruptible func(context.Context) (context.Context, context.CancelFunc)
	// Ended is called after each job.
	Ended func(*engine.Job)

	changelog bool
	pending   scanned // the lines of a statement that has not ended
}

const (
	firstPrompt = "freshet> "
	greeting    = `freshet: streaming SQL. End a statement with ";". Type \help for help, and \quit to leave.` + "\n"
	help        = `Statements end with ";" and may span lines. Try:

  SELECT * FROM 'orders.csv' LIMIT 10;   read a CSV, JSON or Parquet file
  DESCRIBE 'orders.csv';                 see its columns
  CREATE TABLE dice (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20', 'fields.n.min' = '1', 'fields.n.max' = '6');
  SELECT n, COUNT(*) FROM dice GROUP BY n;
  SHOW TABLES;  SHOW FUNCTIONS;  EXPLAIN ...;  SET;

  \table       show a result that updates as a table, redrawn in place (the default)
  \changelog   show each change: +I insert, -U before and +U after an update, -D delete
  \quit        leave; so does Ctrl-D

  Ctrl-C  stops the query, or drops what you typed    Tab  completes; twice, it lists
  Ctrl-R  searches the history                        Up   recalls a statement
`
)

// Run reads and runs statements until the person leaves or ctx ends.
func (s *Shell) Run(ctx context.Context) error {
	s.print(greeting)
	s.loadHistory()
	for ctx.Err() == nil {
		line, err := s.Editor.ReadLine(ctx, s.pending.prompt(), func(before, after string) (string, []string) {
			return s.complete(ctx, before, after)
		})
		switch {
		case errors.Is(err, ErrCancelled):
			s.pending = scanned{}
		case errors.Is(err, io.EOF):
			if s.print("\n"); s.pending.blank() {
				return nil
			}
			s.pending = scanned{}
			s.print(`The statement had no ";", and was not run.` + "\n")
		case err != nil:
			s.print("\n")
			return err
		case !s.enter(ctx, line):
			return nil
		}
	}
	return context.Cause(ctx)
}

// enter takes a line, and reports whether to go on.
func (s *Shell) enter(ctx context.Context, line string) bool {
	word := strings.ToLower(strings.Trim(line, "; \t"))
	backslashed := strings.HasPrefix(word, `\`) && s.pending.open == ""
	if backslashed || s.pending.blank() && (word == "help" || word == "quit" || word == "exit") {
		return s.command(strings.TrimPrefix(word, `\`))
	}
	text := s.pending.plus(line + "\n")
	switch s.pending = (scanned{}); {
	case text.complete():
		s.record(text)
		s.runScript(ctx, text)
	case !text.blank():
		s.pending = text
	}
	return true
}

var commands = []string{`\changelog`, `\help`, `\quit`, `\table`}

func (s *Shell) command(name string) (goOn bool) {
	switch name {
	case "quit", "q", "exit":
		return false
	case "help", "h", "?":
		s.print(help)
	case "table":
		s.changelog = false
		s.print("Results are shown as tables.\n")
	case "changelog":
		s.changelog = true
		s.print("Results are shown as changelogs.\n")
	default:
		s.print("error: unknown command \\%s%s; \\help lists them\n", name, diag.Suggest(name, []string{"changelog", "help", "quit", "table"}))
	}
	return true
}

var unquotedFile = regexp.MustCompile(`(?i)\b(?:FROM|JOIN|DESCRIBE) "?([\w./-]+\.(?:csv|tsv|jsonl?|parquet))\b`)

// runScript runs statements until one fails or is interrupted.
func (s *Shell) runScript(ctx context.Context, text scanned) {
	ctx, stop := s.Interruptible(ctx)
	defer stop()
	script, err := sql.Parse(diag.NewScript(text.raw))
	for i := 0; err == nil && ctx.Err() == nil && i < len(script.Statements); i++ {
		err = s.execute(ctx, engine.Request{Statement: script.Statements[i], Shown: script.Shown[i]})
	}
	if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Cause(ctx))) {
		s.print("error: %v\n", err)
		if match := unquotedFile.FindStringSubmatch(text.code); match != nil {
			s.print("To read a file, put its path in quotes: '%s'\n", match[1])
		}
	} else if ctx.Err() != nil {
		s.print("Stopped.\n")
	}
}

func (s *Shell) print(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Terminal, format, args...) // a terminal that is gone ends the next read
}
