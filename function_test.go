package freshet_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

var errService = errors.New("the service is down")

// withScalars returns an engine with functions by name, which has then run a script.
func withScalars(t *testing.T, script string, functions map[string]any) *freshet.Engine {
	t.Helper()
	engine := open(t, "")
	for name, fn := range functions {
		require.NoError(t, freshet.RegisterScalar(engine, name, fn))
	}
	require.NoError(t, engine.Exec(t.Context(), script))
	return engine
}

// planningError returns why a query is refused.
func planningError(t *testing.T, engine *freshet.Engine, sql string) error {
	t.Helper()
	_, err := freshet.Query[row](t.Context(), engine, sql)
	require.ErrorIs(t, err, freshet.ErrInvalid, sql)
	return err
}

func TestScalarFunctionsConvertTheirArgumentsAndResults(t *testing.T) {
	type place struct {
		CityID int
		Name   string `sql:"Label"`
	}
	engine := withScalars(t, "", map[string]any{
		"half":     func(x float64) float64 { return x / 2 },
		"twice":    func(_ context.Context, n int) (int, error) { return 2 * n, nil },
		"is_nil":   func(s *string) bool { return s == nil },
		"or_zero":  func(n sql.Null[int32]) int32 { return n.V },
		"nothing":  func() *string { return nil },
		"glue":     func(sep string, parts ...string) string { return strings.Join(parts, sep) },
		"sorted":   func(ns []int) []int { slices.Sort(ns); return ns },
		"place_of": func(id int) place { return place{id, "Oslo"} },
		"label_of": func(p place) string { return p.Name },
		"type_of":  func(v any) string { return fmt.Sprintf("%T", v) },
		"minus":    func(a, b int) int { return a - b },
		"root":     math.Sqrt,
		"starts":   strings.HasPrefix,
		"atoi":     strconv.Atoi,
		"later":    time.Time.Add,
		"largest":  func() uint64 { return 1<<64 - 1 },
	})
	require.NoError(t, freshet.RegisterScalar(engine, "price", func(s string) string { return s }, freshet.Returns("DECIMAL(5, 2)")))
	for call, want := range map[string]string{
		"half(3), HALF(1.5), half(3e0)":                                                 "1.5 0.75 1.5",
		"twice(CAST(4 AS TINYINT)), twice(twice(1))":                                    "8 4",
		"minus(5, 3), minus(5, NULL), root(4e0), root(4), starts('ab', 'a'), atoi('7')": "2 <nil> 2 2 true 7",
		"twice(NULL), twice(CAST(NULL AS INT)), nothing()":                              "<nil> <nil> <nil>",
		"is_nil(NULL), is_nil('a'), or_zero(NULL), or_zero(7)":                          "true false 0 7",
		"glue('-'), glue('-', 'a', 'b')":                                                " a-b",
		"sorted(ARRAY[2, 1]), sorted(NULL)":                                             "[1 2] <nil>",
		"place_of(3).city_id, place_of(3).Label, label_of(place_of(3))":                 "3 Oslo Oslo",
		"type_of(1), type_of('a'), type_of(NULL)":                                       "int64 string <nil>",
		"later(TIMESTAMP '2024-01-01 00:00:00', INTERVAL '1' MINUTE)":                   "2024-01-01 00:01:00 +0000 UTC",
		"largest(), price('1.5') * 2":                                                   "18446744073709551615 3.00",
	} {
		assert.Equal(t, []string{"+I [" + want + "]"}, changes(t, query(t, engine, "SELECT "+call)), call)
	}
	assert.Equal(t, []string{"+I [2]", "+I [4]"}, changes(t, query(t, engine, "VALUES (twice(1)), (twice(2))")))

	for call, want := range map[string]string{
		"twice('1')":              "line 1, column 8: the function twice: it takes (int), but is given (STRING)",
		"twice(1.5)":              "DECIMAL(2, 1) does not go into a Go int without a CAST",
		"twice(1, 2)":             "it takes (int), but is given (INT, INT)",
		"glue()":                  "it takes (string, ...string), but is given ()",
		"twise(1)":                `unknown function "TWISE"; did you mean "twice"?`,
		"twice(DISTINCT 1)":       "TWICE is not an aggregate function",
		"* FROM TABLE(twice(1))":  "twice is a scalar function",
		"twice(1) OVER (), 'any'": "TWICE cannot be used with OVER",
	} {
		_, err := freshet.Query[row](t.Context(), engine, "SELECT "+call)
		require.ErrorContains(t, err, want, call)
	}
	err := failure(query(t, engine, "SELECT or_zero(5000000000)"))
	require.ErrorIs(t, err, freshet.ErrBadValue)
	require.ErrorContains(t, err, "the function or_zero: argument 1: ")
	require.ErrorIs(t, failure(query(t, engine, "SELECT atoi('seven')")), strconv.ErrSyntax)
	require.ErrorContains(t, failure(query(t, engine, "SELECT price('1234.5')")), "the function price: its result: ")
}

