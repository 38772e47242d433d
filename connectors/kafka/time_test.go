package kafka_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

// windows is an engine with views of the topic "in": how many records it has, and how many in each closed window of ten seconds.
type windows struct {
	*freshet.Engine
	b *broker
}

func (b *broker) windows(more pairs, options ...freshet.Option) windows {
	t := b.t.(*testing.T)
	w := windows{open(t, b.table("t (x STRING, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts)", endless, more)+`
		CREATE MATERIALIZED VIEW seen AS SELECT COUNT(*) AS n FROM t;
		CREATE MATERIALIZED VIEW closed AS SELECT SECOND(window_start) AS s, COUNT(*) AS n
			FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`, options...), b}
	require.NoError(t, w.Start(t.Context()))
	return w
}

func (b *broker) sendAt(partition int32, seconds ...int64) {
	for _, second := range seconds {
		b.send(&kgo.Record{Topic: "in", Partition: partition, Value: []byte("x"), Timestamp: time.Unix(second, 0)})
	}
}

// expect waits until so many records have been read, and checks the closed windows.
func (w windows) expect(records int, want ...string) {
	t := w.b.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen, err := freshet.OpenView[int](w.Engine, "seen")
	require.NoError(t, err)
	require.NoError(t, seen.Ready(ctx))
	require.Eventually(t, func() bool {
		n, _, _ := seen.Get()
		return n == records
	}, time.Minute, time.Millisecond)
	require.NoError(t, w.Flush(ctx))
	closed, err := freshet.OpenView[changelog.Row](w.Engine, "closed")
	require.NoError(t, err)
	var got []string
	for row, err := range closed.Scan(freshet.Range{}) {
		require.NoError(t, err)
		got = append(got, fmt.Sprint(row))
	}
	assert.ElementsMatch(t, want, got)
}

func TestEmptyPartitionHoldsTimeBackUntilItIsIdle(t *testing.T) {
	t.Parallel()
	b, clock := newBroker(t, 2), timeattr.NewManualClock(time.Unix(0, 0))
	w := b.windows(pairs{"scan.watermark.idle-timeout", "1 min"}, freshet.WithClock(clock))
	w.expect(0)
	b.sendAt(0, 1, 15)
	w.expect(2)
	clock.Advance(time.Minute)
	w.expect(2, "[0 1]")
}

func TestNewPartitionHoldsTimeBackAcrossAnOutage(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	w := b.windows(pairs{"scan.topic-partition-discovery.interval", "20 ms"})
	b.sendAt(0, 1, 15)
	w.expect(2, "[0 1]")
	_, err := kadm.NewClient(b.client()).CreatePartitions(t.Context(), 1, "in")
	require.NoError(t, err)
	b.sendAt(1, 16)
	w.expect(3, "[0 1]")
	b.setAway(true)
	b.setAway(false)
	b.sendAt(0, 45)
	w.expect(4, "[0 1]")
	b.sendAt(1, 17, 21)
	w.expect(6, "[0 1]", "[10 3]")
}

func TestPartitionsResumeWithTheirOwnWatermarks(t *testing.T) {
	t.Parallel()
	b, checkpoints := newBroker(t, 2), freshet.Set("execution.checkpointing.dir", t.TempDir())
	b.sendAt(0, 1, 45)
	b.sendAt(1, 12)
	w := b.windows(nil, checkpoints)
	w.expect(3, "[0 1]")
	require.NoError(t, w.Checkpoint(t.Context()))
	require.NoError(t, w.Close())

	w = b.windows(nil, checkpoints)
	w.expect(3, "[0 1]")
	b.sendAt(1, 13, 25)
	w.expect(5, "[0 1]", "[10 2]")
}
