//go:build integration

package mysqlcdc

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/diag"
)

const (
	createItems = "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20))"
	itemColumns = "id INT PRIMARY KEY NOT ENFORCED, name STRING"
)

func TestSnapshotThenLogThenResume(t *testing.T) {
	d := newDatabase(t, createItems, "CREATE TABLE `a``b; (` (`x``y` INT)", "CREATE TABLE other (id INT)", "INSERT INTO items VALUES (1, 'a')")
	tables := []connectors.SharedTable{d.Declare("items", itemColumns), d.Declare("a`b; (", "`X``Y` INT")}
	feed := &cdctest.Feed{}
	reading := cdctest.Follow(t, feed, tables...)
	reading.Expect("+I [1 a]")

	d.exec("BEGIN", "UPDATE items SET name = 'b'", "INSERT INTO other VALUES (0)", "INSERT INTO `a``b; (` VALUES (7)", "UPDATE items SET id = 2", "COMMIT")
	reading.ExpectCommit("-U [1 a]", "+U [1 b]", "-D [1 b]", "+I [2 b]", "+I [7]")

	reading.Stop()
	d.exec("FLUSH BINARY LOGS", "SET binlog_transaction_compression = ON", "DELETE FROM items", "INSERT INTO items VALUES (3, REPEAT('c', 20))")
	cdctest.Follow(t, feed, tables...)
	require.Equal(t, []string{"-D [2 b]", "+I [3 " + strings.Repeat("c", 20) + "]"}, feed.Changes(), "it has not caught up before these")
}

func TestHandOverHasNoGapOrRepeat(t *testing.T) {
	d := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)")
	stop := cdctest.Repeat(t, 2, func() func() error {
		conn := d.session().conn
		return func() error {
			_, err := conn.Execute("INSERT INTO t () VALUES ()")
			return err
		}
	})
	defer stop()
	// They all have one server id, and must not push each other out.
	var readings []*cdctest.Reading
	for range 8 {
		readings = append(readings, d.Follow("t", "id INT", "'server-id' = '5400'"))
	}
	stop()
	result, err := d.conn.Execute("INSERT INTO t () VALUES ()")
	require.NoError(t, err)
	for _, reading := range readings {
		reading.ExpectDistinct(int(result.InsertId))
	}
}

func TestOnlyWhatWasCommittedIsEmitted(t *testing.T) {
	d := newDatabase(t, createItems)
	table, feed := d.Declare("items", itemColumns), &cdctest.Feed{}
	reading := cdctest.Follow(t, feed, table)

	d.exec("BEGIN", "INSERT INTO items VALUES (1, 'kept')", "SAVEPOINT s", "INSERT INTO items VALUES (2, 'undone')", "ROLLBACK TO S", "COMMIT")
	reading.Expect("+I [1 kept]")

	for i, xid := range []string{"'early'", "'undone'", "'late'"} {
		d.session().exec("XA START "+xid, fmt.Sprintf("INSERT INTO items VALUES (%d, %s)", 10+i, xid), "XA END "+xid, "XA PREPARE "+xid)
	}
	d.exec("XA START 'one'", "INSERT INTO items VALUES (3, 'one')", "XA END 'one'", "XA COMMIT 'one' ONE PHASE", "FLUSH BINARY LOGS", "XA COMMIT 'early'")
	reading.Expect("+I [3 one]", "+I [10 early]")

	reading.Stop()
	d.exec("XA ROLLBACK 'undone'", "XA COMMIT 'late'", "INSERT INTO items VALUES (4, 'last')")
	cdctest.Follow(t, feed, table).Expect("+I [12 late]", "+I [4 last]")
	assert.NotContains(t, feed.Position(), "prepared")
}

