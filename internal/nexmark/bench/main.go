//go:build unix

// Command bench times the Nexmark queries in two ways in one run, and prints both rates and their ratio.
// Run it from within the module. docs/performance.md gives the method.
//
//	bench [flags] files         freshet beside Flink, from CSV files
//	bench [flags] memory        freshet beside Flink, from memory
//	bench [flags] checkpoints   freshet with a checkpoint every second beside freshet without
//	bench [flags] FILE.json     the results of an earlier run
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/freshet-sql/freshet/internal/nexmark"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// options are the command's flags.
type options struct {
	events, rounds, flinkHeapGB int
	only, out                   string
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.IntVar(&o.events, "events", 5_000_000, "how many events to generate")
	flags.IntVar(&o.rounds, "rounds", 2, "for checkpoints, how often each side runs a query")
	flags.IntVar(&o.flinkHeapGB, "flink-heap", 17, "Flink's heap, in `GB`")
	flags.StringVar(&o.only, "only", "", "the `queries` to run, as in q4,q9")
	flags.StringVar(&o.out, "out", "", "a `folder` for the results and their chart")
	if err := flags.Parse(args); err != nil {
		return err
	}

	var r results
	var err error
	switch what := flags.Arg(0); {
	case min(o.events, o.rounds, o.flinkHeapGB) < 1:
		err = errors.New("-events, -rounds and -flink-heap must be above zero")
	case flags.NArg() == 1 && comparison(what).known():
		r, err = o.compare(ctx, comparison(what), stderr)
	case flags.NArg() == 1 && filepath.Ext(what) == ".json":
		r, err = load(what)
	default:
		err = errors.New("after the flags, want one of files, memory, checkpoints, or a .json file of results")
	}
	if err != nil {
		return err
	}
	if _, err := io.WriteString(stdout, r.table()); err != nil || o.out == "" {
		return err
	}
	return r.save(o.out)
}

func (o options) compare(ctx context.Context, what comparison, progress io.Writer) (_ results, err error) {
	queries, err := choose(o.only)
	if err != nil {
		return results{}, err
	}
	w, err := newWorkload(o.events, queries, progress)
	if err != nil {
		return results{}, err
	}
	defer func() { err = errors.Join(err, w.remove()) }()
	if what == checkpoints {
		return w.compareCheckpoints(ctx, o.rounds)
	}
	return w.compareEngines(ctx, what, o.flinkHeapGB)
}

// choose returns the queries in a list of names, or all if that is empty.
func choose(list string) ([]nexmark.Query, error) {
	all, err := nexmark.Queries()
	if err != nil || list == "" {
		return all, err
	}
	var chosen []nexmark.Query
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(all, func(q nexmark.Query) bool { return q.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no query %q: want q0 to q22, except q6", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
