package kafka_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/kafka"
	"github.com/freshet-sql/freshet/internal/diag"
)

var exactlyOnce = pairs{"sink.delivery-guarantee", "exactly-once", "sink.transactional-id-prefix", "job"}

func (b *broker) sink(changes ...pairs) connectors.Sink {
	b.t.Helper()
	table := b.words(append([]pairs{toOut, {"format", "raw"}}, changes...)...)
	sink, err := kafka.Connector().NewSink(table)
	require.NoError(b.t, err)
	require.NoError(b.t, table.Options.Err())
	return sink
}

func (b *broker) writer(changes ...pairs) connectors.Writer {
	b.t.Helper()
	w, err := b.sink(changes...).Open(b.t.Context())
	require.NoError(b.t, err)
	b.t.Cleanup(func() { require.NoError(b.t, w.Close()) })
	return w
}

func (b *broker) batch(words ...any) connectors.Batch {
	batch := b.words().NewBatch([]int{0})
	for _, word := range words {
		require.NoError(b.t, batch.Append(changelog.Insert, word))
	}
	return batch
}

func TestKeysArePlacedAsJavaPlacesThem(t *testing.T) {
	t.Parallel()
	// Kafka's own tests give the murmur2 hashes -973932308 for "21", -790332482 for "foobar" and 479470107 for "abc".
	for partitioner, want := range map[string]map[string]int32{
		"default": {"21": (-973932308 & 0x7fffffff) % 7, "foobar": (-790332482 & 0x7fffffff) % 7, "abc": 479470107 % 7},
		"fixed":   {"21": 0, "foobar": 0, "abc": 0},
	} {
		b := newBroker(t, 7)
		w := b.writer(pairs{"key.format", "raw", "key.fields", "word", "sink.partitioner", partitioner, "properties.compression.type", "zstd"})
		require.NoError(t, w.Write(b.batch("21", "foobar", "abc")))
		require.NoError(t, w.Commit())
		got := map[string]int32{}
		for _, r := range b.committed() {
			got[string(r.Key)] = r.Partition
		}
		assert.Equal(t, want, got)
	}
}

func TestSinkReportsABrokerThatStaysAwayAndLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	w := b.writer(pairs{"properties.delivery.timeout.ms", "100", "properties.buffer.memory", "1"})
	require.NoError(t, w.Write(b.batch("a")))
	require.NoError(t, persist(w.Flush))
	b.setAway(true)
	require.NoError(t, w.Write(b.batch("b")))
	require.ErrorIs(t, w.Flush(), connectors.ErrTransient)
	err := w.Write(b.batch("c"))
	require.ErrorIs(t, err, connectors.ErrTransient)
	require.ErrorContains(t, err, "did not answer within 100ms ('properties.delivery.timeout.ms')")

	b.setAway(false)
	require.NoError(t, persist(func() error { return w.Write(b.batch("c")) }))
	require.NoError(t, persist(w.Commit))
	assert.Equal(t, []string{"a", "b", "c"}, b.shown())
}

func TestManyBatchesArriveWholeAndInOrder(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	w := b.writer(pairs{"properties.buffer.memory", "8000"})
	var want []string
	for range 10 {
		var words []any
		for range 700 {
			want = append(want, strconv.Itoa(len(want)))
			words = append(words, want[len(want)-1])
		}
		require.NoError(t, w.Write(b.batch(words...)))
	}
	require.NoError(t, w.Commit())
	assert.Equal(t, want, b.shown())
}

func TestRecordsThatKafkaRefusesFailTheSink(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	w := b.writer(pairs{"properties.max.request.size", "1000"})
	require.NoError(t, w.Write(b.batch(strings.Repeat("x", 1000))))
	require.ErrorIs(t, w.Flush(), diag.ErrLimit)
	require.ErrorIs(t, w.Commit(), diag.ErrLimit)

	w = b.writer(pairs{"topic", "other"})
	require.NoError(t, w.Write(b.batch("a")))
	require.EqualError(t, w.Flush(), `the topic "other" does not exist`)
}

func TestExactlyOnceNeedsCheckpoints(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	err := open(t, b.table("o (a INT)", toOut, exactlyOnce)).Exec(t.Context(), "INSERT INTO o VALUES (1)")
	require.ErrorContains(t, err, "exactly-once delivery needs checkpoints")
	assert.Empty(t, b.shown())
}

func (b *broker) tryTwoPhase(recovery connectors.Recovery, changes ...pairs) (connectors.TwoPhaseWriter, error) {
	recovery.ID = "id"
	w, err := b.sink(append(changes, exactlyOnce)...).(connectors.TwoPhaseSink).OpenTwoPhase(b.t.Context(), recovery)
	if err == nil {
		b.t.Cleanup(func() { require.NoError(b.t, w.Close()) })
	}
	return w, err
}