func TestStartupModes(t *testing.T) {
	d := newDatabase(t, createItems, "INSERT INTO items VALUES (1, 'a')")
	var first position
	require.NoError(t, json.Unmarshal([]byte(d.Follow("items", itemColumns).Position()), &first))
	d.exec("INSERT INTO items VALUES (2, 'b')")

	once := d.Follow("items", itemColumns, "'scan.startup.mode' = 'snapshot'")
	require.NoError(t, once.Err())
	once.Expect("+I [1 a]", "+I [2 b]")
	again := cdctest.Follow(t, once.Feed, d.Declare("items", itemColumns, "'scan.startup.mode' = 'snapshot'"))
	require.NoError(t, again.Err())
	require.Empty(t, again.Changes())

	latest := d.Follow("items", itemColumns, "'scan.startup.mode' = 'latest-offset'", "'debezium.database.ssl.mode' = 'disabled'")
	d.exec("INSERT INTO items VALUES (3, 'c')")
	latest.Expect("+I [3 c]")
	d.Follow("items", itemColumns, "'scan.startup.mode' = 'earliest-offset'").Expect("+I [1 a]", "+I [2 b]", "+I [3 c]")
	d.Follow("items", itemColumns, fmt.Sprintf("'scan.startup.mode' = 'specific-offset', 'scan.startup.specific-offset.file' = '%s', "+
		"'scan.startup.specific-offset.pos' = '%d'", first.At.File, first.At.Offset)).Expect("+I [2 b]", "+I [3 c]")
}

func TestPatternsAndMetadata(t *testing.T) {
	d := newDatabase(t, "CREATE TABLE part_1 (id INT PRIMARY KEY, n INT)", "CREATE TABLE part_1x (id INT)",
		"INSERT INTO part_1 VALUES (1, 1)", "INSERT INTO part_1x VALUES (0)")
	reading := d.Follow("part_[0-9]", "id INT PRIMARY KEY NOT ENFORCED, n INT, database_name STRING METADATA VIRTUAL, "+
		"table_name STRING METADATA VIRTUAL, row_kind STRING METADATA VIRTUAL, op_ts TIMESTAMP_LTZ(3) METADATA VIRTUAL")
	reading.Expect("+I [1 1 " + d.name + " part_1 +I 1970-01-01 00:00:00 +0000 UTC]")
	d.exec("CREATE TABLE part_2 (n INT, id INT)", "INSERT INTO part_2 VALUES (5, 2)", "UPDATE part_2 SET n = 6")
	changes := reading.Next(2)
	stamp, ok := strings.CutPrefix(changes[1], "+U [2 6 "+d.name+" part_2 +U ")
	require.True(t, ok, changes)
	at, err := time.Parse("2006-01-02 15:04:05 +0000 UTC]", stamp)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), at, 5*time.Minute)
}

func TestCompatibleSchemaChangesAreFollowed(t *testing.T) {
	d := newDatabase(t, createItems)
	reading := d.Follow("items", itemColumns)
	d.exec("INSERT INTO items VALUES (1, 'a')",
		"ALTER TABLE items ADD COLUMN spot POINT FIRST, MODIFY id BIGINT, MODIFY name TEXT CHARSET latin1", "UPDATE items SET name = 'å'",
		"ALTER TABLE items DROP spot", "OPTIMIZE TABLE items", "DELETE FROM items")
	reading.Expect("+I [1 a]", "-U [1 a]", "+U [1 å]", "-D [1 å]")
}

