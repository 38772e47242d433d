package modeltest

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

// overRun is one query over the table t, under random settings.
type overRun struct {
	t      *testing.T
	sql    string
	clock  *timeattr.ManualClock
	engine *freshet.Engine
	writer *freshet.Writer[changelog.Row]
	result *freshet.Result[changelog.Row]

	table   map[string]int
	changes int
	fault   chan error
}

func overStart(t *testing.T, r *rand.Rand, constraint, sql string, settings ...any) *overRun {
	run := &overRun{t: t, sql: sql, clock: timeattr.NewManualClock(time.Unix(0, 0)), table: map[string]int{}, fault: make(chan error, 1)}
	var err error
	run.engine, err = freshet.Open(freshet.WithClock(run.clock), freshet.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(t, err)
	require.NoError(t, run.engine.Exec(t.Context(),
		"CREATE TABLE t (id BIGINT, k BIGINT, o BIGINT, v BIGINT, ts TIMESTAMP(3), pt AS PROCTIME()"+constraint+")"))
	run.writer, err = freshet.NewWriter[changelog.Row](run.engine, "t")
	require.NoError(t, err)
	run.result, err = freshet.Query[changelog.Row](t.Context(), run.engine, sql, append([]any{
		freshet.Set("freshet.batch-size", []string{"1", "3", "1024"}[r.IntN(3)]),
		freshet.Set("parallelism.default", []string{"1", "3"}[r.IntN(2)]),
		freshet.Set("table.exec.mini-batch.enabled", strconv.FormatBool(r.IntN(2) == 0)),
	}, settings...)...)
	require.NoError(t, err, sql)
	go func() { run.fault <- run.follow() }()
	return run
}

func (run *overRun) follow() error {
	for change, err := range run.result.Changes() {
		if err != nil {
			return err
		}
		row := fmt.Sprint(change.Row)
		switch run.changes++; {
		case !change.Kind.Retracts():
			run.table[row]++
		case run.table[row] == 0:
			return fmt.Errorf("%s %s retracts a row that is not there", change.Kind, row)
		case run.table[row] == 1:
			delete(run.table, row)
		default:
			run.table[row]--
		}
	}
	return nil
}

func (run *overRun) insert(rows ...overRow) {
	var boxed []changelog.Row
	for _, row := range rows {
		boxed = append(boxed, row.boxed())
	}
	require.NoError(run.t, run.writer.Insert(run.t.Context(), boxed...))
}

func (run *overRun) flush() { require.NoError(run.t, run.engine.Flush(run.t.Context()), run.sql) }

// status returns how much the OVER operators hold, and how many rows they found late.
func (run *overRun) status() (held, late int64) {
	found := false
	for _, operator := range run.result.Status().Operators {
		if strings.HasPrefix(operator.Name, "Over") {
			found, held, late = true, held+operator.StateRows, late+operator.Dropped[freshet.DropLate]
		}
	}
	require.True(run.t, found, run.sql)
	return held, late
}

func (run *overRun) end(want map[string]int) {
	require.NoError(run.t, run.writer.EndOfInput())
	require.NoError(run.t, <-run.fault, run.sql)
	require.NoError(run.t, run.engine.Close())
	require.Equal(run.t, want, run.table, run.sql)
}

func (run *overRun) requireEmpty() {
	held, _ := run.status()
	require.Zero(run.t, held, run.sql)
}

func overSeeds(t *testing.T, count uint64, check func(t *testing.T, r *rand.Rand)) {
	for seed := range count {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { check(t, rand.New(rand.NewPCG(seed, 0))) }) {
			return
		}
	}
}

func overRandomKey(r *rand.Rand) int64 {
	if r.IntN(8) == 0 {
		return overNull
	}
	return r.Int64N(12) - 3
}

