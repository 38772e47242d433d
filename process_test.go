package freshet_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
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
	"github.com/freshet-sql/freshet/timeattr"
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

func insertInto(t *testing.T, engine *freshet.Engine, table string, rows ...row) {
	t.Helper()
	require.NoError(t, writer(t, engine, table).Insert(t.Context(), rows...))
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
	insertInto(t, engine, "signals", row{"a", 5, atSecond(0)}, row{"b", 7, atSecond(0)}, row{"a", 6, atSecond(0)}, row{"a", 5, atSecond(0)})
	out.expect("+I [a false 0 [5] map[5:1] 1/1]", "+I [b false 0 [7] map[7:1] 1/1]", "+I [a true 5 [5 6] map[5:1 6:1] 2/2]", "+I [a true 11 [5 6 5] map[5:2 6:1] 3/2]")
	assert.EqualValues(t, 2+2+4+3, stateSize(out.result.Status()))

	insertInto(t, engine, "signals", row{"a", 0, atSecond(0)}, row{"a", 1, atSecond(0)}, row{"a", 0, atSecond(0)}, row{"b", 0, atSecond(0)})
	out.expect("+I [a true 16 [] map[] 0/0]", "+I [a false 0 [1] map[1:1] 1/1]", "+I [a true 1 [] map[] 0/0]", "+I [b true 7 [] map[] 0/0]")
	assert.Zero(t, stateSize(out.result.Status()))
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
	insertInto(t, engine, "signals", row{"a", 5, atSecond(0)})
	out.expect("+I [[[5] [10]]]")
}

