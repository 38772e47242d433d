package freshet_test

import (
	"fmt"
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
	put(t, engine, "signals", row{"a", 1, atSecond(1)}, row{"a", 2, atSecond(2)}, row{"b", 1, atSecond(50)})
	out.expect()
	put(t, engine, "replies", row{"A", 2, atSecond(5)})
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
		put(t, engine, "limits", row{"low", 5})
		out := follow(t, engine, breachesByWindow)
		put(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 1), signalsOfManyKeys(5, 12))...)
		out.expect("+I [low 20]")

		require.NoError(t, writer(t, engine, "limits").Delete(t.Context(), row{"low", nil}))
		put(t, engine, "limits", row{"high", 50})
		out.expect()
		put(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 13), signalsOfManyKeys(51, 14))...)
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
			put(t, engine, "limits", row{strconv.Itoa(i), 3004 - i})
		}
		put(t, engine, "signals", slices.Concat(signalsOfManyKeys(6, 1), signalsOfManyKeys(6, 12))...)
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
	put(t, engine, "signals", row{nil, 1, atSecond(1)}, row{nil, 1, atSecond(1)})
	out.expect("+I [true {+I [<nil> 1]}]", "+I [true {-U [<nil> 1]}]", "+I [true {+U [<nil> 2]}]")
}