func TestWhatTheLogCannotTellIsAnError(t *testing.T) {
	for want, statements := range map[string][]string{
		"emptied by TRUNCATE":       {"TRUNCATE items"},
		`items" was dropped`:        {"DROP TABLE items"},
		`column "name" dropped`:     {"ALTER TABLE items DROP name"},
		"binlog_row_image":          {"SET binlog_row_image = MINIMAL", "DELETE FROM items"},
		"binlog_format":             {"SET binlog_format = STATEMENT", "DELETE FROM items"},
		"PARTIAL_JSON":              {"SET binlog_row_value_options = PARTIAL_JSON", "UPDATE items SET doc = JSON_SET(doc, '$.a', 2)"},
		"scan.transaction.max-size": {"INSERT INTO items VALUES (2, REPEAT('x', 2000), NULL)"},
		`column "id" of`:            {"INSERT INTO items VALUES (1 << 40, '', NULL)"},
	} {
		t.Run(want, func(t *testing.T) {
			d := newDatabase(t, "CREATE TABLE items (id BIGINT PRIMARY KEY, name TEXT, doc JSON)")
			reading := d.Follow("items", itemColumns, "'scan.transaction.max-size' = '1 kb'")
			d.exec(`INSERT INTO items VALUES (1, 'a', '{"a": 1, "b": "long enough to be worth a partial update"}')`)
			d.exec(statements...)
			reading.Fails(want)
			reading.Expect("+I [1 a]")
			// The position is before the fault, so a restart cannot slip past it.
			cdctest.Start(t, reading.Feed, d.Declare("items", itemColumns, "'scan.transaction.max-size' = '1 kb'")).Fails(want)
		})
	}
}

func TestWrongSetUpSaysWhatToDo(t *testing.T) {
	d := newDatabase(t, createItems, "CREATE TABLE old (id INT) ENGINE MyISAM")
	d.Start("item", itemColumns).Fails(`sees no table "item"`)
	d.Start("items", "nme STRING").Fails(`did you mean "name"`)
	d.Start("items", "name DATE").Fails("VARCHAR, which cannot be read as DATE")
	d.Start("old", "id INT").Fails("convert it to InnoDB")

	d.exec("SET GLOBAL binlog_row_metadata = MINIMAL")
	err := d.Start("items", itemColumns).Err()
	d.exec("SET GLOBAL binlog_row_metadata = FULL")
	require.ErrorContains(t, err, "SET PERSIST binlog_row_metadata = 'FULL'")

	d.exec("REVOKE REPLICATION SLAVE ON *.* FROM " + d.name)
	d.Start("items", itemColumns).Fails(grants)
	d.exec(fmt.Sprintf("REVOKE LOCK TABLES ON %s.* FROM %[1]s", d.name))
	d.Start("items", itemColumns).Fails(grants)
	d.exec("ALTER USER " + d.name + " IDENTIFIED BY 'another'")
	refused := d.Start("items", itemColumns)
	refused.Fails("Access denied")
	assert.NotContains(t, fmt.Sprintf("%+v", refused.Err()), password)
}

func TestChangeOfSettingsWhileReadingIsAnError(t *testing.T) {
	d := newDatabase(t, createItems, "SET GLOBAL local_infile = ON")
	reading := d.Follow("items", itemColumns)
	d.exec("SET GLOBAL binlog_row_metadata = MINIMAL", "INSERT INTO items VALUES (1, 'a')", "SET GLOBAL binlog_row_metadata = FULL")
	reading.Fails("without binlog_row_metadata = FULL")

	reading = d.Follow("items", itemColumns)
	loader, err := client.Connect(d.server.Address(), "root", "", d.name, func(c *client.Conn) error { return c.SetCapability(mysql.CLIENT_LOCAL_FILES) })
	require.NoError(t, err)
	defer func() { _ = loader.Close() }()
	_, err = loader.Execute("SET binlog_format = STATEMENT")
	require.NoError(t, err)
	_, err = loader.ExecQueryRelayLocalInfile("LOAD DATA LOCAL INFILE 'rows' INTO TABLE items",
		func([]byte) (io.Reader, error) { return strings.NewReader("2\tb\n"), nil })
	require.NoError(t, err)
	reading.Fails("binlog_format")
}

