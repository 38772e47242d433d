package kafka_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/internal/diag"
)

func keyed(key, value string) *kgo.Record {
	r := &kgo.Record{Topic: "in", Key: []byte(key), Value: []byte(value)}
	if key == "nil" {
		r.Key = nil
	}
	if value == "nil" {
		r.Value = nil
	}
	return r
}

func TestKeyAndMetadataColumns(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	first := keyed(`{"id":7}`, `[{"id":1},{"id":2}]`)
	first.Timestamp, first.Headers = time.UnixMilli(1500), []kgo.RecordHeader{{Key: "z"}, {Key: "a", Value: []byte("A")}}
	b.send(first, keyed(`{"id":8}`, "nil"), keyed("nil", `{"id":3}`))
	script := b.table("t (origin STRING METADATA FROM 'topic', k_id INT, `partition` BIGINT METADATA, id INT, `offset` INT METADATA, "+
		"headers MAP<STRING, BYTES> METADATA, stamp TIMESTAMP(3) METADATA FROM 'timestamp', "+
		"kind STRING METADATA FROM 'timestamp-type', epoch INT METADATA FROM 'leader-epoch')",
		pairs{"format", "json", "key.format", "json", "key.fields", "k_id", "key.fields-prefix", "k_", "value.fields-include", "EXCEPT_KEY"})
	assert.Equal(t, []string{"+I [7 1 0]", "+I [7 2 0]", "+I [<nil> 3 2]"}, query(t, script, "SELECT k_id, id, `offset` FROM t"))
	assert.Equal(t, []string{"+I [in 0 map[a:[65] z:<nil>] 1970-01-01 00:00:01.500 CreateTime 0]"},
		query(t, script, "SELECT origin, `partition`, headers, CAST(stamp AS STRING), kind, epoch FROM t WHERE id = 1"))
	assert.Equal(t, []string{"+I [1]", "+I [1]", "+I [1]"}, query(t, script, "SELECT 1 FROM t"))
}

func TestEachPartitionHasItsOwnWatermark(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 3)
	// Each partition takes several batches to cover the same hour, so one watermark for all would make most rows late.
	for partition := range int32(2) {
		var records []*kgo.Record
		for second := range int64(3600) {
			records = append(records, &kgo.Record{Topic: "in", Partition: partition, Value: []byte("x"), Timestamp: time.Unix(second, 0)})
		}
		b.send(records...)
	}
	script := b.table("t (x STRING, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts)")
	assert.Equal(t, slices.Repeat([]string{"+I [1200]"}, 6),
		query(t, script, "SELECT COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' MINUTES) GROUP BY window_start, window_end"))
}

func TestChangeDataFormats(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(
		keyed("1", `{"after":{"id":1,"n":5},"op":"c","source":{"table":"a"}}`),
		keyed("1", `{"before":{"id":1,"n":5},"after":{"id":1,"n":6},"op":"u","source":{"table":"a"}}`),
		keyed("1", `{"before":{"id":1,"n":6},"op":"d","source":{"table":"a"}}`), keyed("1", "nil"),
	)
	script := b.table("t (origin STRING METADATA FROM 'value.source.table', id INT, n INT)", pairs{"format", "debezium-json"}) +
		b.table("o (id INT, n INT)", toOut, pairs{"format", "maxwell-json", "key.format", "csv", "key.fields", "id"}) +
		"INSERT INTO o SELECT id, n FROM t"
	assert.Equal(t, []string{"+I [a 1 5]", "-U [a 1 5]", "+U [a 1 6]", "-D [a 1 6]"}, query(t, script, "SELECT * FROM t"))
	assert.Equal(t, []string{
		`1={"data":{"id":1,"n":5},"type":"insert"}`, `1={"data":{"id":1,"n":5},"type":"delete"}`,
		`1={"data":{"id":1,"n":6},"type":"insert"}`, `1={"data":{"id":1,"n":6},"type":"delete"}`,
	}, b.shown())
}

