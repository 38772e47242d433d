// Package command is the freshet command, apart from its process, so that tests can run it.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/freshet-sql/freshet/internal/diag"
)

// The exit statuses.
const (
	succeeded   = 0
	failed      = 1
	misused     = 2
	interrupted = 130
)

const usage = `Usage: freshet run [--output table|json] (FILE | - | -e SQL)
       freshet inspect DIR

run runs a script of Flink SQL, and prints each result as it changes.

  FILE, -        the script's file, or standard input
  -e SQL         the script itself
  --output FORM  table (the default) for people, or json for one object a line

inspect verifies a checkpoint or savepoint, and lists its queries, operators, sizes and positions.

  DIR            its folder, or s3://bucket/prefix
`

// Main runs the command and returns its exit status. The end of ctx is an interrupt.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	complain := func(format string, args ...any) { _, _ = fmt.Fprintf(stderr, format, args...) }
	call, err := parseArguments(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, _ = io.WriteString(stdout, usage)
		return succeeded
	case err != nil:
		complain("freshet: %v\n\n%s", err, usage)
		return misused
	}
	switch err := call.do(ctx, stdin, stdout, stderr); {
	case ctx.Err() != nil && (err == nil || errors.Is(err, context.Cause(ctx))):
		return interrupted
	case err != nil:
		complain("freshet: %v\n", err)
		return failed
	}
	return succeeded
}

// invocation is a command line that makes sense.
type invocation struct {
	output string
	file   string
	sql    *string
	// inspected is the storage for the inspect command, and empty for run.
	inspected string
}

func (call invocation) do(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	if call.inspected != "" {
		return inspect(ctx, call.inspected, stdout, stderr)
	}
	r := &runner{json: call.output == "json", stdin: stdin, stdout: stdout, stderr: stderr}
	script, err := call.script(r)
	if err != nil {
		return err
	}
	return r.run(ctx, script)
}

func parseArguments(args []string) (call invocation, err error) {
	switch {
	case len(args) == 0:
		return call, errors.New("no command was given")
	case args[0] == "help" || args[0] == "-h" || args[0] == "-help" || args[0] == "--help":
		return call, flag.ErrHelp
	case args[0] == "inspect":
		return parseInspect(args[1:])
	case args[0] != "run":
		return call, fmt.Errorf("unknown command %s%s", diag.Quote(args[0]), diag.Suggest(args[0], []string{"run", "inspect", "help"}))
	}
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&call.output, "output", "table", "")
	scripts := 0
	flags.Func("e", "", func(sql string) error {
		call.sql, scripts = &sql, scripts+1
		return nil
	})
	// Flags may follow the file as well as come before it.
	for rest := args[1:]; len(rest) > 0; rest = flags.Args()[min(1, flags.NArg()):] {
		if err := flags.Parse(rest); err != nil {
			return call, err
		}
		if flags.NArg() > 0 {
			call.file, scripts = flags.Arg(0), scripts+1
		}
	}
	switch {
	case scripts != 1:
		return call, errors.New("run takes exactly one script")
	case call.output != "table" && call.output != "json":
		return call, fmt.Errorf("--output is table or json, not %s", diag.Quote(call.output))
	}
	return call, nil
}

// mostScriptBytes is above the parser's own limit, which then words the refusal.
const mostScriptBytes = 32 << 20

func (call invocation) script(r *runner) (string, error) {
	if call.sql != nil {
		return *call.sql, nil
	}
	source := r.stdin
	if call.file == "-" {
		r.stdin = nil // the script uses it up, so no table can read it
	} else {
		file, err := os.Open(call.file)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }() // it is only read
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(source, mostScriptBytes))
	return string(text), err
}
