package jdbc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/connectortest"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/storage"
)

func TestSQLite(t *testing.T) { testDatabase(t, newSQLite) }

// testDatabase has the tests that every kind of database must pass.
func testDatabase(t *testing.T, newDatabase func(testing.TB) *database) {
	for _, keyed := range []bool{false, true} {
		t.Run(fmt.Sprint("contracts, keyed ", keyed), func(t *testing.T) {
			connectortest.Run(t, connectortest.Subject{Connector: connector(), Keyed: keyed, NewStore: func(t *testing.T) connectortest.Store {
				d := newDatabase(t)
				d.exec("CREATE TABLE t (id BIGINT" + map[bool]string{true: " PRIMARY KEY"}[keyed] + ", name " + d.either("TEXT COLLATE NOCASE", "VARCHAR(30)", "TEXT") + ", score INT)")
				return connectortest.Store{TwoPhaseOptions: map[string]string{"sink.delivery-guarantee": "exactly-once"}, Options: map[string]string{
					"url": d.url, "table-name": "t", "sink.buffer-flush.max-rows": "1000",
					"lookup.cache": map[bool]string{true: "PARTIAL", false: "NONE"}[keyed], "lookup.partial-cache.max-rows": "700",
				}}
			}})
		})
	}
	for name, test := range map[string]func(*testing.T, *database){
		"types": testTypes, "filters": testFilters, "fewer rows": testFewerRows, "names": testNames, "composite key": testCompositeKey,
		"mistakes": testMistakes, "restart": testRestart,
	} {
		t.Run(name, func(t *testing.T) { test(t, newDatabase(t)) })
	}
}

