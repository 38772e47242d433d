package modeltest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func restartRow(id, k, v int64, s string) changelog.Change[changelog.Row] {
	return changelog.Change[changelog.Row]{Row: changelog.Row{id, k, v, s, time.Unix(id, 0).UTC()}}
}

// startBefore runs a query over two rows of each table, takes a checkpoint, and empties the sink.
func startBefore(t *testing.T, query string) *restartRig {
	r := newRestartRig(t, t.TempDir())
	require.NoError(t, r.start(map[string]string{"job": into("result", query), "all": restartReader}))
	r.write("events", restartRow(1, 1, 10, "a"), restartRow(2, 1, 20, "b"))
	r.write("items", restartRow(1, 1, 5, "x"), restartRow(2, 2, 6, "y"))
	r.checkpoint()
	clear(r.sinks)
	return r
}

// restartReader gives events a reader, whatever the query under test reads.
var restartReader = into("everything", "SELECT id FROM events")

const (
	overLast  = "SELECT %s FROM events WINDOW w AS (PARTITION BY k ORDER BY pt ROWS BETWEEN %s PRECEDING AND CURRENT ROW)"
	threeRows = "SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY pt MEASURES %s PATTERN (A B C) DEFINE C AS C.k > 0)"
)

func TestChangedQueriesKeepTheirState(t *testing.T) {
	const top = "SELECT %s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) AS place FROM events) WHERE place <= 2"
	for name, c := range map[string]struct {
		before, after string
		options       []freshet.Option
		// want is the changes for the row (3, 1, 30, 'c') in events.
		want map[string]int
	}{
		"filter": {
			before: "SELECT k, SUM(v) AS n FROM events GROUP BY k", after: "SELECT k, SUM(v) AS n FROM events WHERE s <> 'a' GROUP BY k HAVING SUM(v) > 0",
			want: map[string]int{"[1 30]": -1, "[1 60]": 1},
		},
		"projection and names": {
			before: "SELECT k, SUM(v + 1) AS n FROM events GROUP BY k",
			after:  "SELECT 2 * SUM(w) AS doubled, j FROM (SELECT v + 1 AS w, k AS j FROM events) GROUP BY j",
			want:   map[string]int{"[64 1]": -1, "[126 1]": 1},
		},
		"aggregates dropped and reordered": {
			before: "SELECT k, COUNT(DISTINCT s) AS a, MAX(v) AS b, SUM(DISTINCT v) AS c, LISTAGG(s) AS d FROM events GROUP BY k",
			after:  "SELECT LISTAGG(s) AS d, SUM(DISTINCT v) AS c FROM events GROUP BY k",
			want:   map[string]int{"[a,b 30]": -1, "[a,b,c 60]": 1},
		},
		"aggregate added": {
			before: "SELECT k, SUM(v) AS n FROM events GROUP BY k", after: "SELECT k, COUNT(DISTINCT s) AS a, MIN(v) AS b, SUM(v) AS n FROM events GROUP BY k",
			options: []freshet.Option{freshet.Set("freshet.state.on-mismatch", "add-aggregates")},
			want:    map[string]int{"[1 0 <nil> 30]": -1, "[1 1 30 60]": 1},
		},
		"join with fewer columns": {
			before: "SELECT e.s, i.id, i.v, i.s AS t FROM events e JOIN items i ON e.k = i.k",
			after:  "SELECT i.s, e.k FROM events e JOIN items i ON e.k = i.k WHERE i.v > e.k",
			want:   map[string]int{"[x 1]": 1},
		},
		"rank with fewer columns": {
			before: fmt.Sprintf(top, "id, s, place"), after: fmt.Sprintf(top, "s AS text"),
			want: map[string]int{"[a]": -1, "[c]": 1},
		},
		"call added to a moving frame": {
			before: fmt.Sprintf(overLast, "SUM(v) OVER w AS a, MAX(s) OVER w AS b", "1"), after: fmt.Sprintf(overLast, "MIN(v) OVER w AS a, COUNT(*) OVER w AS b", "1"),
			want: map[string]int{"[20 2]": 1},
		},
		"calls of a growing frame dropped and reordered": {
			before: fmt.Sprintf(overLast, "MAX(s) OVER w AS a, SUM(v) OVER w AS b, COUNT(DISTINCT s) OVER w AS c", "UNBOUNDED"),
			after:  fmt.Sprintf(overLast, "COUNT(DISTINCT s) OVER w AS c, SUM(v) OVER w AS b", "UNBOUNDED"),
			want:   map[string]int{"[3 60]": 1},
		},
		"revised call dropped": {
			before: "SELECT id, MAX(s) OVER (PARTITION BY k) AS a, SUM(v) OVER (PARTITION BY k) AS b FROM events",
			after:  "SELECT SUM(v) OVER (PARTITION BY k) AS b FROM events",
			want:   map[string]int{"[30]": -2, "[60]": 3},
		},
		"other measures": {
			before: fmt.Sprintf(threeRows, "A.id AS a, B.s AS b, A.v AS c"), after: fmt.Sprintf(threeRows, "A.s AS a, SUM(B.v) AS b"),
			want: map[string]int{"[1 a 20]": 1},
		},
		"time to live": {
			before: "SELECT k, SUM(v) AS n FROM events GROUP BY k", after: "SELECT k, SUM(v) AS n FROM events GROUP BY k",
			options: []freshet.Option{freshet.Set("table.exec.state.ttl", "1 h")},
			want:    map[string]int{"[1 30]": -1, "[1 60]": 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, jobs := startBefore(t, c.before), map[string]string{"job": into("result", c.after), "all": restartReader}
			// The second start reads what the first has rewritten.
			for _, parallelism := range []string{"3", "2"} {
				require.NoError(t, r.start(jobs, append(c.options, freshet.Set("parallelism.default", parallelism))...))
				r.checkpoint()
			}
			r.write("events", restartRow(3, 1, 30, "c"))
			require.Equal(t, c.want, r.sinks["result"].table())
		})
	}
}

