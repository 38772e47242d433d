// Package freshettest helps a program test its own SQL: feed rows, move the clock or a watermark,
// and say what a query must have given.
//
// Each step returns when its effects have passed through every query, so a test never sleeps.
// A step that fails ends the test, so call them from the test's own goroutine.
package freshettest

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

// patience is how long a step may take. It turns a wait that would never end into a failure with a cause.
const patience = time.Minute

// Row holds a value for each stored column of a table.
type Row = changelog.Row

// Harness is an engine with a manual clock, which lasts as long as one test.
type Harness struct {
	t       testing.TB
	engine  *freshet.Engine
	clock   *timeattr.ManualClock
	queries []*Query
}

// New opens an engine and runs a script on it. Its clock stands at 2025-01-01 00:00:00 UTC, whatever
// the options say. Unless they differ, its time zone is UTC and it logs to the test.
func New(t testing.TB, script string, options ...freshet.Option) *Harness {
	t.Helper()
	h := &Harness{t: t, clock: timeattr.NewManualClock(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))}
	defaults := []freshet.Option{
		freshet.Set("table.local-time-zone", "UTC"),
		freshet.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))),
	}
	var err error
	h.engine, err = freshet.Open(append(slices.Concat(defaults, options), freshet.WithClock(h.clock))...)
	h.must("New", err)
	t.Cleanup(h.close)
	h.Exec(script)
	return h
}

// close also reports the failures of queries that no expectation came upon.
func (h *Harness) close() {
	h.t.Helper()
	if err := h.engine.Close(); err != nil {
		h.t.Errorf("closing the engine: %v", err)
	}
	for _, q := range h.queries {
		q.finish()
	}
}

// Engine returns the engine, for typed writers, views, jobs and the code under test.
func (h *Harness) Engine() *freshet.Engine { return h.engine }

// Now returns the time on the engine's clock.
func (h *Harness) Now() time.Time { return h.clock.Now() }

// Exec runs a script, as [freshet.Engine.Exec] does.
func (h *Harness) Exec(sql string, args ...any) {
	h.t.Helper()
	h.step("Exec", func(ctx context.Context) error { return h.engine.Exec(ctx, sql, args...) })
}

// Insert adds rows to a table that has no connector, as one commit. Under a primary key, they replace.
func (h *Harness) Insert(table string, rows ...Row) {
	h.t.Helper()
	h.write("Insert", table, func(ctx context.Context, w *freshet.Writer[Row]) error { return w.Insert(ctx, rows...) })
}

// Delete removes rows from a table, as [freshet.Writer.Delete] does.
func (h *Harness) Delete(table string, rows ...Row) {
	h.t.Helper()
	h.write("Delete", table, func(ctx context.Context, w *freshet.Writer[Row]) error { return w.Delete(ctx, rows...) })
}

// AdvanceWatermark moves a table's event time on to t.
func (h *Harness) AdvanceWatermark(table string, t time.Time) {
	h.t.Helper()
	h.write("AdvanceWatermark", table, func(_ context.Context, w *freshet.Writer[Row]) error { return w.AdvanceWatermark(t) })
}

// AdvanceClock moves processing time on. Rows that were written before it see the old time.
func (h *Harness) AdvanceClock(d time.Duration) {
	h.t.Helper()
	if d < 0 {
		h.t.Fatalf("AdvanceClock: the clock cannot go back by %v", -d)
	}
	h.flush("AdvanceClock")
	h.clock.Advance(d)
	h.flush("AdvanceClock")
}

// EndOfInput says that a table will get no more rows, which closes its open windows.
func (h *Harness) EndOfInput(table string) {
	h.t.Helper()
	h.write("EndOfInput", table, func(_ context.Context, w *freshet.Writer[Row]) error { return w.EndOfInput() })
}

func (h *Harness) write(name, table string, use func(context.Context, *freshet.Writer[Row]) error) {
	h.t.Helper()
	w, err := freshet.NewWriter[Row](h.engine, table)
	h.must(name, err)
	h.step(name, func(ctx context.Context) error { return use(ctx, w) })
}

// step does something, and waits for its effects.
func (h *Harness) step(name string, do func(context.Context) error) {
	h.t.Helper()
	h.must(name, patiently(do))
	h.flush(name)
}

func (h *Harness) flush(name string) {
	h.t.Helper()
	h.must(name, patiently(h.engine.Flush))
}

func (h *Harness) must(name string, err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("%s: %v", name, err)
	}
}

// patiently does not use the test's context, which has ended by the time that cleanups run.
func patiently(do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return do(ctx)
}