func TestEventTimersAreOneForEachTimeAndCanBeDeleted(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		timers := f.OnEventTimer(func(k string, at time.Time) error {
			say(f, "%s fires for %d at %d, ended %v", k, at.Unix(), f.Watermark().Unix(), f.Ended())
			return nil
		})
		onSignal(f, func(s signal) {
			if s.N < 0 {
				timers.Delete(atSecond(int(-s.N)))
			} else {
				timers.Set(atSecond(int(s.N)).Add(time.Microsecond))
			}
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	insertInto(t, engine, "signals", row{"a", 20, atSecond(1)}, row{"b", 10, atSecond(1)}, row{"a", 10, atSecond(1)}, row{"a", 10, atSecond(1)},
		row{"a", 15, atSecond(1)}, row{"a", -15, atSecond(1)}, row{"b", -20, atSecond(1)})
	out.expect()
	insertInto(t, engine, "signals", row{"c", -1, atSecond(19)}, row{"c", 3, atSecond(19)})
	out.expect("+I [b fires for 10 at 10, ended false]", "+I [a fires for 10 at 10, ended false]", "+I [c fires for 3 at 17, ended false]")
	assert.EqualValues(t, 2, stateSize(out.result.Status()))
	require.NoError(t, writer(t, engine, "signals").EndOfInput())
	change, err, _ := out.next()
	require.NoError(t, err)
	assert.Equal(t, row{"a fires for 20 at 20, ended true"}, change.Row)
}

func TestProcessingTimersFollowTheClockAndStopWithTheInput(t *testing.T) {
	clock := timeattr.NewManualClock(atSecond(100))
	engine := open(t, signalTables, freshet.WithClock(clock))
	createProcess(t, engine, func(f *remarker) {
		var timers *process.Timers
		timers = f.OnProcessingTimer(func(k string, at time.Time) error {
			say(f, "%s %d %d", k, at.Unix(), f.Now().Unix())
			timers.Set(at.Add(10 * time.Second))
			return nil
		})
		onSignal(f, func(s signal) {
			say(f, "%s came", s.K)
			timers.Set(f.Now().Add(time.Duration(s.N) * time.Second))
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	insertInto(t, engine, "signals", row{"a", 0, atSecond(0)}, row{"b", 5, atSecond(0)})
	out.expect("+I [a came]", "+I [a 100 100]", "+I [b came]")
	clock.Advance(4 * time.Second)
	out.expect()
	clock.Advance(12 * time.Second)
	out.expect("+I [b 105 116]", "+I [a 110 116]", "+I [b 115 116]")

	require.NoError(t, writer(t, engine, "signals").EndOfInput())
	var last []row
	for change, err, more := out.next(); more; change, err, more = out.next() {
		require.NoError(t, err)
		last = append(last, change.Row)
	}
	assert.Equal(t, []row{{"a 120 116"}, {"b 125 116"}}, last)
}

// burst is a run of a key's signals with no pause of three seconds.
type burst struct {
	K   string
	Sum int64
	TS  time.Time
}

func findBursts(f *process.Function[string, burst]) {
	f.EventTimeColumn("ts")
	values, deadline := state.NewList[int64](f, "values"), state.NewValue[time.Time](f, "deadline")
	timers := f.OnEventTimer(func(k string, at time.Time) error {
		b := burst{K: k, TS: at}
		for value := range values.All() {
			b.Sum += value
		}
		f.Emit(b)
		values.Clear()
		deadline.Clear()
		return nil
	})
	onSignal(f, func(s signal) {
		old, _ := deadline.Get()
		if values.Append(s.N); s.TS.Add(3 * time.Second).After(old) {
			timers.Delete(old)
			deadline.Set(s.TS.Add(3 * time.Second))
			timers.Set(s.TS.Add(3 * time.Second))
		}
	})
}

const burstsByWindow = `SELECT window_end, k, COUNT(*), SUM(` + "`sum`" + `) FROM TUMBLE(TABLE fn, DESCRIPTOR(ts), INTERVAL '20' SECOND) GROUP BY window_start, window_end, k`

// randomSignals are out of order, but by less than the watermark's delay and a burst's pause together.
func randomSignals(count int) (signals []row) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		signals = append(signals, row{"k" + strconv.Itoa(random.IntN(12)), int64(random.IntN(100)), atSecond(i/2 + random.IntN(5))})
	}
	return signals
}

// modelOfBursts answers [burstsByWindow] with a watermark after every row.
func modelOfBursts(signals []row) (lines []string) {
	type group struct {
		end int64
		k   string
	}
	sums, deadlines, windows := map[string]int64{}, map[string]int64{}, map[group][2]int64{}
	fire := func(watermark int64) {
		for k, at := range deadlines {
			if g := (group{at/20*20 + 20, k}); at <= watermark {
				windows[g] = [2]int64{windows[g][0] + 1, windows[g][1] + sums[k]}
				delete(sums, k)
				delete(deadlines, k)
			}
		}
	}
	for _, s := range signals {
		k, at := s[0].(string), s[2].(time.Time).Unix()
		sums[k], deadlines[k] = sums[k]+s[1].(int64), max(deadlines[k], at+3)
		fire(at - 2)
	}
	fire(1 << 40)
	for g, totals := range windows {
		lines = append(lines, fmt.Sprint("+I ", row{atSecond(int(g.end)), g.k, totals[0], totals[1]}))
	}
	return lines
}

func TestAProcessBetweenSQLStepsGivesOneAnswerAtAnyBatchSizeAndParallelism(t *testing.T) {
	signals := randomSignals(600)
	for _, run := range []struct {
		commit  int
		options []freshet.Option
	}{
		{1, nil},
		{600, nil},
		{50, []freshet.Option{freshet.Set("parallelism.default", "4")}},
		{7, []freshet.Option{freshet.Set("parallelism.default", "3"), freshet.Set("freshet.batch-size", "3")}},
		{90, []freshet.Option{freshet.Set("table.exec.mini-batch.enabled", "true")}},
	} {
		engine := open(t, signalTables, run.options...)
		createProcess(t, engine, findBursts)
		result := query(t, engine, burstsByWindow)
		for commit := range slices.Chunk(signals, run.commit) {
			insertInto(t, engine, "signals", commit...)
		}
		require.NoError(t, writer(t, engine, "signals").EndOfInput())
		assert.ElementsMatch(t, modelOfBursts(signals), changes(t, result), "commits of %d", run.commit)
	}
}

// Reading a table directly, a function gets its watermarks with the rows. Behind a filter, it gets them between batches.
func TestAProcessSeesAndPassesTheSameWatermarksHoweverTheyTravel(t *testing.T) {
	const (
		windows = `SELECT k, SUM(` + "`sum`" + `), window_end FROM TUMBLE(TABLE fn, DESCRIPTOR(ts), INTERVAL '2' SECOND) GROUP BY window_start, window_end, k`
		rows    = `SELECT k, ` + "`sum`" + `, CAST(CURRENT_WATERMARK(ts) AS TIMESTAMP(3)) FROM fn`
	)
	answer := func(source, sql string, options ...freshet.Option) []string {
		engine := open(t, signalTables, options...)
		createProcess(t, engine, func(f *process.Function[string, burst]) {
			f.EventTimeColumn("ts")
			timers := f.OnEventTimer(func(k string, at time.Time) error { f.Emit(burst{k, 1, at}); return nil })
			process.OnRow(f, process.KeyBy(source, "k"), func(k string, s signal) error {
				f.Emit(burst{k, max(f.Watermark().Unix(), 0), s.TS}) // some are late
				timers.Set(s.TS.Add(time.Duration(s.N%4) * time.Second))
				return nil
			})
		})
		result := query(t, engine, sql)
		insertInto(t, engine, "signals", randomSignals(200)...)
		require.NoError(t, writer(t, engine, "signals").EndOfInput())
		return slices.Sorted(slices.Values(changes(t, result)))
	}
	const filtered = "SELECT * FROM signals WHERE n >= 0"
	single, byRow := freshet.Set("parallelism.default", "1"), freshet.Set("freshet.batch-size", "1")
	wantWindows, wantRows := answer(filtered, windows, single, byRow), answer(filtered, rows, single, byRow)
	assert.Equal(t, wantWindows, answer("signals", windows, single))
	assert.Equal(t, wantRows, answer("SELECT ts, n, k FROM signals", rows, single))
	assert.ElementsMatch(t, slices.Concat(wantWindows, wantRows), answer("signals", windows+" UNION ALL "+rows, single))
}

func TestAProcessGetsEveryWatermarkOfATableThatItSharesWithAWindow(t *testing.T) {
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		f.OnEventTimer(func(string, time.Time) error { return nil })
		onSignal(f, func(s signal) { say(f, "%d after %d", s.TS.Unix(), max(f.Watermark().Unix(), 0)) })
	})
	out := follow(t, engine, `
		SELECT MAX(k || CAST(n AS STRING)) FROM TUMBLE(TABLE signals, DESCRIPTOR(ts), INTERVAL '1' DAY) GROUP BY window_start, window_end
		UNION ALL SELECT * FROM fn`)
	insertInto(t, engine, "signals", row{"a", 1, atSecond(10)}, row{"a", 1, atSecond(20)})
	out.expect("+I [10 after 0]", "+I [20 after 8]")
}

func TestTwoKeyedInputsShareStateAndTheLeastWatermark(t *testing.T) {
	type key struct {
		K string
		N int64
	}
	engine := open(t, signalTables, freshet.Set("parallelism.default", "3"))
	createProcess(t, engine, func(f *process.Function[key, remark]) {
		asked := state.NewValue[time.Time](f, "asked")
		timeouts := f.OnEventTimer(func(k key, _ time.Time) error {
			f.Emit(remark{fmt.Sprint(k, " timed out")})
			asked.Clear()
			return nil
		})
		process.OnRow(f, process.KeyBy("signals", "k", "n"), func(_ key, s signal) error {
			asked.Set(s.TS)
			timeouts.Set(s.TS.Add(10 * time.Second))
			return nil
		})
		process.OnRow(f, process.KeyBy("SELECT ts, n, LOWER(id) AS id FROM replies", "id", "n"), func(k key, reply map[string]any) error {
			at, _ := asked.Get()
			f.Emit(remark{fmt.Sprint(k, " took ", reply["ts"].(time.Time).Sub(at))})
			timeouts.Delete(at.Add(10 * time.Second))
			asked.Clear()
			return nil
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	insertInto(t, engine, "signals", row{"a", 1, atSecond(1)}, row{"a", 2, atSecond(2)}, row{"b", 1, atSecond(50)})
	out.expect()
	insertInto(t, engine, "replies", row{"A", 2, atSecond(5)})
	out.expect("+I [{a 2} took 3s]")
	require.NoError(t, writer(t, engine, "replies").AdvanceWatermark(atSecond(100)))
	out.expect("+I [{a 1} timed out]")
}

// checkLimits emits a signal once for each limit that it is over.
func checkLimits(source string) func(*process.Function[string, signal]) {
	return func(f *process.Function[string, signal]) {
		f.EventTimeColumn("ts")
		limits := state.NewBroadcastMap[string, int64](f, "limits")
		process.OnBroadcast(f, source, func(change changelog.Change[limit]) error {
			if change.Kind.Retracts() {
				limits.Delete(change.Row.Name)
			} else {
				limits.Set(change.Row.Name, change.Row.Most)
			}
			return nil
		})
		onSignal(f, func(s signal) {
			for name, most := range limits.All() {
				if s.N > most {
					f.Emit(signal{name, s.N, s.TS})
				}
			}
		})
	}
}

func signalsOfManyKeys(n, second int) (signals []row) {
	for k := range 20 {
		signals = append(signals, row{strconv.Itoa(k), n, atSecond(second)})
	}
	return signals
}

const breachesByWindow = `SELECT k, COUNT(*) FROM TUMBLE(TABLE fn, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, k`

func TestABroadcastInputChangesEveryInstanceAndHoldsNoTimeBack(t *testing.T) {
	for _, source := range []string{"limits", "SELECT name, MAX(most) AS most FROM limits GROUP BY name, most"} {
		engine := open(t, signalTables, freshet.Set("parallelism.default", "4"))
		createProcess(t, engine, checkLimits(source))
		insertInto(t, engine, "limits", row{"low", 5})
		out := follow(t, engine, breachesByWindow)
		insertInto(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 1), signalsOfManyKeys(5, 12))...)
		out.expect("+I [low 20]")

		require.NoError(t, writer(t, engine, "limits").Delete(t.Context(), row{"low", nil}))
		insertInto(t, engine, "limits", row{"high", 50})
		out.expect()
		insertInto(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 13), signalsOfManyKeys(51, 14))...)
		out.expect()

		// The query goes on for the sake of its control stream, but its last window closes.
		require.NoError(t, writer(t, engine, "signals").EndOfInput())
		change, err, _ := out.next()
		require.NoError(t, err)
		assert.Equal(t, row{"high", int64(20)}, change.Row)
	}
}

func TestKeyedRowsWaitForTheBroadcastInputToLoad(t *testing.T) {
	for _, mode := range []string{"fed", "bounded", "batch"} {
		engine := open(t, `
			CREATE TABLE signals (k STRING, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('retention' = 'all');
			CREATE TABLE limits (name STRING PRIMARY KEY NOT ENFORCED, most BIGINT)`, freshet.Set("parallelism.default", "2"))
		createProcess(t, engine, checkLimits("SELECT name, MIN(most) AS most FROM limits WHERE most = 5 GROUP BY name"))
		for i := range 3000 {
			insertInto(t, engine, "limits", row{strconv.Itoa(i), 3004 - i})
		}
		insertInto(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 1), signalsOfManyKeys(6, 12))...)
		require.NoError(t, writer(t, engine, "signals").EndOfInput())
		if mode != "fed" {
			require.NoError(t, writer(t, engine, "limits").EndOfInput())
		}
		if mode == "batch" {
			require.NoError(t, engine.Exec(t.Context(), `SET 'execution.runtime-mode' = 'batch'`))
		}
		var got []row
		for change, err := range query(t, engine, breachesByWindow).Changes() {
			require.NoError(t, err)
			if got = append(got, change.Row); len(got) == 2 {
				break
			}
		}
		assert.Equal(t, []row{{"2999", int64(20)}, {"2999", int64(20)}}, got, mode)
	}
}

