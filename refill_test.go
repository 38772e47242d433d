package freshet_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

const (
	refillTables = `CREATE TABLE l (id BIGINT PRIMARY KEY NOT ENFORCED, k BIGINT, v BIGINT);
		CREATE TABLE r (id BIGINT PRIMARY KEY NOT ENFORCED, k BIGINT, v BIGINT);
		CREATE TABLE kept (id BIGINT, k BIGINT, v BIGINT) WITH ('retention' = 'all');
		CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, ts AS TO_TIMESTAMP_LTZ(id * 1000, 3), WATERMARK FOR ts AS ts) WITH ('unread-rows' = 'discard');
		CREATE MATERIALIZED VIEW sums AS SELECT k, SUM(v) AS s FROM l GROUP BY k;`
	createChanged = "CREATE MATERIALIZED VIEW changed AS "
	tumbling      = " FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end, k"
)

// writeRound makes the same writes to the refill tables whenever it is given the same number.
func writeRound(t *testing.T, engine *freshet.Engine, round int) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, uint64(round)))
	for _, table := range []string{"l", "r", "kept", "events"} {
		var changes []changelog.Change[row]
		for i := range 25 {
			change := changelog.Change[row]{Row: row{25*round + i, random.IntN(12), 25*random.IntN(4) + i}}
			if random.IntN(6) == 0 {
				change.Row[1] = nil
			}
			if len(table) == 1 {
				change.Row[0], change.Kind = random.IntN(20), []changelog.Kind{changelog.UpdateAfter, changelog.Delete}[random.IntN(5)/4]
			}
			changes = append(changes, change)
		}
		require.NoError(t, writer(t, engine, table).Apply(t.Context(), changes...))
	}
}

func changedRows(t *testing.T, engine *freshet.Engine) []string {
	t.Helper()
	return slices.Sorted(slices.Values(viewRows(t, engine, "changed")))
}

// shutDownAfterRound returns a folder with the checkpoint of a script that has had the first round.
func shutDownAfterRound(t *testing.T, script string, options ...freshet.Option) string {
	t.Helper()
	dir := t.TempDir()
	engine, _ := resumed(t, dir, refillTables+script, "", options...)
	writeRound(t, engine, 0)
	require.NoError(t, engine.Shutdown(t.Context()))
	return dir
}

func onMismatch(remedy string) freshet.Option {
	return freshet.Set("freshet.state.on-mismatch", remedy)
}

