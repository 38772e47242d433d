package mysqlcdc

import (
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func TestBadOptionsAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		"'port' = '65536'":                              "1 to 65535",
		"'server-id' = '9-5'":                           "a range such as",
		"'server-time-zone' = 'Mars'":                   "unknown time zone",
		"'heartbeat.interval' = '0 s'":                  "above zero",
		"'scan.startup.mode' = 'specific-offset'":       "'scan.startup.specific-offset.file' is missing",
		"'scan.startup.specific-offset.pos' = '4'":      "it needs 'scan.startup.mode'",
		"'scan.startup.specific-offset.gtid-set' = 'a'": "a start is given by",
		"'debezium.database.sslrootcert' = 'ca.pem'":    "verify_ca",
		"'debezium.snapshot.mode' = 'schema_only'":      "use 'scan.startup.mode'",
		"'debezium.snapshot.locking.mode' = 'none'":     "leave it out",
		"'scan.newly-added-table.enabled' = 'true'":     "only at the first start",
		"'scan.startup.timestamp-millis' = '1'":         "a start is given by",

		"'jdbc.properties.useSSL' = 'false', 'debezium.database.ssl.mode' = 'required'": "asks for encryption",
	} {
		_, err := cdctest.TryDeclare(t, Connector(), "id INT", ordersOptions+", "+options)
		assert.ErrorContains(t, err, want)
	}
}

func TestUsualOptionsOfFlinkAreAccepted(t *testing.T) {
	table := cdctest.Declare(t, Connector(), "id INT", ordersOptions+`, 'jdbc.properties.useSSL' = 'false',
		'jdbc.properties.allowPublicKeyRetrieval' = 'true', 'scan.incremental.close-idle-reader.enabled' = 'true',
		'scan.incremental.snapshot.backfill.skip' = 'true', 'scan.newly-added-table.enabled' = 'false'`)
	assert.Equal(t, tlsDisabled, table.Source.(*source).security.mode)
}

func TestDatabasesOfOneServerShareAnOrigin(t *testing.T) {
	origin := func(options string) string {
		return cdctest.Declare(t, Connector(), "id INT", options).Source.(connectors.SharedSource).Origin()
	}
	orders := origin(ordersOptions)
	assert.NotContains(t, orders, "hidden")
	assert.Equal(t, orders, origin(`'hostname' = '127.0.0.1', 'username' = 'u', 'database-name' = 'a', 'table-name' = 'b', 'server-id' = '7'`))
	assert.NotEqual(t, orders, origin(ordersOptions+", 'port' = '3307'"))
	assert.NotEqual(t, orders, origin(ordersOptions+", 'scan.startup.mode' = 'latest-offset'"))
}

func TestSavedPositionsStayReadable(t *testing.T) {
	const saved = `{"server":"a","at":{"file":"b.1000000","pos":9,"created":7},"prepared":{"file":"b.999999","pos":80}}`
	p, err := parsePosition(saved, "a")
	require.NoError(t, err)
	assert.JSONEq(t, saved, p.String())
	assert.Positive(t, p.At.compare(p.Prepared))

	_, err = parsePosition(cdc.SnapshotRead, "a")
	require.ErrorIs(t, err, diag.ErrIncompatible)
}

func TestWrongSettingsAreAllNamed(t *testing.T) {
	require.ErrorContains(t, checkSettings(map[string]string{"log_bin": "OFF"}), "--log-bin")
	require.ErrorContains(t, checkSettings(map[string]string{"log_bin": "ON", "binlog_format": "ROW", "binlog_row_image": "FULL"}), "MySQL 8")
	err := checkSettings(map[string]string{
		"log_bin": "ON", "binlog_format": "MIXED", "binlog_row_image": "NOBLOB", "binlog_row_metadata": "FULL", "binlog_row_value_options": "",
	})
	require.ErrorContains(t, err, "binlog_format = MIXED: run SET PERSIST binlog_format = 'ROW'")
	require.ErrorContains(t, err, "SET PERSIST binlog_row_image = 'FULL'")
}

func TestNoPositionIsGivenPastFourGigabytes(t *testing.T) {
	feed := &cdctest.Feed{}
	changes := cdc.NewChanges([]connectors.SharedTable{cdctest.Declare(t, Connector(), "id INT", ordersOptions)}, feed)
	log := newBinlog(changes, server{}, position{At: place{File: "b.1", Offset: firstOffset}})
	after := func(offset uint32, event replication.Event) string {
		require.NoError(t, log.handle(&replication.BinlogEvent{Header: &replication.EventHeader{LogPos: offset}, Event: event}))
		require.NoError(t, changes.Flush())
		return feed.Position()
	}
	assert.Contains(t, after(4e9, &replication.XIDEvent{}), `"pos":4000000000`)
	assert.Contains(t, after(100, &replication.XIDEvent{}), `"pos":4000000000`)
	assert.Contains(t, after(200, &replication.RotateEvent{NextLogName: []byte("b.2")}), `"file":"b.2","pos":4`)
}

func TestRowsThatAreLoggedButUndone(t *testing.T) {
	feed := &cdctest.Feed{}
	changes := cdc.NewChanges([]connectors.SharedTable{cdctest.Declare(t, Connector(), "id INT", ordersOptions)}, feed)
	log := newBinlog(changes, server{}, position{})
	rows, err := bind(changes.Targets, cdc.Name{}, []column{{name: "id", dataType: "int"}}, (*converter).fromLog)
	require.NoError(t, err)
	// A row follows each of these.
	for i, statements := range []string{
		"BEGIN", "SAVEPOINT `a`", "SAVEPOINT `b`", "ROLLBACK TO `A`", "COMMIT;BEGIN", "ROLLBACK;BEGIN", "ROLLBACK TO `b`", "COMMIT;BEGIN",
	} {
		for statement := range strings.SplitSeq(statements, ";") {
			header := &replication.EventHeader{LogPos: log.at.Offset + 1}
			require.NoError(t, log.handle(&replication.BinlogEvent{Header: header, Event: &replication.QueryEvent{Query: []byte(statement)}}))
		}
		require.NoError(t, rows.Insert([]any{i}))
	}
	require.NoError(t, log.rotate("after a crash"))
	require.NoError(t, changes.Flush())
	assert.Equal(t, []string{"+I [0]", "+I [3]", "+I [6]"}, feed.Changes())
}

func TestZeroDateIsTheStartOf1970WhereItCannotBeNull(t *testing.T) {
	c, err := newConverter(column{dataType: "date"}, changelog.Field{Type: types.Date, NotNull: true}, time.UTC)
	require.NoError(t, err)
	value, err := c.fromLog("0000-00-00")
	require.NoError(t, err)
	assert.Equal(t, vec.IntValue(0), value)
}

func TestCharacterSets(t *testing.T) {
	for _, charset := range strings.Fields("ucs2 utf16 utf16le utf32 latin1 latin2 latin5 latin7 greek hebrew cp1250 cp1251 cp1256 cp1257 " +
		"cp850 cp852 cp866 koi8r koi8u gb2312 gbk gb18030 big5 euckr sjis cp932 ujis eucjpms") {
		decode, err := charsetDecoder(charset)
		require.NoError(t, err)
		assert.Equal(t, ",", decode(comma(charset)), charset)
	}
	_, err := charsetDecoder("armscii8")
	require.ErrorContains(t, err, "convert it to utf8mb4")
}
