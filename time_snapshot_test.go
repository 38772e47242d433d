package freshet_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// slowSnapshot is a source whose rows come at once, though its snapshot lasts until it is told to end.
type slowSnapshot struct{ scripted }

func (slowSnapshot) Backlog() connectors.Backlog { return connectors.Snapshot }

func withSlowSnapshot(end <-chan struct{}, seconds ...int) freshet.Option {
	read := func(ctx context.Context, out scriptedOutput) (err error) {
		for _, n := range seconds {
			err = errors.Join(err, out.emit(changelog.Insert, second(n)))
		}
		select {
		case <-end:
			err = errors.Join(err, out.EmitAt("log"))
			out.CaughtUp()
		case <-ctx.Done():
		}
		<-ctx.Done()
		return err
	}
	return freshet.WithConnectors(connectors.Connector{Name: "snapshot", NewSource: func(table connectors.Table) (connectors.Source, error) {
		return slowSnapshot{scripted{mode: changelog.Append, table: table, read: read}}, nil
	}})
}

func TestTimeStandsStillUntilASnapshotEnds(t *testing.T) {
	for _, option := range []string{"idle-timeout", "follow-clock-after"} {
		t.Run(option, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				end := make(chan struct{})
				engine, advance := openAtZero(t, events+` WITH ('connector' = 'snapshot', 'scan.watermark.`+option+`' = '10 s')`, withSlowSnapshot(end, 1, 35, 2))
				counts := follow(t, engine, countByTen)
				synctest.Wait()
				advance(time.Minute)
				counts.expect()
				close(end)
				synctest.Wait()
				counts.expect("+I [0 2]")
				if advance(10 * time.Second); option == "follow-clock-after" {
					counts.expect("+I [30 1]")
				}
				counts.expect()
			})
		})
	}
}

func TestTableFallsIdleAfterALongSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end := make(chan struct{})
		engine, advance := openAtZero(t, `
			CREATE TABLE busy (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
			CREATE TABLE quiet WITH ('connector' = 'snapshot', 'scan.watermark.idle-timeout' = '5 s') LIKE busy;
			CREATE VIEW events AS SELECT * FROM busy UNION ALL SELECT * FROM quiet`, withSlowSnapshot(end))
		counts := follow(t, engine, countByTen)
		synctest.Wait()
		require.NoError(t, writer(t, engine, "busy").Insert(t.Context(), row{second(1)}, row{second(12)}))
		advance(time.Minute)
		counts.expect()
		close(end)
		synctest.Wait()
		advance(4 * time.Second)
		counts.expect()
		advance(time.Second)
		counts.expect("+I [0 1]")
	})
}