func TestChangedViewAgreesWithOneThatAlwaysHadItsQuery(t *testing.T) {
	const ranked = " FROM (SELECT *, %s() OVER (PARTITION BY k ORDER BY v DESC) AS n FROM %s) WHERE %s"
	rank := func(function, table, places string) string { return fmt.Sprintf(ranked, function, table, places) }
	// Each is a query with two gaps, what the old one has in them, and what the new one has.
	cases := map[string][5]string{
		"having":            {"SELECT k, %s FROM events GROUP BY k HAVING %s", "SUM(v)", "SUM(v) > 90", "SUM(v) * 2", "SUM(v) < 150"},
		"only a filter":     {"SELECT k, %s FROM l GROUP BY k HAVING %s", "SUM(v)", "SUM(v) > 60", "SUM(v)", "SUM(v) > 20"},
		"dropped aggregate": {"SELECT %s FROM l GROUP BY k%s", "k, COUNT(*), MAX(v)", "", "MAX(v)", ""},
		"swapped columns":   {"SELECT k, %s, %s FROM l GROUP BY k", "MIN(v)", "MAX(v)", "MAX(v)", "MIN(v)"},
		"type":              {"SELECT %s FROM l%s", "COUNT(*)", "", "CAST(COUNT(*) AS STRING)", ""},
		"no rows":           {"SELECT %s FROM l WHERE v < 0%s", "COUNT(*)", "", "COUNT(*) + 1", ""},
		"top":               {"SELECT %s" + rank("ROW_NUMBER", "l", "n <= 2") + "%s", "k, v, n", "", "v + 1, n, k", ""},
		"later places":      {"SELECT %s" + rank("RANK", "events", "n BETWEEN 2 AND 3") + "%s", "k, v", "", "k + v", ""},
		"best":              {"SELECT %s" + rank("ROW_NUMBER", "events", "n = 1") + "%s", "k, v", "", "k, -v", " AND v > 40"},
		"inner":             {"SELECT %s FROM l JOIN r ON l.k = r.k AND %s", "l.id, r.id AS o", "l.v < r.v", "l.id + r.id", "l.v > r.v"},
		"inserts":           {"SELECT %s FROM kept a JOIN events b ON a.k = b.k%s", "a.v, b.v AS o", "", "a.v - b.v", ""},
		"left":              {"SELECT %s FROM l LEFT JOIN r ON l.k = r.k AND l.v < r.v%s", "l.id, r.id AS o", "", "r.id, -l.id", ""},
		"right":             {"SELECT %s FROM l RIGHT JOIN events e ON l.k = e.k%s", "l.v, e.v AS o", "", "e.v, -l.v", ""},
		"full":              {"SELECT %s FROM l FULL JOIN r ON l.k = r.k%s", "l.id, r.id AS o", "", "r.id, -l.id", ""},
		"semi":              {"SELECT %s FROM l WHERE k IN (SELECT k FROM r)%s", "id, v", "", "id, -v", ""},
		"anti":              {"SELECT %s FROM l WHERE NOT EXISTS (SELECT * FROM r WHERE r.k = l.k)%s", "id, v", "", "id, -v", ""},
		"mark":              {"SELECT id, %s EXISTS (SELECT * FROM r WHERE r.k = l.k) FROM l%s", "", "", "NOT", ""},
		"keyed table":       {"SELECT %s FROM l WHERE %s", "id, v", "v > 50", "k, v", "v < 70"},
		"log":               {"SELECT %s FROM kept WHERE %s", "v", "v > 50", "k, v", "v < 70"},
		"view":              {"SELECT %s FROM sums WHERE %s", "k", "s > 50", "k, s", "s < 90"},
		"shared table":      {"SELECT %s FROM l UNION ALL SELECT %s FROM l GROUP BY k", "v", "SUM(v)", "-v", "SUM(v)"},
		"shared view":       {"SELECT %s FROM sums UNION ALL SELECT %s FROM sums", "s", "SUM(s)", "-s", "SUM(s)"},
		"shared aggregate":  {"WITH a AS (SELECT SUM(v) AS s FROM l GROUP BY k) SELECT %s FROM a UNION ALL SELECT %s FROM a", "s", "SUM(s)", "-s", "SUM(s)"},
		"clock":             {"SELECT %s FROM events WHERE ts > NOW() - INTERVAL '10' SECOND AND ts <= NOW()%s", "id, v", "", "id + v", ""},
		"windows":           {"SELECT %s" + tumbling + "%s", "window_start, window_end, k, SUM(v), COUNT(*)", "", "COUNT(*), k", ""},
		"keyed windows":     {"SELECT %s" + tumbling + "%s", "window_start, window_end, k, SUM(v), COUNT(*)", "", "COUNT(*), k, window_end, window_start", ""},
		"stream":            {"SELECT %s FROM events%s", "id, k, CAST(v AS STRING)", "", "CAST(v AS STRING), k", ""},
		"updating over":     {"SELECT %s, SUM(v) OVER (PARTITION BY k ORDER BY id) FROM l%s", "id, k", "", "k", ""},
	}
	clock := freshet.WithClock(timeattr.NewManualClock(time.Unix(20, 0)))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			was, is := createChanged+fmt.Sprintf(c[0], c[1], c[2]), refillTables+createChanged+fmt.Sprintf(c[0], c[3], c[4])
			at := func(parallelism int) []freshet.Option {
				return []freshet.Option{clock, freshet.Set("parallelism.default", strconv.Itoa(1+(len(name)+parallelism)%3))}
			}
			dir, fresh := shutDownAfterRound(t, was, at(0)...), open(t, is, clock)
			writeRound(t, fresh, 0)
			require.NotEmpty(t, changedRows(t, fresh))

			engine, _ := resumed(t, dir, is, "", at(1)...)
			require.NoError(t, openView(t, engine, "changed").Ready(t.Context()))
			require.Equal(t, changedRows(t, fresh), slices.Sorted(slices.Values(scanned(t, openView(t, engine, "changed"), freshet.Range{}))), "when it is published")
			writeRound(t, engine, 9)
			require.NoError(t, engine.Close())

			for round := 1; round <= 2; round++ {
				engine, _ = resumed(t, dir, is, "", at(1+round)...)
				writeRound(t, engine, round)
				writeRound(t, fresh, round)
				require.Equal(t, changedRows(t, fresh), changedRows(t, engine), "after round %d", round)
				require.NoError(t, engine.Shutdown(t.Context()))
			}
		})
	}
}

