package freshet_test

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
	"github.com/freshet-sql/freshet/timeattr"
)

func TestAProcessingTimerOfAnIdleFunctionHoldsNoTimeBack(t *testing.T) {
	clock := timeattr.NewManualClock(atSecond(0))
	engine := open(t, signalTables+`; CREATE TABLE quiet WITH ('scan.watermark.idle-timeout' = '5 s') LIKE signals`, freshet.WithClock(clock))
	createProcess(t, engine, func(f *process.Function[string, signal]) {
		f.EventTimeColumn("ts")
		timers := f.OnProcessingTimer(func(k string, at time.Time) error { f.Emit(signal{k, 0, at}); return nil })
		process.OnRow(f, process.KeyBy("quiet", "k"), func(string, signal) error { timers.Set(f.Now().Add(time.Minute)); return nil })
	})
	out := follow(t, engine, `WITH every_row AS (SELECT * FROM fn UNION ALL SELECT * FROM signals)
		SELECT k, COUNT(*) FROM TUMBLE(TABLE every_row, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end, k`)
	put(t, engine, "quiet", row{"a", 1, atSecond(0)})
	for _, pause := range []time.Duration{10 * time.Second, time.Minute} {
		out.expect()
		clock.Advance(pause)
	}
	out.expect()
	put(t, engine, "signals", row{"b", 1, atSecond(100)})
	out.expect("+I [a 1]")
}

func TestRowsWaitForAViewOfRulesToLoad(t *testing.T) {
	for _, sql := range []string{
		`SELECT k, COUNT(*) FROM fn GROUP BY k`,
		`SELECT name, COUNT(*) FROM (SELECT 'low' AS rule, PROCTIME() AS arrived FROM signals) AS s
			JOIN rules FOR SYSTEM_TIME AS OF s.arrived ON name = s.rule GROUP BY name`,
	} {
		synctest.Test(t, func(t *testing.T) {
			proceed := make(chan struct{})
			slow := scripted{mode: changelog.Append, bounded: true, read: func(_ context.Context, out scriptedOutput) error {
				<-proceed
				return out.emit(changelog.Insert, "low", int64(5))
			}}
			engine, _ := declared(t, t.TempDir(), signalTables+`; CREATE TABLE file (name STRING, most BIGINT) WITH ('connector' = 'slow');
				CREATE MATERIALIZED VIEW rules AS SELECT name, MAX(most) AS most FROM file GROUP BY name`, "", slow.named("slow"))
			createProcess(t, engine, checkLimits("rules"))
			require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW breaches AS `+sql))
			require.NoError(t, engine.Start(t.Context()))
			put(t, engine, "signals", signalsOfManyKeys(6, 1)...)
			checkpointed := make(chan error)
			go func() { checkpointed <- engine.Checkpoint(t.Context()) }()
			synctest.Wait()
			close(proceed)
			require.NoError(t, <-checkpointed)
			require.NoError(t, openView(t, engine, "breaches").Ready(t.Context()))
			assert.Equal(t, []string{"[low 20]"}, viewRows(t, engine, "breaches"), sql)
		})
	}
}

func TestAProcessBetweenViewsShowsWholeCommits(t *testing.T) {
	engine := open(t, `CREATE TABLE moves (account STRING, amount BIGINT);
		CREATE MATERIALIZED VIEW balances AS SELECT account, SUM(amount) AS amount FROM moves GROUP BY account`, freshet.Set("parallelism.default", "3"))
	type move struct {
		Account string
		Amount  int64
	}
	require.NoError(t, freshet.RegisterScalar(engine, "twice", func(n int64) int64 { return 2 * n }))
	createProcess(t, engine, func(f *process.Function[string, move]) {
		last := state.NewValue[int64](f, "last")
		process.OnChange(f, process.KeyBy("SELECT account, twice(amount) AS amount FROM balances", "account"), func(k string, c changelog.Change[move]) error {
			if before, _ := last.Get(); !c.Kind.Retracts() {
				f.Emit(move{k, c.Row.Amount - before})
				last.Set(c.Row.Amount)
			}
			return nil
		})
	})
	transfer := func(n int) {
		put(t, engine, "moves", row{strconv.Itoa(n % 10), n}, row{strconv.Itoa(n % 7), -n})
	}
	transfer(8)
	require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW total AS SELECT COALESCE(SUM(amount), 0) FROM fn`))
	total := openView(t, engine, "total")
	require.NoError(t, total.Ready(t.Context()))
	for n := range 500 {
		transfer(n)
		require.Equal(t, []string{"[0]"}, scanned(t, total, freshet.Range{}))
	}
	put(t, engine, "moves", row{"1", 21})
	assert.Equal(t, []string{"[42]"}, viewRows(t, engine, "total"))
	require.ErrorContains(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW balances`), "total")
}

func TestProcessStateCountsTowardsABudgetAlsoAfterARestore(t *testing.T) {
	dir := t.TempDir()
	start := func(budget string) *freshet.Engine {
		engine, _ := declared(t, dir, signalTables+`; CREATE MATERIALIZED VIEW healthy AS SELECT COUNT(*) FROM signals`, "")
		createProcess(t, engine, func(f *remarker) {
			notes := state.NewList[string](f, "notes")
			onSignal(f, func(s signal) {
				for n := range s.N {
					notes.Append(fmt.Sprintf("%01000d", n))
				}
				say(f, "%d", notes.Len())
			})
		})
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW v AS SELECT * FROM fn`, freshet.Set(queryBudget, budget)))
		require.NoError(t, engine.Start(t.Context()))
		return engine
	}
	engine := start("4 MB")
	put(t, engine, "signals", row{"a", 2000, atSecond(0)})
	require.NoError(t, engine.Flush(t.Context()))
	assert.InEpsilon(t, 2_000_000, engine.Status().MemoryBytes, 0.3)
	crashAfterCheckpoint(t, engine)

	engine = start("1 MB")
	_ = engine.Flush(t.Context()) // which may tell of the failure
	err := openView(t, engine, "v").Ready(t.Context())
	require.ErrorIs(t, err, freshet.ErrLimit)
	require.ErrorContains(t, err, `"Process fn"`)
	assert.NotContains(t, err.Error(), "table.exec.state.ttl", "which does not apply to it")
	assert.Equal(t, []string{"[1]"}, viewRows(t, engine, "healthy"))
	crashAfterCheckpoint(t, engine)

	engine = start("4 MB")
	put(t, engine, "signals", row{"a", 1, atSecond(0)})
	assert.Equal(t, []string{"[2000]", "[2001]"}, viewRows(t, engine, "v"))
}

