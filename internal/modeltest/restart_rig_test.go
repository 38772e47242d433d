package modeltest

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/timeattr"
)

const restartTables = `
CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND);
CREATE TABLE items (id BIGINT, k BIGINT, v BIGINT, s STRING, ts TIMESTAMP(3), pt AS PROCTIME(), PRIMARY KEY (id) NOT ENFORCED);
CREATE TABLE seconds (k BIGINT, n BIGINT) WITH ('connector' = 'seconds');
CREATE VIEW punctual AS SELECT * FROM events WHERE COALESCE(ts > CURRENT_WATERMARK(ts), TRUE);
CREATE VIEW recent AS SELECT * FROM items WHERE ts > LOCALTIMESTAMP - INTERVAL '4' SECOND AND ts <= LOCALTIMESTAMP;
CREATE TABLE latest (k BIGINT, id BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'tally');`

// restartRig runs some jobs in one engine after another. The sinks and the clock outlast the engines.
type restartRig struct {
	t      *testing.T
	dir    string // empty for no checkpoints
	clock  *timeattr.ManualClock
	sinks  map[string]*tally
	engine *freshet.Engine
}

func newRestartRig(t *testing.T, dir string) *restartRig {
	r := &restartRig{t: t, dir: dir, clock: timeattr.NewManualClock(time.Unix(0, 0)), sinks: map[string]*tally{}}
	t.Cleanup(r.close)
	return r
}

func (r *restartRig) close() {
	if r.engine != nil {
		require.NoError(r.t, r.engine.Close())
	}
}

// start opens a new engine, and submits the statements under their names.
func (r *restartRig) start(jobs map[string]string, options ...freshet.Option) error {
	r.close()
	sink := connectors.Connector{Name: "tally", NewSink: func(table connectors.Table) (connectors.Sink, error) {
		if r.sinks[table.Name] == nil {
			r.sinks[table.Name] = &tally{keyed: table.PrimaryKey != nil, rows: map[string]int{}, shown: map[string]string{}}
		}
		return r.sinks[table.Name], nil
	}}
	service := connectors.Connector{Name: "seconds", NewSource: func(table connectors.Table) (connectors.Source, error) {
		return connectors.LookupOnly{LookupSource: seconds{table: table, clock: r.clock}}, nil
	}}
	options = append([]freshet.Option{
		freshet.WithLogger(nil), freshet.WithClock(r.clock), freshet.WithConnectors(sink, service), freshet.Set("table.local-time-zone", "UTC"),
	}, options...)
	if r.dir != "" {
		options = append(options, freshet.Set("execution.checkpointing.dir", r.dir))
	}
	var err error
	r.engine, err = freshet.Open(options...)
	require.NoError(r.t, err)
	require.NoError(r.t, r.engine.Exec(r.t.Context(), restartTables))
	for name, sql := range jobs {
		_, err := r.engine.Submit(r.t.Context(), name, sql)
		require.NoError(r.t, err, sql)
	}
	return r.engine.Start(r.t.Context())
}

// into returns a statement that sends the changes of a query to the sink of that name.
func into(name, query string) string {
	return fmt.Sprintf("CREATE TABLE %s WITH ('connector' = 'tally') AS %s", name, query)
}

func (r *restartRig) write(table string, changes ...changelog.Change[changelog.Row]) {
	writer, err := freshet.NewWriter[changelog.Row](r.engine, table)
	require.NoError(r.t, err)
	require.NoError(r.t, writer.Apply(r.t.Context(), changes...))
	r.flush()
}

func (r *restartRig) end(table string) {
	writer, err := freshet.NewWriter[changelog.Row](r.engine, table)
	require.NoError(r.t, err)
	require.NoError(r.t, writer.EndOfInput())
	r.flush()
}

func (r *restartRig) flush() { require.NoError(r.t, r.engine.Flush(r.t.Context())) }

func (r *restartRig) checkpoint() { require.NoError(r.t, r.engine.Checkpoint(r.t.Context())) }

// tally is a sink that sums its changes, so that one which is lost or repeated shows. With a key, that is its first column.
type tally struct {
	keyed bool
	mu    sync.Mutex
	rows  map[string]int
	shown map[string]string // by key
}

func (s *tally) Mode() changelog.Mode {
	if s.keyed {
		return changelog.Upsert
	}
	return changelog.Retract
}

func (s *tally) Open(context.Context) (connectors.Writer, error) { return s, nil }

func (s *tally) Write(batch connectors.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range batch.Len() {
		row, key := fmt.Sprint(batch.Row(i)), fmt.Sprint(batch.Row(i)[0])
		if old, ok := s.shown[key]; ok {
			s.count(old, -1)
			delete(s.shown, key)
		}
		switch retracts := batch.Kind(i).Retracts(); {
		case !retracts:
			if s.count(row, 1); s.keyed {
				s.shown[key] = row
			}
		case !s.keyed:
			s.count(row, -1)
		}
	}
	return nil
}

func (s *tally) count(row string, by int) {
	if s.rows[row] += by; s.rows[row] == 0 {
		delete(s.rows, row)
	}
}

func (s *tally) table() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.rows)
}

func (*tally) Flush() error { return nil }

func (*tally) Commit() error { return nil }

func (*tally) Close() error { return nil }

// seconds answers a lookup with up to two rows that tell the time, so asking again would not find them.
type seconds struct {
	table connectors.Table
	clock timeattr.Clock
}

func (s seconds) OpenLookup(context.Context, []int, []int) (connectors.Lookup, error) { return s, nil }

func (s seconds) Find(keys connectors.Batch) (connectors.Batch, error) {
	found, now := s.table.NewBatch([]int{0, 1}), s.clock.Now().Unix()
	for i := range keys.Len() {
		for n := range now % 3 {
			if err := found.Append(changelog.Insert, keys.Row(i)[0], now+n); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func (seconds) Close() error { return nil }
