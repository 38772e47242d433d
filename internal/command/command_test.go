package command_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/command"
)

func run(ctx context.Context, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, complaints strings.Builder
	status = command.Main(ctx, args, strings.NewReader(stdin), &out, &complaints)
	return status, out.String(), complaints.String()
}

func TestTableShowsKindsAndKeepsDataFromMovingTheCursor(t *testing.T) {
	status, stdout, _ := run(t.Context(), "", "run", "-e",
		`SELECT k, COUNT(*) AS n FROM (VALUES ('日本'), (U&'a\001B\000A'), ('日本')) AS t (k) GROUP BY k`)
	assert.Zero(t, status)
	assert.Equal(t, `+----+---------+---+
| op | k       | n |
+----+---------+---+
| +I | 日本    | 1 |
| +I | a\x1b\n | 1 |
| -U | 日本    | 1 |
| +U | 日本    | 2 |
+----+---------+---+
4 rows
`, stdout)
}

func TestTableShowsAnInstantInTheSessionsZone(t *testing.T) {
	_, stdout, _ := run(t.Context(), "", "run", "-e", `SET 'table.local-time-zone' = 'Asia/Tokyo'; SELECT TO_TIMESTAMP_LTZ(0, 3)`)
	assert.Contains(t, stdout, "| 1970-01-01 09:00:00.000 |")
}

func TestNullInANotNullColumnOfASource(t *testing.T) {
	const script = `CREATE TABLE t (id INT NOT NULL) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'json'); SELECT id FROM t`
	status, _, stderr := run(t.Context(), `{"id":1} {}`, "run", "-e", script)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, `the column "id" is NOT NULL`)
	status, _, stderr = run(t.Context(), `{"id":1} {}`, "run", "-e", `SET 'table.exec.sink.not-null-enforcer' = 'drop';`+script)
	assert.Zero(t, status)
	assert.Contains(t, stderr, "1 row dropped: NULL in a NOT NULL column")
}

func TestNoFileOfAFolderMakesAnotherLate(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"east.csv", "west.csv"} {
		require.NoError(t, os.WriteFile(name, []byte("2024-01-01 00:00:01\n2024-01-01 09:00:00\n"), 0o600))
	}
	_, stdout, stderr := run(t.Context(), "", "run", "-e", `
		CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = '.', 'format' = 'csv');
		SELECT COUNT(*) AS n FROM t GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)`)
	assert.Contains(t, stdout, "| +I | 2 |\n| +I | 2 |\n+")
	assert.Empty(t, stderr)
}

func TestScriptComesFromAFileStandardInputOrTheCommandLine(t *testing.T) {
	const script = `SELECT 1.50 AS price`
	file := filepath.Join(t.TempDir(), "script.sql")
	require.NoError(t, os.WriteFile(file, []byte(script), 0o600))
	for _, args := range [][]string{{"--output", "json", file}, {file, "--output=json"}, {"--output", "json", "-"}, {"-e", script, "--output", "json"}} {
		status, stdout, stderr := run(t.Context(), script, append([]string{"run"}, args...)...)
		assert.Zero(t, status, stderr)
		assert.Equal(t, []string{`{"columns":[{"name":"price","type":"DECIMAL(3, 2)"}]}`, `{"op":"+I","row":{"price":1.50}}`, ""}, strings.Split(stdout, "\n"))
	}
}

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"rnu"}, 2, `did you mean "run"?`},
		{[]string{"run"}, 2, "exactly one script"},
		{[]string{"run", "a.sql", "-e", "SELECT 1"}, 2, "exactly one script"},
		{[]string{"run", "--output", "xml", "-"}, 2, "table or json"},
		{[]string{"run", "--fast", "-"}, 2, "fast"},
		{[]string{"run", "absent.sql"}, 1, "absent.sql"},
		{[]string{"run", "-e", "SELECT 1 +"}, 1, "line 1, column 11"},
		{[]string{"run", "-e", "CREATE TABLE t (a INT); SELECT * FROM t"}, 1, "'connector' is missing"},
	} {
		status, _, stderr := run(t.Context(), "", c.args...)
		assert.Equal(t, c.status, status, c.args)
		assert.Contains(t, stderr, c.says)
	}
}

func TestRowsLeftOutAreReported(t *testing.T) {
	status, stdout, stderr := run(t.Context(), "1,2024-01-01 00:01:00\nx,2024-01-01 00:01:01\n3,2024-01-01 00:00:00\n", "run", "-e", `
		CREATE TABLE t (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
		  WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv', 'csv.ignore-parse-errors' = 'true');
		SELECT SUM(n) AS total FROM t GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)`)
	assert.Zero(t, status)
	assert.Contains(t, stdout, "| +I |     1 |")
	assert.Contains(t, stderr, "Scan t: 1 row with parse errors ignored")
	assert.Contains(t, stderr, "WindowAggregate: 1 row dropped: late")
}

// interrupter is an output that interrupts the command when it is first written to.
type interrupter struct{ interrupt func() }

func (i interrupter) Write(p []byte) (int, error) {
	i.interrupt()
	return len(p), nil
}

func TestInterruptCommitsAnEndlessJob(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, interrupt := context.WithCancel(t.Context())
	status := command.Main(ctx, []string{"run", "-e", `
		CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen');
		CREATE TABLE screen (n INT) WITH ('connector' = 'print');
		CREATE TABLE saved (n INT) WITH ('connector' = 'filesystem', 'path' = 'saved', 'format' = 'csv');
		EXECUTE STATEMENT SET BEGIN INSERT INTO screen SELECT * FROM numbers; INSERT INTO saved SELECT * FROM numbers; END`,
	}, nil, interrupter{interrupt}, io.Discard)
	assert.Equal(t, 130, status)
	files, err := filepath.Glob("saved/part-*")
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestInterruptEndsTheWaitForAScript(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typed := io.Pipe()
	defer func() { _ = typed.Close() }()
	go func() {
		_, _ = io.WriteString(typed, "SELECT 1;")
		interrupt()
	}()
	var out strings.Builder
	assert.Equal(t, 130, command.Main(ctx, []string{"run", "-"}, stdin, &out, &out))
	assert.Empty(t, out.String())
}

func TestScriptBeyondTheLimitIsRefusedAndNotCut(t *testing.T) {
	status, _, stderr := run(t.Context(), "SELECT 1"+strings.Repeat(" ", 20<<20), "run", "-")
	assert.Equal(t, 1, status)
	assert.Equal(t, "freshet: the script is larger than 16 MiB\n", stderr)
}
