package soak

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/timeattr"
)

type row = changelog.Row

// A round is one second on the engine's clock. Its users are new and never come back,
// so only windows, times to live and deletes keep state from growing.
const (
	usersPerRound  = 50
	clicksPerRound = 4 * usersPerRound
	roundsPerUser  = 3 // until it is deleted
)

const tables = `
	CREATE TABLE clicks (name STRING, page INT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ('retention' = '2 s');
	CREATE TABLE users (name STRING PRIMARY KEY NOT ENFORCED, team INT);
	CREATE TABLE discard (name STRING, n BIGINT) WITH ('connector' = 'blackhole');
	CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000');
	CREATE TABLE pages (page INT, title STRING) WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'csv');
	CREATE MATERIALIZED VIEW recent AS SELECT name, COUNT(*) AS n FROM clicks WHERE ts > NOW() - INTERVAL '3' SECOND GROUP BY name;
	CREATE MATERIALIZED VIEW teams AS SELECT team, SUM(n) AS n, MAX(name) AS newest FROM recent JOIN users USING (name) GROUP BY team;
	CREATE MATERIALIZED VIEW leaders AS SELECT name, n FROM recent ORDER BY n DESC, name DESC LIMIT 5`

// lasting are the queries that run throughout.
var lasting = []string{
	`SELECT name, COUNT(DISTINCT page) FROM TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '2' SECOND) GROUP BY name, window_start, window_end`,
	`SELECT name, COUNT(*) FROM HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '3' SECOND) GROUP BY name, window_start, window_end`,
	`SELECT name, COUNT(*) FROM SESSION(TABLE clicks PARTITION BY name, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY name, window_start, window_end`,
	`SELECT a.name, b.page FROM clicks a JOIN clicks b ON a.name = b.name AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND`,
	`SELECT name, COUNT(*) OVER (PARTITION BY name ORDER BY ts RANGE INTERVAL '1' SECOND PRECEDING) FROM clicks`,
	`SELECT name, n FROM clicks MATCH_RECOGNIZE (PARTITION BY name ORDER BY ts MEASURES COUNT(up.page) AS n
		PATTERN (up+ down) WITHIN INTERVAL '2' SECOND DEFINE up AS page > 2, down AS page <= 2)`,
	// These forget by the time to live.
	`SELECT name, COUNT(DISTINCT page) FROM clicks GROUP BY name`,
	`SELECT name, team FROM clicks LEFT JOIN users USING (name)`,
	`SELECT name, page FROM clicks QUALIFY ROW_NUMBER() OVER (PARTITION BY name ORDER BY page DESC) <= 2`,
}

