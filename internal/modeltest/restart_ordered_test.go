package modeltest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
)

func TestOrderedStateIsSavedByItsChanges(t *testing.T) {
	queries := overQueries()
	maps.Copy(queries, patternQueries())
	maps.Copy(queries, timeJoinQueries())
	for name, query := range queries {
		t.Run(name, func(t *testing.T) {
			r, seen := newRestartRig(t, t.TempDir()), map[string]bool{}
			require.NoError(t, r.start(map[string]string{"job": into("result", query), "all": restartReader}))
			// save writes a row for each of some keys, and returns the bytes of entries that the next checkpoint adds.
			save := func(keys int64, at time.Time) (size int64) {
				var rows []changelog.Change[changelog.Row]
				for k := range keys {
					rows = append(rows, changelog.Change[changelog.Row]{Row: changelog.Row{k, k, k, fmt.Sprint(k), at.UTC()}})
				}
				r.write("items", rows...)
				r.write("events", rows...)
				r.checkpoint()
				paths, err := filepath.Glob(filepath.Join(r.dir, "data-*"))
				require.NoError(t, err)
				for _, path := range paths {
					if info, err := os.Stat(path); err == nil && !seen[path] {
						size, seen[path] = size+info.Size(), true
					}
				}
				return size
			}
			whole := save(400, time.Unix(0, 0))
			whole += save(1, time.Unix(3, 1e6)) // the watermark passes the first rows
			// A compaction in the background adds a file too, but not at every checkpoint.
			least := whole
			for i := range int64(4) {
				least = min(least, save(1, time.Unix(3, (2+i)*1e6)))
			}
			assert.Less(t, 20*least, whole)
		})
	}
}

// overQueries has each form of OVER.
func overQueries() map[string]string {
	queries := map[string]string{}
	for name, frame := range map[string]string{
		"rows":      "ROWS BETWEEN 3 PRECEDING AND CURRENT ROW",
		"earlier":   "ROWS BETWEEN 4 PRECEDING AND 2 PRECEDING",
		"range":     "RANGE BETWEEN INTERVAL '2' SECOND PRECEDING AND CURRENT ROW",
		"unbounded": "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW",
		"trailing":  "ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING",
	} {
		for _, time := range []string{"ts", "pt"} {
			queries["over_"+name+"_"+time] = fmt.Sprintf("SELECT id, SUM(v) OVER w AS total, MAX(s) OVER w AS top, COUNT(DISTINCT v) OVER w AS kinds, "+
				"LISTAGG(s) OVER w AS texts FROM events WINDOW w AS (PARTITION BY k ORDER BY %s %s)", time, frame)
		}
	}
	queries["over_places"] = "SELECT id, LAG(s, 2) OVER w AS earlier, SUM(v) OVER w AS total, DENSE_RANK() OVER w AS place, LAG(v) OVER w AS previous " +
		"FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)"
	queries["over_sorted"] = "SELECT id, LEAD(s) OVER w AS later, SUM(v) OVER w AS total, DENSE_RANK() OVER w AS place " +
		"FROM items WINDOW w AS (PARTITION BY k ORDER BY v, id)"
	queries["over_around"] = "SELECT id, MIN(s) OVER (PARTITION BY k ORDER BY v, id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS least FROM items"
	queries["over_whole"] = "SELECT id, MAX(v) OVER (PARTITION BY k) AS top FROM events"
	return queries
}

// patternQueries keeps attempts with tallies, with deadlines, and complete ones that wait.
func patternQueries() map[string]string {
	queries := map[string]string{}
	for _, order := range []string{"ts", "pt"} {
		match := "SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY " + order + " MEASURES FIRST(A.id) AS head, COUNT(B.id) AS n, LAST(C.id) AS tail %s)"
		queries["match_tallied_"+order] = fmt.Sprintf(match, "AFTER MATCH SKIP TO NEXT ROW PATTERN (A+ B{1,2} C) "+
			"DEFINE A AS SUM(A.v) < 12, B AS COUNT(DISTINCT B.s) < 3 AND B.v > FIRST(A.v), C AS C.v <= AVG(A.v)")
		queries["match_within_"+order] = fmt.Sprintf(match, "AFTER MATCH SKIP PAST LAST ROW PATTERN (A B{1,3} C) WITHIN INTERVAL '8' SECOND "+
			"DEFINE B AS B.v <= A.v + 3, C AS C.v > A.v + 2")
	}
	return queries
}

// timeJoinQueries reads only rows that are not late, since what becomes of the others depends on how the inputs interleave.
func timeJoinQueries() map[string]string {
	const (
		interval = "SELECT a.id, b.s FROM punctual a %s JOIN punctual b ON a.k = b.k AND a.v > b.v " +
			"AND b.%[2]s BETWEEN a.%[2]s - INTERVAL '2' SECOND AND a.%[2]s + INTERVAL '3' SECOND"
		latest = "(SELECT id, k, v, s, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY ts DESC) AS place FROM punctual) WHERE place = 1)"
	)
	versioned := "WITH versions AS " + fmt.Sprintf(latest, "k") + " SELECT a.id, b.s FROM %s a LEFT JOIN versions FOR SYSTEM_TIME AS OF a.ts AS b ON b.k = a.v"
	return map[string]string{
		"interval_inner":     fmt.Sprintf(interval, "INNER", "ts"),
		"interval_full":      fmt.Sprintf(interval, "FULL", "ts"),
		"interval_clock":     fmt.Sprintf(interval, "LEFT", "pt"),
		"versioned":          fmt.Sprintf(versioned, "punctual"),
		"versioned_updating": fmt.Sprintf(versioned, fmt.Sprintf(latest, "s")),
		"current_rows":       "SELECT e.id, i.s FROM events e LEFT JOIN items FOR SYSTEM_TIME AS OF e.pt AS i ON i.id = e.v",
		"current_updating": "SELECT e.v, e.n, i.s FROM (SELECT v, COUNT(*) AS n FROM events GROUP BY v) e " +
			"JOIN items FOR SYSTEM_TIME AS OF PROCTIME() AS i ON i.id = e.v",
	}
}
