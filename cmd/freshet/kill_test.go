//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 8, "how often TestKilledAtAnyMoment kills the command")

// asCommand in the environment turns the test binary into the command.
const asCommand = "FRESHET_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// job joins the windows of a folder of files with those of a paced source, and then with a table.
const job = `
CREATE TABLE orders (customer INT, amount INT, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'orders', 'format' = 'csv');
CREATE TABLE customers (id INT, region STRING) WITH ('connector' = 'filesystem', 'path' = 'customers.csv', 'format' = 'csv');
CREATE TABLE visits (n INT, customer AS MOD(n, 50), ts AS TO_TIMESTAMP_LTZ(n * 20, 3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'rows-per-second' = '20000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '9999');
CREATE TABLE totals (started TIMESTAMP(3), customer INT, amount INT, orders BIGINT, visits BIGINT, region STRING) PARTITIONED BY (region)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT o.window_start, o.customer, o.amount, o.orders, v.visits, c.region
FROM (SELECT window_start, window_end, customer, SUM(amount) AS amount, COUNT(*) AS orders
      FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY window_start, window_end, customer) AS o
JOIN (SELECT window_start, window_end, customer, COUNT(*) AS visits
      FROM TABLE(TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY window_start, window_end, customer) AS v
  ON o.customer = v.customer AND o.window_start = v.window_start AND o.window_end = v.window_end
JOIN customers AS c ON o.customer = c.id`

const (
	customers = 50
	windows   = 40
	orders    = 200_000
)

func layInputs(t *testing.T, random *rand.Rand) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("orders", 0o700))
	files := map[string][]byte{}
	for id := range customers {
		files["customers.csv"] = fmt.Appendf(files["customers.csv"], "%d,region%d\n", id, id%2)
	}
	for i := range orders {
		name := fmt.Sprint("orders/", i*3/orders)
		files[name] = fmt.Appendf(files[name], "%d,%d,%d\n", random.IntN(customers), random.IntN(100), max(i-random.IntN(500), 0))
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, text, 0o600))
	}
}

// process is one run of the command.
type process struct {
	*exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
}

func start(t *testing.T, script string) *process {
	self, err := os.Executable()
	require.NoError(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), self, "run", "-e", script), ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asCommand+"=1"), &p.output, &p.output
	require.NoError(t, p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // wasKilled looks at the state
	}()
	return p
}

func (p *process) wasKilled(t *testing.T) bool {
	<-p.ended
	require.Empty(t, p.output.String())
	require.LessOrEqual(t, p.ProcessState.ExitCode(), 0)
	return !p.ProcessState.Exited()
}

// runsFor reports whether the process is still there after a time.
func (p *process) runsFor(d time.Duration) bool {
	select {
	case <-p.ended:
		return false
	case <-time.After(d):
		return true
	}
}

func checkpointed(random *rand.Rand) string {
	return fmt.Sprintf(`SET 'execution.checkpointing.dir' = 'state'; SET 'execution.checkpointing.interval' = '10 ms';
		SET 'parallelism.default' = '%d';`, 1+random.IntN(3)) + job
}

func marks() []string {
	names, _ := filepath.Glob("state/mark-*") // the pattern is sound
	return names
}

// killSoon kills mostly a little after a checkpoint, so that the job gets on, and otherwise while it starts and recovers.
func killSoon(t *testing.T, random *rand.Rand) (killed bool) {
	before := marks()
	p := start(t, checkpointed(random))
	for waiting := random.IntN(4) > 0; waiting; {
		waiting = slices.Equal(marks(), before) && p.runsFor(time.Millisecond)
	}
	if p.runsFor(time.Duration(random.Int64N(int64(60 * time.Millisecond)))) {
		_ = p.Process.Kill() // it may have ended just now
	}
	return p.wasKilled(t)
}

// written returns the sink's visible rows in order, and its hidden files.
func written(t *testing.T) (rows, hidden []string) {
	require.NoError(t, os.MkdirAll("totals", 0o700))
	require.NoError(t, filepath.WalkDir("totals", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") {
			hidden = append(hidden, path)
			return nil
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			rows = append(rows, filepath.Dir(path)+" "+line)
		}
		return err
	}))
	slices.Sort(rows)
	return rows, hidden
}

func requireWithin(t *testing.T, all, some []string) {
	for i, row := range some {
		_, found := slices.BinarySearch(all, row)
		require.True(t, found, "a row that is not true: %s", row)
		require.False(t, i > 0 && row == some[i-1], "a row twice: %s", row)
	}
}

func TestKilledAtAnyMoment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	layInputs(t, random)
	require.False(t, start(t, job).wasKilled(t))
	want, _ := written(t)
	require.Len(t, want, customers*windows)

	// Each round takes the job from nothing to its end.
	killed, midway := 0, 0
	for round := 0; killed < *kills || midway == 0; round++ {
		require.Less(t, round, *kills+10, "the job ends before it can be killed")
		require.NoError(t, os.RemoveAll("totals"))
		require.NoError(t, os.RemoveAll("state"))
		var shown []string
		for (killed < *kills || midway == 0) && killSoon(t, random) {
			killed++
			rows, _ := written(t)
			requireWithin(t, want, rows)
			requireWithin(t, rows, shown)
			if shown = rows; len(rows) > 0 && len(rows) < len(want) {
				midway++
			}
		}
		for range 2 { // running a finished script again writes nothing twice
			require.False(t, start(t, checkpointed(random)).wasKilled(t))
			rows, hidden := written(t)
			require.Equal(t, want, rows)
			require.Empty(t, hidden)
		}
	}
	t.Logf("%d kills, %d of them with part of the result shown", killed, midway)
}