// service uses an engine as a long-lived program would.
type service struct {
	t             *testing.T
	engine        *freshet.Engine
	clock         *timeattr.ManualClock
	clicks, users *freshet.Writer[row]
	recent        *freshet.View[row]
	jobs          []*freshet.Job
	checkpoints   string
	rounds        int
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func newService(t *testing.T) *service {
	s := &service{t: t, clock: timeattr.NewManualClock(time.Unix(1_700_000_000, 0)), checkpoints: t.TempDir()}
	s.engine = must(freshet.Open(freshet.WithClock(s.clock), freshet.WithLogger(nil), freshet.WithCheckpoints(storage.Dir(s.checkpoints), 0),
		freshet.Set("parallelism.default", "2")))(t)
	t.Cleanup(func() { require.NoError(t, s.engine.Close()) })
	pages := filepath.Join(t.TempDir(), "pages.csv")
	require.NoError(t, os.WriteFile(pages, []byte("1,home\n2,cart\n"), 0o600))
	s.exec(fmt.Sprintf(tables, pages))
	for i, query := range lasting {
		s.jobs = append(s.jobs, s.submit(fmt.Sprint("lasting ", i), query))
	}
	require.NoError(t, s.engine.Start(t.Context()))
	s.clicks, s.users = must(freshet.NewWriter[row](s.engine, "clicks"))(t), must(freshet.NewWriter[row](s.engine, "users"))(t)
	s.recent = must(freshet.OpenView[row](s.engine, "recent"))(t)
	require.NoError(t, s.recent.Ready(t.Context()))
	return s
}

func (s *service) exec(sql string) {
	require.NoError(s.t, s.engine.Exec(s.t.Context(), sql))
}

func (s *service) submit(name, query string) *freshet.Job {
	return must(s.engine.Submit(s.t.Context(), name, "INSERT INTO discard "+query, freshet.Set("table.exec.state.ttl", "3 s")))(s.t)
}

func (s *service) query(ctx context.Context, sql string, args ...any) *freshet.Result[row] {
	return must(freshet.Query[row](ctx, s.engine, sql, args...))(s.t)
}

// round writes a second's rows while some visitors come and go, and takes a checkpoint.
func (s *service) round() {
	t, ctx := s.t, s.t.Context()
	s.rounds++
	var leave []func()
	for _, visit := range []func() func(){s.visitWithQueries, s.visitWithView, s.visitWithJob} {
		leave = append(leave, visit())
	}
	s.write()
	require.NoError(t, s.engine.Flush(ctx))
	require.Equal(t, row{s.user(0, 0), int64(clicksPerRound / usersPerRound)}, s.lookUp(s.user(0, 0)))
	if s.rounds%2 == 0 {
		require.NoError(t, s.engine.Checkpoint(ctx))
	}
	for _, leave := range leave {
		leave()
	}
	s.clock.Advance(time.Second)
	require.NoError(t, s.engine.Flush(ctx))
	for _, job := range s.jobs {
		require.NoError(t, job.Status().Err)
	}
}

func (s *service) user(roundsAgo, i int) string {
	return fmt.Sprintf("user %09d of round %09d", i, s.rounds-roundsAgo)
}

func (s *service) write() {
	t, ctx, tx := s.t, s.t.Context(), s.engine.Begin()
	var clicks, joined, left []row
	for i := range usersPerRound {
		joined, left = append(joined, row{s.user(0, i), i % 7}), append(left, row{s.user(roundsPerUser, i), nil})
	}
	for i := range clicksPerRound {
		clicks = append(clicks, row{s.user(0, i%usersPerRound), i % 7, s.clock.Now().Add(time.Duration(i) * time.Millisecond)})
	}
	tx.SetPosition("soak", strconv.Itoa(s.rounds))
	require.NoError(t, s.users.In(tx).Insert(ctx, joined...))
	require.NoError(t, s.users.In(tx).Delete(ctx, left...))
	require.NoError(t, s.clicks.In(tx).Insert(ctx, clicks[1:]...))
	require.NoError(t, tx.Commit(ctx))
	require.NoError(t, s.clicks.Insert(ctx, clicks[0]))
}

// lookUp reads a view through a snapshot, by its scan index.
func (s *service) lookUp(name string) (found row) {
	snapshot := must(s.engine.Snapshot(s.t.Context(), "recent", "teams"))(s.t)
	for r, err := range s.recent.At(snapshot).Scan(freshet.Range{Prefix: []any{name}}) {
		found = must(r, err)(s.t)
	}
	require.NoError(s.t, snapshot.Close())
	return found
}

// read takes up to some changes of a result, and returns how many there were before any error.
func read(result *freshet.Result[row], most int) (n int, err error) {
	for _, err = range result.Changes() {
		if err != nil {
			break
		}
		if n++; n == most {
			break
		}
	}
	return n, err
}

// visitWithQueries starts queries and subscriptions that end in each of the ways there are.
func (s *service) visitWithQueries() (leave func()) {
	t, ctx := s.t, s.t.Context()
	cancellable, cancel := context.WithCancel(ctx)
	abandoned := s.query(cancellable, `SELECT page, COUNT(*) FROM clicks WHERE name LIKE ? GROUP BY page`, fmt.Sprint("%", s.rounds))
	must(s.recent.Subscribe(cancellable))(t)
	closed := []*freshet.Result[row]{s.query(ctx, `SELECT MAX(n) FROM numbers`), must(s.recent.Subscribe(ctx, freshet.BlockWhenBehind))(t)}
	left := s.query(ctx, `SELECT * FROM teams`)
	_, err := read(s.query(ctx, `SELECT 1 / (page - 2) FROM pages`), -1)
	require.ErrorIs(t, err, freshet.ErrBadValue)
	complete := s.query(ctx, `SELECT title FROM pages`)
	return func() {
		cancel()
		_, err := read(abandoned, -1)
		require.ErrorIs(t, err, context.Canceled)
		for _, result := range closed {
			require.NoError(t, result.Close())
		}
		require.Equal(t, 1, must(read(left, 1))(t))
		require.Equal(t, 2, must(read(complete, -1))(t))
	}
}

// visitWithView creates a table and a view under names that are never used again.
func (s *service) visitWithView() (leave func()) {
	table, view := fmt.Sprint("table", s.rounds), fmt.Sprint("view", s.rounds)
	s.exec(fmt.Sprintf(`CREATE TABLE %s (team INT PRIMARY KEY NOT ENFORCED); INSERT INTO %[1]s VALUES (1), (2);
		CREATE MATERIALIZED VIEW %s AS SELECT * FROM %[1]s JOIN teams USING (team)`, table, view))
	subscription := must(must(freshet.OpenView[row](s.engine, view))(s.t).Subscribe(s.t.Context()))(s.t)
	return func() {
		s.exec(fmt.Sprintf(`DROP MATERIALIZED VIEW %s; DROP TABLE %s`, view, table))
		_, err := read(subscription, -1)
		require.ErrorIs(s.t, err, freshet.ErrClosed)
	}
}

// visitWithJob now and then submits a job, and later stops it and discards its state.
func (s *service) visitWithJob() (leave func()) {
	if s.rounds%4 != 1 {
		return func() {}
	}
	name := fmt.Sprint("visitor ", s.rounds)
	job := s.submit(name, lasting[s.rounds%len(lasting)])
	return func() {
		require.NoError(s.t, job.Stop(s.t.Context()))
		s.exec(fmt.Sprintf(`DROP JOB '%s'`, name))
	}
}