func TestOverUpdatingInput(t *testing.T) {
	overSeeds(t, 200, func(t *testing.T, r *rand.Rand) {
		w := overRandomWindow(r, "o")
		run, live := overStart(t, r, ", PRIMARY KEY (id) NOT ENFORCED", w.query("t")), map[int64]overRow{}
		remove := func(id int64) {
			require.NoError(t, run.writer.Delete(t.Context(), live[id].boxed()))
			delete(live, id)
		}
		for range r.IntN(90) {
			id := r.Int64N(30)
			if _, there := live[id]; there && r.IntN(2) == 0 {
				remove(id)
			} else {
				live[id] = overRandomRow(r, id, overRandomKey(r))
				run.insert(live[id])
			}
			if r.IntN(8) == 0 {
				run.flush()
			}
		}
		if r.IntN(8) == 0 {
			for _, id := range slices.Sorted(maps.Keys(live)) {
				remove(id)
			}
			run.flush()
			run.requireEmpty()
		}
		run.end(w.results(overPartitions(slices.Collect(maps.Values(live)))))
	})
}

func TestOverOneLargePartition(t *testing.T) {
	overSeeds(t, 1, func(t *testing.T, r *rand.Rand) {
		w := overWindow{by: "o", byID: true, rows: true, start: -2, end: 1, calls: overAggregates()}
		run, rows := overStart(t, r, ", PRIMARY KEY (id) NOT ENFORCED", w.query("t")), make([]overRow, 3000)
		for id := range rows {
			rows[id] = overRow{id: int64(id), o: r.Int64N(1000), v: r.Int64N(9)}
		}
		run.insert(rows...)
		rows = slices.DeleteFunc(rows, func(row overRow) bool {
			gone := row.o > 100 && row.o < 800
			if gone {
				require.NoError(t, run.writer.Delete(t.Context(), row.boxed()))
			}
			return gone
		})
		run.end(w.results([][]overRow{rows}))
	})
}

func TestOverWholePartition(t *testing.T) {
	overSeeds(t, 12, func(t *testing.T, r *rand.Rand) {
		w := overWindow{by: "o", start: -overEndless, end: overEndless, calls: overAggregates()[4:5]}
		run, rows := overStart(t, r, ", PRIMARY KEY (id) NOT ENFORCED", w.query("t")), make([]overRow, 40)
		for step := range 200 {
			id := step % len(rows)
			rows[id] = overRow{id: int64(id), o: r.Int64N(50), v: r.Int64N(1000)}
			if run.insert(rows[id]); r.IntN(5) == 0 {
				run.flush()
			}
		}
		run.end(w.results([][]overRow{rows}))
	})
}

func TestOverInBatchMode(t *testing.T) {
	overSeeds(t, 80, func(t *testing.T, r *rand.Rand) {
		w, rows := overRandomWindow(r, "o"), []overRow{{}}
		values := "(0, 0, CAST(0 AS BIGINT), CAST(0 AS BIGINT))"
		for id := range r.Int64N(40) {
			row := overRandomRow(r, id+1, overRandomKey(r))
			rows, values = append(rows, row), values+fmt.Sprintf(", (%d, %d, %v, %v)", row.id, row.k, overBox(row.o), overBox(row.v))
		}
		from := "(VALUES " + strings.ReplaceAll(values, "<nil>", "CAST(NULL AS BIGINT)") + ") AS b (id, k, o, v)"
		run := overStart(t, r, "", w.query(from), freshet.Set("execution.runtime-mode", "batch"))
		run.end(w.results(overPartitions(rows)))
		require.Equal(t, len(rows), run.changes)
		run.requireEmpty()
	})
}

// overLife follows one partition through the rules for late rows, with a watermark after every row.
type overLife struct {
	waiting, finished []overRow
	closed, expires   int64   // in milliseconds
	timers            []int64 // ascending
}

func (l *overLife) admit(w overWindow, row overRow, watermark int64) bool {
	at, length := row.o*1000, -w.start*1000
	if w.start == -overEndless && row.o <= watermark || at <= l.closed {
		return false
	}
	if l.waiting = append(l.waiting, row); !w.rows && w.start != -overEndless && l.expires <= at+length {
		l.expires = at + length*3/2 + 1
		l.timers = append(l.timers, l.expires)
	}
	return true
}

