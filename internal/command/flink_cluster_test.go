//go:build integration && unix

package command_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/testserver"
)

// clusterScript has a streaming job of two INSERTs, and then a batch job that reads what that has written.
// Its text has what would trip a shell, a Java literal or a careless splitter.
const clusterScript = `SET parallelism.default = 2;
CREATE TABLE sales (shop STRING, qty INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' DAY)
WITH ('connector' = 'filesystem', 'path' = '%[1]s', 'format' = 'csv'); -- a comment; with 'a quote
CREATE TABLE hourly (shop STRING, since TIMESTAMP(3), units INT) WITH ('connector' = 'filesystem', 'path' = '%[2]s/hourly', 'format' = 'json');
CREATE TABLE bulk (shop STRING, note STRING) WITH ('connector' = 'filesystem', 'path' = '%[2]s/bulk', 'format' = 'json');
BEGIN STATEMENT SET;
INSERT INTO hourly SELECT shop, window_start, SUM(qty) FROM TUMBLE(TABLE sales, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY shop, window_start, window_end;
INSERT INTO bulk SELECT shop, '; END; $HOME "\u0022 it''s żółć 🙂
' FROM sales WHERE qty > 95;
END;
SET 'execution.runtime-mode' = 'batch';
CREATE TABLE totals WITH ('connector' = 'filesystem', 'path' = '%[2]s/totals', 'format' = 'json') AS
SELECT shop, SUM(units) AS units, COUNT(*) AS hours FROM hourly GROUP BY shop;`

func TestSubmitToACluster(t *testing.T) {
	flink, err := testserver.Flink()
	require.NoError(t, err)
	javaHome, err := testserver.JavaHome()
	require.NoError(t, err)
	cluster, err := testserver.StartFlink(flink, 2)
	require.NoError(t, err)
	defer func() { assert.NoError(t, cluster.Close()) }()
	address := cluster[0].Address()

	// Apache's distribution has a configuration beside its jars, which must not lead the jobs elsewhere.
	home := filepath.Join(t.TempDir(), "a flink")
	require.NoError(t, os.MkdirAll(filepath.Join(home, "conf"), 0o700))
	require.NoError(t, os.Symlink(flink.Lib, filepath.Join(home, "lib")))
	require.NoError(t, os.WriteFile(filepath.Join(home, "conf", "config.yaml"), []byte("execution:\n  target: local\npipeline:\n  name: configured\n"), 0o600))
	t.Setenv("FLINK_HOME", home)
	t.Setenv("JAVA_HOME", javaHome)
	t.Setenv("JDK_JAVA_OPTIONS", "-Xmx512m")

	var sales strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&sales, "shop%d,%d,2024-01-01 %02d:%02d:00\n", i%37, i*7%100, i/250, i%60)
	}
	input := filepath.Join(t.TempDir(), "sales.csv")
	require.NoError(t, os.WriteFile(input, []byte(sales.String()), 0o600))
	invoke := func(script string, args ...string) (status int, stdout, stderr string) {
		return run(t.Context(), script, append(args, "-")...)
	}

	t.Run("the output is that of a local run", func(t *testing.T) {
		local, remote := t.TempDir(), t.TempDir()
		status, _, stderr := invoke(fmt.Sprintf(clusterScript, input, local), "run")
		require.Zero(t, status, stderr)
		status, stdout, stderr := invoke(fmt.Sprintf(clusterScript, input, remote), "submit", "--flink", address, "--wait")
		require.Zero(t, status, stderr)
		ids := regexp.MustCompile(`^job (\w{32}) submitted\njob (\w{32}) finished\njob \w{32} submitted\njob \w{32} finished\n$`).FindStringSubmatch(stdout)
		require.NotNil(t, ids, stdout)
		for table, rows := range map[string]int{"hourly": 20 * 37, "bulk": 200, "totals": 37} {
			want := writtenRows(t, filepath.Join(local, table))
			assert.Len(t, want, rows, table)
			assert.Equal(t, want, writtenRows(t, filepath.Join(remote, table)), table)
		}
		name, busy := describeJob(t, "http://"+address+"/jobs/"+ids[1])
		assert.Equal(t, "configured", name)
		assert.Len(t, busy, 2, "both task managers must have been sent rows")
	})

	t.Run("a failed job gives its cause and no secret", func(t *testing.T) {
		status, stdout, stderr := invoke(`SET 's3.secret-key' = 'shop0';
			CREATE TABLE sales (shop STRING, qty INT, ts STRING) WITH ('connector' = 'filesystem', 'path' = '`+input+`', 'format' = 'csv');
			CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS SELECT CAST(shop AS INT) AS n FROM sales`, "submit", "--wait", "--flink", address)
		assert.Equal(t, 1, status)
		assert.Regexp(t, `^job \w{32} submitted\n$`, stdout)
		assert.Regexp(t, `(?s)the job \w{32} failed: .*NumberFormatException.*\*\*\*\*\*\*`, stderr)
		assert.NotContains(t, stderr, "shop0")
	})
}

// writtenRows returns the rows of the files that a reader would see, in order.
func writtenRows(t *testing.T, folder string) (rows []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "part-*"))
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			var row map[string]any // since JSON has several spellings of one text
			require.NoError(t, json.Unmarshal([]byte(line), &row))
			rows = append(rows, fmt.Sprint(row))
		}
	}
	slices.Sort(rows)
	return rows
}

// describeJob returns a job's name, and the task managers on which it has received rows.
func describeJob(t *testing.T, url string) (name string, busy map[string]bool) {
	t.Helper()
	get := func(url string, answer any) {
		response, err := http.Get(url)
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		require.NoError(t, json.NewDecoder(response.Body).Decode(answer))
	}
	var job struct {
		Name     string
		Vertices []struct{ ID string }
	}
	get(url, &job)
	busy = map[string]bool{}
	for _, vertex := range job.Vertices {
		var details struct {
			Subtasks []struct {
				Manager string `json:"taskmanager-id"`
				Metrics struct {
					Rows int `json:"read-records"`
				}
			}
		}
		get(url+"/vertices/"+vertex.ID, &details)
		for _, subtask := range details.Subtasks {
			if subtask.Metrics.Rows > 0 {
				busy[subtask.Manager] = true
			}
		}
	}
	return job.Name, busy
}