func TestUpserts(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(keyed("1", "1,5"), keyed("2", "2,7"), keyed("1", "1,6"), keyed("2", "nil"), keyed("3", "nil"))
	script := b.table("t (id INT PRIMARY KEY NOT ENFORCED, n INT NOT NULL)", upserts) +
		b.table("o (id INT PRIMARY KEY NOT ENFORCED, n INT)", upserts, toOut, pairs{"value.fields-include", "EXCEPT_KEY"}) +
		"INSERT INTO o SELECT id, 10 * n FROM t"
	assert.Equal(t, []string{"+I [1 5]", "+I [2 7]", "-U [1 5]", "+U [1 6]", "-D [2 7]"}, query(t, script, "SELECT * FROM t"))
	assert.Equal(t, []string{"1=50", "2=70", "1=60", "2=nil", "3=nil"}, b.shown())

	b.send(keyed("nil", "4,4"))
	_, err := try(t, open(t, b.table("t (id INT PRIMARY KEY NOT ENFORCED, n INT)", upserts)), "SELECT * FROM t")
	require.ErrorContains(t, err, "offset 5: in the key: an upsert-kafka record needs a key")
}

func TestOnlyNilDeletes(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(keyed("a", ""), keyed("a", "nil"))
	raw := pairs{"key.format", "raw", "value.format", "raw", "value.fields-include", "EXCEPT_KEY"}
	const columns = " (k STRING PRIMARY KEY NOT ENFORCED, v STRING)"
	open(t, b.table("t"+columns, upserts, raw)+b.table("o"+columns, upserts, raw, toOut)+"INSERT INTO o SELECT * FROM t")
	assert.Equal(t, []string{"a=", "a=nil"}, b.shown())
}

func TestUpsertsAreNormalizedOnlyForThoseWhoNeedOldRows(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	const columns = "id INT PRIMARY KEY NOT ENFORCED, n INT"
	engine := open(t, b.table("t ("+columns+")", upserts)+b.table("o ("+columns+")", upserts, toOut)+
		b.table("timed ("+columns+", ts TIMESTAMP(3), WATERMARK FOR ts AS ts)", upserts)+
		b.table("stamped ("+columns+", ts TIMESTAMP(3))", upserts, toOut)+
		b.table("log (id INT, n INT)", toOut, pairs{"format", "debezium-json"}))
	for sql, normalized := range map[string]bool{
		"INSERT INTO o SELECT id, n + 1 FROM t":                         false,
		"INSERT INTO o SELECT id, n FROM t WHERE id > 1":                false,
		"INSERT INTO o SELECT id, n FROM timed":                         false,
		"INSERT INTO stamped SELECT * FROM timed":                       false,
		"INSERT INTO o SELECT id, n FROM t WHERE n > 1":                 true,
		"INSERT INTO o SELECT n, id FROM t":                             true,
		"INSERT INTO o SELECT 1, SUM(n) FROM t":                         true,
		"INSERT INTO log SELECT * FROM t":                               true,
		"INSERT INTO o SELECT a.id, b.n FROM t a JOIN t b ON a.n = b.n": true,
	} {
		plan, err := try(t, engine, "EXPLAIN "+sql)
		require.NoError(t, err)
		assert.Equal(t, normalized, strings.Contains(fmt.Sprint(plan), "Normalize"), "%s\n%s", sql, plan)
	}
}

func TestMetadataIsWritten(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	engine := open(t, b.table("o (v STRING, topic STRING METADATA, ts TIMESTAMP(3) METADATA FROM 'timestamp', headers MAP<STRING, STRING> METADATA, "+
		"`offset` BIGINT METADATA VIRTUAL)", pairs{"topic", "in;out"}))
	insert := func(topic, day string) error {
		return engine.Exec(t.Context(), fmt.Sprintf("INSERT INTO o VALUES ('a', %s, TIMESTAMP '%s 00:00:02', MAP['h', 'x', 'i', ''])", topic, day))
	}
	require.NoError(t, insert("'out'", "1970-01-01"))
	require.ErrorContains(t, insert("'other'", "1970-01-01"), `the topic "other", which is not one of the table's`)
	require.ErrorContains(t, insert("CAST(NULL AS STRING)", "1970-01-01"), "a row has no 'topic'")
	require.ErrorContains(t, insert("'out'", "1969-12-31"), "before 1970")
	records := b.committed()
	require.Len(t, records, 1)
	assert.Equal(t, int64(2000), records[0].Timestamp.UnixMilli())
	assert.Equal(t, []kgo.RecordHeader{{Key: "h", Value: []byte("x")}, {Key: "i", Value: []byte{}}}, records[0].Headers)
}

