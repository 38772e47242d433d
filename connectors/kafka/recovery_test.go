package kafka_test

import (
	"bytes"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func TestViewIsReadyOnceItHasTheBacklog(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 3)
	b.send(slices.Concat(values(0, slices.Repeat([]string{"a"}, 3000)...), values(2, "a"))...)
	engine := open(t, b.table("t (word STRING)", endless)+"CREATE MATERIALIZED VIEW counts AS SELECT word, COUNT(*) AS n FROM t GROUP BY word")
	view, err := freshet.OpenView[changelog.Row](engine, "counts")
	require.NoError(t, err)
	require.NoError(t, view.Ready(t.Context()))
	row, _, err := view.Get("a")
	require.NoError(t, err)
	assert.Equal(t, changelog.Row{"a", int64(3001)}, row)
}

func TestOnlyCheckpointsMoveTheGroup(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.send(values(0, "a", "b")...)
	commits := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Observe: true, Count: -1})
	group := pairs{"properties.group.id", "g", "scan.startup.mode", "-", "properties.auto.offset.reset", "earliest"}
	bounded := b.table("t (word STRING)", group)
	assert.Len(t, query(t, bounded, "SELECT * FROM t"), 2)
	assert.Zero(t, commits.Hits())

	engine := open(t, b.table("t (word STRING)", group, endless)+"CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS n FROM t",
		freshet.Set("execution.checkpointing.dir", t.TempDir()))
	require.NoError(t, engine.Start(t.Context()))
	view, err := freshet.OpenView[changelog.Row](engine, "v")
	require.NoError(t, err)
	require.NoError(t, view.Ready(t.Context()))
	require.NoError(t, engine.Checkpoint(t.Context()))
	require.NoError(t, engine.Close())
	assert.Empty(t, query(t, bounded, "SELECT * FROM t"))
}

func TestJobRidesOutABrokerThatIsAwayForAWhile(t *testing.T) {
	t.Parallel()
	for name, guarantee := range map[string]pairs{"at-least-once": nil, "exactly-once": exactlyOnce} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, 1)
			b.send(values(0, "1", "2", "3")...)
			// The broker goes away as it takes the first records, and stays so until the engine has had to retry.
			b.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				if guarantee == nil || request.(*kmsg.ProduceRequest).TransactionID != nil {
					b.DropControl()
					b.setAway(true)
				}
				return nil, nil, false
			})
			var retries atomic.Int32
			log := slog.New(slog.NewTextHandler(writerFunc(func(line []byte) {
				if bytes.Contains(line, []byte("try again")) && retries.Add(1) == 1 {
					b.setAway(false)
				}
			}), nil))
			hasty := pairs{"properties.delivery.timeout.ms", "300", "properties.transaction.timeout.ms", "1000"}
			engine := open(t, b.table("i (n INT)")+b.table("o (n INT)", toOut, hasty, guarantee),
				freshet.Set("execution.checkpointing.dir", t.TempDir()), freshet.WithLogger(log))
			job, err := engine.Submit(t.Context(), "copy", "INSERT INTO o SELECT * FROM i")
			require.NoError(t, err)
			require.NoError(t, engine.Start(t.Context()))
			require.NoError(t, job.Wait(t.Context()))
			assert.Positive(t, retries.Load())
			assert.Equal(t, []string{"1", "2", "3"}, b.shown())
		})
	}
}

func TestQueryFailsWhenTheBrokerStaysAway(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.setAway(true)
	engine := open(t, b.table("t (n INT)", pairs{"properties.default.api.timeout.ms", "100"}), freshet.Set("freshet.retry.timeout", "10 ms"))
	_, err := try(t, engine, "SELECT * FROM t")
	require.ErrorContains(t, err, "freshet.retry.timeout")
	require.ErrorContains(t, err, "finding the partitions")
}

type writerFunc func([]byte)

func (f writerFunc) Write(text []byte) (int, error) {
	f(text)
	return len(text), nil
}
