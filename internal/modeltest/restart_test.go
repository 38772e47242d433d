package modeltest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// restartJobs has a job for each form of stateful operator. None depends on how parallel instances interleave.
func restartJobs() map[string]string {
	const calls = "COUNT(*) AS n, SUM(v) AS total, AVG(v * 0.5E0) AS mean, MAX(s) AS top, COUNT(DISTINCT v) AS kinds, " +
		"COUNT(DISTINCT v) FILTER (WHERE v > 4) AS high"
	ranked := func(table, function, order string, limit int) string {
		return fmt.Sprintf("SELECT * FROM (SELECT k, id, v, %s() OVER (PARTITION BY k ORDER BY %s) AS place FROM %s) WHERE place <= %d",
			function, order, table, limit)
	}
	queries := map[string]string{
		"groups":       "SELECT k, " + calls + ", LISTAGG(s) AS texts FROM events GROUP BY k",
		"retracting":   "SELECT k, " + calls + ", LAST_VALUE(s) AS newest, COLLECT(v) AS bag FROM items GROUP BY k",
		"overall":      "SELECT " + calls + " FROM items WHERE k = 1",
		"first_rows":   ranked("events", "ROW_NUMBER", "pt", 1),
		"last_rows":    ranked("events", "ROW_NUMBER", "pt DESC", 1),
		"best":         ranked("events", "ROW_NUMBER", "v DESC", 1),
		"leaders":      ranked("events", "ROW_NUMBER", "v DESC", 3),
		"refilled":     ranked("items", "ROW_NUMBER", "v", 2),
		"ties":         ranked("items", "RANK", "v", 2),
		"limited":      "SELECT id FROM events LIMIT 60",
		"time_order":   "SELECT id, ts FROM events ORDER BY ts",
		"pairs":        "SELECT e.id, i.s FROM events e JOIN items i ON e.k = i.k AND e.v = i.v",
		"padded":       "SELECT e.id, i.s FROM events e FULL JOIN items i ON e.k = i.k AND e.v > i.v + 5",
		"unmatched":    "SELECT id FROM items i WHERE NOT EXISTS (SELECT 1 FROM items o WHERE o.k = i.k AND o.v > i.v)",
		"randomized":   "SELECT k, COUNT(DISTINCT r) AS n FROM (SELECT k, id, RAND() AS r FROM (SELECT id, MAX(k) AS k FROM items GROUP BY id, v)) GROUP BY k",
		"looked_up":    "SELECT i.v, i.n, s.n AS at_second FROM (SELECT v, COUNT(*) AS n FROM events GROUP BY v) i LEFT JOIN seconds FOR SYSTEM_TIME AS OF PROCTIME() AS s ON s.k = i.v",
		"both":         "SELECT k, SUM(v) AS total FROM (SELECT k, v FROM events UNION ALL SELECT v, k FROM events) GROUP BY k",
		"constants":    "SELECT id, name FROM events LEFT JOIN (VALUES (1, 'one'), (2, 'two')) AS names (n, name) ON k = n",
		"expiring":     "SELECT id, v FROM recent",
		"session_rows": "SELECT id, window_start, window_end FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '3' SECOND)",
	}
	for _, time := range []string{"ts", "pt"} {
		for name, function := range map[string]string{
			"tumble":   "TUMBLE(TABLE events, DESCRIPTOR(%s), INTERVAL '5' SECOND)",
			"hop":      "HOP(TABLE events, DESCRIPTOR(%s), INTERVAL '2' SECOND, INTERVAL '7' SECOND)",
			"cumulate": "CUMULATE(TABLE events, DESCRIPTOR(%s), INTERVAL '2' SECOND, INTERVAL '12' SECOND)",
			"session":  "SESSION(TABLE events PARTITION BY k, DESCRIPTOR(%s), INTERVAL '3' SECOND)",
		} {
			queries[name+"_"+time] = "SELECT k, window_start, window_end, " + calls + " FROM " + fmt.Sprintf(function, time) + " GROUP BY k, window_start, window_end"
		}
	}
	const windowed = "(SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '5' SECOND))"
	for limit := 1; limit <= 2; limit++ {
		queries[fmt.Sprint("window_top", limit)] = fmt.Sprintf("SELECT id, place FROM (SELECT *, ROW_NUMBER() OVER "+
			"(PARTITION BY window_start, window_end, k ORDER BY v DESC) AS place FROM %s) WHERE place <= %d", windowed, limit)
	}
	// Whether a join takes a late row depends on how far its other input has got.
	const punctual = "(SELECT * FROM TUMBLE(TABLE punctual, DESCRIPTOR(ts), INTERVAL '5' SECOND))"
	queries["window_join"] = "SELECT a.id, b.s FROM " + punctual + " a FULL JOIN " + punctual + " b " +
		"ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.k = b.k AND a.v > b.v"
	queries["window_twice"] = "SELECT window_end, n, COUNT(*) AS ks FROM (SELECT window_start, window_end, k, COUNT(*) AS n FROM " + windowed +
		" GROUP BY window_start, window_end, k) GROUP BY window_start, window_end, n"
	for _, more := range []map[string]string{overQueries(), patternQueries(), timeJoinQueries()} {
		maps.Copy(queries, more)
	}
	jobs := map[string]string{"latest": "INSERT INTO latest SELECT v, id FROM items"}
	for name, query := range queries {
		jobs[name] = into(name, query)
	}
	return jobs
}

