package kafka_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

func TestStartupAndBoundedModes(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 3)
	for partition, name := range []string{"a", "b"} {
		records := values(int32(partition), name+"0", name+"1", name+"2")
		for i, r := range records {
			r.Timestamp = time.UnixMilli(int64(1000 * (i + 1)))
		}
		b.send(records...)
	}
	var offsets kadm.Offsets
	offsets.AddOffset("in", 0, 2, -1)
	require.NoError(t, kadm.NewClient(b.client()).CommitAllOffsets(t.Context(), "g", offsets))

	const start, end, group, reset = "scan.startup.mode", "scan.bounded.mode", "properties.group.id", "properties.auto.offset.reset"
	for _, c := range []struct {
		options pairs
		want    string
	}{
		{nil, "[a0 a1 a2 b0 b1 b2]"},
		{pairs{start, "latest-offset"}, "[]"},
		{pairs{start, "timestamp", "scan.startup.timestamp-millis", "2000"}, "[a1 a2 b1 b2]"},
		{pairs{start, "timestamp", "scan.startup.timestamp-millis", "3001"}, "[]"},
		{pairs{start, "specific-offsets", "scan.startup.specific-offsets", "partition:1,offset:2"}, "[a0 a1 a2 b2]"},
		{pairs{start, "specific-offsets", "scan.startup.specific-offsets", "partition:1,offset:2", group, "g"}, "[a2 b2]"},
		{pairs{start, "-", group, "g", reset, "earliest"}, "[a2 b0 b1 b2]"},
		{pairs{start, "-", group, "g", reset, "latest"}, "[a2]"},
		{pairs{start, "-", group, "new", reset, "earliest"}, "[a0 a1 a2 b0 b1 b2]"},
		{pairs{end, "timestamp", "scan.bounded.timestamp-millis", "2000"}, "[a0 b0]"},
		{pairs{end, "specific-offsets", "scan.bounded.specific-offsets", "partition:0,offset:1; partition:1,offset:2"}, "[a0 b0 b1]"},
		{pairs{end, "group-offsets", group, "g"}, "[a0 a1]"},
	} {
		r := read(t, b.source(c.options), "")
		assert.Equal(t, c.want, fmt.Sprint(r.rest()), c.options)
		require.NoError(t, r.err, c.options)
	}
	for fault, options := range map[string]pairs{
		`the group "g" has no offset for topic "in", partition 1`: {start, "-", group, "g"},
		`topic "in", partition 7, which does not exist`:           {start, "specific-offsets", "scan.startup.specific-offsets", "partition:7,offset:0"},
		`the topic "other" does not exist`:                        {"topic", "in;other"},
	} {
		r := read(t, b.source(options), "")
		assert.Empty(t, r.rest())
		require.ErrorContains(t, r.err, fault)
		require.NotErrorIs(t, r.err, connectors.ErrTransient)
	}
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	client := b.client(kgo.TransactionalID("other"))
	for _, word := range []string{"committed", "aborted", "open"} {
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), values(0, word)...).FirstErr())
		if word != "open" {
			require.NoError(t, client.EndTransaction(t.Context(), word == "committed"))
		}
	}
	assert.Equal(t, []string{"committed"}, read(t, b.source(), "").rest())
	assert.Equal(t, []string{"aborted", "committed", "open"}, read(t, b.source(pairs{"properties.isolation.level", "read_uncommitted"}), "").rest())

	r := read(t, b.source(endless, pairs{"scan.startup.mode", "latest-offset"}), "")
	r.expect(caughtUp)
	require.NoError(t, client.EndTransaction(t.Context(), kgo.TryCommit))
	r.expect("open")
}

func TestReadingResumesFromItsPosition(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 2)
	b.send(values(0, "old")...)
	source := b.source(endless, pairs{"scan.startup.mode", "latest-offset"})
	r := read(t, source, "")
	r.expect(caughtUp)
	r.stop()
	require.Equal(t, "offsets in/0@1 in/1@0", r.position)

	b.send(values(1, "a", "b")...)
	r = read(t, source, r.position)
	r.expect("a", "b", caughtUp)
	r.stop()
	require.Equal(t, "offsets in/0@1 in/1@2", r.position)

	// A bound stays where it first was, and a topic that the table no longer names keeps its place.
	r = read(t, b.source(), "offsets gone/0@3<9 in/1@0<1 in/0@1<1")
	assert.Equal(t, []string{"a"}, r.rest())
	require.NoError(t, r.err)
	assert.Equal(t, "offsets gone/0@3<9 in/1@1<1 in/0@1<1", r.position)

	r = read(t, source, "binlog.000001:4")
	r.rest()
	require.ErrorIs(t, r.err, diag.ErrIncompatible)
}

