//go:build unix

// Command nexmark shows a custom source, which gives the engine whole batches from memory.
// It runs a script whose last statement is an INSERT, and prints the wall and CPU seconds of that alone:
//
//	nexmark SCRIPT.sql
//
// A table WITH ('connector' = 'preloaded') takes the options of 'filesystem', and is read before the clock starts.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"github.com/freshet-sql/freshet"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: nexmark SCRIPT.sql")
	}
	script, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := run(context.Background(), string(script), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

var lastInsert = regexp.MustCompile(`(?ims)\A(.*)(^INSERT\b.*)`)

func run(ctx context.Context, script string, out io.Writer) (err error) {
	parts := lastInsert.FindStringSubmatch(script)
	if parts == nil {
		return errors.New("the script must end with an INSERT that starts a line")
	}
	setup, insert := parts[1], parts[2]

	tables := preloaded{}
	engine, err := freshet.Open(freshet.WithConnectors(tables.connector()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if err := engine.Exec(ctx, setup); err != nil {
		return err
	}
	// Planning the INSERT tells the connector which tables it reads.
	plan, err := freshet.Query[string](ctx, engine, "EXPLAIN "+insert)
	if err != nil {
		return fmt.Errorf("in the last INSERT: %w", err)
	}
	if err := errors.Join(plan.Close(), tables.load(ctx)); err != nil {
		return err
	}

	runtime.GC() // The job does not pay for the parser's garbage.
	took, err := measure(func() error { return engine.Exec(ctx, insert) })
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(took)
}

type timing struct {
	Seconds float64 `json:"seconds"`
	CPU     float64 `json:"cpu"`
}

func measure(job func() error) (timing, error) {
	var before, after syscall.Rusage
	began := time.Now()
	err := errors.Join(syscall.Getrusage(syscall.RUSAGE_SELF, &before), job(), syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	cpu := time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
	return timing{time.Since(began).Seconds(), cpu.Seconds()}, err
}
