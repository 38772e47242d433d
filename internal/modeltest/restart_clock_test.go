package modeltest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
)

// hastyClock moves on each time that it is read, so no two instances see the same time. It wakes no one.
type hastyClock struct{ millis, stride atomic.Int64 }

func (c *hastyClock) Now() time.Time { return time.UnixMilli(c.millis.Add(c.stride.Load())) }

func (*hastyClock) At(time.Time, func()) (stop func()) { return func() {} }

// exact is a [tally] that shows only what checkpoints have covered.
type exact struct {
	tally
	written  []connectors.Batch
	prepared sync.Map // of batches, by number
}

func (s *exact) OpenTwoPhase(_ context.Context, recovery connectors.Recovery) (_ connectors.TwoPhaseWriter, err error) {
	s.written = nil
	for _, pending := range recovery.Pending {
		err = errors.Join(err, s.Publish(pending))
	}
	return s, err
}

func (s *exact) Write(batch connectors.Batch) error {
	s.written = append(s.written, batch)
	return nil
}

func (s *exact) Prepare(number int64, _ bool) ([]byte, error) {
	s.prepared.Store(number, s.written)
	s.written = nil
	return []byte("prepared"), nil
}

func (s *exact) Publish(transaction connectors.Transaction) (err error) {
	if batches, ok := s.prepared.LoadAndDelete(transaction.Number); ok {
		for _, batch := range batches.([]connectors.Batch) {
			err = errors.Join(err, s.tally.Write(batch))
		}
	}
	return err
}

func TestInstancesThatHadClosedDifferentWindowsComeTogether(t *testing.T) {
	const keys, steps = 20, 60
	for _, function := range []string{"HOP", "CUMULATE"} {
		t.Run(function, func(t *testing.T) {
			jobs := map[string]string{"job": fmt.Sprintf("CREATE TABLE result WITH ('connector' = 'exact') AS SELECT k, window_end, COUNT(*) AS n, COUNT(DISTINCT id) AS ids "+
				"FROM %s(TABLE events, DESCRIPTOR(pt), INTERVAL '1' SECOND, INTERVAL '%d' SECOND) GROUP BY k, window_start, window_end", function, steps)}
			r, clock := newRestartRig(t, t.TempDir()), &hastyClock{}
			sink := &exact{tally: tally{rows: map[string]int{}}}
			connector := freshet.WithConnectors(connectors.Connector{Name: "exact", NewSink: func(connectors.Table) (connectors.Sink, error) { return sink, nil }})
			start := func(parallelism int) {
				require.NoError(t, r.start(jobs, connector, freshet.WithClock(clock), freshet.Set("parallelism.default", strconv.Itoa(parallelism))))
			}
			start(4)
			for second := range int64(2) {
				clock.millis.Store(1000 * second)
				for k := range int64(keys) {
					r.write("events", restartRow(second, k, 0, ""))
				}
			}
			for _, parallelism := range []int{3, 2, 1} {
				clock.stride.Store(500)
				r.checkpoint()
				clock.stride.Store(0)
				clock.millis.Add(-3000) // and it is set back
				start(parallelism)
			}
			clock.millis.Add(2000 * steps)
			require.NoError(t, r.engine.Shutdown(t.Context()))

			want := map[string]int{}
			for k := range keys {
				for end := int64(1); end <= steps || end == steps+1 && function == "HOP"; end++ {
					n := 2
					if end == 1 || end > steps {
						n = 1
					}
					want[fmt.Sprint([]any{k, time.Unix(end, 0).UTC(), n, n})]++
				}
			}
			require.Equal(t, want, sink.table())
		})
	}
}
