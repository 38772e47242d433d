package modeltest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

const (
	patternDelay = 3 * time.Second
	patternTable = `CREATE TABLE moves (id INT, k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '3' SECOND)`
	patternNoMax = math.MaxInt
)

type patternRow struct {
	ID, K, V int
	TS       time.Time
}

// patternMatch is a row of the result. Shape has two digits for each variable: how many rows it took.
type patternMatch struct{ K, FirstID, Total, Shape int }

// patternRuns holds the rows of each variable so far.
type patternRuns [][]patternRow

func patternSum(rows []patternRow) (sum int) {
	for _, row := range rows {
		sum += row.V
	}
	return sum
}

// patternTerm is a variable. Its condition is given the match so far, with the row on offer as the last of its own.
type patternTerm struct {
	min, max  int
	reluctant bool
	sql       string
	holds     func(runs patternRuns, row patternRow) bool
}

func (t patternTerm) greedy() bool { return !t.reluctant && t.max > max(t.min, 1) }

type patternQuery struct {
	terms  []patternTerm
	skip   string
	skipTo int
	within time.Duration
}

func patternName(variable int) string { return string(rune('A' + variable)) }

func patternRandomTerm(random *rand.Rand, variable int) patternTerm {
	own, other, n := patternName(variable), random.IntN(variable+1), 3+random.IntN(5)
	terms := []patternTerm{
		{sql: fmt.Sprintf("v < %d", n), holds: func(_ patternRuns, row patternRow) bool { return row.V < n }},
		{sql: fmt.Sprintf("%s.v >= %d", own, n-2), holds: func(_ patternRuns, row patternRow) bool { return row.V >= n-2 }},
		{sql: fmt.Sprintf("v > 0 AND 90 / v > %d", 3*n), holds: func(_ patternRuns, row patternRow) bool { return row.V > 0 && 90/row.V > 3*n }},
		{sql: fmt.Sprintf("SUM(v) < %d", 5*n), holds: func(runs patternRuns, _ patternRow) bool { return patternSum(slices.Concat(runs...)) < 5*n }},
		{
			sql:   fmt.Sprintf("v > 1 AND COALESCE(SUM(%s.v), 0) < %d", patternName(other), 3*n),
			holds: func(runs patternRuns, row patternRow) bool { return row.V > 1 && patternSum(runs[other]) < 3*n },
		},
		{
			sql: fmt.Sprintf("v + 2 >= COALESCE(LAST(%s.v, 1), 4)", patternName(other)),
			holds: func(runs patternRuns, row patternRow) bool {
				if rows := runs[other]; len(rows) > 1 {
					return row.V+2 >= rows[len(rows)-2].V
				}
				return row.V+2 >= 4
			},
		},
		{sql: "v <= FIRST(v) + 2", holds: func(runs patternRuns, row patternRow) bool { return row.V <= slices.Concat(runs...)[0].V+2 }},
	}
	counts := [][2]int{{1, 1}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 3}, {0, patternNoMax}, {1, patternNoMax}, {2, patternNoMax}}
	term, count := terms[random.IntN(len(terms))], counts[random.IntN(len(counts))]
	term.min, term.max, term.reluctant = count[0], count[1], count[1] > 1 && random.IntN(2) == 0
	return term
}

// patternRandomQuery starts and ends with variables that need a row, so that a skip always has somewhere to go.
func patternRandomQuery(random *rand.Rand) patternQuery {
	q := patternQuery{skip: []string{"TO NEXT ROW", "PAST LAST ROW", "TO FIRST", "TO LAST"}[random.IntN(4)]}
	for count := 2 + random.IntN(3); len(q.terms) < count; {
		variable := len(q.terms)
		term, last := patternRandomTerm(random, variable), variable == count-1
		if term.min == 0 && (variable == 0 || last || term.max != 2 && q.terms[variable-1].greedy()) || last && term.greedy() {
			continue
		}
		if q.terms = append(q.terms, term); term.min > 0 && (q.skipTo == 0 || random.IntN(2) == 0) {
			q.skipTo = variable
		}
	}
	if random.IntN(2) == 0 {
		q.within = time.Duration(4+random.IntN(12)) * time.Second
	}
	return q
}