// testTypes writes a value of each type, has the database confirm it, and reads and looks it up again.
func testTypes(t *testing.T, d *database) {
	type column struct{ declared, actual, value, stored string }
	columns := []column{
		{"BOOLEAN", "BOOLEAN", "TRUE", "TRUE"},
		{"SMALLINT", "SMALLINT", "CAST(-32768 AS SMALLINT)", "-32768"},
		{"BIGINT", "BIGINT", "9223372036854775807", "9223372036854775807"},
		{"DECIMAL(30, 2)", d.either("TEXT", "DECIMAL(30, 2)", "NUMERIC(30, 2)"), "1234567890123456789012345678.90", "'1234567890123456789012345678.90'"},
		{"DECIMAL(6, 2)", "DECIMAL(6, 2)", "19.90", "19.9"},
		{"FLOAT", d.either("REAL", "FLOAT", "REAL"), "CAST(16777215 AS FLOAT)", "16777215"},
		{"DOUBLE", "DOUBLE PRECISION", "1.0000000000000002E0", "1.0000000000000002e0"},
		{"STRING", "VARCHAR(9)", "'🌊 ''?$1'", "'🌊 ''?$1'"},
		{"BYTES", d.either("BLOB", "VARBINARY(9)", "BYTEA"), "X'00FF'", d.either("X'00FF'", "X'00FF'", `'\x00ff'`)},
		{"BYTES", d.either("BLOB", "BLOB", "BYTEA"), "X''", d.either("X''", "''", "''")},
		{"DATE", "DATE", "DATE '1969-12-31'", "'1969-12-31'"},
		{"TIME", "TIME", "TIME '23:59:58'", "'23:59:58'"},
		{"TIMESTAMP(6)", d.either("DATETIME", "DATETIME(6)", "TIMESTAMP"), "TIMESTAMP '2024-03-31 02:30:00.123456'", "'2024-03-31 02:30:00.123456'"},
		{"TIMESTAMP_LTZ(3)", d.either("TIMESTAMP", "TIMESTAMP(3) NULL", "TIMESTAMPTZ"), "TO_TIMESTAMP_LTZ(1700000000123, 3)",
			d.either("'2023-11-14 22:13:20.123'", "FROM_UNIXTIME(1700000000.123)", "'2023-11-14 22:13:20.123Z'")},
	}
	columns = append(columns, [][]column{nil, {
		{"DECIMAL(20, 0)", "BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"},
		{"STRING", "ENUM('b', 'a')", "'a'", "'a'"}, {"INT", "BIT(9)", "257", "257"},
		{"STRING", "VARCHAR(9) CHARACTER SET latin1 COLLATE latin1_bin", "'é'", "'é'"},
		{"TIMESTAMP_LTZ(3)", "DATETIME(3)", "TO_TIMESTAMP_LTZ(1700000000123, 3)", "'2023-11-15 07:13:20.123'"},
	}, {
		{"STRING", "UUID", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
		{"STRING", "JSONB", `'{"a": 1}'`, `'{"a":1}'`},
		{"ARRAY<STRING>", "TEXT[]", `ARRAY['a"\,', 'NULL', CAST(NULL AS STRING)]`, `ARRAY['a"\,', 'NULL', NULL]`},
		{"TIMESTAMP(3)", "TIMESTAMPTZ", "TIMESTAMP '2023-11-15 07:13:20.123'", "'2023-11-14 22:13:20.123Z'"},
	}}[d.kind]...)
	each := func(format string) (parts []string) {
		for i, c := range columns {
			parts = append(parts, strings.NewReplacer("NAME", fmt.Sprint("c", i), "DECLARED", c.declared, "ACTUAL", c.actual, "VALUES", "VALUES", "VALUE", c.value, "STORED", c.stored).Replace(format))
		}
		return parts
	}
	all := func(format string) string { return strings.Join(each(format), ", ") }
	d.exec("CREATE TABLE t (id INT, " + all("NAME ACTUAL") + ")")
	engine := newEngine(t, d.declare("t", "id INT, "+all("NAME DECLARED"))+
		"INSERT INTO t VALUES (1, "+all("VALUE")+"); INSERT INTO t (id) VALUES (2)", freshet.Set("table.local-time-zone", "Asia/Tokyo"))
	for _, stored := range each("NAME = STORED") {
		assert.Equal(t, "1", d.one("SELECT COUNT(*) FROM t WHERE "+stored), stored)
	}
	assert.Equal(t, query(t, engine, "SELECT 1, "+all("CAST(VALUE AS DECLARED)")+" UNION ALL SELECT 2, "+all("CAST(NULL AS DECLARED)")), query(t, engine, "SELECT * FROM t"))
	for _, text := range append(each("SELECT id FROM t WHERE NAME = CAST(VALUE AS DECLARED)"),
		each("SELECT t.id FROM (SELECT k, PROCTIME() AS p FROM (VALUES (CAST(VALUE AS DECLARED))) AS v (k)) AS q JOIN t FOR SYSTEM_TIME AS OF q.p ON NAME = k")...) {
		assert.Equal(t, []string{"[1]"}, query(t, engine, text), text)
	}
}

// testFilters compares each filter with the same one in a form that is not pushed down, on columns where the database has its own ideas.
func testFilters(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id SMALLINT, s "+d.either("TEXT COLLATE NOCASE", "VARCHAR(9) CHARACTER SET latin1", "CHAR(3)")+
		", price DECIMAL(6, 3), ts "+d.either("DATETIME", "DATETIME(6)", "TIMESTAMP")+", u "+d.either("TEXT", "ENUM('z', 'a')", "UUID")+", ok BOOLEAN)",
		`INSERT INTO t VALUES (1, 'a', 1.004, '2024-01-01 00:00:00.999999', NULL, TRUE), (2, 'A', 0.996, '2024-01-01T00:00:01', NULL, FALSE),
			(3, 'a ', 2, '2024-01-01 00:00:00.0004', NULL, NULL), (4, 'B', NULL, NULL, NULL, TRUE), (5, NULL, -1, '2023-01-01', NULL, FALSE)`)
	engine := newEngine(t, d.declare("t", "id INT, s STRING, price DECIMAL(6, 2), ts TIMESTAMP(3), u STRING, ok BOOLEAN"))
	for _, filter := range []string{
		"s = 'a'", "s <> 'a'", "s < 'a'", "s > 'B'", "s IN ('a', 'B', '🌊')", "s NOT IN ('a', 'B')", `s = U&'a\0000'`, "s IS NULL", "u = 'x'",
		"price = 1.00", "price <= 1.00", "price >= 1", "ts = TIMESTAMP '2024-01-01 00:00:00.999'", "ts <= TIMESTAMP '2024-01-01 00:00:00'",
		"ts < TIMESTAMP '2024-01-01 00:00:00.001'", "ts >= TIMESTAMP '2024-01-01 00:00:01'", "id < 100000", "id < 10000000000", "id > 2.5", "3 > id", "3 <= id",
		"NOT (id < 3 OR s = 'B')", "NOT (id <= 3 AND s = 'a')", "id = 1 OR UPPER(s) = 'B'", "id BETWEEN 2 AND 4 AND price IS NOT NULL", "ok", "NOT ok", "id <> 2",
	} {
		assert.Equal(t, query(t, engine, "SELECT id FROM t WHERE CAST(("+filter+") AS STRING) = 'TRUE'"), query(t, engine, "SELECT id FROM t WHERE "+filter), filter)
	}
}

