package conformance

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/connectors/datagen"
	"github.com/freshet-sql/freshet/connectors/filesystem"
	"github.com/freshet-sql/freshet/connectors/parquet"
	"github.com/freshet-sql/freshet/connectors/printer"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/command"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/durable"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/format/jsonfmt"
	results "github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/sql"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/timeattr"
)

var restartSeeds = flag.Int("restart-seeds", 1, "how many seeds TestRestarts tries on each case")

// stops returns how often a case is stopped before its sources may end.
func (s *suite) stops() int {
	if s.heavy {
		return 1
	}
	return 3
}

func TestRestarts(t *testing.T) {
	golden := goldenKinds(t)
	for _, path := range casePaths(t) {
		t.Run(suiteName(path), func(t *testing.T) {
			if quick() && strings.HasPrefix(suiteName(path), "nexmark") {
				t.Skip("even making its events takes too long")
			}
			s := loadSuite(t, path)
			for seed := range uint64(*restartSeeds) {
				t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
					s.enter(t)
					tabled := slices.DeleteFunc(slices.Clone(s.cases), func(c testCase) bool { return c.check != "final" && c.check != "changelog" })
					for i, c := range tabled {
						if !quick() || i%8 == 0 {
							t.Run(c.name, func(t *testing.T) {
								synctest.Test(t, func(t *testing.T) { c.runWithRestarts(t, seed, s.stops(), golden) })
							})
						}
					}
				})
			}
		})
	}
}

func (c testCase) runWithRestarts(t *testing.T, seed uint64, stops int, golden []string) {
	time.Sleep(time.Until(time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC))) // the bubble's clock starts before the recordings
	script, err := sql.Parse(diag.NewScript(c.script))
	require.NoError(t, err)
	name := fnv.New64a()
	_, _ = name.Write([]byte(c.name))
	r := &restarts{
		t: t, statements: script.Statements, random: rand.New(rand.NewPCG(seed, name.Sum64())),
		storage: durable.Folder{Disk: disktest.New(), Path: "checkpoints"},
	}
	defer func() {
		if r.engine != nil {
			r.engine.Close()
		}
		if t.Failed() {
			t.Log(strings.Join(r.story, "\n"))
		}
	}()
	r.run(stops)
	if slices.ContainsFunc(r.recordings, func(rec *recording) bool { return rec.lastCut > 0 }) && !r.putOff {
		assert.Positive(t, r.midway, "it was never restored in the middle of its input")
	}
	assert.Subset(t, golden, r.kinds, "a new kind of operator needs a golden checkpoint")
	if err := r.result.match(c, false); err != nil {
		t.Error(err)
	}
}