func (q patternQuery) String() string {
	var pattern, definitions []string
	shape, skip, within := "0", q.skip, ""
	for variable, term := range q.terms {
		name, most := patternName(variable), strconv.Itoa(term.max)
		if term.max == patternNoMax {
			most = ""
		}
		if pattern = append(pattern, fmt.Sprintf("%s{%d,%s}", name, term.min, most)); term.reluctant {
			pattern[variable] += "?"
		}
		definitions, shape = append(definitions, name+" AS "+term.sql), fmt.Sprintf("100 * (%s) + COUNT(%s.id)", shape, name)
	}
	if !strings.HasSuffix(skip, "ROW") {
		skip += " " + patternName(q.skipTo)
	}
	if q.within > 0 {
		within = fmt.Sprintf("WITHIN INTERVAL '%.0f' SECOND", q.within.Seconds())
	}
	return fmt.Sprintf(`SELECT * FROM moves MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts, id DESC
		MEASURES FIRST(id) AS first_id, SUM(v) AS total, %s AS shape
		AFTER MATCH SKIP %s PATTERN (%s) %s DEFINE %s)`, shape, skip, strings.Join(pattern, " "), within, strings.Join(definitions, ", "))
}

// offer returns the runs with a row added to a variable, and whether its condition then holds.
func (q patternQuery) offer(runs patternRuns, variable int, row patternRow) (patternRuns, bool) {
	runs = slices.Clone(runs)
	runs[variable] = append(slices.Clip(runs[variable]), row)
	return runs, q.terms[variable].holds(runs, row)
}

// successors returns each way in which a partial match can take a row.
func (q patternQuery) successors(runs patternRuns, row patternRow) (next []patternRuns) {
	variable := len(runs) - 1
	for variable > 0 && len(runs[variable]) == 0 {
		variable--
	}
	for ; variable < len(runs); variable++ {
		term := q.terms[variable]
		longer, holds := q.offer(runs, variable, row)
		if holds && len(runs[variable]) < term.max {
			next = append(next, longer)
		}
		if len(runs[variable]) < term.min || holds && term.greedy() {
			break
		}
	}
	return next
}

// search returns the matches that start at the first row, and how many rows it took to be done with that start.
// It stops at the first match, but not while earlier starts keep it waiting. Without WITHIN it may never be done.
func (q patternQuery) search(rows []patternRow, waiting int) (matches []patternRuns, took int, done bool) {
	partial, last := []patternRuns{make(patternRuns, len(q.terms))}, len(q.terms)-1
	for at, row := range rows {
		if q.within > 0 && row.TS.Sub(rows[0].TS) >= q.within {
			return matches, max(at, waiting), true
		}
		var next []patternRuns
		for _, runs := range partial {
			next = append(next, q.successors(runs, row)...)
		}
		partial = next
		for _, runs := range next {
			if len(runs[last]) >= q.terms[last].min {
				matches = append(matches, runs)
			}
		}
		if len(partial) == 0 || len(matches) > 0 && at+1 >= waiting {
			return matches, max(at+1, waiting), true
		}
	}
	return matches, len(rows), q.within > 0
}

func (q patternQuery) skipped(runs patternRuns) int {
	switch q.skip {
	case "PAST LAST ROW":
		return len(slices.Concat(runs...))
	case "TO FIRST":
		return len(slices.Concat(runs[:q.skipTo]...))
	case "TO LAST":
		return len(slices.Concat(runs[:q.skipTo+1]...)) - 1
	}
	return 1
}

func (runs patternRuns) measures() patternMatch {
	all := slices.Concat(runs...)
	match := patternMatch{K: all[0].K, FirstID: all[0].ID, Total: patternSum(all)}
	for _, run := range runs {
		match.Shape = 100*match.Shape + len(run)
	}
	return match
}

// check tries each start of one partition in turn. Where a start has several matches, any will do.
func (q patternQuery) check(t *testing.T, rows []patternRow, got []patternMatch) {
	t.Helper()
	for waiting := 0; len(rows) > 0; {
		matches, took, done := q.search(rows, waiting)
		if !done {
			break
		}
		skipped := 1
		if len(matches) > 0 {
			require.NotEmpty(t, got, "missing %v", matches[0].measures())
			at := slices.IndexFunc(matches, func(runs patternRuns) bool { return runs.measures() == got[0] })
			require.GreaterOrEqual(t, at, 0, "got %v, want one like %v", got[0], matches[0].measures())
			skipped, got = q.skipped(matches[at]), got[1:]
		}
		rows, waiting = rows[skipped:], took-skipped
	}
	require.Empty(t, got)
}