func TestRegistrationRefusesWhatCouldNotRun(t *testing.T) {
	engine := withScalars(t, "", map[string]any{"taken": strings.ToUpper})
	type chain struct{ Next *chain }
	for want, err := range map[string]error{
		"UPPER is the name of a built-in function":  freshet.RegisterScalar(engine, "upper", strings.ToUpper),
		"a function named taken is already":         freshet.RegisterScalar(engine, "TAKEN", strings.ToUpper),
		`"select" cannot be the name of a function`: freshet.RegisterScalar(engine, "select", strings.ToUpper),
		`"a.b" cannot be the name`:                  freshet.RegisterScalar(engine, "a.b", strings.ToUpper),
		`"" cannot be the name`:                     freshet.RegisterScalar(engine, "", strings.ToUpper),
		"but is a <nil>":                            freshet.RegisterScalar(engine, "f", nil),
		"it must return one value":                  freshet.RegisterScalar(engine, "f", func() error { return nil }),
		"a Go interface {} has no SQL type":         freshet.RegisterScalar(engine, "f", func() any { return 1 }),
		"contains itself":                           freshet.RegisterScalar(engine, "f", func() chain { return chain{} }),
		"a Go string cannot be stored as BOOLEAN":   freshet.RegisterScalar(engine, "f", strings.ToUpper, freshet.Returns("BOOLEAN")),
		"the function f: line 1, column 5":          freshet.RegisterScalar(engine, "f", strings.ToUpper, freshet.Returns("INT INT")),
		"it must return a []Row":                    freshet.RegisterTableFunction(engine, "f", strings.ToUpper),
		"*int needs a method Add":                   freshet.RegisterAggregate[int](engine, "f"),
		"itself, not a pointer":                     freshet.RegisterAggregate[*joiner](engine, "f"),
		"its method Add must have a pointer":        freshet.RegisterAggregate[addsToACopy](engine, "f"),
		"unsaveable.held cannot be saved":           freshet.RegisterAggregate[unsaveable](engine, "f"),
		"it must take a key":                        freshet.RegisterLookup(engine, "f", time.Now, freshet.LookupOptions{}),
		"its CacheTTL needs a CacheSize":            freshet.RegisterLookup(engine, "f", strings.ToUpper, freshet.LookupOptions{CacheTTL: 1}),
		"there is already a connector":              freshet.RegisterLookup(engine, "datagen", strings.ToUpper, freshet.LookupOptions{}),
	} {
		require.ErrorIs(t, err, freshet.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}
	assert.Equal(t, []string{"+I [taken]"}, changes(t, query(t, engine, "SHOW USER FUNCTIONS")))
	assert.Equal(t, []string{"+I [taken]", "+I [TAN]", "+I [TANH]"}, changes(t, query(t, engine, "SHOW FUNCTIONS ILIKE 'ta%'")))
	require.ErrorContains(t, planningError(t, open(t, ""), "SELECT taken('another engine')"), "unknown function")
}

func TestPlanningCallsNoFunction(t *testing.T) {
	engine := open(t, "CREATE TABLE t (n INT)")
	var calls atomic.Int64
	require.NoError(t, freshet.RegisterScalar(engine, "one", func() int64 { return calls.Add(1) }, freshet.Deterministic()))
	require.NoError(t, engine.Exec(t.Context(), "CREATE VIEW v AS SELECT one() + 1 FROM t WHERE one() > 0"))
	assert.Contains(t, changes(t, query(t, engine, "EXPLAIN SELECT * FROM v"))[0], "ONE()")
	follow(t, engine, "SELECT * FROM v").expect()
	err := planningError(t, engine, "SELECT * FROM TUMBLE(TABLE (SELECT PROCTIME() AS p), DESCRIPTOR(p), one() * INTERVAL '1' SECOND)")
	require.ErrorContains(t, err, "the function one: it runs only in a query")
	assert.Zero(t, calls.Load())
}

func TestAFailingFunctionFailsItsQueryAlone(t *testing.T) {
	engine := withScalars(t, "CREATE TABLE t (n INT)", map[string]any{
		"fails":  func(int) (int, error) { return 0, errService },
		"panics": func(n int) int { return []int{}[n] },
	})
	require.NoError(t, freshet.RegisterTableFunction(engine, "fails_late", func(int) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) { _ = yield(1, nil) && yield(0, errService) }
	}))
	require.NoError(t, freshet.RegisterTableFunction(engine, "panics_late", func(int) iter.Seq[int] {
		return func(func(int) bool) { panic("no rows") }
	}))
	require.NoError(t, freshet.RegisterTableFunction(engine, "endless", func(int) iter.Seq[string] {
		return func(yield func(string) bool) {
			for page := strings.Repeat("x", 1<<20); ; {
				if !yield(page) {
					return
				}
			}
		}
	}))
	require.NoError(t, freshet.RegisterAggregate[brittle](engine, "brittle"))
	healthy := follow(t, engine, "SELECT n FROM t")
	const lateral = "SELECT * FROM (VALUES (1)) AS v (n), LATERAL TABLE"
	for sql, want := range map[string]string{
		"SELECT fails(1)":                      "the function fails: the service is down",
		"VALUES (panics(1)), (2)":              "the function panics: panic: runtime error: index out of range",
		lateral + "(fails_late(n))":            "the function fails_late: the service is down",
		lateral + "(panics_late(n))":           "the function panics_late: panic: no rows",
		lateral + "(endless(n))":               "the function endless: one call gave more than 64 MiB",
		"SELECT brittle('in Add')":             "the function brittle: the service is down",
		"SELECT brittle('in Result')":          "the function brittle: panic: in Result",
		"SELECT brittle('in Add') OVER (), ''": "the function brittle: the service is down",
	} {
		require.ErrorContains(t, failure(query(t, engine, sql)), want)
	}
	require.ErrorIs(t, failure(query(t, engine, "SELECT fails(1)")), errService)
	require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{1}))
	healthy.expect("+I [1]")
}