// testFewerRows shows what reaches the engine, by a row that fails any query which reads it.
func testFewerRows(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id INT, name VARCHAR(9), n INT)", "INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20), (3, 'c', 3000)")
	const columns = "id INT, name STRING, n TINYINT"
	engine := newEngine(t, d.declare("t", columns))
	_, err := tryQuery(t, engine, "SELECT n FROM t")
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorContains(t, err, `the column "n"`)
	assert.Len(t, query(t, engine, "SELECT id FROM t"), 3)
	assert.Len(t, query(t, engine, "SELECT id FROM t WHERE id = 1 UNION ALL SELECT id FROM t"), 4)
	const shared = "SELECT n FROM t WHERE id < 2 UNION ALL SELECT n FROM t WHERE name = 'b' AND MOD(n, 2) = 0"
	assert.Equal(t, []string{"[10]", "[20]"}, query(t, engine, shared))
	assert.Contains(t, query(t, engine, "EXPLAIN "+shared)[0], "filter=[(id < 2 OR name IN ('b'))]")
	assert.Equal(t, []string{"[20]"}, query(t, engine,
		"SELECT n FROM t /*+ OPTIONS('scan.partition.column' = 'id', 'scan.partition.lower-bound' = '2', 'scan.partition.upper-bound' = '2') */"))

	require.NoError(t, engine.Exec(t.Context(), `
		CREATE MATERIALIZED VIEW low AS SELECT n FROM t WHERE id = 1; CREATE MATERIALIZED VIEW high AS SELECT n FROM t WHERE id = 2`))
	assert.Equal(t, []string{"[10]", "[20]"}, query(t, engine, "SELECT n FROM low UNION ALL SELECT n FROM high"))
}

func testNames(t *testing.T, d *database) {
	quote := strings.NewReplacer("<", d.either(`"`, "`", `"`), ">", d.either(`"`, "`", `"`), "~", d.either("\"\"`", "\"``", "\"\"`")).Replace
	d.exec(quote(`CREATE TABLE <a.b~; --> (<select> INT PRIMARY KEY, <x~? $1> TEXT, userid INT)`))
	engine := newEngine(t, "CREATE TABLE t (`select` INT PRIMARY KEY NOT ENFORCED, `x\"``? $1` STRING, userId INT) WITH ("+
		"'connector' = 'jdbc', 'url' = '"+d.url+"', 'table-name' = '\"a.b\"\"`; --\"'); INSERT INTO t VALUES (1, 'a', 1), (1, '''); --', 2)")
	assert.Equal(t, []string{"[1 '); -- 2]"}, query(t, engine, "SELECT * FROM t WHERE `x\"``? $1` = '''); --'"))
}