func TestExpiredRecordsAreNotSkippedInSilence(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a", "b", "c")...)
	// The records expire between the look at the log and the first fetch.
	b.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.DropControl()
		b.SleepControl(func() { assert.NoError(t, b.DeleteRecords("in", 0, 2)) })
		return nil, nil, false
	})
	r := read(t, b.source(endless), "")
	assert.Empty(t, r.rest())
	require.ErrorIs(t, r.err, kerr.OffsetOutOfRange)

	r = read(t, b.source(endless), r.position)
	assert.Empty(t, r.rest())
	require.ErrorContains(t, r.err, `topic "in", partition 0: cannot read from offset 0, because the log now runs from 2 to 3`)
	require.NotErrorIs(t, r.err, connectors.ErrTransient)

	read(t, b.source(endless, pairs{"properties.auto.offset.reset", "earliest"}), r.position).expect("c", caughtUp)
}

func TestNewPartitionsAndTopicsAreReadFromTheirStart(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	source := b.source(endless, pairs{"topic", "-", "topic-pattern", "i.", "scan.startup.mode", "latest-offset", "scan.topic-partition-discovery.interval", "20 ms"})
	r := read(t, source, "")
	r.expect(caughtUp)

	_, err := kadm.NewClient(b.client()).CreatePartitions(t.Context(), 1, "in")
	require.NoError(t, err)
	b.send(values(1, "partition")...)
	r.expect("partition")
	for _, topic := range []string{"idle", "if"} {
		require.NoError(t, b.CreateTopic(topic, 1, nil))
		b.send(&kgo.Record{Topic: topic, Value: []byte(topic)})
	}
	r.expect("if")
	r.stop()
	require.Equal(t, "offsets in/0@0 in/1@1 if/0@1", r.position)

	require.NoError(t, b.CreateTopic("id", 1, nil))
	b.send(&kgo.Record{Topic: "id", Value: []byte("meanwhile")})
	read(t, source, r.position).expect("meanwhile", caughtUp)
}

func TestSourceOutlivesItsConnections(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a")...)
	r := read(t, b.source(endless), "")
	r.expect("a", caughtUp)
	b.setAway(false)
	b.send(values(0, "b")...)
	r.expect("b")
}

func TestSourceReportsABrokerThatStaysAway(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a")...)
	r := read(t, b.source(endless, pairs{"properties.default.api.timeout.ms", "1000"}), "")
	r.expect("a", caughtUp)
	b.setAway(true)
	assert.Empty(t, r.rest())
	require.ErrorIs(t, r.err, connectors.ErrTransient)

	b.setAway(false)
	b.send(values(0, "b")...)
	read(t, b.source(endless), r.position).expect("b", caughtUp)
}

func TestConfirmedOffsetsGoToTheGroup(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a", "b", "c")...)
	commits := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Observe: true, Count: -1})
	source := b.source(endless, pairs{"properties.group.id", "g", "properties.enable.auto.commit", "true"})
	r := read(t, source, "")
	r.expect("a", "b", "c", caughtUp)
	source.(connectors.Confirmer).Confirm("offsets in/0@1")
	require.NoError(t, commits.Wait(t.Context(), 1))
	source.(connectors.Confirmer).Confirm("offsets in/0@2")
	r.stop()
	assert.Equal(t, []string{"c"}, read(t, b.source(pairs{"scan.startup.mode", "-", "properties.group.id", "g"}), "").rest())
}

func TestABacklogKeepsItsOrderUpToABadRecord(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	var words []string
	for i := range 8000 {
		words = append(words, fmt.Sprint(i))
	}
	words[5000] = "a,b"
	b.send(values(0, words...)...)
	r := read(t, b.source(), "")
	r.expect(words[:5000]...)
	assert.Empty(t, r.rest())
	require.ErrorContains(t, r.err, "offset 5000")

	r = read(t, b.source(pairs{"scan.bounded.mode", "specific-offsets", "scan.bounded.specific-offsets", "partition:0,offset:3072"}), "")
	r.expect(words[:3072]...)
	assert.Empty(t, r.rest())
	require.NoError(t, r.err)
}

func TestBadRecordIsNamedAndNotPassed(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a", "b,c", "d")...)
	const fault = `topic "in", partition 0, offset 1: in the value: want 1 fields, not 2: "b,c"`
	r := read(t, b.source(), "")
	assert.Equal(t, []string{"a"}, r.rest())
	require.EqualError(t, r.err, fault)
	assert.Equal(t, "offsets in/0@1<3", r.position)

	read(t, b.source(pairs{"csv.ignore-parse-errors", "true"}), "").expect(fault, "a", "d", caughtUp)
}