func TestAggregateAddedToAViewStartsEmpty(t *testing.T) {
	dir := t.TempDir()
	engine, _ := resumed(t, dir, scoresSQL, "")
	put(t, engine, "games", row{"ann", 5}, row{"bob", 2})
	require.NoError(t, engine.Shutdown(t.Context()))

	const added = `CREATE TABLE games (player STRING, points BIGINT);
		CREATE MATERIALIZED VIEW scores AS SELECT player, MAX(points), SUM(points) AS total FROM games GROUP BY player`
	engine, _ = declared(t, dir, added, "")
	require.ErrorContains(t, engine.Start(t.Context()), "add-aggregates")
	engine, _ = resumed(t, dir, added, "", onMismatch("add-aggregates"))
	put(t, engine, "games", row{"ann", 1})
	assert.Equal(t, []string{"[ann 1 6]", "[bob <nil> 2]"}, viewRows(t, engine, "scores"))
	require.NoError(t, engine.Close())

	engine, _ = resumed(t, dir, scoresSQL, "")
	assert.Equal(t, []string{"[ann 5]", "[bob 2]"}, viewRows(t, engine, "scores"), "the crash has left the old query its rows")
}

func TestChangedViewWithAKeyOfItsOwnRetractsOnlyWhatItHas(t *testing.T) {
	dir := t.TempDir()
	start := func(columns string) *freshet.Engine {
		engine, _ := resumed(t, dir, `CREATE TABLE games (player STRING, points BIGINT);
			CREATE MATERIALIZED VIEW changed (total, who, PRIMARY KEY (total) NOT ENFORCED) AS SELECT `+columns+` FROM games GROUP BY player`, "")
		return engine
	}
	engine := start("SUM(points) AS total, player")
	put(t, engine, "games", row{"ann", 1}, row{"bob", 1}, row{"cy", 5})
	require.NoError(t, engine.Shutdown(t.Context()))
	require.NoError(t, start("SUM(points) AS total, UPPER(player)").Shutdown(t.Context()))
	engine = start("SUM(points) AS total, UPPER(player)")
	put(t, engine, "games", row{"bob", 1}, row{"cy", 1})
	assert.Equal(t, []string{"[1 ANN]", "[2 BOB]", "[6 CY]"}, viewRows(t, engine, "changed"))
}

func TestChangedViewIsRefusedIfItsRowsCannotBeHad(t *testing.T) {
	const over = "SELECT * FROM (SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY id) AS s FROM l)"
	for name, c := range map[string]struct{ was, is, because string }{
		"closed windows": {"SELECT k, SUM(v)" + tumbling, "SELECT k, SUM(v) + 1 AS more" + tumbling, `the column "more" ((SUM(events.v) + 1)) is needed and was not stored`},
		"stream":         {"SELECT k FROM events", "SELECT k, v FROM events", `the column "v" (events.v) is needed`},
		"updating":       {over, over + " WHERE s > 50", "the choice of rows was over:l#1 and is now over:l#1 WHERE"},
		"repeated rows":  {"SELECT id, e FROM events, UNNEST(ARRAY[k, v]) AS u (e)", "SELECT id FROM events", "way of making more rows"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := shutDownAfterRound(t, createChanged+c.was)
			engine, _ := declared(t, dir, refillTables+createChanged+c.is, "")
			err := engine.Start(t.Context())
			require.ErrorIs(t, err, freshet.ErrIncompatibleState)
			require.ErrorContains(t, err, c.because)

			// The view that starts afresh has only what its tables have kept.
			fresh := open(t, refillTables)
			writeRound(t, fresh, 0)
			require.NoError(t, fresh.Exec(t.Context(), createChanged+c.is))
			for round := 1; round <= 2; round++ {
				engine, _ = resumed(t, dir, refillTables+createChanged+c.is, "", onMismatch("start-afresh"))
				writeRound(t, engine, round)
				writeRound(t, fresh, round)
				require.Equal(t, changedRows(t, fresh), changedRows(t, engine))
				require.NoError(t, engine.Shutdown(t.Context()))
			}
		})
	}
}

