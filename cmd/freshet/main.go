// Command freshet runs a script of Flink SQL in this process, and prints each result as it changes.
// With no arguments it opens a SQL shell. It also describes checkpoints and savepoints, and sends scripts to Apache Flink.
//
//	freshet
//	freshet run [--output table|json] (FILE | - | -e SQL)
//	freshet inspect DIR
//	freshet check --flink FILE
//	freshet submit --flink HOST:PORT [--wait] FILE
//
// The exit status is 1 if the script fails, 2 if the command line is wrong, and 130 after an interrupt.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/freshet-sql/freshet/internal/command"
)

// heapFloor keeps the collector from running every few batches while a query's state is small.
// Nothing touches these bytes, so they take no memory themselves.
const heapFloor = 32 << 20

func main() {
	floor := make([]byte, heapFloor)
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets a running query drain, and a second ends the process at once.
	context.AfterFunc(interrupted, stop)
	status := command.Main(interrupted, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(floor)
	os.Exit(status)
}
