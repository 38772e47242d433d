package freshet_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/timeattr"
)

const scoresSQL = `CREATE TABLE games (player STRING, points BIGINT);
	CREATE MATERIALIZED VIEW scores AS SELECT player, SUM(points) AS total FROM games GROUP BY player`

func TestViewHasTheKeyThatItsQueryImplies(t *testing.T) {
	engine := open(t, `CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, customer INT);
		CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, name STRING);
		CREATE MATERIALIZED VIEW named AS SELECT name, o.id FROM orders o LEFT JOIN customers c ON o.customer = c.id;
		CREATE MATERIALIZED TABLE total FRESHNESS = INTERVAL '1' MINUTE AS SELECT COUNT(*) AS n FROM orders;
		CREATE MATERIALIZED VIEW buyers AS SELECT customer FROM orders;
		CREATE MATERIALIZED VIEW by_name (n, i, PRIMARY KEY (n) NOT ENFORCED) AS SELECT name, id FROM customers`, freshet.Set("parallelism.default", "3"))
	require.Equal(t, []string{"[0]"}, viewRows(t, engine, "total"))
	put(t, engine, "customers", row{1, "ann"}, row{2, "bob"})
	put(t, engine, "orders", row{10, 1}, row{11, 2}, row{12, 3}, row{10, 2})
	assert.Equal(t, []string{"[bob 10]", "[bob 11]", "[<nil> 12]"}, viewRows(t, engine, "named"))
	assert.Equal(t, []string{"[2]", "[2]", "[3]"}, viewRows(t, engine, "buyers"))

	for name, key := range map[string][]string{"named": {"id"}, "total": {}, "buyers": nil, "by_name": {"n"}} {
		assert.Equal(t, key, openView(t, engine, name).Key(), name)
	}
	found, ok, err := openView(t, engine, "total").Get()
	require.NoError(t, err)
	assert.Equal(t, []any{row{int64(3)}, true}, []any{found, ok})
	_, ok, err = openView(t, engine, "named").Get(99)
	require.NoError(t, err)
	assert.False(t, ok)
	_, _, err = openView(t, engine, "buyers").Get(2)
	require.ErrorContains(t, err, "has no key")
	_, _, err = openView(t, engine, "named").Get("ten")
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorContains(t, engine.Exec(t.Context(), `INSERT INTO total VALUES (1)`), "from its query alone")
}

func TestScanAgreesWithAModelWhileKeysComeAndGo(t *testing.T) {
	engine := open(t, `CREATE TABLE t (a INT, b INT, v INT, PRIMARY KEY (a, b) NOT ENFORCED); CREATE MATERIALIZED VIEW v AS SELECT * FROM t`)
	w, view, random := writer(t, engine, "t"), openView(t, engine, "v"), rand.New(rand.NewPCG(1, 2))
	model := map[[2]int]int{}
	bound := func() []int { return []int{random.IntN(8), random.IntN(8)}[:random.IntN(3)] }
	boxed := func(values []int) (boxes []any) {
		for _, value := range values {
			boxes = append(boxes, value)
		}
		return boxes
	}
	var pending []func()
	for step := range 300 {
		for range 1 + random.IntN(1+step%100/99*3000) {
			key := [2]int{random.IntN(8), random.IntN(8)}
			if model[key] = step; random.IntN(2) == 0 {
				require.NoError(t, w.Insert(t.Context(), row{key[0], key[1], step}))
				continue
			}
			delete(model, key)
			require.NoError(t, w.Delete(t.Context(), row{key[0], key[1], 0}))
		}
		prefix, from, to, descending := bound(), bound(), bound(), random.IntN(2) == 0
		var want []string
		for key, value := range model {
			if slices.Equal(key[:len(prefix)], prefix) && slices.Compare(key[:len(from)], from) >= 0 && (len(to) == 0 || slices.Compare(key[:len(to)], to) < 0) {
				want = append(want, fmt.Sprint([]int{key[0], key[1], value}))
			}
		}
		if slices.Sort(want); descending {
			slices.Reverse(want)
		}
		snapshot, err := engine.Snapshot(t.Context(), "v")
		require.NoError(t, err)
		r := freshet.Range{Prefix: boxed(prefix), From: boxed(from), To: boxed(to), Descending: descending}
		if step > 20 {
			require.Equal(t, want, scanned(t, view, r), "%+v", r)
		}
		pending = append(pending, func() {
			require.Equal(t, want, scanned(t, view.At(snapshot), r), "%+v at step %d", r, step)
			require.NoError(t, snapshot.Close())
			_, _, err := view.At(snapshot).Get(1, 1)
			require.ErrorIs(t, err, freshet.ErrClosed)
		})
		for len(pending) > random.IntN(20) && step > 10 {
			pending[0]()
			pending = pending[1:]
		}
	}
}

