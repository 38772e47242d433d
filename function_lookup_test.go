package freshet_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

const (
	lookupTables = `CREATE TABLE asks (id INT, at AS PROCTIME());
		CREATE TABLE people (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('connector' = 'find')`
	lookupJoin = "SELECT a.id, name FROM asks AS a LEFT JOIN people FOR SYSTEM_TIME AS OF a.at AS p ON a.id = p.id"
)

func ask(t *testing.T, engine *freshet.Engine, ids ...int) {
	t.Helper()
	w, err := freshet.NewWriter[int](engine, "asks")
	require.NoError(t, err)
	require.NoError(t, w.Insert(t.Context(), ids...))
}

func TestALookupFunctionMayGiveItsRowsInSeveralForms(t *testing.T) {
	type (
		named  struct{ Name string }
		person struct {
			ID   int
			Name string
		}
	)
	for _, fn := range []any{
		func(id int) (string, bool) { return "Ann", id == 1 },
		func(_ context.Context, id int64) (named, bool, error) { return named{"Ann"}, id == 1, nil },
		func(id int) *person { return map[int]*person{1: {99, "Ann"}}[id] },
		func(id int) ([]named, error) { return map[int][]named{1: {{"Ann"}}}[id], nil },
	} {
		engine := open(t, lookupTables)
		require.NoError(t, freshet.RegisterLookup(engine, "find", fn, freshet.LookupOptions{}))
		f := follow(t, engine, lookupJoin)
		ask(t, engine, 2, 1)
		f.expect("+I [2 <nil>]", "+I [1 Ann]")
	}
}

func TestALookupKeyMayHaveSeveralRowsAndTheJoinMoreColumns(t *testing.T) {
	engine := open(t, `CREATE TABLE t (s STRING, w STRING, at AS PROCTIME());
		CREATE TABLE words (word STRING, sep STRING, s STRING) WITH ('connector' = 'cut', 'lookup.key' = 's, sep')`)
	require.NoError(t, freshet.RegisterLookup(engine, "cut", strings.SplitSeq, freshet.LookupOptions{}))
	const join = "SELECT word FROM t JOIN words FOR SYSTEM_TIME AS OF t.at AS x ON t.s = x.s"
	all, some := follow(t, engine, join+" AND sep = '-'"), follow(t, engine, join+" AND sep = '-' AND word = w")
	require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{"a-b", "b"}, row{"a-b", "a"}))
	all.expect("+I [a]", "+I [b]", "+I [a]", "+I [b]")
	some.expect("+I [b]", "+I [a]")

	result, err := freshet.Query[row](t.Context(), engine, join)
	if err == nil {
		err = failure(result)
	}
	require.ErrorContains(t, err, `the function cut: the join must set its key "sep" equal to a value`)
}

func TestALookupTableMustFitItsFunction(t *testing.T) {
	for definition, want := range map[string]string{
		"(id INT, name STRING) WITH (":                             "it needs a PRIMARY KEY or the option 'lookup.key'",
		"(id INT, name STRING) WITH ('lookup.key' = 'ids', ":       `names the unknown column "ids"; did you mean "id"?`,
		"(id INT, name STRING) WITH ('lookup.key' = 'name', ":      "it takes (int), but is given (STRING)",
		"(id INT, name BOOLEAN) WITH ('lookup.key' = 'id', ":       "a Go string cannot be stored as BOOLEAN",
		"(id INT, name STRING METADATA) WITH ('lookup.key'='id', ": `has no metadata for the column "name"`,
	} {
		engine := open(t, "CREATE TABLE asks (id INT, at AS PROCTIME()); CREATE TABLE people "+definition+"'connector' = 'find')")
		require.NoError(t, freshet.RegisterLookup(engine, "find", func(int) string { return "" }, freshet.LookupOptions{}))
		require.ErrorContains(t, planningError(t, engine, lookupJoin), want)
		require.ErrorContains(t, planningError(t, engine, "SELECT find(1)"), "find is a lookup function")
	}
}

func TestLookupsOverlapUpToTheLimitOfAllQueriesAndKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, lookupTables)
		var running atomic.Int64
		release := make(chan struct{})
		require.NoError(t, freshet.RegisterLookup(engine, "find", func(id int) string {
			running.Add(1)
			<-release
			time.Sleep(time.Duration(10-id) * time.Second) // later keys answer sooner
			return fmt.Sprint("p", id)
		}, freshet.LookupOptions{Concurrency: 3}))
		first, other := follow(t, engine, lookupJoin), follow(t, engine, lookupJoin)
		ask(t, engine, 1, 2, 3, 2, 4)
		synctest.Wait()
		assert.EqualValues(t, 3, running.Load())
		close(release)
		for _, f := range []*follower{first, other} {
			f.expect("+I [1 p1]", "+I [2 p2]", "+I [3 p3]", "+I [2 p2]", "+I [4 p4]")
		}
	})
}

func TestTheLookupCacheKeepsRecentAnswersForTheirTime(t *testing.T) {
	engine, advance := openAtZero(t, lookupTables)
	var calls atomic.Int64
	require.NoError(t, freshet.RegisterLookup(engine, "find", func(id int) (string, bool) {
		return fmt.Sprint("call", calls.Add(1)), id > 0
	}, freshet.LookupOptions{CacheSize: 2, CacheTTL: time.Minute}))
	f := follow(t, engine, lookupJoin)
	expect := func(id int, name string) {
		t.Helper()
		ask(t, engine, id)
		f.expect(fmt.Sprintf("+I [%d %s]", id, name))
	}
	expect(1, "call1")
	expect(2, "call2")
	advance(time.Minute - time.Millisecond)
	expect(1, "call1")
	expect(0, "<nil>") // takes the place of 2, which was used longest ago
	expect(0, "<nil>")
	expect(1, "call1")
	expect(2, "call4")
	advance(time.Millisecond)
	expect(1, "call5")
	expect(2, "call4")
}

func TestAFailingLookupCancelsTheOthersAndIsNotCached(t *testing.T) {
	for want, fail := range map[string]func() ([]string, error){
		"the service is down":                      func() ([]string, error) { return nil, errService },
		"panic: no route":                          func() ([]string, error) { panic("no route") },
		"it ended its goroutine":                   func() ([]string, error) { runtime.Goexit(); return nil, nil },
		"it gave several rows for one PRIMARY KEY": func() ([]string, error) { return []string{"a", "b"}, nil },
	} {
		engine := open(t, lookupTables)
		var recovered atomic.Bool
		require.NoError(t, freshet.RegisterLookup(engine, "find", func(ctx context.Context, id int) ([]string, error) {
			switch {
			case recovered.Load():
				return []string{"Ann"}, nil
			case id == 2:
				return fail()
			}
			<-ctx.Done()
			return nil, nil
		}, freshet.LookupOptions{Concurrency: 2, CacheSize: 10}))
		result := query(t, engine, lookupJoin)
		ask(t, engine, 1, 2)
		require.ErrorContains(t, failure(result), `looking up the table "people": the function find: `+want)

		recovered.Store(true)
		f := follow(t, engine, lookupJoin)
		ask(t, engine, 1, 2)
		f.expect("+I [1 Ann]", "+I [2 Ann]")
	}
}
