package modeltest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

var relSeeds = flag.Uint64("relational.seeds", 100, "how many random relational queries to run")

// TestRelationalQueries compares random queries over random changelogs with a naive recomputation.
func TestRelationalQueries(t *testing.T) {
	for seed := range *relSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m := &relMaker{Rand: rand.New(rand.NewPCG(seed, 0))}
			run := relRun{T: t, relMaker: m, query: m.statement(), commits: m.history()}
			for _, commit := range run.commits {
				run.truths = append(run.truths, relSorted(run.query.eval(&relWorld{commit.after, map[int]relRow{}})))
			}
			run.findKey()
			for _, run.parallelism = range []string{"1", "4"} {
				for _, run.batchSize = range []string{"1", "3", "1024"} {
					for _, run.miniBatch = range []bool{false, true} {
						run.replayed = m.oneIn(4)
						run.check("streaming")
					}
				}
			}
			run.parallelism, run.batchSize, run.miniBatch, run.replayed = relPick(m, "1", "4"), relPick(m, "1", "3", "1024"), false, true
			run.key = nil
			run.check("batch")
		})
	}
}

// relRun is one query over one history, in one configuration.
type relRun struct {
	*testing.T
	*relMaker
	query   relQuery
	commits []relCommit
	truths  [][]relRow // the answer after each commit
	key     []int

	parallelism, batchSize string
	miniBatch              bool
	replayed               bool // the tables are read through a connector, and not fed from Go

	ctx    context.Context
	engine *freshet.Engine
	mirror *relMirror
	about  string // for a failure's message
}

func (r relRun) check(mode string) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	r.ctx, r.mirror = ctx, &relMirror{encoding: changelog.Retract, stated: changelog.Retract}
	r.about = fmt.Sprintf("%s, parallelism %s, batch size %s, mini-batch %t, replayed %t\n", mode, r.parallelism, r.batchSize, r.miniBatch, r.replayed)
	r.open(mode)
	defer func() { require.NoError(r, r.engine.Close()) }()
	switch key := r.key; r.IntN(5) {
	case 0, 1:
		encoding := freshet.AsRetract
		if key != nil && r.oneIn(2) {
			encoding, r.mirror.encoding = freshet.AsUpsert, changelog.Upsert
		}
		r.read(encoding, key)
	case 2:
		if len(key) == 0 || r.oneIn(3) {
			key = r.Perm(r.query.width)[:1+r.IntN(r.query.width)]
		}
		r.mirror.encoding = changelog.Upsert
		r.write(key)
	default:
		r.write(nil)
	}
	require.Empty(r, r.mirror.faults, r.about)
	if mode == "batch" {
		require.Equal(r, changelog.Append, r.mirror.stated, r.about)
	}
}

func (r *relRun) open(mode string) {
	var err error
	r.engine, err = freshet.Open(
		freshet.Set("execution.runtime-mode", mode), freshet.Set("parallelism.default", r.parallelism), freshet.Set("freshet.batch-size", r.batchSize),
		freshet.Set("table.exec.mini-batch.enabled", fmt.Sprint(r.miniBatch)),
		freshet.WithConnectors(connectors.Connector{
			Name: "model",
			NewSource: func(table connectors.Table) (connectors.Source, error) {
				return relReplay{table, int(table.Name[len(table.Name)-1] - '0'), r.commits}, nil
			},
			NewSink: func(connectors.Table) (connectors.Sink, error) { return r.mirror, nil },
		}))
	require.NoError(r, err)
	for number, options := range []string{"'unread-rows' = 'discard'", "'unread-rows' = 'discard'", "'changelog-mode' = 'I,UB,UA,D'"} {
		if r.replayed {
			options = "'connector' = 'model'"
		}
		key := map[int]string{relKeyedTable: "PRIMARY KEY NOT ENFORCED"}[number]
		require.NoError(r, r.engine.Exec(r.ctx, fmt.Sprintf("CREATE TABLE t%d (c0 BIGINT %s, c1 BIGINT, c2 INT) WITH (%s)", number, key, options)))
	}
}

// findKey asks by which columns the query's rows are unique when streaming.
func (r *relRun) findKey() {
	r.ctx, r.parallelism, r.batchSize = r.Context(), "1", "1"
	r.open("streaming")
	defer func() { require.NoError(r, r.engine.Close()) }()
	result, err := freshet.Query[changelog.Row](r.ctx, r.engine, r.query.sql)
	require.NoError(r, err, r.query.sql)
	if result.Key() != nil {
		r.key = []int{}
	}
	for _, name := range result.Key() {
		r.key = append(r.key, int(name[1]-'0'))
	}
}

// explain tells the mirror which kinds to expect.
func (r *relRun) explain(sql string) {
	result, err := freshet.Query[string](r.ctx, r.engine, "EXPLAIN "+sql)
	require.NoError(r, err, sql)
	for change, err := range result.Changes() {
		require.NoError(r, err)
		r.about += sql + "\n" + change.Row
		mode := regexp.MustCompile(`changelogMode=\[(I[A-Z,]*)\]`).FindStringSubmatch(change.Row)[1]
		r.mirror.stated = 0
		for _, name := range strings.Split(mode, ",") {
			r.mirror.stated = r.mirror.stated.With(changelog.Kind(slices.Index([]string{"I", "UB", "UA", "D"}, name)))
		}
	}
	// The sink itself makes upserts and net changes, above the stated mode.
	if r.mirror.stated != changelog.Append && (r.miniBatch || r.mirror.encoding == changelog.Upsert) {
		r.mirror.stated = r.mirror.encoding
	}
}