// restartChanges returns a few changes whose times lie around now, some of them late.
func restartChanges(random *rand.Rand, now time.Time, nextID func() (int64, changelog.Kind)) (changes []changelog.Change[changelog.Row]) {
	for range 1 + random.IntN(6) {
		id, kind := nextID()
		at := now.Add(time.Duration(random.IntN(5000)) * time.Millisecond).UTC()
		row := changelog.Row{id, random.Int64N(6), random.Int64N(10), strconv.Itoa(random.IntN(30)), at}
		if random.IntN(10) == 0 {
			row[1] = nil
		}
		changes = append(changes, changelog.Change[changelog.Row]{Kind: kind, Row: row})
	}
	return changes
}

func TestRestartsChangeNoResult(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { compareWithRestarts(t, rand.New(rand.NewPCG(seed, 6)), seed%2 == 1) })
	}
}

func compareWithRestarts(t *testing.T, random *rand.Rand, expires bool) {
	jobs, ttl := restartJobs(), freshet.Set("table.exec.state.ttl", "0 s")
	if expires {
		ttl = freshet.Set("table.exec.state.ttl", "4 s")
		// Once they have forgotten rows, these depend on how changes are folded, cut into batches or interleaved.
		delete(jobs, "randomized")
		delete(jobs, "unmatched")
		delete(jobs, "retracting")
	}
	steady, restarted := newRestartRig(t, ""), newRestartRig(t, t.TempDir())
	restart := func() {
		require.NoError(t, restarted.start(jobs, ttl,
			freshet.Set("parallelism.default", strconv.Itoa(1+random.IntN(3))),
			freshet.Set("freshet.batch-size", []string{"2", "1024"}[random.IntN(2)]),
			freshet.Set("table.exec.mini-batch.enabled", strconv.FormatBool(random.IntN(2) == 0))))
	}
	require.NoError(t, steady.start(jobs, ttl))
	restart()
	const lastItems = 30
	var lastID int64
	filled := map[string]bool{}
	for step := range 40 {
		now, pause := steady.clock.Now(), time.Duration(random.IntN(2000))*time.Millisecond
		events := restartChanges(random, now, func() (int64, changelog.Kind) { lastID++; return lastID, changelog.Insert })
		items := restartChanges(random, now, func() (int64, changelog.Kind) {
			return random.Int64N(20), []changelog.Kind{changelog.UpdateAfter, changelog.UpdateAfter, changelog.Delete}[random.IntN(3)]
		})
		for _, rig := range []*restartRig{steady, restarted} {
			rig.write("events", events...)
			if step < lastItems {
				rig.write("items", items...)
			} else if step == lastItems {
				rig.end("items")
			}
			rig.clock.Advance(pause)
			rig.flush()
		}
		for name := range jobs {
			want := steady.sinks[name].table()
			require.Equal(t, want, restarted.sinks[name].table(), "%s at step %d", name, step)
			filled[name] = filled[name] || len(want) > 0
		}
		if random.IntN(3) == 0 {
			if restarted.checkpoint(); random.IntN(2) == 0 {
				restart()
			}
		}
	}
	for name := range jobs {
		require.True(t, filled[name], "%s never had a row", name)
	}
}
