package freshet_test

import (
	"context"
	"fmt"
	"iter"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type row = changelog.Row

// open returns an engine that has run a script, and is closed with the test.
func open(t *testing.T, script string, options ...freshet.Option) *freshet.Engine {
	t.Helper()
	engine, err := freshet.Open(append([]freshet.Option{freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC")}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	require.NoError(t, engine.Exec(t.Context(), script))
	return engine
}

func writer(t *testing.T, engine *freshet.Engine, table string) *freshet.Writer[row] {
	t.Helper()
	w, err := freshet.NewWriter[row](engine, table)
	require.NoError(t, err)
	return w
}

func query(t *testing.T, engine *freshet.Engine, sql string, args ...any) *freshet.Result[row] {
	t.Helper()
	result, err := freshet.Query[row](t.Context(), engine, sql, args...)
	require.NoError(t, err)
	return result
}

// changes reads a result to its end, as lines such as "+I [a 1]".
func changes(t *testing.T, result *freshet.Result[row]) (lines []string) {
	t.Helper()
	for change, err := range result.Changes() {
		require.NoError(t, err)
		lines = append(lines, fmt.Sprint(change.Kind, " ", change.Row))
	}
	return lines
}

// failure reads a result to its end, and returns what stopped it.
func failure(result *freshet.Result[row]) error {
	for _, err := range result.Changes() {
		if err != nil {
			return err
		}
	}
	return nil
}

// follower reads a running query step by step.
type follower struct {
	t      *testing.T
	engine *freshet.Engine
	result *freshet.Result[row]
	next   func() (changelog.Change[row], error, bool)
	read   int64
}

func follow(t *testing.T, engine *freshet.Engine, sql string, args ...any) *follower {
	t.Helper()
	f := &follower{t: t, engine: engine, result: query(t, engine, sql, args...)}
	var stop func()
	f.next, stop = iter.Pull2(f.result.Changes())
	t.Cleanup(stop)
	return f
}

// expect flushes the engine, and checks that exactly these changes have come since the last call.
func (f *follower) expect(want ...string) {
	f.t.Helper()
	require.NoError(f.t, f.engine.Flush(f.t.Context()))
	operators := f.result.Status().Operators
	var got []string
	for ; f.read < operators[len(operators)-1].RowsIn; f.read++ {
		change, err, _ := f.next()
		require.NoError(f.t, err)
		got = append(got, fmt.Sprint(change.Kind, " ", change.Row))
	}
	require.Equal(f.t, want, got)
}

func dropped(status freshet.DataflowStatus, reason freshet.DropReason) (count int64) {
	for _, operator := range status.Operators {
		count += operator.Dropped[reason]
	}
	return count
}

func stateSize(status freshet.DataflowStatus) (size int64) {
	for _, operator := range status.Operators {
		size += operator.StateRows
	}
	return size
}

// scripted is a source that runs a function.
type scripted struct {
	mode    changelog.Mode
	bounded bool
	table   connectors.Table
	read    func(ctx context.Context, out scriptedOutput) error
}

type scriptedOutput struct {
	connectors.Feed
	table   connectors.Table
	columns []int
}

func (o scriptedOutput) emit(kind changelog.Kind, values ...any) error {
	batch := o.table.NewBatch(o.columns)
	var picked []any
	for _, column := range o.columns {
		picked = append(picked, values[column])
	}
	if err := batch.Append(kind, picked...); err != nil {
		return err
	}
	return o.Emit(batch)
}

func (s scripted) named(name string) freshet.Option {
	return freshet.WithConnectors(connectors.Connector{Name: name, NewSource: func(table connectors.Table) (connectors.Source, error) {
		s.table = table
		return s, nil
	}})
}

func (s scripted) Mode() changelog.Mode { return s.mode }

func (s scripted) Bounded() bool { return s.bounded }

func (s scripted) Read(ctx context.Context, columns []int, out connectors.Feed) error {
	return s.read(ctx, scriptedOutput{out, s.table, columns})
}

// recorder is a sink that notes what happens to it. Read it only after a Flush or the job's end.
type recorder struct {
	mode   changelog.Mode
	events []string
	block  chan struct{} // if not nil, Write waits for it
	ctx    context.Context
}

func (r *recorder) connector() freshet.Option {
	return freshet.WithConnectors(connectors.Connector{Name: "sink", NewSink: func(connectors.Table) (connectors.Sink, error) { return r, nil }})
}

func (r *recorder) Mode() changelog.Mode { return r.mode }

func (r *recorder) Open(ctx context.Context) (connectors.Writer, error) {
	r.ctx = ctx
	return r, nil
}

func (r *recorder) Write(batch connectors.Batch) error {
	if r.block != nil {
		select {
		case <-r.block:
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
	for i := range batch.Len() {
		r.events = append(r.events, fmt.Sprint(batch.Kind(i), " ", batch.Row(i)))
	}
	return nil
}

func (*recorder) Flush() error { return nil }

func (r *recorder) Commit() error {
	r.events = append(r.events, "commit")
	return nil
}

func (r *recorder) Close() error {
	r.events = append(r.events, "close")
	return nil
}

func put(t *testing.T, engine *freshet.Engine, table string, rows ...row) {
	t.Helper()
	require.NoError(t, writer(t, engine, table).Insert(t.Context(), rows...))
}

func openView(t *testing.T, engine *freshet.Engine, name string) *freshet.View[row] {
	t.Helper()
	view, err := freshet.OpenView[row](engine, name)
	require.NoError(t, err)
	return view
}

func scanned(t *testing.T, view freshet.ViewReader[row], r freshet.Range) (lines []string) {
	t.Helper()
	for found, err := range view.Scan(r) {
		require.NoError(t, err)
		lines = append(lines, fmt.Sprint(found))
	}
	return lines
}

// viewRows flushes the engine, and returns a view's rows in order.
func viewRows(t *testing.T, engine *freshet.Engine, name string) []string {
	t.Helper()
	require.NoError(t, engine.Flush(t.Context()))
	return scanned(t, openView(t, engine, name), freshet.Range{})
}

// stepper returns a function that reads a result's next step.
func stepper(t *testing.T, result *freshet.Result[row]) func() (string, error) {
	next, stop := iter.Pull2(result.Steps())
	t.Cleanup(stop)
	return func() (string, error) {
		step, err, _ := next()
		return fmt.Sprint(step), err
	}
}