// feed writes the history, and calls flushed when the queries have seen some commits.
func (r *relRun) feed(flushed func(commit int)) {
	if r.replayed {
		return
	}
	for i, commit := range r.commits {
		writer, err := freshet.NewWriter[changelog.Row](r.engine, fmt.Sprint("t", commit.table))
		require.NoError(r, err)
		require.NoError(r, writer.Apply(r.ctx, commit.changes...), r.about)
		if i == 0 || i == len(r.commits)-1 || r.oneIn(2) {
			require.NoError(r, r.engine.Flush(r.ctx), r.about)
			flushed(i)
		}
	}
	for _, table := range r.Perm(relTables) {
		writer, err := freshet.NewWriter[changelog.Row](r.engine, fmt.Sprint("t", table))
		require.NoError(r, err)
		require.NoError(r, writer.EndOfInput())
	}
}

func (r *relRun) read(encoding freshet.Encoding, key []int) {
	r.explain(r.query.sql)
	r.mirror.key = key
	result := r.follow(encoding)
	require.Equal(r, r.truths[len(r.truths)-1], r.mirror.table(), r.about)
	r.requireNoDrops(result.Status())
}

// follow runs the query to its end, and applies its changes to the mirror.
func (r *relRun) follow(encoding freshet.Encoding) *freshet.Result[changelog.Row] {
	result, err := freshet.Query[changelog.Row](r.ctx, r.engine, r.query.sql, encoding)
	require.NoError(r, err, r.about)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for change, failure := range result.Changes() {
			if err = failure; err == nil {
				r.mirror.apply(change.Kind, change.Row)
			}
		}
	}()
	r.feed(func(int) {})
	<-done
	require.NoError(r, err, r.about)
	return result
}

func (r *relRun) requireNoDrops(status freshet.DataflowStatus) {
	for _, operator := range status.Operators {
		require.Empty(r, operator.Dropped, "%s\n%s", operator.Name, r.about)
	}
}

func (r *relRun) write(key []int) {
	var columns, keyColumns []string
	for i := range r.query.width {
		columns = append(columns, fmt.Sprintf("c%d BIGINT", i))
	}
	sql := "INSERT INTO mirror " + r.query.sql
	if r.mirror.key = key; key != nil {
		for _, i := range key {
			keyColumns = append(keyColumns, fmt.Sprint("c", i))
		}
		columns = append(columns, "PRIMARY KEY ("+strings.Join(keyColumns, ", ")+") NOT ENFORCED")
		sql = fmt.Sprintf("INSERT INTO mirror SELECT * FROM (%s) WHERE %s IS NOT NULL", r.query.sql, strings.Join(keyColumns, " IS NOT NULL AND "))
	}
	require.NoError(r, r.engine.Exec(r.ctx, "CREATE TABLE mirror ("+strings.Join(columns, ", ")+") WITH ('connector' = 'model')"))
	r.explain(sql)
	job, err := r.engine.Submit(r.ctx, "job", sql)
	require.NoError(r, err, r.about)
	expect := func(commit int) {
		got := r.mirror.table()
		require.True(r, relShows(got, r.truths[commit], key), "after commit %d: got %v, want %v by key %v\n%s", commit, got, r.truths[commit], key, r.about)
	}
	var leastState int64
	r.feed(func(commit int) {
		expect(commit)
		if commit == 0 {
			leastState = relStateSize(job)
		} else if len(slices.Concat(r.commits[commit].after[:]...)) == 0 {
			require.Equal(r, leastState, relStateSize(job), "state outlives its rows\n%s", r.about)
		}
	})
	require.NoError(r, job.Wait(r.ctx), r.about)
	expect(len(r.commits) - 1)
	r.requireNoDrops(job.Status())
	if r.miniBatch && !r.replayed {
		for _, seen := range r.mirror.seen {
			wasTrue := slices.ContainsFunc(r.truths, func(truth []relRow) bool { return relShows(seen, truth, key) })
			require.True(r, wasTrue, "%v was never the answer\n%s", seen, r.about)
		}
	}
}

func relStateSize(job *freshet.Job) (size int64) {
	for _, operator := range job.Status().Operators {
		size += operator.StateRows
	}
	return size
}

// relShows reports whether a sink's table stands for an answer. With a key, it has any one of each key's rows.
func relShows(table, answer []relRow, key []int) bool {
	if key == nil {
		return slices.EqualFunc(table, answer, slices.Equal)
	}
	answer = slices.DeleteFunc(slices.Clone(answer), func(row relRow) bool {
		return slices.ContainsFunc(key, func(i int) bool { return row[i] == relNull })
	})
	return len(table) == len(relGroups(answer, key)) && !slices.ContainsFunc(table, func(row relRow) bool { return relCount(answer, row) == 0 })
}
