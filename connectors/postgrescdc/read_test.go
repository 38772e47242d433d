//go:build integration

package postgrescdc

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
)

const (
	createPlainItems = "CREATE TABLE items (id int PRIMARY KEY, name text)"
	createItems      = createPlainItems + "; ALTER TABLE items REPLICA IDENTITY FULL"
	itemColumns      = "id INT PRIMARY KEY NOT ENFORCED, name STRING"
	nothingLeft      = "0 slots, 0 publications"
)

func TestSnapshotThenLogThenResume(t *testing.T) {
	d := newDatabase(t, createItems, `CREATE TABLE "a""b; (" ("x""y" int)`, `ALTER TABLE "a""b; (" REPLICA IDENTITY FULL`,
		"CREATE TABLE heir () INHERITS (items)", "INSERT INTO heir VALUES (9, 'z')", "INSERT INTO items VALUES (1, 'a')")
	tables := []connectors.SharedTable{d.Declare("items", itemColumns), d.Declare(`a"b; (`, "`X\"Y` INT")}
	feed := &cdctest.Feed{Name: "job"}
	reading := cdctest.Follow(t, feed, tables...)
	reading.Expect("+I [1 a]")

	d.exec(`UPDATE items SET name = 'b'; INSERT INTO "a""b; (" VALUES (7); UPDATE items SET id = 2`)
	reading.ExpectCommit("-U [1 a]", "+U [1 b]", "-D [1 b]", "+I [2 b]", "+I [7]")

	d.stop(reading)
	d.exec("DELETE FROM items", "INSERT INTO items VALUES (3, 'c')")
	cdctest.Follow(t, feed, tables...)
	require.Equal(t, []string{"-D [2 b]", "+I [3 c]"}, feed.Changes(), "it has not caught up before these")
}

func TestHandOverHasNoGapOrRepeat(t *testing.T) {
	d := newDatabase(t, "CREATE TABLE t (id serial)", "ALTER TABLE t REPLICA IDENTITY FULL")
	stop := cdctest.Repeat(t, 2, func() func() error {
		writer := session{t.Context(), d.session().conn}
		return func() error { return writer.run("INSERT INTO t DEFAULT VALUES") }
	})
	defer stop()
	// They all have one 'slot.name', and must not get in each other's way.
	var readings []*cdctest.Reading
	for _, job := range []string{"", "", "first", "second"} {
		readings = append(readings, cdctest.Follow(t, &cdctest.Feed{Name: job}, d.Declare("t", "id INT")))
	}
	stop()
	last, err := strconv.Atoi(d.value("INSERT INTO t DEFAULT VALUES RETURNING id"))
	require.NoError(t, err)
	for _, reading := range readings {
		reading.ExpectDistinct(last)
	}
}