func TestReaderInTheMiddleOfAScanHoldsNoOneUp(t *testing.T) {
	engine := open(t, scoresSQL)
	for i := range 100 {
		put(t, engine, "games", row{fmt.Sprintf("p%02d", i), 1})
	}
	require.NoError(t, engine.Flush(t.Context()))
	total := int64(0)
	for found, err := range openView(t, engine, "scores").Scan(freshet.Range{}) {
		require.NoError(t, err)
		total += found[1].(int64)
		put(t, engine, "games", row{"p99", 1000}, row{"z", 1000})
		require.NoError(t, engine.Flush(t.Context()))
	}
	assert.EqualValues(t, 100, total)
}

func TestFailedViewAndThoseOnItGiveErrorsAndSpareTheRest(t *testing.T) {
	engine := open(t, scoresSQL+`; CREATE MATERIALIZED VIEW ratios AS SELECT player, 10 / total AS r FROM scores;
		CREATE MATERIALIZED VIEW best AS SELECT MAX(r) FROM ratios`)
	result, err := openView(t, engine, "best").Subscribe(t.Context())
	require.NoError(t, err)
	put(t, engine, "games", row{"ann", 0})
	require.ErrorIs(t, failure(result), freshet.ErrBadValue)
	_, _, err = openView(t, engine, "best").Get()
	require.ErrorContains(t, err, `the view "ratios" has failed`)
	require.ErrorIs(t, openView(t, engine, "ratios").Ready(t.Context()), freshet.ErrBadValue)
	_, err = engine.Snapshot(t.Context(), "scores", "ratios")
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorIs(t, failure(query(t, engine, `SELECT * FROM ratios`)), freshet.ErrBadValue)

	put(t, engine, "games", row{"ann", 5})
	require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW ratios; CREATE MATERIALIZED VIEW ratios AS SELECT player, 10 / total AS r FROM scores`))
	assert.Equal(t, []string{"[ann 2]"}, viewRows(t, engine, "ratios"))
}

func TestDroppingAViewEndsItsReaders(t *testing.T) {
	engine := open(t, scoresSQL+`; CREATE MATERIALIZED VIEW best AS SELECT MAX(total) FROM scores`)
	view := openView(t, engine, "scores")
	result, err := view.Subscribe(t.Context())
	require.NoError(t, err)
	require.ErrorContains(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW scores`), "in use by best")
	require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED TABLE best; DROP MATERIALIZED VIEW scores; DROP TABLE games`))
	require.ErrorIs(t, failure(result), freshet.ErrClosed)
	_, _, err = view.Get("ann")
	require.ErrorContains(t, err, "was dropped")
}

func TestNewQueryStartsFromTheRowsOfAView(t *testing.T) {
	engine := open(t, scoresSQL)
	put(t, engine, "games", row{"ann", 1}, row{"ann", 2})
	assert.Equal(t, []string{"+I [ann 3]"}, changes(t, query(t, engine, `SELECT * FROM scores`, freshet.Set("execution.runtime-mode", "batch"))))
	f := follow(t, engine, `SELECT * FROM scores`)
	f.expect("+I [ann 3]")
	put(t, engine, "games", row{"ann", 4})
	f.expect("-U [ann 3]", "+U [ann 7]")
	require.NoError(t, f.result.Close())
	require.NoError(t, writer(t, engine, "games").EndOfInput())
	require.NoError(t, engine.Flush(t.Context()))
	assert.Equal(t, []string{"+I [ann 7]"}, changes(t, query(t, engine, `SELECT * FROM scores`)))
	assert.Equal(t, []string{"+I [scores]"}, changes(t, query(t, engine, `SHOW MATERIALIZED VIEWS`)))
	shown := query(t, engine, `SHOW CREATE MATERIALIZED VIEW scores`)
	for change, err := range shown.Changes() {
		require.NoError(t, err)
		require.NoError(t, engine.Exec(t.Context(), `DROP MATERIALIZED VIEW scores; `+change.Row[0].(string)))
	}
	assert.Equal(t, []string{"player"}, openView(t, engine, "scores").Key())
}

func TestViewLetsGoOfRowsAsTimePasses(t *testing.T) {
	clock := timeattr.NewManualClock(time.Unix(1000, 0))
	engine := open(t, `CREATE TABLE seen (name STRING, ts TIMESTAMP_LTZ(3));
		CREATE MATERIALIZED VIEW online AS SELECT name FROM seen WHERE ts > NOW() - INTERVAL '1' MINUTE`, freshet.WithClock(clock))
	result, err := openView(t, engine, "online").Subscribe(t.Context())
	require.NoError(t, err)
	put(t, engine, "seen", row{"ann", clock.Now()})
	assert.Equal(t, []string{"[ann]"}, viewRows(t, engine, "online"))
	clock.Advance(time.Minute)
	for change, err := range result.Changes() {
		if require.NoError(t, err); change.Kind == changelog.Delete {
			break
		}
	}
	assert.Empty(t, scanned(t, openView(t, engine, "online"), freshet.Range{}))
}

func TestFlushNamesTheQueryThatHoldsItUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, `CREATE TABLE t (k INT)`)
		require.NoError(t, freshet.RegisterScalar(engine, "stuck", func(ctx context.Context, k int) int {
			<-ctx.Done()
			return k
		}))
		require.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW quick AS SELECT k FROM t; CREATE MATERIALIZED VIEW slow AS SELECT stuck(k) FROM t;
			CREATE MATERIALIZED VIEW after_slow AS SELECT COUNT(*) FROM slow`))
		put(t, engine, "t", row{1})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.EqualError(t, engine.Flush(ctx), "flush is waiting for slow: context deadline exceeded")
		assert.Equal(t, []string{"[1]"}, scanned(t, openView(t, engine, "quick"), freshet.Range{}))
	})
}

