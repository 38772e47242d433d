package freshet_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

// plainSum has only the methods that every aggregate needs, and fullSum all of them.
type (
	plainSum struct{ total int64 }
	fullSum  struct{ plainSum }
)

func (s *plainSum) Add(n int64)         { s.total += n }
func (s *plainSum) Result() int64       { return s.total }
func (s *fullSum) Retract(n int64)      { s.total -= n }
func (s *fullSum) Merge(other *fullSum) { s.total += other.total }

// joiner shows the NULLs that it is given.
type joiner struct{ parts []string }

func (j *joiner) Add(part *string, ifNull string) {
	if part == nil {
		part = &ifNull
	}
	j.parts = append(j.parts, *part)
}

func (j *joiner) Result() string { return strings.Join(j.parts, "") }

// fickle never gives the same result twice.
type fickle struct{ asked int }

func (*fickle) Add(int)       {}
func (f *fickle) Result() int { f.asked++; return f.asked }

type brittle struct{ where string }

func (b *brittle) Add(where string) error {
	if b.where = where; where == "in Add" {
		return errService
	}
	return nil
}

func (b *brittle) Result() int { panic(b.where) }

type addsToACopy struct{ plainSum }

func (addsToACopy) Add(int64) {}

type unsaveable struct{ held any }

func (u *unsaveable) Add(v any)      { u.held = v }
func (u *unsaveable) Result() string { return fmt.Sprint(u.held) }

func withAggregates(t *testing.T, options ...freshet.Option) *freshet.Engine {
	t.Helper()
	engine := open(t, `CREATE TABLE t (k INT, n BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) WITH ('retention' = 'all');
		CREATE VIEW updating AS SELECT MOD(n, 3) AS k, SUM(n) AS n FROM t GROUP BY n`, options...)
	require.NoError(t, freshet.RegisterAggregate[plainSum](engine, "plain_sum"))
	require.NoError(t, freshet.RegisterAggregate[fullSum](engine, "full_sum"))
	require.NoError(t, freshet.RegisterAggregate[joiner](engine, "joiner"))
	require.NoError(t, freshet.RegisterAggregate[fickle](engine, "fickle"))
	return engine
}

// nullCounter counts its NULLs, and its other values.
type nullCounter struct{ nulls, others int }

func (c *nullCounter) Add(n *int64) {
	if n == nil {
		c.nulls++
	} else {
		c.others++
	}
}

func (c *nullCounter) Result() string { return fmt.Sprint(c.nulls, "+", c.others) }

func TestDistinctTellsNullFromZeroInALongBatch(t *testing.T) {
	engine := withAggregates(t)
	require.NoError(t, freshet.RegisterAggregate[nullCounter](engine, "count_nulls"))
	w, rows := writer(t, engine, "t"), slices.Repeat([]row{{1, nil, second(0)}, {1, 0, second(0)}}, 500)
	require.NoError(t, w.Insert(t.Context(), rows...))
	require.NoError(t, w.EndOfInput())
	assert.Equal(t, "[1+1]", finalRows(t, query(t, engine, "SELECT count_nulls(DISTINCT n) FROM t")))
}

func TestAGoAggregateAgreesWithSumOrNamesTheMethodThatItLacks(t *testing.T) {
	engine := withAggregates(t, freshet.Set("parallelism.default", "2"))
	w, random, now := writer(t, engine, "t"), rand.New(rand.NewPCG(1, 2)), 10
	for range 150 {
		now += random.IntN(3)
		var n any
		if random.IntN(5) > 0 {
			n = random.IntN(10)
		}
		require.NoError(t, w.Insert(t.Context(), row{random.IntN(3), n, second(now - random.IntN(6))}))
	}
	require.NoError(t, w.EndOfInput())

	window := func(call, lengths string) string {
		return "SELECT k, window_start, window_end, @ FROM " + call + ", DESCRIPTOR(ts), " + lengths + ") GROUP BY k, window_start, window_end"
	}
	const (
		twoLengths = "INTERVAL '3' SECOND, INTERVAL '12' SECOND"
		retracts   = "needs a method Retract, because its input takes rows back, on account of Aggregate"
	)
	for sql, lacks := range map[string]string{
		"SELECT k, @ FROM t GROUP BY k": "",
		"SELECT @ FROM t WHERE k > 9":   "",
		"SELECT k, #(DISTINCT n), @ FILTER (WHERE n > 4) FROM t GROUP BY ROLLUP (k)":              "",
		"SELECT n, (SELECT @ FROM t WHERE k = o.n) FROM (VALUES (1), (7)) AS o (n)":               "",
		"SELECT k, @ FROM updating GROUP BY k":                                                    retracts,
		window("TUMBLE(TABLE t", "INTERVAL '5' SECOND"):                                           "",
		window("HOP(TABLE t", twoLengths):                                                         "",
		window("CUMULATE(TABLE t", twoLengths):                                                    "",
		"SELECT HOP_END(ts, " + twoLengths + "), @ FROM t GROUP BY HOP(ts, " + twoLengths + ")":   "",
		window("SESSION(TABLE t PARTITION BY k", "INTERVAL '3' SECOND"):                           "needs a method Merge, because a row can join two SESSION windows",
		"SELECT ts, @ OVER (PARTITION BY k ORDER BY ts) FROM t":                                   "",
		"SELECT ts, @ OVER (ORDER BY ts ROWS 2 PRECEDING) FROM t":                                 "needs a method Retract, because rows leave its OVER frame",
		"SELECT n, @ OVER (PARTITION BY k) FROM updating":                                         "",
		"SELECT n, @ OVER (ORDER BY n RANGE BETWEEN 30 PRECEDING AND 20 FOLLOWING) FROM updating": "",
		`SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES #(a.n) AS total
			PATTERN (a+ b) DEFINE a AS #(a.n) < 15)`: "",
	} {
		with := func(name string) string { return strings.NewReplacer("@", name+"(n)", "#", name).Replace(sql) }
		want := finalRows(t, query(t, engine, with("SUM")))
		require.NotEmpty(t, want, sql)
		assert.Equal(t, want, finalRows(t, query(t, engine, with("full_sum"))), sql)
		if lacks == "" {
			assert.Equal(t, want, finalRows(t, query(t, engine, with("plain_sum"))), sql)
		} else {
			require.ErrorContains(t, planningError(t, engine, with("plain_sum")), "the function plain_sum: *freshet_test.plainSum "+lacks)
		}
	}
}

func TestAGoAggregateGetsTheNullsThatItCanHold(t *testing.T) {
	result := query(t, withAggregates(t), "SELECT joiner(a, b) FROM (VALUES ('x', '-'), (NULL, '?'), ('skipped', NULL), ('y', '-')) AS v (a, b)")
	assert.Equal(t, "[x?y]", finalRows(t, result))
}

func TestAGoAggregateRetractsTheResultThatItShowed(t *testing.T) {
	for _, miniBatch := range []string{"false", "true"} {
		engine := withAggregates(t, freshet.Set("table.exec.mini-batch.enabled", miniBatch))
		f, w := follow(t, engine, "SELECT k, fickle(n) FROM t GROUP BY k"), writer(t, engine, "t")
		require.NoError(t, w.Insert(t.Context(), row{7, 1, second(0)}))
		f.expect("+I [7 1]")
		require.NoError(t, w.Insert(t.Context(), row{7, 1, second(0)}))
		f.expect("-U [7 1]", "+U [7 2]")
	}
}