func TestTablesThatAreRefused(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	const plain, keyed, reading, writing = "a INT", "a INT PRIMARY KEY NOT ENFORCED", "SELECT * FROM t", "INSERT INTO t (a) VALUES (1)"
	for _, c := range []struct {
		columns    string
		options    pairs
		sql, fault string
	}{
		{plain, pairs{"properties.bootstrap.servers", "-"}, reading, "'properties.bootstrap.servers' is missing"},
		{plain, pairs{"properties.bootstrap.servers", " , "}, reading, "want host:port"},
		{plain, pairs{"topic-pattern", "i."}, reading, "exactly one of"},
		{plain, pairs{"topic", "a,b"}, reading, "; goes between several"},
		{plain, pairs{"format", "-"}, reading, "'value.format' is missing"},
		{plain, pairs{"value.format", "csv"}, reading, "give only one"},
		{plain, pairs{"csv.header", "true"}, reading, "messages have no header"},
		{plain, pairs{"key.format", "csv"}, reading, "needs 'key.fields'"},
		{plain, pairs{"key.fields", "b", "key.format", "csv"}, reading, `names "b"`},
		{plain, pairs{"key.fields", "a", "key.format", "canal-json"}, reading, "cannot be a change-data format"},
		{plain, pairs{"key.fields", "a", "key.format", "csv", "key.fields-prefix", "a"}, reading, "needs 'value.fields-include'"},
		{plain, pairs{"scan.startup.mode", "-"}, reading, "needs 'properties.group.id'"},
		{plain, pairs{"scan.startup.mode", "timestamp"}, reading, "'scan.startup.timestamp-millis' is missing"},
		{plain, pairs{"scan.bounded.specific-offsets", "0:1"}, reading, "want a list such as"},
		{plain, pairs{"properties.isolation.levl", "read_committed"}, reading, `did you mean "properties.isolation.level"`},
		{plain, pairs{"properties.interceptor.classes", "Encrypt"}, writing, "not be safe to ignore"},
		{plain, pairs{"properties.acks", "0"}, writing, "records could be lost"},
		{plain, pairs{"sink.partitioner", "org.example.Mine"}, writing, "'sink.partitioner' cannot be"},
		{plain, pairs{"sink.delivery-guarantee", "exactly-once"}, writing, "needs 'sink.transactional-id-prefix'"},
		{plain, pairs{"topic", "in;out"}, writing, "METADATA FROM 'topic'"},
		{plain, nil, "INSERT OVERWRITE t VALUES (1)", "cannot be overwritten"},
		{plain, pairs{"properties.partition.discovery.interval.ms", "1"}, reading, "use 'scan.topic-partition-discovery.interval'"},
		{plain, upserts, reading, "needs a PRIMARY KEY"},
		{keyed, slices.Concat(upserts, pairs{"scan.startup.mode", "latest-offset"}), reading, "earliest-offset"},
		{keyed, nil, reading, "use 'upsert-kafka'"},
		{keyed, slices.Concat(upserts, pairs{"value.format", "debezium-json"}), reading, "cannot have a change-data format"},
		{"a INT, ofset BIGINT METADATA", nil, reading, `did you mean "offset"`},
		{"a INT, headers INT METADATA", nil, reading, "cannot hold the metadata 'headers'"},
		{"a INT, `offset` BIGINT METADATA", nil, writing, "VIRTUAL"},
	} {
		_, err := try(t, open(t, b.table("t ("+c.columns+")", c.options)), "EXPLAIN "+c.sql)
		require.ErrorContains(t, err, c.fault)
		require.ErrorIs(t, err, diag.ErrInvalid)
	}
}
