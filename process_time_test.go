package freshet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
	"github.com/freshet-sql/freshet/timeattr"
)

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
	put(t, engine, "signals", row{"a", 20, atSecond(1)}, row{"b", 10, atSecond(1)}, row{"a", 10, atSecond(1)}, row{"a", 10, atSecond(1)},
		row{"a", 15, atSecond(1)}, row{"a", -15, atSecond(1)}, row{"b", -20, atSecond(1)})
	out.expect()
	put(t, engine, "signals", row{"c", -1, atSecond(19)}, row{"c", 3, atSecond(19)})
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
	put(t, engine, "signals", row{"a", 0, atSecond(0)}, row{"b", 5, atSecond(0)})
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
			put(t, engine, "signals", commit...)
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
		put(t, engine, "signals", randomSignals(200)...)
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
	put(t, engine, "signals", row{"a", 1, atSecond(10)}, row{"a", 1, atSecond(20)})
	out.expect("+I [10 after 0]", "+I [20 after 8]")
}
