package modeltest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/timeattr"
)

// openExpiring returns an engine that keeps state for ten seconds, its clock, and the sink of its connector 'model'.
func openExpiring(t *testing.T, miniBatch string) (*freshet.Engine, *timeattr.ManualClock, *relMirror) {
	t.Helper()
	clock, mirror := timeattr.NewManualClock(time.Unix(0, 0)), &relMirror{encoding: changelog.Retract, stated: changelog.Retract}
	engine, err := freshet.Open(
		freshet.WithClock(clock), freshet.Set("table.exec.state.ttl", "10 s"), freshet.Set("table.exec.mini-batch.enabled", miniBatch),
		freshet.WithConnectors(connectors.Connector{Name: "model", NewSink: func(connectors.Table) (connectors.Sink, error) { return mirror, nil }}))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	return engine, clock, mirror
}

// TestRelationalTimeToLive writes a row to a table every six seconds, and keeps state for ten.
func TestRelationalTimeToLive(t *testing.T) {
	const top = "SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY %s) AS place FROM a) WHERE place <= %d"
	for _, c := range []struct {
		name, sql string
		writes    string // each is a table, k and v, or --- for a pause
		want      []relRow
	}{
		{"a quiet group starts again", "SELECT k, SUM(v) FROM a GROUP BY k", "a11 a12 --- a14", []relRow{{1, 3}, {1, 4}}},
		{"an unchanged group renews later state", "SELECT k, COUNT(*) FROM (SELECT DISTINCT k, v FROM a) GROUP BY k", "a11 a11 a11 a12", []relRow{{1, 2}}},
		{"a join forgets old rows", "SELECT a.v, b.v FROM a JOIN b USING (k)", "a11 b12 b13", []relRow{{1, 2}}},
		{"a partner that comes again stays", "SELECT k, v FROM a WHERE k IN (SELECT k FROM b)", "b11 b11 b11 a15", []relRow{{1, 5}}},
		{"the first row is forgotten", fmt.Sprintf(top, "p", 1), "a11 a12 --- a13", []relRow{{1, 1}, {1, 3}}},
		{"the best row is forgotten", fmt.Sprintf(top, "v", 1), "a11 a12 --- a13", []relRow{{1, 1}, {1, 3}}},
		{"the leaders are forgotten", fmt.Sprintf(top, "v", 2), "a11 a12 a13 --- a14", []relRow{{1, 1}, {1, 2}, {1, 4}}},
		{"an equal last row renews later state", "SELECT v, COUNT(*) FROM (" + fmt.Sprintf(top, "p DESC", 1) + ") GROUP BY v", "a11 a11 a11 a21", []relRow{{1, 2}}},
	} {
		for _, miniBatch := range []string{"false", "true"} {
			t.Run(c.name+"/"+miniBatch, func(t *testing.T) {
				ctx := t.Context()
				engine, clock, mirror := openExpiring(t, miniBatch)
				require.NoError(t, engine.Exec(ctx, `CREATE TABLE a (k INT, v INT, p AS PROCTIME()); CREATE TABLE b (k INT, v INT);
					CREATE TABLE mirror (x BIGINT, y BIGINT) WITH ('connector' = 'model')`))
				job, err := engine.Submit(ctx, "job", "INSERT INTO mirror "+c.sql)
				require.NoError(t, err)
				for _, write := range strings.Fields(c.writes + " ---") {
					if write != "---" {
						writer, err := freshet.NewWriter[changelog.Row](engine, write[:1])
						require.NoError(t, err)
						require.NoError(t, writer.Insert(ctx, changelog.Row{int(write[1] - '0'), int(write[2] - '0')}))
					}
					require.NoError(t, engine.Flush(ctx))
					clock.Advance(6 * time.Second)
					require.NoError(t, engine.Flush(ctx))
				}
				assert.Empty(t, mirror.faults)
				assert.Equal(t, c.want, mirror.table())
				assert.Zero(t, relStateSize(job))
			})
		}
	}
}
