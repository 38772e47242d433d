//go:build unix

// Command bench times the Nexmark queries in two ways in one run, and prints both rates and their ratio.
// Run it from within the module. docs/performance.md gives the method.
//
//	bench [flags] files         freshet beside Flink, from CSV files
//	bench [flags] memory        freshet beside Flink, from memory
//	bench [flags] checkpoints   freshet with a checkpoint every second beside freshet without
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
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

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	events := flags.Int("events", 5_000_000, "how many events to generate")
	only := flags.String("only", "", "the `queries` to run, as in q4,q9")
	rounds := flags.Int("rounds", 2, "for checkpoints, how often each side runs a query")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || flags.Arg(0) != "checkpoints" {
		return errors.New("want checkpoints after the flags")
	}
	queries, err := choose(*only)
	if err != nil {
		return err
	}
	w, err := newWorkload(*events, queries, stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.remove()) }()
	results, err := w.compareCheckpoints(ctx, *rounds)
	if err != nil {
		return err
	}
	_, err = io.WriteString(stdout, results.table())
	return err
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
