package freshettest_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/freshettest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type row = freshettest.Row

// recorder is a test that notes its failures.
type recorder struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (*recorder) Helper()            {}
func (*recorder) Output() io.Writer  { return io.Discard }
func (r *recorder) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

// failuresOf runs a test, and returns what it reported.
func failuresOf(test func(testing.TB)) string {
	r, done := &recorder{}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return strings.Join(r.failures, "\n")
}

const scores = `CREATE TABLE scores (player STRING PRIMARY KEY NOT ENFORCED, team STRING, points INT)`

func TestTableIsTheSameInEachEncoding(t *testing.T) {
	h := freshettest.New(t, scores)
	const sums = "SELECT SUM(points), team FROM scores GROUP BY team"
	retracts, upserts, teams := h.Query(sums), h.Query(sums, freshet.AsUpsert), h.Query("SELECT team FROM scores")
	h.Insert("scores", row{"ann", "red", 1}, row{"bo", "red", 2}, row{"cy", "blue", 4}, row{"di", "red", 8})
	h.Delete("scores", row{"cy", nil, nil}, row{"di", nil, nil})
	retracts.ExpectTable("(3, 'red')")
	upserts.ExpectTable("(3, 'red')")
	teams.ExpectTable("('red')", "('red')")
	upserts.ExpectChanges("+I(1, 'red')", "+U(3, 'red')", "+I(4, 'blue')", "+U(11, 'red')", "-D(4, 'blue')", "+U(3, 'red')")
	upserts.ExpectChanges()
}

func TestClockAndEndOfInputCloseWindows(t *testing.T) {
	h := freshettest.New(t, `CREATE TABLE pings (host STRING, seen AS PROCTIME())`)
	q := h.Query("?", freshet.From("pings").Tumble("seen", time.Minute).GroupBy("window_start, window_end").Select("window_end, COUNT(*)"))
	h.Insert("pings", row{"a"})
	h.AdvanceClock(59 * time.Second)
	q.ExpectChanges()

	pings, err := freshet.NewWriter[string](h.Engine(), "pings")
	require.NoError(t, err)
	require.NoError(t, pings.Insert(t.Context(), "b"))
	h.AdvanceClock(time.Second)
	q.ExpectChanges("+I(2025-01-01 00:01:00, 2)")

	h.Insert("pings", row{"c"})
	h.EndOfInput("pings")
	q.ExpectChanges("+I(2025-01-01 00:02:00, 1)")
}

func TestMoreChangesThanAResultQueues(t *testing.T) {
	h := freshettest.New(t, `CREATE TABLE events (n INT)`)
	q := h.Query("SELECT COUNT(*) FROM events")
	h.Insert("events", slices.Repeat([]row{{1}}, 20_000)...)
	q.ExpectTable("(20000)")
}

func TestSpelling(t *testing.T) {
	h := freshettest.New(t, "")
	q := h.Query(`SELECT 'it''s', 'NULL', CAST(NULL AS STRING), TRUE, 1.50, CAST(0.1 AS FLOAT), 2e6, x'00ff', DATE '2025-03-04',
		TIMESTAMP '2025-03-04 05:06:07.800', INTERVAL '90' SECOND, ARRAY[1, NULL], MAP['b', 2, 'a', 1], MAP[ARRAY[1], 'x'], ROW(1, 'a')`)
	q.Wait()
	q.ExpectTable("('it''s', 'NULL', NULL, TRUE, 1.50, 0.1, 2000000, x'00ff', 2025-03-04, " +
		"2025-03-04 05:06:07.8, 1m30s, [1, NULL], {'a': 1, 'b': 2}, {[1]: 'x'}, (1, 'a'))")
}

func TestMismatchesAreReadable(t *testing.T) {
	require.Equal(t, `the changes of (team, points) differ from number 2 on
got:
  +I('red', 1)
  +I('red', 2)
want:
  +I('red', 1)
the changes of (team, points) differ from number 1 on
got: nothing
want:
  +I('red', 2)
the table of (team, points) differs
missing:
  ('red', 1)
unexpected:
  ('red', 2)`, failuresOf(func(t testing.TB) {
		h := freshettest.New(t, scores)
		q := h.Query("SELECT team, points FROM scores")
		h.Insert("scores", row{"ann", "red", 1}, row{"bo", "red", 2})
		q.ExpectChanges("+I('red', 1)")
		q.ExpectChanges("+I('red', 2)")
		q.ExpectTable("('red', 1)", "('red', 1)")
	}))
}

func TestFailuresFailTheTest(t *testing.T) {
	for want, steps := range map[string]func(*freshettest.Harness){
		`Exec: line 1, column 1: unexpected "CREAT"`: func(h *freshettest.Harness) { h.Exec("CREAT TABLE t") },
		`Query: line 1, column 8: unknown column`:    func(h *freshettest.Harness) { h.Query("SELECT oops FROM scores") },
		`Insert: table "scores"`:                     func(h *freshettest.Harness) { h.Insert("scores", row{"ann", "red", "many"}) },
		`needs a WATERMARK`:                          func(h *freshettest.Harness) { h.AdvanceWatermark("scores", h.Now()) },
		`cannot go back by 1s`:                       func(h *freshettest.Harness) { h.AdvanceClock(-time.Second) },
		`by zero`: func(h *freshettest.Harness) {
			h.Query("SELECT 1 / points FROM scores")
			h.Insert("scores", row{"ann", "red", 0})
		},
		`Wait: the query has not ended after 1m0s`: func(h *freshettest.Harness) { h.Query("TABLE scores").Wait() },
	} {
		synctest.Test(t, func(t *testing.T) {
			require.Contains(t, failuresOf(func(t testing.TB) { steps(freshettest.New(t, scores)) }), want)
		})
	}
}