func TestCloseEndsTheContextOfAFunction(t *testing.T) {
	entered := make(chan struct{}, 2)
	engine := withScalars(t, "", map[string]any{"stall": func(ctx context.Context, n int) int {
		entered <- struct{}{}
		<-ctx.Done()
		return n
	}})
	result := query(t, engine, "SELECT stall(n) FROM (VALUES (1), (2)) AS v (n)")
	<-entered
	require.NoError(t, engine.Close())
	require.ErrorIs(t, failure(result), freshet.ErrClosed)
	assert.Empty(t, entered, "the rest of the batch is left")
	require.ErrorIs(t, freshet.RegisterScalar(engine, "late", strings.ToUpper), freshet.ErrClosed)
}

func TestARetractionCarriesWhatAFunctionGaveItsRow(t *testing.T) {
	const counted = "(SELECT k, COUNT(*) AS n FROM t GROUP BY k)"
	for sql, want := range map[string][]string{
		"SELECT n, ticket(n) FROM " + counted:                              {"+I [1 1]", "-U [1 1]", "+U [2 2]"},
		"SELECT n FROM " + counted + " WHERE ticket(n) = 1":                {"+I [1]", "-U [1]"},
		"SELECT CASE WHEN n > 1 THEN ticket(n) END FROM " + counted:        {"+I [<nil>]", "-U [<nil>]", "+U [1]"},
		"SELECT SUM(ticket(n)) FILTER (WHERE n > 1) FROM " + counted:       {"+I [<nil>]", "-D [<nil>]", "+I [1]"},
		"SELECT n, x FROM " + counted + ", LATERAL TABLE(some_of(n)) s(x)": {"+I [1 1]", "-U [1 1]", "+U [2 2]", "+U [2 2]"},
	} {
		var calls atomic.Int64
		engine := withScalars(t, "CREATE TABLE t (k STRING)", map[string]any{"ticket": func(int64) int64 { return calls.Add(1) }})
		require.NoError(t, freshet.RegisterTableFunction(engine, "some_of", func(int64) []int64 {
			n := calls.Add(1)
			return slices.Repeat([]int64{n}, int(n))
		}))
		result, w := query(t, engine, sql), writer(t, engine, "t")
		require.NoError(t, w.Insert(t.Context(), row{"a"}, row{"a"}))
		require.NoError(t, w.EndOfInput())
		assert.Equal(t, want, changes(t, result), sql)
	}
}

