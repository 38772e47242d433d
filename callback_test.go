package freshet_test

import (
	"context"
	"iter"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/operators/process"
)

// breakdowns are the ways in which the host's code can fail to return, by what the error then says.
var breakdowns = map[string]func(){"panic: broken": func() { panic("broken") }, "ended its goroutine": runtime.Goexit}

// fragile is an aggregate that breaks down in the method that its first argument names.
type fragile struct{ where, how string }

func (b *fragile) reach(method string) {
	if b.where == method {
		breakdowns[b.how]()
	}
}

func (b *fragile) Add(where, how string)          { b.where, b.how = where, how; b.reach("Add") }
func (b *fragile) Result() int                    { b.reach("Result"); return 0 }
func (b *fragile) Merge(other *fragile)           { other.reach("Merge") }
func (b *fragile) MarshalBinary() ([]byte, error) { b.reach("MarshalBinary"); return nil, nil }
func (*fragile) UnmarshalBinary([]byte) error     { return nil }

func openFragile(t *testing.T, breakDown func()) *freshet.Engine {
	source := scripted{mode: changelog.Append, read: func(context.Context, scriptedOutput) error { breakDown(); return nil }}
	engine := open(t, signalTables+`; CREATE TABLE read (n INT) WITH ('connector' = 'source');
		CREATE MATERIALIZED VIEW healthy AS SELECT COUNT(*) FROM signals`,
		checkpointsIn(t.TempDir()), source.named("source"), freshet.WithDropHandler(func(freshet.DroppedRow) { breakDown() }))
	require.NoError(t, freshet.RegisterScalar(engine, "scalar", func(int64) int { breakDown(); return 0 }))
	require.NoError(t, freshet.RegisterTableFunction(engine, "several", func(int64) iter.Seq[int] { return func(func(int) bool) { breakDown() } }))
	require.NoError(t, freshet.RegisterAggregate[fragile](engine, "fragile"))
	createProcess(t, engine, func(f *remarker) { onSignal(f, func(signal) { breakDown() }) })
	require.NoError(t, engine.CreateProcess(t.Context(), "timed", process.Define(func(f *remarker) {
		timers := f.OnEventTimer(func(string, time.Time) error { breakDown(); return nil })
		onSignal(f, func(s signal) { timers.Set(s.TS) })
	})))
	require.NoError(t, engine.Start(t.Context()))
	return engine
}

func TestACallbackThatDoesNotReturnFailsOnlyItsView(t *testing.T) {
	const hopping = ` FROM HOP(TABLE signals, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' SECOND) GROUP BY window_start, window_end`
	for name, c := range map[string]struct{ sql, culprit string }{
		"scalar":       {`SELECT scalar(n) FROM signals`, "the function scalar"},
		"constant":     {`VALUES (scalar(1))`, "the function scalar"},
		"table":        {`SELECT m FROM signals, LATERAL TABLE(several(n)) AS s (m)`, "the function several"},
		"Add":          {`SELECT fragile('Add', k) FROM signals`, "the function fragile"},
		"Result":       {`SELECT fragile('Result', k) FROM signals`, "the function fragile"},
		"Merge":        {`SELECT fragile('Merge', k)` + hopping, "the function fragile"},
		"Marshal":      {`SELECT fragile('MarshalBinary', k) FROM signals`, "the function fragile"},
		"row":          {`SELECT * FROM fn`, `process function "fn"`},
		"timer":        {`SELECT * FROM timed`, `process function "timed"`},
		"source":       {`SELECT * FROM read`, `"read"`},
		"drop handler": {`SELECT COUNT(*)` + hopping, "the drop handler"},
	} {
		for how, breakDown := range breakdowns {
			t.Run(name+"/"+how, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
					defer cancel()
					engine := openFragile(t, breakDown)
					require.NoError(t, engine.Exec(ctx, `CREATE MATERIALIZED VIEW v AS `+c.sql, freshet.Set("restart-strategy.fixed-delay.attempts", "0")))
					for _, second := range []int{100, 101, 200, 0} {
						put(t, engine, "signals", row{how, 1, atSecond(second)})
						synctest.Wait()
					}
					_ = engine.Checkpoint(ctx) // which may tell of the failure
					synctest.Wait()
					err := openView(t, engine, "v").Ready(ctx)
					require.ErrorContains(t, err, how)
					require.ErrorContains(t, err, c.culprit)
					require.NoError(t, engine.Checkpoint(ctx))
					require.Equal(t, []string{"[4]"}, viewRows(t, engine, "healthy"))
				})
			})
		}
	}
}

func TestASetupThatEndsItsGoroutineLeavesTheEngineUsable(t *testing.T) {
	for exitAt := 1; exitAt <= 3; exitAt++ {
		synctest.Test(t, func(t *testing.T) {
			engine, runs := open(t, signalTables), 0
			function := process.Define(func(f *remarker) {
				if runs++; runs == exitAt {
					runtime.Goexit()
				}
				onSignal(f, func(signal) {})
			})
			go func() {
				assert.NoError(t, engine.CreateProcess(t.Context(), "fn", function))
				_, err := freshet.Query[row](t.Context(), engine, `SELECT * FROM fn`)
				t.Errorf("the goroutine went on, with the error %v", err)
			}()
			synctest.Wait()
			require.Equal(t, exitAt, runs)
			require.Empty(t, engine.Status().Dataflows)
			require.Equal(t, []string{"+I [1]"}, changes(t, query(t, engine, `VALUES (1)`)))
		})
	}
}