func TestOtherChangesAreRefusedByWhatDiffers(t *testing.T) {
	const (
		sums   = "SELECT k, SUM(v) AS n FROM events GROUP BY k"
		join   = "SELECT e.s FROM events e LEFT JOIN items i ON e.k = i.k"
		self   = "SELECT %s.s FROM events a JOIN events b ON a.k = b.k"
		top    = "SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) AS place FROM events) WHERE place <= %d"
		tumble = "SELECT COUNT(*) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '%d' SECOND) GROUP BY window_start, window_end"
	)
	for _, c := range []struct{ before, after, want string }{
		{sums, "SELECT k, SUM(id) AS n FROM events GROUP BY k", "the aggregate SUM(events.id) is new"},
		{sums, "SELECT id AS k, SUM(v) AS n FROM events GROUP BY id", "the key was (events.k BIGINT) and is now (events.id BIGINT)"},
		{sums, "SELECT k, v AS n FROM events", "no longer has the operator aggregate:events#1"},
		{sums, "SELECT MAX(n) AS n FROM (" + sums + ")", "has a new operator aggregate:events#2"},
		{join, "SELECT e.s, i.v AS price FROM events e LEFT JOIN items i ON e.k = i.k", "(items.v) is needed and was not stored"},
		{join, "SELECT e.s FROM events e FULL JOIN items i ON e.k = i.k", "the type of join was left and is now full"},
		{join, join + " AND e.s > CAST(i.k AS STRING)", "the condition was"},
		{fmt.Sprintf(self, "a"), fmt.Sprintf(self, "b"), "(events.s) is needed and was not stored"},
		{fmt.Sprintf(overLast, "SUM(v) OVER w AS n", "1"), fmt.Sprintf(overLast, "SUM(id) OVER w AS n", "1"), "(events.id) is needed and was not stored"},
		{fmt.Sprintf(overLast, "SUM(v) OVER w AS n", "1"), fmt.Sprintf(overLast, "SUM(v) OVER w AS n", "2"), "the frame was ROWS -1 TO 0"},
		{fmt.Sprintf(threeRows, "A.id AS a"), fmt.Sprintf(threeRows, "A.v AS a"), "(events.v) is needed and was not stored"},
		{fmt.Sprintf(top, 2), fmt.Sprintf(top, 3), "the range of places was 1 to 2 and is now 1 to 3"},
		{fmt.Sprintf(tumble, 5), fmt.Sprintf(tumble, 6), "the window was TUMBLE(events.ts, size 5000 ms"},
	} {
		t.Run(c.want, func(t *testing.T) {
			err := startBefore(t, c.before).start(map[string]string{"job": into("result", c.after), "all": restartReader})
			require.ErrorIs(t, err, freshet.ErrIncompatibleState)
			require.ErrorContains(t, err, c.want)
		})
	}
}