func TestAFunctionIsCalledOnceWhereItIsWrittenOnce(t *testing.T) {
	var calls atomic.Int64
	engine := withScalars(t, "", map[string]any{"ticket": func() int64 { return calls.Add(1) }})
	result := query(t, engine, "SELECT ticket() BETWEEN 1 AND 1, NULLIF(ticket(), 0), COALESCE(ticket(), ticket()), ticket()")
	assert.Equal(t, []string{"+I [true 2 3 4]"}, changes(t, result))
}

func TestAFunctionIsNotMistakenForAStepOfABuiltInOne(t *testing.T) {
	engine := open(t, "")
	require.NoError(t, freshet.RegisterScalar(engine, "occurrences", func(_, _ string) int32 { return 100 }, freshet.Deterministic()))
	require.NoError(t, freshet.RegisterScalar(engine, "marks", func(_, _ string) int64 { return 200 }, freshet.Deterministic()))
	result := query(t, engine, `SELECT occurrences(s, 'a'), CHAR_LENGTH(REPLACE(s, 'a', '')), SPLIT_INDEX(s, ',', 1), marks(s, ','),
		CASE WHEN s <> '' THEN CHAR_LENGTH(REPLACE(s, 'b', '')) END, CASE WHEN s <> '' THEN CHAR_LENGTH(s) - occurrences(s, 'b') END
		FROM (VALUES ('a,b'), ('aa,c,b')) AS t (s)`)
	assert.Equal(t, []string{"+I [100 2 b 200 2 -97]", "+I [100 4 c 200 5 -94]"}, changes(t, result))
}

func TestADeterministicFunctionKeepsNoRowsAndCanBeAKey(t *testing.T) {
	engine := open(t, "CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED)")
	require.NoError(t, freshet.RegisterScalar(engine, "steady", strings.ToUpper, freshet.Deterministic()))
	require.NoError(t, freshet.RegisterScalar(engine, "unsure", strings.ToUpper))
	explain := func(sql string) string { return changes(t, query(t, engine, "EXPLAIN "+sql))[0] }
	assert.Contains(t, explain("SELECT unsure(k) FROM t"), "Remember")
	assert.NotContains(t, explain("SELECT steady(k) FROM t"), "Remember")
	const join = "SELECT * FROM t AS a LEFT JOIN t AS b ON %s(a.k) = b.k"
	assert.Contains(t, explain(fmt.Sprintf(join, "steady")), "STEADY(k) AS $key")
	require.ErrorContains(t, planningError(t, engine, fmt.Sprintf(join, "unsure")), "can change by itself")
}

func TestAFunctionWithoutArgumentsIsNotTheClock(t *testing.T) {
	engine := withScalars(t, "CREATE TABLE t (ts TIMESTAMP(3)); CREATE VIEW recent AS SELECT SECOND(ts) FROM t WHERE ts > cutoff()",
		map[string]any{"cutoff": func() time.Time { return second(5) }})
	recent := follow(t, engine, "SELECT * FROM recent")
	require.NoError(t, writer(t, engine, "t").Insert(t.Context(), row{second(4)}, row{second(6)}))
	recent.expect("+I [6]")
}