// advance returns the rows that the partition has forgotten.
func (l *overLife) advance(w overWindow, watermark int64) (forgotten []overRow) {
	l.waiting = slices.DeleteFunc(l.waiting, func(row overRow) bool {
		if row.o <= watermark {
			l.finished, l.closed = append(l.finished, row), max(l.closed, row.o*1000)
		}
		return row.o <= watermark
	})
	slices.SortStableFunc(l.finished, w.compare)
	for ; len(l.timers) > 0 && l.timers[0] <= watermark*1000; l.timers = l.timers[1:] {
		if at := l.timers[0]; len(l.finished) > 0 && l.finished[len(l.finished)-1].o*1000 >= at+w.start*1000 {
			l.closed = max(l.closed, at)
		} else {
			forgotten, l.finished, l.closed = append(forgotten, l.finished...), nil, 0
		}
	}
	if len(l.timers) == 0 {
		l.expires = 0
	}
	return forgotten
}

func TestOverEventTime(t *testing.T) {
	overSeeds(t, 200, func(t *testing.T, r *rand.Rand) {
		w, delay := overRandomWindow(r, "ts"), r.Int64N(4)
		run := overStart(t, r, fmt.Sprintf(", WATERMARK FOR ts AS ts - INTERVAL '%d' SECOND", delay), w.query("t"))
		var (
			lives           [3]overLife
			partitions      [][]overRow
			unsent          []overRow
			watermark, late int64
		)
		advance := func(to int64) {
			for k := 0; k < len(lives) && to > watermark; k++ {
				partitions = append(partitions, lives[k].advance(w, to))
			}
			watermark = max(watermark, to)
		}
		for id, now := int64(0), int64(20); id < 70; id, now = id+1, now+[]int64{0, 0, 1, 1, 4}[r.IntN(5)] {
			row := overRandomRow(r, id, now-[]int64{0, 0, 0, 1, 2, 3, 6, 9}[r.IntN(8)])
			if !lives[row.k].admit(w, row, watermark) {
				late++
			}
			if advance(row.o - delay); r.IntN(12) == 0 {
				run.insert(unsent...)
				unsent = nil
			}
			unsent = append(unsent, row)
		}
		run.insert(unsent...)
		advance(overEndless)
		for _, life := range lives {
			partitions = append(partitions, life.finished)
		}
		run.end(w.results(partitions))
		held, dropped := run.status()
		require.Equal(t, []int64{0, late, 70 - late}, []int64{held, dropped, int64(run.changes)}, run.sql)
	})
}

func TestOverRangeIsFreedByTheWatermark(t *testing.T) {
	w := overWindow{by: "ts", start: -10, calls: overAggregates()}
	run := overStart(t, rand.New(rand.NewPCG(1, 0)), ", WATERMARK FOR ts AS ts", w.query("t"))
	var rows []overRow
	for id := range int64(100) {
		rows = append(rows, overRow{id, id / 2, id, 1})
	}
	rows = append(rows, overRow{100, 0, 200, 1})
	run.insert(rows...)
	run.flush()
	held, _ := run.status()
	require.EqualValues(t, 2, held, "the last row and its key")
	run.end(w.results(overPartitions(rows)))
}

func TestOverProcessingTime(t *testing.T) {
	overSeeds(t, 80, func(t *testing.T, r *rand.Rand) {
		w := overRandomWindow(r, "pt")
		w.byID = false
		byClock := !w.rows && (w.start != -overEndless || w.end != 0)
		run := overStart(t, r, "", w.query("t"))
		var rows []overRow
		for id := range int64(30) {
			row := overRandomRow(r, id, id) // without a RANGE to measure, no row has a peer
			if r.IntN(3) == 0 {
				run.flush()
				run.clock.Advance(time.Duration(1+r.IntN(4)) * time.Second)
			}
			if byClock {
				row.o = run.clock.Now().Unix()
			}
			rows = append(rows, row)
			run.insert(row)
		}
		if run.flush(); byClock && w.start != -overEndless {
			run.clock.Advance(time.Minute)
			run.flush()
			run.requireEmpty()
		}
		run.end(w.results(overPartitions(rows)))
		run.requireEmpty()
	})
}