func TestAnUpdatingInputNeedsOnChange(t *testing.T) {
	const counts = `SELECT k, COUNT(*) AS n FROM signals GROUP BY k`
	engine := open(t, signalTables)
	createProcess(t, engine, func(f *remarker) {
		process.OnRow(f, process.KeyBy(counts, "k"), func(string, row) error { return nil })
	})
	_, err := freshet.Query[row](t.Context(), engine, `SELECT * FROM fn`)
	require.ErrorIs(t, err, freshet.ErrInvalid)
	require.ErrorContains(t, err, `process function "fn": OnRow takes only inserts, but the rows of input 1 are updated because of Aggregate`)

	require.NoError(t, engine.Exec(t.Context(), `DROP VIEW fn`))
	createProcess(t, engine, func(f *process.Function[*string, remark]) {
		process.OnChange(f, process.KeyBy(counts, "k"), func(k *string, change changelog.Change[row]) error {
			f.Emit(remark{fmt.Sprint(k == nil, " ", change)})
			return nil
		})
	})
	out := follow(t, engine, `SELECT * FROM fn`)
	insertInto(t, engine, "signals", row{nil, 1, atSecond(1)}, row{nil, 1, atSecond(1)})
	out.expect("+I [true {+I [<nil> 1]}]", "+I [true {-U [<nil> 1]}]", "+I [true {+U [<nil> 2]}]")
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
		insertInto(t, engine, "signals", row{"a", 1, atSecond(1)})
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
	insertInto(t, engine, "signals", row{"a", 1, atSecond(1)})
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