func TestTableFunctionsJoinAsInFlink(t *testing.T) {
	type word struct {
		Text    string
		ByteLen int
	}
	engine := open(t, "CREATE VIEW t (id, s) AS VALUES (1, 'a bb'), (2, ''), (3, NULL)")
	require.NoError(t, freshet.RegisterTableFunction(engine, "fields", strings.FieldsSeq))
	require.NoError(t, freshet.RegisterTableFunction(engine, "words", func(s string) (words []word, _ error) {
		for text := range strings.FieldsSeq(s) {
			words = append(words, word{text, len(text)})
		}
		return words, nil
	}))
	require.NoError(t, freshet.RegisterTableFunction(engine, "loose", func(n int) []changelog.Row { return []changelog.Row{{n, strconv.Itoa(n)}} },
		freshet.Returns("ROW<n INT, s STRING>")))
	for sql, want := range map[string]string{
		"id, text, byte_len FROM t, LATERAL TABLE(words(s))":                               "[1 a 1] [1 bb 2]",
		"id, w, n FROM t CROSS JOIN LATERAL TABLE(words(s)) AS x (w, n)":                   "[1 a 1] [1 bb 2]",
		"id, x.* FROM t LEFT JOIN LATERAL TABLE(words(s)) AS x ON TRUE":                    "[1 a 1] [1 bb 2] [2 <nil> <nil>] [3 <nil> <nil>]",
		"id, w FROM t JOIN LATERAL TABLE(fields(s)) AS x (w) ON w <> 'a'":                  "[1 bb]",
		"id, w FROM t LEFT JOIN LATERAL TABLE(fields(s)) AS x (w) ON w <> 'a'":             "[1 bb] [2 <nil>] [3 <nil>]",
		"id FROM t, LATERAL TABLE(fields(s))":                                              "[1] [1]",
		"b FROM t, LATERAL TABLE(fields(s)) x (a), LATERAL TABLE(fields(a || ' c')) y (b)": "[a] [bb] [c] [c]",
		"* FROM TABLE(fields('x y'))":                                                      "[x] [y]",
		"s, n + 1 FROM LATERAL TABLE(loose(4))":                                            "[4 5]",
	} {
		assert.Equal(t, want, finalRows(t, query(t, engine, "SELECT "+sql)), sql)
	}
	require.NoError(t, freshet.RegisterTableFunction(engine, "below", rand.Perm))
	assert.Equal(t, "[1225 19600]", finalRows(t, query(t, engine,
		"SELECT COUNT(*), SUM(b) FROM TABLE(below(50)) AS x (a), LATERAL TABLE(below(a)) AS y (b) WHERE b < a")))
	for sql, want := range map[string]string{
		"words(s) FROM t":                                     "words is a table function, which stands in FROM",
		"* FROM t, LATERAL TABLE(wrods(s))":                   `unknown table function WRODS; did you mean "words"?`,
		"* FROM t, LATERAL TABLE(words(id))":                  "it takes (string), but is given (INT)",
		"* FROM TABLE(words(TABLE t))":                        "the arguments of words must be values",
		"* FROM t RIGHT JOIN LATERAL TABLE(words(s)) ON TRUE": "cannot have LATERAL",
	} {
		require.ErrorContains(t, planningError(t, engine, "SELECT "+sql), want)
	}
}

// finalRows applies a result's changes, each retraction of which must match a row, and returns the rows in order.
func finalRows(t *testing.T, result *freshet.Result[row]) string {
	t.Helper()
	var rows []string
	for change, err := range result.Changes() {
		require.NoError(t, err)
		if text := fmt.Sprint(change.Row); change.Kind.Retracts() {
			at := slices.Index(rows, text)
			require.GreaterOrEqual(t, at, 0, "%s retracts no row", text)
			rows = slices.Delete(rows, at, at+1)
		} else {
			rows = append(rows, text)
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}