func TestCloseEndsEveryUseOfViews(t *testing.T) {
	for _, end := range []func(*freshet.Engine) error{(*freshet.Engine).Close, func(e *freshet.Engine) error { return e.Shutdown(t.Context()) }} {
		engine := open(t, scoresSQL+`; CREATE MATERIALIZED VIEW best AS SELECT MAX(total) FROM scores`, freshet.Set("parallelism.default", "2"))
		view, w, ctx := openView(t, engine, "best"), writer(t, engine, "games"), t.Context()
		require.NoError(t, view.Ready(ctx))
		var users, busy sync.WaitGroup
		for i, use := range []func() error{
			func() error { return w.Insert(ctx, row{"ann", 1}) },
			func() error { return engine.Flush(ctx) },
			func() error { _, _, err := view.Get(); return err },
			func() error {
				return engine.Exec(ctx, `CREATE MATERIALIZED VIEW x AS SELECT * FROM best; DROP MATERIALIZED VIEW x`)
			},
			func() error {
				snapshot, err := engine.Snapshot(ctx, "best", "scores")
				if err != nil {
					return err
				}
				return snapshot.Close()
			},
			func() error {
				short, cancel := context.WithCancel(ctx)
				defer cancel()
				_, err := view.Subscribe(short, freshet.BlockWhenBehind)
				return err
			},
		} {
			busy.Add(1)
			users.Go(func() {
				for calls := 0; ; calls++ {
					if calls == 20 {
						busy.Done()
					}
					if err := use(); err != nil {
						assert.ErrorIs(t, err, freshet.ErrClosed, i)
						return
					}
					runtime.Gosched()
				}
			})
		}
		busy.Wait()
		require.NoError(t, end(engine))
		users.Wait()
	}
}