// trail is an aggregate with every method, whose state is not flat.
type trail struct{ counts map[int64]int64 }

func (a *trail) change(n, by int64) {
	if a.counts == nil {
		a.counts = map[int64]int64{}
	}
	a.counts[n] += by
}

func (a *trail) Add(n int64)     { a.change(n, 1) }
func (a *trail) Retract(n int64) { a.change(n, -1) }

func (a *trail) Merge(other *trail) {
	for n, count := range other.counts {
		a.change(n, count)
	}
}

func (a *trail) Result() (sum int64) {
	for n, count := range a.counts {
		sum += n * count
	}
	return sum
}

func TestGoFunctionsInViewsGoOnAfterARestart(t *testing.T) {
	const window = `(TABLE signals, DESCRIPTOR(ts), INTERVAL '5' SECOND`
	queries := []string{
		`SELECT k, %s(n), %[1]s(DISTINCT n) FROM signals GROUP BY k`,
		`SELECT %s(total) FROM (SELECT k, %[1]s(n) AS total FROM signals GROUP BY k)`,
		`SELECT window_end, %s(n) FROM HOP` + window + `, INTERVAL '20' SECOND) GROUP BY window_start, window_end`,
		`SELECT window_end, %s(n) FROM SESSION` + window + `) GROUP BY window_start, window_end`,
		`SELECT k, ts, %s(n) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '9' SECOND PRECEDING) FROM signals`,
		`SELECT k, ts, %s(n) OVER (PARTITION BY k ORDER BY ts) FROM signals`,
		`SELECT * FROM signals MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES %s(A.n) AS total PATTERN (A{3}) DEFINE A AS TRUE)`,
	}
	dir, signals := t.TempDir(), randomSignals(120)
	var engine *freshet.Engine
	var calls atomic.Int64
	for part, parallelism := range []string{"1", "3", "2"} {
		if engine != nil {
			crashAfterCheckpoint(t, engine)
		}
		engine, _ = declared(t, dir, signalTables, "", freshet.Set("parallelism.default", parallelism))
		require.NoError(t, freshet.RegisterAggregate[trail](engine, "trail"))
		require.NoError(t, freshet.RegisterScalar(engine, "ticket", func(int64) int64 { return calls.Add(1) }))
		for i, sql := range queries {
			for _, function := range []string{"trail", "SUM"} {
				require.NoError(t, engine.Exec(t.Context(), fmt.Sprintf(`CREATE MATERIALIZED VIEW by_%s%d AS %s`, function, i, fmt.Sprintf(sql, function))))
			}
		}
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW tickets AS
			SELECT ticket, COUNT(*) FROM (SELECT ticket(SUM(n)) AS ticket FROM signals GROUP BY k) GROUP BY ticket`))
		require.NoError(t, engine.Start(t.Context()))
		put(t, engine, "signals", signals[part*40:][:40]...)
	}
	require.NoError(t, writer(t, engine, "signals").AdvanceWatermark(atSecond(1000)))
	for i, sql := range queries {
		want := viewRows(t, engine, fmt.Sprint("by_SUM", i))
		require.NotEmpty(t, want)
		assert.ElementsMatch(t, want, viewRows(t, engine, fmt.Sprint("by_trail", i)), sql)
	}
	assert.Len(t, viewRows(t, engine, "tickets"), len(viewRows(t, engine, "by_SUM0")), "each retraction carried the ticket of its row")
}
