package freshet_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func TestPartitionIsNotIdleWhileTheQueryHoldsItUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var released atomic.Bool
		source := scripted{mode: changelog.Append, read: func(ctx context.Context, out scriptedOutput) (err error) {
			out.Partition(1)
			out.Partition(0)
			for err == nil && !released.Load() {
				err = out.emit(changelog.Insert, second(35))
			}
			out.Partition(1)
			err = errors.Join(err, out.emit(changelog.Insert, second(2)), out.emit(changelog.Insert, second(12)))
			<-ctx.Done()
			return err
		}}
		gate := make(chan struct{})
		engine := open(t, events+` WITH ('connector' = 'source', 'scan.watermark.idle-timeout' = '1 min')`, source.named("source"))
		require.NoError(t, freshet.RegisterScalar(engine, "stall", func(time.Time) int {
			<-gate
			return 1
		}, freshet.Deterministic()))
		counts := follow(t, engine, `SELECT SECOND(window_start), SUM(stall(ts))
			FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`)
		synctest.Wait()
		time.Sleep(time.Hour) // on the test's own clock
		released.Store(true)
		close(gate)
		synctest.Wait()
		counts.expect("+I [0 1]")
	})
}