func testCompositeKey(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id BIGINT, name VARCHAR(20), score INT, PRIMARY KEY (score, name))")
	d.fill(2100)
	table := d.table("t", []int{2, 1})
	source, err := connector().NewSource(table)
	require.NoError(t, err)
	var positions []string
	whole := &counter{}
	whole.each = func(connectors.Batch) { positions = append(positions, whole.position) }
	require.NoError(t, source.Read(t.Context(), []int{0}, whole))
	rest := &counter{position: positions[0]}
	require.NoError(t, source.Read(t.Context(), []int{0}, rest))
	assert.Equal(t, 2100-1024, rest.rows)

	other, err := connector().NewSource(d.table("t", []int{0}))
	require.NoError(t, err)
	require.ErrorIs(t, other.Read(t.Context(), nil, &counter{position: positions[0]}), freshet.ErrIncompatibleState)

	// The query reads and writes one database. Each score has 21 rows, and moves from key to key until it goes.
	d.exec("CREATE TABLE counts (score INT, n BIGINT, PRIMARY KEY (n, score))")
	newEngine(t, d.declare("t", "id BIGINT, score INT")+d.declare("counts", "score INT, n BIGINT, PRIMARY KEY (score, n) NOT ENFORCED", "'sink.buffer-flush.max-rows' = '1'")+
		"INSERT INTO counts SELECT score, COUNT(*) FROM t GROUP BY score HAVING score < 60 OR COUNT(*) < 21")
	assert.Equal(t, []string{"60", "21"}, []string{d.one("SELECT COUNT(*) FROM counts"), d.one("SELECT MIN(n) FROM counts")})
}

func testMistakes(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id INT, name VARCHAR(9) NOT NULL)", "INSERT INTO t VALUES (1, 'x')")
	for script, says := range map[string]string{
		d.declare("t", "id INT, names STRING") + "INSERT INTO t VALUES (1, 'a')":                            `no such column; did you mean "name"?`,
		d.declare("nowhere", "id INT") + "INSERT INTO nowhere VALUES (1)":                                   "nowhere",
		d.declare("t", "id INT PRIMARY KEY NOT ENFORCED, name STRING") + "INSERT INTO t VALUES (1, 'a')":    d.either("PRIMARY KEY or UNIQUE", "PRIMARY KEY or UNIQUE", "no unique"),
		d.declare("t", "id INT, name INT") + "INSERT INTO t SELECT * FROM t":                                `the column "name"`,
		d.declare("t", "id INT, name STRING") + "INSERT INTO t VALUES (2, 'a'), (3, NULL)":                  "name",
		d.declare("t", "id INT", "'sink.delivery-guarantee' = 'exactly-once'") + "INSERT INTO t VALUES (2)": "needs checkpoints",
	} {
		err := newEngine(t, "").Exec(t.Context(), script)
		require.ErrorContains(t, err, says)
		require.NotErrorIs(t, err, connectors.ErrTransient)
	}
	assert.Equal(t, "1", d.one("SELECT COUNT(*) FROM t"))
}

func testRestart(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (id BIGINT, name TEXT, score INT)")
	checkpoints := storage.Dir(t.TempDir())
	for life := range 3 {
		engine := newEngine(t, "CREATE TABLE fed (id BIGINT);"+d.declare("t", "id BIGINT", "'sink.delivery-guarantee' = 'exactly-once'"), freshet.WithCheckpoints(checkpoints, 1<<50))
		_, err := engine.Submit(t.Context(), "copy", "INSERT INTO t SELECT id FROM fed")
		require.NoError(t, err)
		require.NoError(t, engine.Start(t.Context()))
		assert.Equal(t, fmt.Sprint(life), d.one("SELECT COUNT(*) FROM t"))
		require.NoError(t, engine.Exec(t.Context(), "INSERT INTO fed VALUES (1)"))
		require.NoError(t, engine.Checkpoint(t.Context()))
		require.NoError(t, engine.Exec(t.Context(), "INSERT INTO fed VALUES (2)"))
		require.NoError(t, engine.Flush(t.Context()))
		require.NoError(t, engine.Close())
	}

	open := func(table connectors.Table, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
		sink, err := connector().NewSink(table)
		require.NoError(t, err)
		return sink.(connectors.TwoPhaseSink).OpenTwoPhase(t.Context(), recovery)
	}
	table, id := d.table("t", nil, "sink.delivery-guarantee", "exactly-once"), d.one("SELECT sink_id FROM freshet_progress")
	_, err := open(table, connectors.Recovery{ID: id, Resumed: true})
	require.ErrorContains(t, err, "from a later checkpoint")
	table.Columns[2].Type = types.BigInt
	_, err = open(table, connectors.Recovery{ID: id, Resumed: true, Last: 1000, Pending: []connectors.Transaction{{Number: 1000, Data: []byte("jdbc 1 (INT)\n")}}})
	require.ErrorContains(t, err, "other column types")
}
