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
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
	"github.com/freshet-sql/freshet/timeattr"
)

// declareKept opens an engine on a folder of checkpoints, with a function and the materialized view "kept" over it.
func declareKept[Out any](t *testing.T, folder string, parallelism int, setup func(*process.Function[string, Out]), sql string, options ...freshet.Option) *freshet.Engine {
	t.Helper()
	options = append(options, freshet.Set("execution.checkpointing.dir", folder), freshet.Set("execution.checkpointing.interval", "1 h"),
		freshet.Set("parallelism.default", strconv.Itoa(parallelism)))
	engine := open(t, signalTables, options...)
	createProcess(t, engine, setup)
	require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW kept AS `+sql))
	return engine
}

func crashAfterCheckpoint(t *testing.T, engine *freshet.Engine) {
	t.Helper()
	require.NoError(t, engine.Checkpoint(t.Context()))
	require.NoError(t, engine.Close())
}

func keptRows(t *testing.T, engine *freshet.Engine) (lines []string) {
	t.Helper()
	require.NoError(t, engine.Flush(t.Context()))
	view, err := freshet.OpenView[row](engine, "kept")
	require.NoError(t, err)
	require.NoError(t, view.Ready(t.Context()))
	subscription, err := view.Subscribe(t.Context())
	require.NoError(t, err)
	for step, err := range subscription.Steps() {
		require.NoError(t, err)
		for _, change := range step {
			lines = append(lines, fmt.Sprint(change.Kind, " ", change.Row))
		}
		break
	}
	return lines
}

func TestAProcessResumesAtAnotherParallelism(t *testing.T) {
	folder, signals := t.TempDir(), randomSignals(240)
	for i, part := range slices.Collect(slices.Chunk(signals, 60)) {
		engine := declareKept(t, folder, []int{1, 4, 2, 3}[i], findBursts, burstsByWindow)
		require.NoError(t, engine.Start(t.Context()))
		put(t, engine, "signals", part[:30]...)
		require.NoError(t, engine.Checkpoint(t.Context()))
		put(t, engine, "signals", part[30:]...)
		crashAfterCheckpoint(t, engine)
	}
	engine := declareKept(t, folder, 2, findBursts, burstsByWindow)
	require.NoError(t, engine.Start(t.Context()))
	require.NoError(t, writer(t, engine, "signals").AdvanceWatermark(atSecond(1000)))
	assert.ElementsMatch(t, modelOfBursts(signals), keptRows(t, engine))
}

func TestBroadcastStateIsRestoredToEveryInstance(t *testing.T) {
	const sql = `SELECT k, COUNT(*) FROM fn GROUP BY k`
	folder := t.TempDir()
	engine := declareKept(t, folder, 2, checkLimits("limits"), sql)
	require.NoError(t, engine.Start(t.Context()))
	put(t, engine, "limits", row{"gone", 1}, row{"low", 5})
	require.NoError(t, engine.Checkpoint(t.Context()))
	require.NoError(t, writer(t, engine, "limits").Delete(t.Context(), row{"gone", nil}))
	crashAfterCheckpoint(t, engine)

	engine = declareKept(t, folder, 5, checkLimits("limits"), sql)
	require.NoError(t, engine.Start(t.Context()))
	put(t, engine, "signals", signalsOfManyKeys(6, 1)...)
	assert.Equal(t, []string{"+I [low 20]"}, keptRows(t, engine))
}

func remindAfterAMinute[T any](f *remarker) {
	state.NewValue[T](f, "unused")
	timers := f.OnProcessingTimer(func(k string, at time.Time) error { say(f, "%s %d", k, at.Unix()); return nil })
	onSignal(f, func(signal) { timers.Set(f.Now().Add(time.Minute)) })
}

func TestProcessingTimersSurviveARestartAndChangedStateIsRefused(t *testing.T) {
	const sql = `SELECT * FROM fn`
	folder, clock := t.TempDir(), timeattr.NewManualClock(atSecond(0))
	engine := declareKept(t, folder, 1, remindAfterAMinute[int], sql, freshet.WithClock(clock))
	require.NoError(t, engine.Start(t.Context()))
	put(t, engine, "signals", row{"a", 1, atSecond(0)})
	crashAfterCheckpoint(t, engine)

	engine = declareKept(t, folder, 1, remindAfterAMinute[string], sql, freshet.WithClock(clock))
	err := engine.Start(t.Context())
	require.ErrorIs(t, err, freshet.ErrIncompatibleState)
	require.ErrorContains(t, err, `state "unused"`)
	require.NoError(t, engine.Close())

	engine = declareKept(t, folder, 3, remindAfterAMinute[int], sql, freshet.WithClock(clock))
	require.NoError(t, engine.Start(t.Context()))
	assert.Empty(t, keptRows(t, engine))
	clock.Advance(time.Minute)
	assert.Equal(t, []string{"+I [a 60]"}, keptRows(t, engine))
}
