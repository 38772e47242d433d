// Package command is the freshet command, apart from its process, so that tests can run it.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
)

// The exit statuses.
const (
	succeeded   = 0
	failed      = 1
	misused     = 2
	interrupted = 130
)

const usage = `Usage: freshet
       freshet run [--output table|json] (FILE | - | -e SQL)
       freshet inspect [--output table|json] DIR [QUERY]
       freshet savepoint DIR NEW_DIR
       freshet check --flink (FILE | -)
       freshet submit --flink HOST:PORT [--wait] (FILE | -)

Alone, freshet opens a SQL shell, or runs its standard input if that is no terminal.

run runs a script of Flink SQL, and prints each result as it changes.

  FILE, -        the script's file, or standard input
  -e SQL         the script itself
  --output FORM  table (the default) for people, or json for one object a line

inspect verifies a checkpoint or savepoint, and lists its queries, operators, sizes and positions.

  DIR            its folder, or s3://bucket/prefix
  QUERY          SQL to run over its materialized views instead, with no connector attached

savepoint copies the last checkpoint of a script that has ended or been interrupted. To start from the copy,
SET 'execution.state-recovery.path' to it.

check names what Apache Flink would refuse in a script or answer differently, and runs nothing.

submit checks a script, sends it to a Flink session cluster with the Flink in FLINK_HOME, and prints each job's id.

  HOST:PORT      the job manager's REST address, such as localhost:8081
  --wait         wait for the last job to end, and fail if it does
`

// Main runs the command and returns its exit status. The end of ctx is an interrupt.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	r := newRunner(stdin, stdout, stderr)
	complain := func(format string, args ...any) { _, _ = fmt.Fprintf(r.stderr, format, args...) }
	call, err := parseArguments(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, _ = io.WriteString(stdout, usage)
		return succeeded
	case err != nil:
		complain("freshet: %v\n\n%s", err, usage)
		return misused
	}
	switch err := call(ctx, r); {
	case errors.Is(err, errInterrupted), !r.interactive && ctx.Err() != nil && (err == nil || errors.Is(err, context.Cause(ctx))):
		return interrupted
	case err != nil:
		complain("freshet: %v\n", err)
		return failed
	}
	return succeeded
}

// action is a command line that makes sense.
type action func(ctx context.Context, r *runner) error

func parseArguments(args []string) (action, error) {
	commands := map[string]func([]string) (action, error){
		"run": parseRun, "inspect": parseInspect, "savepoint": parseSavepoint, "check": parseCheck, "submit": parseSubmit,
	}
	switch {
	case len(args) == 0:
		return interact, nil
	case args[0] == "help" || args[0] == "-h" || args[0] == "-help" || args[0] == "--help":
		return nil, flag.ErrHelp
	case commands[args[0]] == nil:
		return nil, fmt.Errorf("unknown command %s%s", diag.Quote(args[0]), diag.Suggest(args[0], append(slices.Sorted(maps.Keys(commands)), "help")))
	}
	return commands[args[0]](args[1:])
}

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parseFlags returns the operands. Flags may follow those as well as come before them.
func parseFlags(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for ; len(args) > 0; args = flags.Args()[min(1, flags.NArg()):] {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		operands = append(operands, flags.Args()[:min(1, flags.NArg())]...)
	}
	return operands, nil
}

// wantsJSON reads the value of --output.
func wantsJSON(output string) (bool, error) {
	if output != "table" && output != "json" {
		return false, fmt.Errorf("--output is table or json, not %s", diag.Quote(output))
	}
	return output == "json", nil
}

func parseRun(args []string) (action, error) {
	var scripts []string
	flags := newFlags()
	output := flags.String("output", "table", "")
	flags.Func("e", "", func(sql string) error {
		scripts = append(scripts, sql)
		return nil
	})
	files, err := parseFlags(flags, args)
	if err != nil {
		return nil, err
	}
	if len(scripts)+len(files) != 1 {
		return nil, errors.New("run takes exactly one script")
	}
	json, err := wantsJSON(*output)
	return func(ctx context.Context, r *runner) error {
		if r.json = json; scripts != nil {
			return r.run(ctx, scripts[0])
		}
		script, err := r.readScript(ctx, files[0])
		if err != nil {
			return err
		}
		return r.run(ctx, script)
	}, err
}

func parseSavepoint(args []string) (action, error) {
	places, err := parseFlags(newFlags(), args)
	if err == nil && (len(places) != 2 || slices.Contains(places, "")) {
		err = errors.New("savepoint takes the folder of the checkpoints, and a new one for the copy")
	}
	return func(ctx context.Context, _ *runner) error {
		from, err := storageAt(places[0])
		if err != nil {
			return err
		}
		to, err := storageAt(places[1])
		if err != nil {
			return err
		}
		return engine.CopySavepoint(ctx, from, to)
	}, err
}

// mostScriptBytes is above the parser's own limit, which then words the refusal.
const mostScriptBytes = 17 << 20

// readScript may wait for a terminal or a pipe. Such a read cannot be interrupted, so when ctx ends it is left to the process's exit.
func (r *runner) readScript(ctx context.Context, path string) (string, error) {
	source := r.stdin
	if path == "-" {
		r.stdin = nil // the script uses it up, so no table can read it
	} else {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }() // it is only read
		source = file
	}
	var text strings.Builder
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(&text, io.LimitReader(source, mostScriptBytes))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return text.String(), err
	}
}