func (b *broker) twoPhase(recovery connectors.Recovery, changes ...pairs) connectors.TwoPhaseWriter {
	b.t.Helper()
	w, err := b.tryTwoPhase(recovery, changes...)
	require.NoError(b.t, err)
	return w
}

func (b *broker) prepare(w connectors.TwoPhaseWriter, number int64, words ...any) connectors.Transaction {
	b.t.Helper()
	require.NoError(b.t, w.Write(b.batch(words...)))
	data, err := w.Prepare(number, false)
	require.NoError(b.t, err)
	return connectors.Transaction{Number: number, Data: data}
}

// protocols runs a test against Kafka's newest transaction protocol, and the one from before Kafka 4.
func protocols(t *testing.T, test func(*testing.T, *broker)) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"newest": kversion.Stable(), "3.5": kversion.V3_5_0()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBroker(t, 1, kfake.MaxVersions(versions)))
		})
	}
}

func TestRecoveryPublishesEachTransactionOnce(t *testing.T) {
	protocols(t, func(t *testing.T, b *broker) {
		first := b.twoPhase(connectors.Recovery{})
		pending := []connectors.Transaction{b.prepare(first, 1, "a", nil, ""), b.prepare(first, 3, "b"), b.prepare(first, 4, "c")}
		assert.Nil(t, b.prepare(first, 5).Data)
		assert.Empty(t, b.shown())
		require.NoError(t, first.Publish(pending[0]))
		// The second transaction is left open, with all of its records sent.
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.TransactionalIDAuthorizationFailed})
		require.ErrorIs(t, first.Publish(pending[1]), kerr.TransactionalIDAuthorizationFailed)
		assert.Equal(t, []string{"a", "nil", ""}, b.shown())

		for range 2 {
			b.twoPhase(connectors.Recovery{Resumed: true, Last: 5, Pending: pending})
			assert.Equal(t, []string{"a", "nil", "", "b", "c"}, b.shown())
		}
		_, err := b.tryTwoPhase(connectors.Recovery{Resumed: true, Last: 3, Pending: pending[:2]})
		require.ErrorIs(t, err, diag.ErrIncompatible)

		// A job that starts afresh may use the same numbers again.
		fresh := b.twoPhase(connectors.Recovery{})
		b.twoPhase(connectors.Recovery{Resumed: true, Last: 1, Pending: []connectors.Transaction{b.prepare(fresh, 1, "d")}})
		assert.Equal(t, []string{"a", "nil", "", "b", "c", "d"}, b.shown())
	})
}

func TestAnOlderCopyOfTheJobIsFenced(t *testing.T) {
	protocols(t, func(t *testing.T, b *broker) {
		older := b.twoPhase(connectors.Recovery{})
		transaction := b.prepare(older, 1, "a")
		b.twoPhase(connectors.Recovery{Resumed: true, Last: 1, Pending: []connectors.Transaction{transaction}})
		err := older.Publish(transaction)
		require.ErrorContains(t, err, `the transactional id "job-id" has been taken over`)
		require.NotErrorIs(t, err, connectors.ErrTransient)
		assert.Equal(t, []string{"a"}, b.shown())
	})
}

func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	protocols(t, func(t *testing.T, b *broker) {
		w := b.twoPhase(connectors.Recovery{}, pairs{"properties.transaction.timeout.ms", "1000"})
		transaction := b.prepare(w, 1, "a")
		b.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			b.DropControl()
			b.setAway(true)
			return nil, nil, false
		})
		require.ErrorIs(t, w.Publish(transaction), connectors.ErrTransient)
		b.setAway(false)
		assert.Equal(t, []string{"a"}, b.shown())
		require.NoError(t, w.Publish(transaction))
		assert.Equal(t, []string{"a"}, b.shown())
	})
}

func TestExactlyOnceGuards(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	_, err := b.tryTwoPhase(connectors.Recovery{}, pairs{"sink.progress-topic", "in"})
	require.ErrorContains(t, err, `its cleanup.policy is "delete"`)
	_, err = b.tryTwoPhase(connectors.Recovery{}, pairs{"properties.transaction.timeout.ms", "3600000"})
	require.ErrorContains(t, err, "transaction.max.timeout.ms")

	w := b.twoPhase(connectors.Recovery{}, pairs{"sink.max-transaction-size", "100 b"})
	require.ErrorIs(t, w.Write(b.batch("lost", strings.Repeat("x", 100))), diag.ErrLimit)
	transaction := b.prepare(w, 1, "a")
	require.ErrorIs(t, w.Publish(connectors.Transaction{Number: 1, Data: transaction.Data[:len(transaction.Data)-1]}), diag.ErrCorrupt)
	require.NoError(t, w.Publish(transaction))
	require.NoError(t, w.Publish(b.prepare(w, 2, "b")))

	b.Compact()
	b.twoPhase(connectors.Recovery{Resumed: true, Last: 2, Pending: []connectors.Transaction{transaction}})
	assert.Equal(t, []string{"a", "b"}, b.shown())
}
