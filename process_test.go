package freshet_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
)

const signalTables = `
	CREATE TABLE signals (k STRING, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND);
	CREATE TABLE replies (id STRING, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
	CREATE TABLE limits (name STRING PRIMARY KEY NOT ENFORCED, most BIGINT)`

type (
	signal struct {
		K  string
		N  int64
		TS time.Time
	}
	limit struct {
		Name string
		Most int64
	}
	remark struct{ Text string }
	// remarker is the function of most tests.
	remarker = process.Function[string, remark]
)

func atSecond(second int) time.Time { return time.Unix(int64(second), 0).UTC() }

func say(f *remarker, format string, args ...any) { f.Emit(remark{fmt.Sprintf(format, args...)}) }

func onSignal[Out any](f *process.Function[string, Out], handle func(signal)) {
	process.OnRow(f, process.KeyBy("signals", "k"), func(_ string, s signal) error { handle(s); return nil })
}

func createProcess[K, Out any](t *testing.T, engine *freshet.Engine, setup func(*process.Function[K, Out])) {
	t.Helper()
	require.NoError(t, engine.CreateProcess(t.Context(), "fn", process.Define(setup)))
}

func TestProcessStateBelongsToItsKeyAndIsFreedWhenEmpty(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		sum, seen, counts := state.NewValue[int64](f, "sum"), state.NewList[int64](f, "seen"), state.NewMap[int64, int](f, "counts")
		onSignal(f, func(s signal) {
			total, found := sum.Get()
			count, _ := counts.Get(s.N)
			sum.Set(total + s.N)
			seen.Append(s.N)
			counts.Set(s.N, count+1)
			if s.N == 0 {
				sum.Clear()
				seen.Clear()
				for n := range counts.All() {
					counts.Delete(n)
				}
			}
			say(f, "%s %v %d %v %v %d/%d", s.K, found, total, slices.Collect(seen.All()), maps.Collect(counts.All()), seen.Len(), counts.Len())
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	put(t, engine, "signals", row{"a", 5, atSecond(0)}, row{"b", 7, atSecond(0)}, row{"a", 6, atSecond(0)}, row{"a", 5, atSecond(0)})
	out.expect("+I [a false 0 [5] map[5:1] 1/1]", "+I [b false 0 [7] map[7:1] 1/1]", "+I [a true 5 [5 6] map[5:1 6:1] 2/2]", "+I [a true 11 [5 6 5] map[5:2 6:1] 3/2]")
	assert.EqualValues(t, 2+2+4+3, stateSize(out.result.Status()))

	put(t, engine, "signals", row{"a", 0, atSecond(0)}, row{"a", 1, atSecond(0)}, row{"a", 0, atSecond(0)}, row{"b", 0, atSecond(0)})
	out.expect("+I [a true 16 [] map[] 0/0]", "+I [a false 0 [1] map[1:1] 1/1]", "+I [a true 1 [] map[] 0/0]", "+I [b true 7 [] map[] 0/0]")
	assert.Zero(t, stateSize(out.result.Status()))
}

func TestClearingAMapSparesOtherKeys(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		seen := state.NewMap[int64, bool](f, "seen")
		onSignal(f, func(s signal) {
			if seen.Set(s.N, true); s.N == 0 {
				seen.Clear()
			}
			say(f, "%s %d", s.K, seen.Len())
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	put(t, engine, "signals", row{"a", 1, atSecond(0)}, row{"b", 1, atSecond(0)}, row{"a", 0, atSecond(0)}, row{"b", 2, atSecond(0)})
	out.expect("+I [a 1]", "+I [b 1]", "+I [a 0]", "+I [b 2]")
	assert.EqualValues(t, 1+2, stateSize(out.result.Status()), "one key and its entries")
}

func TestProcessStateHoldsCopies(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		kept := state.NewList[[]int64](f, "kept")
		onSignal(f, func(s signal) {
			values := []int64{s.N}
			kept.Append(values)
			values[0] = -1
			for value := range kept.All() {
				value[0] *= 2
				kept.Append(value)
			}
			say(f, "%v", slices.Collect(kept.All()))
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	put(t, engine, "signals", row{"a", 5, atSecond(0)})
	out.expect("+I [[[5] [10]]]")
}

func TestExplainShowsAProcessOnceWithinItsDataflow(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, checkLimits("limits"))
	plan := changes(t, query(t, engine, `EXPLAIN SELECT k FROM fn WHERE n > 1 UNION ALL SELECT k FROM fn`))[0]
	assert.Contains(t, plan, "Process(function=[fn], broadcast=[input 1], partitionBy=[k], keeps=[limits], select=[k, n, ts], eventTime=[ts], id=[1], changelogMode=[I]")
	assert.Contains(t, plan, "Reused(id=[1]")
	assert.Contains(t, plan, "Watermark(eventTime=[ts]")
}

func TestAFaultInAProcessFailsOnlyItsQuery(t *testing.T) {
	errOwn := errors.New("out of stock")
	type loop struct{ Next *loop }
	for want, setup := range map[string]func(*remarker){
		"out of stock": func(f *remarker) {
			process.OnRow(f, process.KeyBy("signals", "k"), func(string, signal) error { return errOwn })
		},
		"panic: in a row": func(f *remarker) { onSignal(f, func(signal) { panic("in a row") }) },
		"panic: in a timer": func(f *remarker) {
			timers := f.OnEventTimer(func(string, time.Time) error { panic("in a timer") })
			onSignal(f, func(s signal) { timers.Set(s.TS.Add(-time.Minute)) })
		},
		"the timer for 10000-01-01 00:00:00 +0000 UTC is outside": func(f *remarker) {
			timers := f.OnEventTimer(func(string, time.Time) error { return nil })
			onSignal(f, func(signal) { timers.Set(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)) })
		},
		`the state "loop": saving `: func(f *remarker) {
			state, value := state.NewValue[*loop](f, "loop"), &loop{}
			onSignal(f, func(signal) { value.Next = value; state.Set(value) })
		},
		`input 1: column "n" (field N)`: func(f *remarker) {
			process.OnRow(f, process.KeyBy("SELECT k, NULLIF(n, n) AS n, ts FROM signals", "k"), func(string, signal) error { return nil })
		},
		"declaring state belongs in the setup": func(f *remarker) { onSignal(f, func(signal) { state.NewValue[int](f, "late") }) },
		"Watermark needs a function that goes": func(f *remarker) { onSignal(f, func(signal) { f.Watermark() }) },
		`the state "all" is broadcast`: func(f *remarker) {
			all := state.NewBroadcastMap[int, int](f, "all")
			onSignal(f, func(signal) { all.Set(1, 1) })
		},
		`the state "own" belongs to a key`: func(f *remarker) {
			own := state.NewValue[int](f, "own")
			onSignal(f, func(signal) {})
			process.OnBroadcast(f, "signals", func(changelog.Change[signal]) error { own.Set(1); return nil })
		},
		"Emit belongs in the handler of a keyed row": func(f *remarker) {
			onSignal(f, func(signal) {})
			process.OnBroadcast(f, "signals", func(changelog.Change[signal]) error { say(f, "each"); return nil })
		},
	} {
		engine := open(t, signalTables)
		createProcess(t, engine, setup)
		faulty, sound := query(t, engine, `SELECT * FROM fn`), follow(t, engine, `SELECT k FROM signals`)
		put(t, engine, "signals", row{"a", 1, atSecond(1)})
		err := failure(faulty)
		require.ErrorContains(t, err, `process function "fn": `+want)
		assert.Equal(t, want == errOwn.Error(), errors.Is(err, errOwn))
		sound.expect("+I [a]")
	}
}

func TestAnEndlessChainOfTimersStopsWithItsQuery(t *testing.T) {
	engine, spinning := open(t, signalTables), make(chan struct{}, 1)
	createProcess(t, engine, func(f *remarker) {
		var timers *process.Timers
		timers = f.OnEventTimer(func(_ string, at time.Time) error {
			if timers.Set(at.Add(time.Millisecond)); len(spinning) == 0 {
				spinning <- struct{}{}
			}
			return nil
		})
		onSignal(f, func(s signal) { timers.Set(s.TS) })
	})
	result := query(t, engine, `SELECT * FROM fn`)
	put(t, engine, "signals", row{"a", 1, atSecond(1)})
	require.NoError(t, writer(t, engine, "signals").EndOfInput())
	<-spinning
	require.NoError(t, result.Close())
	assert.False(t, result.Status().Running)
}

func TestAProcessThatCannotRunIsRefused(t *testing.T) {
	reading := func(inputs ...process.Input) process.Definition {
		return process.Define(func(f *remarker) {
			for _, input := range inputs {
				process.OnRow(f, input, func(string, row) error { return nil })
			}
		})
	}
	declaring := func(more func(*remarker)) process.Definition {
		return process.Define(func(f *remarker) { onSignal(f, func(signal) {}); more(f) })
	}
	signals, setups := process.KeyBy("signals", "k"), 0
	for want, definition := range map[string]process.Definition{
		"its definition is empty":                     {},
		"but has 0 and 0":                             reading(),
		"but has 3 and 0":                             reading(signals, signals, signals),
		"needs at least one key column":               reading(process.KeyBy("signals")),
		`input 1: unknown table "signal"`:             reading(process.KeyBy("signal", "k")),
		`input 1: unknown key column "K"`:             reading(process.KeyBy("signals", "K")),
		"input 1: line 1, column":                     reading(process.KeyBy("SELECT FROM", "k")),
		"an input is a query":                         reading(process.KeyBy("DROP TABLE signals", "k")),
		"input 2: its key has the types [BIGINT]":     reading(signals, process.KeyBy("`replies`", "n")),
		"the key: a Go string cannot hold 2 columns":  reading(process.KeyBy("signals", "k", "n")),
		"its output: a Go int has no fields":          process.Define(func(*process.Function[string, int]) {}),
		"panic: in the setup":                         declaring(func(*remarker) { panic("in the setup") }),
		`the state "x" is declared twice`:             declaring(func(f *remarker) { state.NewValue[int](f, "x"); state.NewList[int](f, "x") }),
		`the state "x": `:                             declaring(func(f *remarker) { state.NewValue[chan int](f, "x").Set(nil) }),
		`the event time "text" must be a time.Time`:   declaring(func(f *remarker) { f.EventTimeColumn("text") }),
		"Now belongs in a handler":                    declaring(func(f *remarker) { f.Now() }),
		"its setup must declare the same things each": declaring(func(f *remarker) { setups++; state.NewValue[int](f, strconv.Itoa(setups)) }),
		`has no exported field for the column "id"`: declaring(func(f *remarker) {
			process.OnRow(f, process.KeyBy("replies", "id"), func(string, signal) error { return nil })
		}),
		"no input has a column that is one": process.Define(func(f *remarker) {
			f.OnEventTimer(func(string, time.Time) error { return nil })
			process.OnRow(f, process.KeyBy("SELECT k FROM signals", "k"), func(string, string) error { return nil })
		}),
	} {
		engine := open(t, signalTables)
		err := engine.CreateProcess(t.Context(), "fn", definition)
		if err == nil {
			_, err = freshet.Query[row](t.Context(), engine, `SELECT * FROM fn`)
		}
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, `process function "fn": `)
	}
}

func BenchmarkProcess(b *testing.B) {
	count := func(f *process.Function[string, burst]) {
		sum := state.NewValue[int64](f, "sum")
		onSignal(f, func(s signal) {
			total, _ := sum.Get()
			sum.Set(total + s.N)
			f.Emit(burst{s.K, total + s.N, s.TS})
		})
	}
	for name, setup := range map[string]func(*process.Function[string, burst]){"value": count, "timers": findBursts} {
		b.Run(name, func(b *testing.B) {
			engine, err := freshet.Open()
			require.NoError(b, err)
			require.NoError(b, engine.Exec(b.Context(), signalTables+`; CREATE TABLE sink (n BIGINT) WITH ('connector' = 'blackhole')`))
			require.NoError(b, engine.CreateProcess(b.Context(), "fn", process.Define(setup)))
			_, err = engine.Submit(b.Context(), "job", "INSERT INTO sink SELECT `sum` FROM fn")
			require.NoError(b, err)
			w, err := freshet.NewWriter[signal](engine, "signals")
			require.NoError(b, err)
			signals := make([]signal, 1000)
			for i := range signals {
				signals[i] = signal{K: strconv.Itoa(i), N: 1}
			}
			for done := 0; done < b.N; done += len(signals) {
				for i := range signals {
					signals[i].TS = time.UnixMilli(int64(done+i) * 6)
				}
				require.NoError(b, w.Insert(b.Context(), signals...))
			}
			require.NoError(b, engine.Shutdown(b.Context()))
		})
	}
}