func TestJoinThatHasLetGoOfRowsDoesNotRefillItsView(t *testing.T) {
	const joined = " FROM events e JOIN r ON e.k = r.k"
	dir := t.TempDir()
	engine, _ := resumed(t, dir, refillTables+createChanged+"SELECT e.v"+joined, "")
	writeRound(t, engine, 0)
	require.NoError(t, writer(t, engine, "r").EndOfInput())
	require.NotEmpty(t, changedRows(t, engine))
	require.NoError(t, engine.Shutdown(t.Context()))
	engine, _ = declared(t, dir, refillTables+createChanged+"SELECT -e.v"+joined, "")
	require.ErrorContains(t, engine.Start(t.Context()), "does not keep them")
}

func TestHistoryOutlastsAChangedFilter(t *testing.T) {
	dir := shutDownAfterRound(t, createChanged+"SELECT id FROM events WHERE id < 2")
	engine, _ := resumed(t, dir, refillTables+createChanged+"SELECT id FROM events WHERE id > 48", "")
	writeRound(t, engine, 1)
	assert.Equal(t, []string{"[0]", "[1]", "[49]"}, viewRows(t, engine, "changed"))
}

func TestFollowerOfAChangedViewNeverGoesOn(t *testing.T) {
	script := func(columns string) string {
		return createChanged + "SELECT " + columns + " FROM l GROUP BY k; CREATE MATERIALIZED VIEW total AS SELECT SUM(a) FROM changed"
	}
	const was = "MIN(v) AS a, MAX(v) AS b"
	for _, is := range []string{"MIN(v) * 2 AS a, MAX(v) AS b", "MIN(v) AS b, MAX(v) AS a"} {
		dir := shutDownAfterRound(t, script(was))
		for _, options := range [][]freshet.Option{nil, {onMismatch("skip-missed-rows")}} {
			engine, _ := declared(t, dir, refillTables+script(is), "", options...)
			err := engine.Start(t.Context())
			require.ErrorIs(t, err, freshet.ErrIncompatibleState)
			require.ErrorContains(t, err, `it follows the view "changed", whose query has changed`)
		}
		fresh := open(t, refillTables+script(is))
		writeRound(t, fresh, 0)
		for _, options := range [][]freshet.Option{{onMismatch("start-afresh")}, nil} {
			engine, _ := resumed(t, dir, refillTables+script(is), "", options...)
			assert.Equal(t, viewRows(t, fresh, "total"), viewRows(t, engine, "total"))
			require.NoError(t, engine.Shutdown(t.Context()))
		}
	}
	engine, _ := resumed(t, shutDownAfterRound(t, script(was)), refillTables+script("MIN(v) AS a, MAX(v) AS renamed"), "")
	assert.Len(t, viewRows(t, engine, "total"), 1)
}

func TestChangedViewKeepsItsRandomValues(t *testing.T) {
	dir := shutDownAfterRound(t, createChanged+"SELECT id, v, RAND() AS chance FROM l")
	engine, _ := resumed(t, dir, refillTables+createChanged+"SELECT id, v, RAND() AS chance FROM l; CREATE MATERIALIZED VIEW want AS SELECT -id, chance FROM changed", "")
	want := viewRows(t, engine, "want")
	require.NotEmpty(t, want)
	require.NoError(t, engine.Close())
	engine, _ = resumed(t, dir, refillTables+createChanged+"SELECT -id, RAND() FROM l", "")
	assert.ElementsMatch(t, want, viewRows(t, engine, "changed"))
}

func TestChangedViewIsRefilledFromNormalizedUpserts(t *testing.T) {
	dir := t.TempDir()
	run := func(query string, upserts ...row) []string {
		given := make(chan struct{})
		source := scripted{mode: changelog.Upsert, read: func(ctx context.Context, out scriptedOutput) (err error) {
			for _, upsert := range upserts {
				err = errors.Join(err, out.emit(changelog.UpdateAfter, upsert...))
			}
			close(given)
			<-ctx.Done()
			return err
		}}
		engine, _ := resumed(t, dir, `CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED, v INT) WITH ('connector' = 'source');`+createChanged+query, "", source.named("source"))
		<-given
		rows := changedRows(t, engine)
		require.NoError(t, engine.Shutdown(t.Context()))
		return rows
	}
	assert.Equal(t, []string{"[3]"}, run("SELECT v FROM t WHERE v > 2", row{"a", 1}, row{"b", 2}, row{"c", 3}))
	assert.Equal(t, []string{"[10]", "[40]"}, run("SELECT v * 10 FROM t WHERE v <> 2", row{"c", 4}))
}