// goldenKinds lists the kinds of operator that the golden checkpoints have.
func goldenKinds(t *testing.T) (kinds []string) {
	folders, err := filepath.Glob("../../testdata/checkpoints/*/*/checkpoint")
	require.NoError(t, err)
	for _, folder := range folders {
		store, err := checkpoint.Open(t.Context(), storage.Dir(folder), checkpoint.Options{ReadOnly: true})
		require.NoError(t, err)
		kinds = append(kinds, kindsOf(store.Owners()...)...)
		require.NoError(t, store.Close())
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func kindsOf(owners ...checkpoint.Owner) (kinds []string) {
	for _, owner := range owners {
		for _, operator := range owner.Operators {
			kinds = append(kinds, operator.Shape.Kind)
		}
	}
	return kinds
}

// restarts runs a script in one engine after another, and gathers the changes of its last statement
// as a sink that commits in two phases would.
type restarts struct {
	t          *testing.T
	statements []ast.Statement
	random     *rand.Rand
	storage    storage.Storage
	recordings []*recording // of the last statement's sources, in the order in which they are made
	result     result
	kinds      []string // of the operators in its checkpoints
	story      []string
	putOff     bool  // whether a checkpoint had to wait for the end of some table
	resumeAt   []int // the position of each source in the last checkpoint
	midway     int   // how often a source has resumed with rows both behind and ahead

	// These are of the present engine.
	engine      *engine.Engine
	parallelism int
	job         *engine.Job
	sources     []*paced
	read        chan error // gets how the result ended
}

const lastJob = "last"

func (r *restarts) run(stops int) {
	for stop := 0; ; stop++ {
		if r.start(); r.job == nil {
			require.NoError(r.t, <-r.read)
			return
		}
		if stop == stops || !r.stop() {
			break
		}
	}
	for r.advance(toTheEnd); !r.ended(); r.advance(toTheEnd) {
		time.Sleep(time.Second) // for a source that waits for the clock
	}
	require.NoError(r.t, <-r.read)
	r.engine.Close()

	shown := len(r.result.changes)
	r.start()
	require.NoError(r.t, <-r.read)
	assert.Len(r.t, r.result.changes, shown, "a finished job gave rows again")
}

// stop reads on and ends the engine in one of three ways. It reports false instead if the job has to reach its end first.
func (r *restarts) stop() bool {
	ctx := r.t.Context()
	r.advance(further(r.random, r.midway == 0))
	if r.midway > 0 && len(r.sources) > 1 && r.random.IntN(4) == 0 {
		r.sources[r.random.IntN(len(r.sources))].allow(toTheEnd)
		synctest.Wait()
	}
	// A table that must be loaded whole, and batch mode, put checkpoints off. The planner opens such a table last.
	for loading := len(r.sources) - 1; !r.ended() && !r.checkpoint(); loading-- {
		if r.putOff = true; loading < 0 {
			return false
		}
		r.sources[loading].allow(toTheEnd)
		synctest.Wait()
	}
	if r.ended() {
		return false
	}
	kept, positions := len(r.result.changes), r.positions()
	r.advance(further(r.random, r.midway == 0))
	way := [...]string{"shutdown", "checkpoint and crash", "crash"}[r.random.IntN(3)]
	r.story = append(r.story, fmt.Sprint("checkpoint at ", positions, ", then at ", r.positions(), " ", way))
	switch way {
	case "shutdown":
		require.NoError(r.t, r.engine.Shutdown(ctx))
		require.NoError(r.t, <-r.read)
		kept, positions = len(r.result.changes), r.positions()
	case "checkpoint and crash":
		require.True(r.t, r.checkpoint())
		kept, positions = len(r.result.changes), r.positions()
		fallthrough
	default:
		r.engine.Close()
		require.Error(r.t, <-r.read, "the job ended before the crash")
	}
	r.result.changes, r.resumeAt = r.result.changes[:kept], positions
	return true
}

func (r *restarts) advance(limit limit) {
	for _, source := range r.sources {
		source.allow(limit)
	}
	synctest.Wait()
}

func (r *restarts) ended() bool {
	select {
	case <-r.job.Done():
		return true
	default:
		return false
	}
}

func (r *restarts) positions() []int {
	positions := make([]int, len(r.sources))
	for i, source := range r.sources {
		source.note(func() { positions[i] = source.given })
	}
	return positions
}

// checkpoint takes one, and reports whether the job is in it.
func (r *restarts) checkpoint() bool {
	ctx := r.t.Context()
	require.NoError(r.t, r.engine.AwaitDurable(ctx, true))
	synctest.Wait()
	store, err := checkpoint.Open(ctx, r.storage, checkpoint.Options{ReadOnly: true})
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	require.NoError(r.t, err)
	defer func() { require.NoError(r.t, store.Close()) }()
	owner, found := store.Owner(checkpoint.Name{Kind: checkpoint.Job, Name: lastJob})
	r.kinds = append(r.kinds, kindsOf(owner)...)
	return found
}

// start opens an engine at another parallelism, and runs the script until its last statement waits for rows.
func (r *restarts) start() {
	const most = 4
	r.parallelism, r.sources = 1+(r.parallelism+r.random.IntN(most-1))%most, nil
	values := settings.Values{
		"parallelism.default":           strconv.Itoa(r.parallelism),
		"table.exec.mini-batch.enabled": strconv.FormatBool(r.random.IntN(4) == 0),
	}
	r.story = append(r.story, fmt.Sprint("start with ", values))
	pacing := false
	var err error
	r.engine, err = engine.New(engine.Config{
		Connectors: []connectors.Connector{r.files(&pacing), blackhole.Connector(), datagen.Connector(), printer.Connector()},
		Settings:   values, Storage: r.storage, Clock: timeattr.SystemClock{}, Logger: slog.New(slog.DiscardHandler),
		Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard, Unfed: true,
	})
	require.NoError(r.t, err)
	ctx, last := context.WithoutCancel(r.t.Context()), len(r.statements)-1
	claims := []checkpoint.Name{{Kind: checkpoint.Job, Name: lastJob}}
	for i := range last {
		claims = append(claims, checkpoint.Name{Kind: checkpoint.Job, Name: strconv.Itoa(i)})
	}
	require.NoError(r.t, r.engine.Start(ctx, claims...))
	for i, statement := range r.statements[:last] {
		if engine.GivesRows(statement) {
			continue
		}
		outcome, err := r.engine.Execute(ctx, engine.Request{Statement: statement, Name: strconv.Itoa(i)})
		if require.NoError(r.t, err); outcome.Job != nil {
			require.NoError(r.t, outcome.Job.Wait(ctx))
		}
	}
	pacing = true
	outcome, err := r.engine.Execute(ctx, engine.Request{Statement: r.statements[last], Name: lastJob})
	require.NoError(r.t, err)
	r.job, r.read = outcome.Job, make(chan error, 1)
	go func(read chan<- error) { read <- r.gather(outcome.Result) }(r.read)
	synctest.Wait()
	r.checkResumed()
}

// checkResumed requires each source that is read to go on from where the checkpoint was taken.
func (r *restarts) checkResumed() {
	for i, want := range r.resumeAt {
		source := r.sources[i]
		source.note(func() {
			if !source.paused {
				source.given = want // it had ended
			}
			assert.Equal(r.t, want, source.given, "where source %d resumed", i)
		})
		if source.resumedMidway() {
			r.midway++
		}
	}
	r.resumeAt = nil
}

// files returns the filesystem connector, whose sources are paced once pacing is set.
func (r *restarts) files(pacing *bool) connectors.Connector {
	files := filesystem.Connector(append(avro.Formats(), parquet.Format())...)
	newSource := files.NewSource
	files.NewSource = func(table connectors.Table) (connectors.Source, error) {
		source, err := newSource(table)
		if err != nil || !*pacing {
			return source, err
		}
		if len(r.sources) == len(r.recordings) {
			r.recordings = append(r.recordings, &recording{})
		}
		r.sources = append(r.sources, &paced{Source: source, recording: r.recordings[len(r.sources)], allowed: make(chan int)})
		return r.sources[len(r.sources)-1], nil
	}
	return files
}

func (r *restarts) gather(rows *engine.Result) error {
	defer rows.Close()
	r.result.columns = nil
	for _, field := range rows.Fields {
		r.result.columns = append(r.result.columns, struct{ Name, Type string }{field.Name, command.TypeName(field.Type)})
	}
	writer := jsonfmt.NewRowWriter(rows.Fields)
	var line []byte
	for {
		batch, err := rows.Next()
		if errors.Is(err, results.ErrEnd) {
			return nil
		} else if err != nil {
			return err
		}
		for row := range batch.Len {
			line = append(writer.Append(line[:0], batch, row), '}')
			r.result.changes = append(r.result.changes, batch.Kind(row).String()+" "+spellRow(string(line)))
		}
	}
}