// patternInput returns rows as they arrive, and those that are not late in the order of the query.
func patternInput(random *rand.Rand) (arrived, ordered []patternRow) {
	now, watermark := time.Date(2024, 8, 5, 10, 0, 0, 0, time.UTC), time.Time{}
	for id := range 150 {
		now = now.Add(time.Duration(random.IntN(2)) * time.Second)
		behind := []time.Duration{0, 0, 0, 1, 2, 2, 4}[random.IntN(7)] * time.Second
		row := patternRow{ID: id, K: random.IntN(3), V: random.IntN(10), TS: now.Add(-behind)}
		if arrived = append(arrived, row); row.TS.After(watermark) {
			ordered = append(ordered, row)
		}
		if next := row.TS.Add(-patternDelay); next.After(watermark) {
			watermark = next
		}
	}
	slices.SortFunc(ordered, func(a, b patternRow) int { return cmp.Or(a.TS.Compare(b.TS), cmp.Compare(b.ID, a.ID)) })
	return arrived, ordered
}

// patternStart runs a query over a new table.
func patternStart[Row, Match any](t testing.TB, table, query string, options ...freshet.Option) (*freshet.Engine, *freshet.Writer[Row], *freshet.Result[Match]) {
	t.Helper()
	engine, err := freshet.Open(append(options, freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC"))...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	require.NoError(t, engine.Exec(t.Context(), table))
	writer, err := freshet.NewWriter[Row](engine, "moves")
	require.NoError(t, err)
	result, err := freshet.Query[Match](t.Context(), engine, query)
	require.NoError(t, err)
	return engine, writer, result
}

// patternCollect reads a result in the background, and returns a function that waits for its end.
func patternCollect[Match any](result *freshet.Result[Match]) func() ([]Match, error) {
	var rows []Match
	done := make(chan error, 1)
	go func() {
		defer close(done)
		for change, err := range result.Changes() {
			if err != nil {
				done <- err
				return
			}
			rows = append(rows, change.Row)
		}
	}()
	return func() ([]Match, error) {
		err := <-done
		return rows, err
	}
}

func patternStatus(t *testing.T, status freshet.DataflowStatus) freshet.OperatorStatus {
	t.Helper()
	at := slices.IndexFunc(status.Operators, func(o freshet.OperatorStatus) bool { return o.Name == "Match" })
	require.GreaterOrEqual(t, at, 0)
	return status.Operators[at]
}

func (q patternQuery) run(t *testing.T, arrived []patternRow, late, commit int, options ...freshet.Option) []patternMatch {
	t.Helper()
	engine, writer, result := patternStart[patternRow, patternMatch](t, patternTable, q.String(), options...)
	wait := patternCollect(result)
	for rows := range slices.Chunk(arrived, commit) {
		require.NoError(t, writer.Insert(t.Context(), rows...))
	}
	if q.within > 0 {
		require.NoError(t, writer.AdvanceWatermark(arrived[len(arrived)-1].TS.Add(time.Minute)))
		require.NoError(t, engine.Flush(t.Context()))
		assert.Zero(t, patternStatus(t, result.Status()).StateRows, "once the watermark has passed WITHIN")
	}
	require.NoError(t, writer.EndOfInput())
	got, err := wait()
	require.NoError(t, err)
	status := patternStatus(t, result.Status())
	assert.Zero(t, status.StateRows, "at the end")
	assert.EqualValues(t, late, status.Dropped[freshet.DropLate])
	return got
}

func TestPatternsAgreeWithModel(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			q := patternRandomQuery(random)
			t.Log(q)
			arrived, ordered := patternInput(random)
			late := len(arrived) - len(ordered)
			got := q.run(t, arrived, late, len(arrived))
			for k := range 3 {
				q.check(t, slices.DeleteFunc(slices.Clone(ordered), func(row patternRow) bool { return row.K != k }),
					slices.DeleteFunc(slices.Clone(got), func(match patternMatch) bool { return match.K != k }))
			}
			assert.Equal(t, got, q.run(t, arrived, late, 1+random.IntN(20), freshet.Set("freshet.batch-size", strconv.Itoa(1+random.IntN(5)))))
			assert.ElementsMatch(t, got, q.run(t, arrived, late, 30, freshet.Set("parallelism.default", "3")))
		})
	}
}
