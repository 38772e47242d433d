package golden

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/timeattr"
)

// rig runs the script in the working folder, and feeds it.
type rig struct {
	t       *testing.T
	script  string
	engine  *freshet.Engine
	clock   *timeattr.ManualClock
	step    atomic.Int64 // the next to be fed
	upserts chan int64   // nil if no table reads them
}

const (
	checkpointFolder = "checkpoint"
	writerName       = "steps"
)

// start declares all that the script does, and starts with the clock as it stood before a step.
func start(t *testing.T, step int64, parallelism int, options ...freshet.Option) *rig {
	script, err := os.ReadFile("script.sql")
	require.NoError(t, err)
	r := &rig{t: t, script: string(script), clock: timeattr.NewManualClock(timeOf(step))}
	r.step.Store(step)
	source := connectors.Connector{Name: "steps", NewSource: func(table connectors.Table) (connectors.Source, error) {
		if r.upserts == nil {
			r.upserts = make(chan int64)
		}
		return stepSource{table, r.upserts}, nil
	}}
	r.engine, err = freshet.Open(append(options, freshet.WithLogger(nil), freshet.WithClock(r.clock), freshet.WithConnectors(source),
		freshet.Set("table.local-time-zone", "UTC"), freshet.Set("parallelism.default", strconv.Itoa(parallelism)))...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.engine.Close()) })
	require.NoError(t, errors.Join(registerFunctions(r.engine, &r.step)...))
	for statement := range strings.SplitSeq(strings.TrimSuffix(r.script, ";\n"), ";\n") {
		require.NoError(t, r.declare(statement), statement)
	}
	require.NoError(t, r.engine.Start(t.Context()))
	r.flush()
	return r
}

func withCheckpoints(options ...freshet.Option) []freshet.Option {
	return append(options, freshet.Set("execution.checkpointing.dir", checkpointFolder), freshet.Set("execution.checkpointing.num-retained", "1"))
}

// declare names the job of an INSERT after its table.
func (r *rig) declare(statement string) error {
	ctx := r.t.Context()
	if strings.HasPrefix(statement, "INSERT INTO") {
		_, err := r.engine.Submit(ctx, "into "+strings.Fields(statement)[2], statement)
		return err
	}
	if strings.HasPrefix(statement, "-- watched") {
		if err := r.engine.CreateProcess(ctx, "watched", process.Define(watch)); err != nil {
			return err
		}
	}
	return r.engine.Exec(ctx, statement)
}

func (r *rig) flush() {
	synctest.Wait()
	require.NoError(r.t, r.engine.Flush(r.t.Context()))
}

// feedUntil lets each input pass through before the next, so that no answer depends on how they interleave.
func (r *rig) feedUntil(end int64) {
	ctx := r.t.Context()
	eventWriter, err := freshet.NewWriter[event](r.engine, "events")
	require.NoError(r.t, err)
	itemWriter, err := freshet.NewWriter[event](r.engine, "items")
	require.NoError(r.t, err)
	for step := r.step.Load(); step < end; step = r.step.Add(1) {
		require.NoError(r.t, itemWriter.Apply(ctx, items(step)...))
		r.flush()
		tx := r.engine.Begin()
		tx.SetPosition(writerName, strconv.FormatInt(step+1, 10))
		require.NoError(r.t, eventWriter.In(tx).Insert(ctx, events(step)...))
		require.NoError(r.t, tx.Commit(ctx))
		if r.upserts != nil {
			r.upserts <- step
		}
		r.flush()
		r.clock.Advance(timeOf(1).Sub(timeOf(0)))
		r.flush()
	}
}

// keeper matches the views, and the tables that keep rows.
var keeper = regexp.MustCompile(`(?m)^CREATE (?:MATERIALIZED VIEW (\w+)|TABLE (\w+) .*(?:ENFORCED\)|'retention'.*|'changelog-mode'.*);$)`)

// finish shuts the engine down, and returns the rows of every view and table, and those of the file sink.
func (r *rig) finish() string {
	var text strings.Builder
	section := func(name string, rows []string) {
		require.NotEmpty(r.t, rows, name)
		slices.Sort(rows)
		fmt.Fprintf(&text, "=== %s\n%s\n", name, strings.Join(rows, "\n"))
	}
	for _, match := range keeper.FindAllStringSubmatch(r.script, -1) {
		section(match[1]+match[2], r.rowsOf(match[1]+match[2]))
	}
	require.NoError(r.t, r.engine.Shutdown(r.t.Context()))
	if strings.Contains(r.script, "'filesystem'") {
		section("out", shownLines(r.t))
	}
	return text.String()
}

func (r *rig) rowsOf(name string) (rows []string) {
	result, err := freshet.Query[changelog.Row](r.t.Context(), r.engine, "SELECT * FROM ?", freshet.Name(name), freshet.Set("execution.runtime-mode", "batch"))
	require.NoError(r.t, err)
	for change, err := range result.Changes() {
		require.NoError(r.t, err)
		rows = append(rows, fmt.Sprint(change.Row))
	}
	return rows
}

// shownLines returns what the file sink has published.
func shownLines(t *testing.T) (lines []string) {
	paths, err := filepath.Glob("out/part-*")
	require.NoError(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		lines = append(lines, strings.Fields(string(content))...)
	}
	return lines
}