func TestSlotFollowsWhatIsConfirmed(t *testing.T) {
	d := newDatabase(t, createItems, "CREATE TABLE busy (id int)")
	table, feed := d.Declare("items", itemColumns), &cdctest.Feed{Name: "job"}
	reading := cdctest.Follow(t, feed, table)
	confirmed := func() string {
		return d.value("SELECT slot_name || ' ' || confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()")
	}
	start := confirmed()
	d.exec("INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
	afterInsert := feed.Position()
	d.exec("INSERT INTO busy VALUES (1)")
	reading.Await("a position past another table's change", func() bool { return feed.Position() != afterInsert })
	d.stop(reading)
	require.Equal(t, start, confirmed())

	reading = cdctest.Follow(t, feed, table)
	checkpoint := feed.Position()
	table.Source.(connectors.Confirmer).Confirm(checkpoint)
	reading.Await("the slot to move", func() bool { return confirmed() == checkpoint })
	d.stop(reading)

	cdctest.Start(t, &cdctest.Feed{Name: "job", From: afterInsert}, table).Fails("past the saved position")
	// Without its checkpoint the job replaces its own slot.
	reading = cdctest.Follow(t, &cdctest.Feed{Name: "job"}, table)
	reading.Expect("+I [1 a]")
	d.stop(reading)
	require.Equal(t, "1 slots, 1 publications", d.leftovers())

	d.exec("DROP TABLE items", createItems)
	cdctest.Start(t, reading.Feed, table).Fails("has been replaced")
	d.exec("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()")
	cdctest.Start(t, reading.Feed, table).Fails("is gone", "new snapshot")
}

func TestNothingIsLeftWithoutCheckpoints(t *testing.T) {
	d := newDatabase(t, createItems, "INSERT INTO items VALUES (1000, 'a')")
	d.exec("CREATE PUBLICATION " + d.name + "_tmp_0") // as after a crash
	reading := d.Follow("items", itemColumns, "'slot.temporary' = 'true'")
	require.Equal(t, "t", d.value("SELECT temporary FROM pg_replication_slots WHERE database = current_database()"))
	reading.Stop()
	require.Equal(t, nothingLeft, d.leftovers())

	d.Follow("items", itemColumns).Stop()
	require.Equal(t, nothingLeft, d.leftovers())

	cdctest.Start(t, &cdctest.Feed{Name: "job"}, d.Declare("items", "id TINYINT")).Fails("out of range")
	require.Equal(t, nothingLeft, d.leftovers(), "no checkpoint can hold a snapshot that has failed")

	once := d.Follow("items", itemColumns, "'scan.startup.mode' = 'snapshot'")
	require.NoError(t, once.Err())
	once.Expect("+I [1000 a]")
	require.Equal(t, nothingLeft, d.leftovers())
}

func TestRestartOfTheServerLosesNothing(t *testing.T) {
	d := newDatabase(t, createItems)
	tables := []connectors.SharedTable{d.Declare("items", itemColumns), d.Declare("items", itemColumns)}
	readings := []*cdctest.Reading{cdctest.Follow(t, &cdctest.Feed{Name: "job"}, tables[0]), cdctest.Follow(t, &cdctest.Feed{}, tables[1])}
	temporary := d.Follow("items", itemColumns, "'slot.temporary' = 'true'")
	d.exec("INSERT INTO items VALUES (1, 'a')")
	for _, reading := range readings {
		reading.Expect("+I [1 a]")
	}
	// Nothing has been confirmed, which must not keep the server from stopping.
	require.NoError(t, d.server.Stop())
	refused := cdctest.Start(t, readings[0].Feed, tables[0]).Err()
	require.NoError(t, d.server.Resume())
	require.ErrorIs(t, refused, connectors.ErrTransient)
	temporary.Fails("turn checkpoints on")

	d.session().exec("INSERT INTO items VALUES (2, 'b')")
	for i, reading := range readings {
		require.ErrorIs(t, reading.Err(), connectors.ErrTransient)
		cdctest.Follow(t, reading.Feed, tables[i]).Expect("+I [2 b]")
	}
}

func TestLongValuesThatAnUpdateLeavesAlone(t *testing.T) {
	long := strings.Repeat("x", 10000)
	d := newDatabase(t, createItems, "ALTER TABLE items ADD n int, ALTER name SET STORAGE EXTERNAL", "INSERT INTO items VALUES (1, '"+long+"')")
	reading := d.Follow("items", itemColumns, "'scan.startup.mode' = 'latest-offset'")
	d.exec("UPDATE items SET n = 1")
	reading.Expect("-U [1 "+long+"]", "+U [1 "+long+"]")
	reading.Stop()

	d.exec("ALTER TABLE items REPLICA IDENTITY DEFAULT")
	reading = d.Follow("items", itemColumns, "'scan.startup.mode' = 'latest-offset'", "'changelog-mode' = 'upsert'")
	d.exec("UPDATE items SET n = 2")
	reading.Fails("REPLICA IDENTITY FULL")
}

func TestUpsertsNeedOnlyTheKey(t *testing.T) {
	d := newDatabase(t, createPlainItems, "CREATE TABLE keyless (id int)")
	d.Start("items", itemColumns).Fails(`ALTER TABLE "public"."items" REPLICA IDENTITY FULL`)
	d.Start("keyless", "id INT PRIMARY KEY NOT ENFORCED", "'changelog-mode' = 'upsert'").Fails("REPLICA IDENTITY FULL")
	d.Start("items", "name STRING PRIMARY KEY NOT ENFORCED", "'changelog-mode' = 'upsert'").Fails("the same PRIMARY KEY")
	require.Equal(t, nothingLeft, d.leftovers())

	reading := d.Follow("items", "id INT PRIMARY KEY NOT ENFORCED, name STRING NOT NULL", "'changelog-mode' = 'upsert'")
	d.exec("INSERT INTO items VALUES (1, 'a')", "UPDATE items SET name = 'b'", "UPDATE items SET id = 2", "DELETE FROM items")
	reading.Expect("+I [1 a]", "+U [1 b]", "-D [1 <nil>]", "+I [2 b]", "-D [2 <nil>]")
}

func TestPartitionsAreReadAsTheirTable(t *testing.T) {
	d := newDatabase(t, "CREATE TABLE t (id int, name text) PARTITION BY LIST (id)",
		"CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)", "ALTER TABLE t1 REPLICA IDENTITY FULL", "INSERT INTO t VALUES (1, 'a')")
	reading := d.Follow("t.*", "id INT, name STRING, schema_name STRING METADATA VIRTUAL, table_name STRING METADATA VIRTUAL")
	d.exec("CREATE TABLE t2 (name text, id int)", "ALTER TABLE t2 REPLICA IDENTITY FULL; ALTER TABLE t ATTACH PARTITION t2 FOR VALUES IN (2)", "UPDATE t SET id = 2")
	reading.Expect("+I [1 a public t]", "-D [1 a public t]", "+I [2 a public t]")
	d.exec("TRUNCATE t2")
	reading.Fails(`"public.t2" was emptied by TRUNCATE`)
}

func TestCompatibleSchemaChangesAreFollowed(t *testing.T) {
	d := newDatabase(t, createItems)
	table, feed := d.Declare("items", itemColumns, "'debezium.skipped.operations' = 't'", "'heartbeat.interval.ms' = '20'"), &cdctest.Feed{Name: "job"}
	reading := cdctest.Follow(t, feed, table)
	start := feed.Position()
	d.exec("INSERT INTO items VALUES (1, 'a')", "ALTER TABLE items ADD spot point, ALTER id TYPE bigint, ALTER name TYPE varchar(9)",
		"UPDATE items SET name = 'b'", "ALTER TABLE items DROP spot", "TRUNCATE items", "INSERT INTO items VALUES (2, 'c')")
	want := []string{"+I [1 a]", "-U [1 a]", "+U [1 b]", "+I [2 c]"}
	reading.Expect(want...)
	d.stop(reading)
	// Now the catalog is ahead of the log.
	cdctest.Follow(t, &cdctest.Feed{Name: "job", From: start}, table).Expect(want...)
}

func TestWhatTheLogCannotTellIsAnError(t *testing.T) {
	for want, statement := range map[string]string{
		"emptied by TRUNCATE":              "TRUNCATE items",
		`items" was dropped`:               "DROP TABLE items",
		`column "name" dropped or renamed`: "ALTER TABLE items DROP name, ADD name text",
		"changed from text to integer":     "ALTER TABLE items ALTER name TYPE int USING 0",
		"REPLICA IDENTITY FULL":            "ALTER TABLE items REPLICA IDENTITY DEFAULT; DELETE FROM items",
		"scan.transaction.max-size":        "INSERT INTO items VALUES (2, repeat('x', 2000))",
	} {
		t.Run(want, func(t *testing.T) {
			d := newDatabase(t, createItems)
			reading := d.Follow("items", itemColumns, "'scan.transaction.max-size' = '1 kb'", "'heartbeat.interval.ms' = '50'")
			d.exec("INSERT INTO items VALUES (1, 'a')")
			reading.Expect("+I [1 a]")
			d.exec(statement)
			reading.Fails(want)
			assert.Empty(t, reading.Changes())
		})
	}
}

func TestPublicationOfTheOwners(t *testing.T) {
	d := newDatabase(t)
	owner := d.admin()
	owner.exec(createItems, "CREATE TABLE other (id int)", "GRANT SELECT ON items TO "+d.name)
	d.Start("items", itemColumns).Fails("have the owner of the tables run CREATE PUBLICATION")
	const option = `'debezium.publication.name' = 'it''s "mine"'`
	d.Start("items", itemColumns, option).Fails(`run CREATE PUBLICATION "it's ""mine""" FOR TABLE ONLY "public"."items"`)
	owner.exec(`CREATE PUBLICATION "it's ""mine""" FOR TABLE other WITH (publish = 'insert')`)
	d.Start("items", itemColumns, option).Fails("leaves out changes")
	owner.exec(`ALTER PUBLICATION "it's ""mine""" SET (publish = 'insert, update, delete, truncate')`)
	d.Start("items", itemColumns, option).Fails("does not have all the rows")
	owner.exec(`ALTER PUBLICATION "it's ""mine""" ADD TABLE items`)

	reading := d.Follow("items", itemColumns, option)
	owner.exec("INSERT INTO other VALUES (1)", "TRUNCATE other", "INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
	reading.Stop()
	require.Equal(t, "0 slots, 1 publications", d.leftovers())

	owner.exec("ALTER TABLE items ENABLE ROW LEVEL SECURITY")
	d.Start("items", itemColumns, option).Fails("row-level security")
}

func TestWrongSetUpSaysWhatToDo(t *testing.T) {
	d := newDatabase(t, createItems, "ALTER TABLE items ADD twice int GENERATED ALWAYS AS (2 * id) STORED")
	d.Start("item", itemColumns).Fails(`sees no table "item"`)
	d.Start("items", "nme STRING").Fails(`did you mean "name"`)
	d.Start("items", "name DATE").Fails("text, which cannot be read as DATE")
	d.Start("items", "twice INT").Fails("it is generated")
	d.Start("items", itemColumns, "'debezium.database.sslmode' = 'require'").Fails("TLS")

	d.admin().exec("ALTER ROLE " + d.name + " NOREPLICATION")
	d.Start("items", itemColumns).Fails("ALTER ROLE ... REPLICATION")
}

func TestPasswordIsSentAndNeverShown(t *testing.T) {
	d := newDatabase(t, createItems)
	admin := d.admin()
	rules := fmt.Sprintf("host all %s 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n", d.name)
	require.NoError(t, os.WriteFile(admin.value("SHOW hba_file"), []byte(rules), 0o600))
	admin.exec("SET password_encryption = 'scram-sha-256'", "ALTER ROLE "+d.name+" PASSWORD 'another'")
	require.NoError(t, d.server.Restart())
	refused := d.Start("items", itemColumns)
	refused.Fails("password authentication failed")
	assert.NotContains(t, fmt.Sprintf("%+v", refused.Err()), password)

	d.admin().exec("SET password_encryption = 'scram-sha-256'", "ALTER ROLE "+d.name+" PASSWORD '"+password+"'")
	d.Follow("items", itemColumns)
}

func TestPurgedLogIsAnError(t *testing.T) {
	d := newDatabase(t, createItems)
	table, admin := d.Declare("items", itemColumns), d.admin()
	reading := cdctest.Follow(t, &cdctest.Feed{Name: "job"}, table)
	d.exec("INSERT INTO items VALUES (1, 'a')")
	reading.Expect("+I [1 a]")
	admin.exec("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = current_database()")
	require.ErrorIs(t, reading.Err(), connectors.ErrTransient)

	admin.exec("ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()")
	defer admin.exec("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()")
	for admin.value("SELECT wal_status FROM pg_replication_slots WHERE database = current_database()") != "lost" {
		admin.exec("SELECT pg_switch_wal()", "CHECKPOINT")
	}
	cdctest.Start(t, reading.Feed, table).Fails("purged", "max_slot_wal_keep_size")
}

func TestStopInTheMiddleOfASnapshotLeavesNothing(t *testing.T) {
	d := newDatabase(t, createItems, "INSERT INTO items SELECT generate_series(1, 50000)")
	table := d.Declare("items", itemColumns)
	ctx, cancel := context.WithCancel(t.Context())
	feed := &cdctest.Feed{Name: "job", Observe: func(connectors.Batch) { cancel() }}
	require.ErrorIs(t, table.Source.Read(ctx, nil, feed), context.Canceled)
	require.Empty(t, feed.Position())
	require.Equal(t, nothingLeft, d.leftovers())
}