func TestEncryption(t *testing.T) {
	d := newDatabase(t, createItems)
	result, err := d.conn.Execute("SELECT CONCAT(@@datadir, 'ca.pem')")
	require.NoError(t, err)
	authority, err := result.GetString(0, 0)
	require.NoError(t, err)
	roots := "'debezium.database.sslrootcert' = '" + authority + "'"
	d.Follow("items", itemColumns, "'debezium.database.ssl.mode' = 'verify_ca'", roots).Stop()
	d.Start("items", itemColumns, "'debezium.database.ssl.mode' = 'verify_ca'").Fails("unknown authority")
	d.Start("items", itemColumns, "'debezium.database.ssl.mode' = 'verify_identity'", roots).Fails("certificate")

	d.exec("SET GLOBAL ssl_cert = 'none'", "ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")
	defer d.exec("SET GLOBAL ssl_cert = 'server-cert.pem'", "ALTER INSTANCE RELOAD TLS")
	d.Start("items", itemColumns, "'debezium.database.ssl.mode' = 'required'").Fails("does not support TLS")
	reading := d.Follow("items", itemColumns, "'heartbeat.interval' = '1 ms'")
	d.exec("INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
}

func TestSnapshotGivesWayToALongWriter(t *testing.T) {
	d := newDatabase(t, createItems, "BEGIN", "INSERT INTO items VALUES (1, 'a')")
	require.ErrorIs(t, d.Start("items", itemColumns).Err(), connectors.ErrTransient)
	d.exec("COMMIT")
	d.Follow("items", itemColumns).Expect("+I [1 a]")
}

func TestCountThroughTheEngineWarnsOfCascades(t *testing.T) {
	d := newDatabase(t, createItems, "CREATE TABLE parts (item INT, CONSTRAINT part_of FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)",
		"INSERT INTO parts VALUES (NULL), (NULL)")
	var log strings.Builder
	engine, err := freshet.Open(freshet.WithConnectors(Connector()), freshet.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	require.NoError(t, err)
	defer func() { _ = engine.Close() }()
	require.NoError(t, engine.Exec(t.Context(), "CREATE TABLE parts (item INT) WITH ('connector' = 'mysql-cdc', "+d.Options("parts")+")"))
	counts, err := freshet.Query[int64](t.Context(), engine, "SELECT COUNT(*) FROM parts")
	require.NoError(t, err)
	for change, err := range counts.Changes() {
		if require.NoError(t, err); change.Row == 2 {
			break
		}
	}
	require.NoError(t, engine.Close())
	assert.Contains(t, log.String(), "constraint=part_of")
}

func TestLostLogIsAnError(t *testing.T) {
	d := newDatabase(t, createItems)
	table := d.Declare("items", itemColumns)
	reading := cdctest.Follow(t, &cdctest.Feed{}, table)
	d.exec("INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
	reading.Stop()
	resume := func(old, replacement string) *cdctest.Reading {
		return cdctest.Start(t, &cdctest.Feed{From: strings.Replace(reading.Position(), old, replacement, 1)}, table)
	}
	resume(`"created":1`, `"created":2`).Fails("has been reset")
	require.ErrorIs(t, resume(`"server":"`, `"server":"x`).Err(), diag.ErrIncompatible)
	// PURGE would spare the files that the server still has open for earlier readers.
	if _, err := d.conn.Execute("RESET BINARY LOGS AND GTIDS TO 1000"); err != nil {
		d.exec("RESET MASTER TO 1000") // before 8.2
	}
	resume("", "").Fails("purged", "new snapshot")
}

func TestRestartOfTheServerLosesNothing(t *testing.T) {
	d := newDatabase(t, createItems)
	table, feed := d.Declare("items", itemColumns), &cdctest.Feed{}
	reading := cdctest.Follow(t, feed, table)
	d.exec("INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
	require.NoError(t, d.server.Stop())
	lost, refused := reading.Err(), cdctest.Start(t, feed, table).Err()
	require.NoError(t, d.server.Resume())
	require.ErrorIs(t, lost, connectors.ErrTransient)
	require.ErrorIs(t, refused, connectors.ErrTransient)

	d.session().exec("INSERT INTO items VALUES (2, 'b')")
	cdctest.Follow(t, feed, table).Expect("+I [2 b]")
}
