package jdbc_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/jdbc"
)

func TestRefusedDeclarations(t *testing.T) {
	const sound = `'url' = 'jdbc:sqlite:x', 'table-name' = 't'`
	for declaration, says := range map[string]string{
		`(a INT) WITH ('table-name' = 't'`:                              "'url' is missing",
		`(a INT) WITH ('url' = 'jdbc:db2:x', 'table-name' = 't'`:        "must start with jdbc:mysql:",
		`(a INT) WITH ('url' = 'jdbc:sqlite:x', 'table-name' = 'a.b.c'`: "want table or schema.table",
		`(a INT) WITH ('lookup.cache' = 'PARTIAL', ` + sound:            "it needs 'lookup.partial-cache.max-rows'",
		`(a INT) WITH ('scan.partition.column' = 'a', ` + sound:         "'scan.partition.lower-bound' is missing",
		`(a INT) WITH ('sink.buffer-flush.max-rows' = '-1', ` + sound:   "must not be negative",
		`(a ARRAY<INT>) WITH (` + sound:                                 "cannot keep in SQLite",
		`(a INT METADATA) WITH (` + sound:                               "has none",
	} {
		_, err := tryQuery(t, newEngine(t, "CREATE TABLE t "+declaration+", 'connector' = 'jdbc')"), "EXPLAIN SELECT * FROM t")
		require.ErrorIs(t, err, freshet.ErrInvalid, declaration)
		require.ErrorContains(t, err, says)
	}
}

func TestATableWithAWatermarkIsOfferedNoFilter(t *testing.T) {
	d := newSQLite(t)
	engine := newEngine(t, d.declare("plain", "id INT, ts TIMESTAMP(3), p AS PROCTIME()")+d.declare("timed", "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"))
	assert.Contains(t, query(t, engine, "EXPLAIN SELECT * FROM plain WHERE id > 1")[0], "filter=[id > 1]")
	assert.NotContains(t, query(t, engine,
		"EXPLAIN SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE timed, DESCRIPTOR(ts), INTERVAL '1' HOUR)) WHERE id > 1 GROUP BY window_start, window_end")[0], "filter=")
}

func TestRefusedURLs(t *testing.T) {
	for kind, urls := range [][]string{
		{"jdbc:sqlite:", "jdbc:sqlite::memory:", "jdbc:sqlite:x?mode=ro"},
		{"jdbc:mysql:x", "jdbc:mysql://a,b/d", "jdbc:mysql://a/d?x=1", "jdbc:mysql://a/d?sslMode=x", "jdbc:mysql://a/d?connectTimeout=x"},
		{"jdbc:postgresql://u:1/2@a/d", "jdbc:postgresql://a/d?password=a#b", "jdbc:postgresql://a/d?sslmode=x"},
	} {
		for _, url := range urls {
			_, err := drivers()[kind].Open(jdbc.Login{URL: url})
			assert.ErrorIs(t, err, freshet.ErrInvalid, url)
		}
	}
}

func TestAPoolOfOneConnectionServesAScanALookupAndASink(t *testing.T) {
	d := newSQLite(t)
	d.exec("PRAGMA journal_mode = wal", "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, score INT)", "CREATE TABLE u (name TEXT)")
	d.fill(30_000)
	d.SetMaxOpenConns(1)
	engine, err := freshet.Open(freshet.WithConnectors(jdbc.Connector(jdbc.Pool{URL: d.url, DB: d.DB})))
	require.NoError(t, err)
	require.NoError(t, engine.Exec(t.Context(), d.declare("t", "id INT, name STRING, score INT, p AS PROCTIME()")+d.declare("u", "name STRING")+
		"INSERT INTO u SELECT b.name FROM t AS a JOIN t FOR SYSTEM_TIME AS OF a.p AS b ON a.score = b.id"))
	require.NoError(t, engine.Close())
	assert.Equal(t, "30000", d.one("SELECT COUNT(*) FROM u"))
}

func TestALockedDatabaseLosesAndRepeatsNothing(t *testing.T) {
	d := newSQLite(t)
	d.exec("CREATE TABLE t (id INT, name TEXT, score INT)")
	table := d.table("t", nil, "sink.buffer-flush.max-rows", "1")
	sink, err := connector().NewSink(table)
	require.NoError(t, err)
	writer, err := sink.Open(t.Context())
	require.NoError(t, err)
	defer func() { _ = writer.Close() }()
	batch := table.NewBatch([]int{0, 1, 2})
	require.NoError(t, batch.Append(changelog.Insert, 1, "a", 1))
	lock, err := d.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	require.NoError(t, writer.Write(batch))
	require.ErrorIs(t, writer.Write(batch), connectors.ErrTransient)
	require.NoError(t, lock.Rollback())
	require.NoError(t, writer.Write(batch))
	require.NoError(t, writer.Commit())
	assert.Equal(t, "2", d.one("SELECT COUNT(*) FROM t"))
}

func TestTheCacheForgets(t *testing.T) {
	// Each step waits 40 s, changes every name to its number, and looks up a key. Key 9 has no row at first.
	for _, c := range []struct {
		option, value string
		keys          []int
		want          string
	}{
		{"expire-after-write", "1 min", []int{0, 0, 0, 0}, "0022"},
		{"expire-after-access", "1 min", []int{0, 0, 0, 1, 0}, "00034"},
		{"max-rows", "2", []int{0, 1, 0, 2, 0, 1}, "010305"},
		{"cache-missing-key", "true", []int{9, 9}, "--"},
		{"cache-missing-key", "false", []int{9, 9}, "-1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := newSQLite(t)
			d.exec("CREATE TABLE t (id INT, name TEXT, score INT)")
			d.fill(3)
			table := d.table("t", nil, "lookup.cache", "PARTIAL", "lookup.partial-cache.max-rows", "9", "lookup.partial-cache."+c.option, c.value)
			source, err := connector().NewSource(table)
			require.NoError(t, err)
			lookup, err := source.(connectors.LookupSource).OpenLookup(t.Context(), []int{0}, []int{0, 1})
			require.NoError(t, err)
			defer func() { _ = lookup.Close() }()
			got := ""
			for step, key := range c.keys {
				time.Sleep(40 * time.Second)
				d.exec("UPDATE t SET name = " + string(rune('0'+step)))
				keys := table.NewBatch([]int{0})
				require.NoError(t, keys.Append(changelog.Insert, key))
				found, err := lookup.Find(keys)
				require.NoError(t, err)
				if found.Len() > 0 {
					got += found.Row(0)[1].(string)
				} else {
					got += "-"
					d.exec("INSERT INTO t (id) VALUES (9)")
				}
			}
			assert.Equal(t, c.want, got, c.option)
		})
	}
}
