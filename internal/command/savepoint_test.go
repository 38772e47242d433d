package command_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScriptThatHasEndedWritesNothingAgainEvenFromASavepoint(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("in.csv", []byte("1\n2\n2\n"), 0o600))
	const script = `CREATE TABLE source (n INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv');
		CREATE TABLE sink (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
		CREATE MATERIALIZED VIEW counts AS SELECT n, COUNT(*) AS c FROM source GROUP BY n;
		INSERT INTO sink SELECT n FROM source; INSERT INTO sink VALUES (3);
		SELECT COUNT(*) AS kinds FROM counts WHERE FALSE`
	succeed := func(args ...string) string {
		status, stdout, stderr := run(t.Context(), "", args...)
		require.Zero(t, status, stderr)
		return stdout
	}
	succeed("run", "-e", `SET 'execution.checkpointing.dir' = 'state';`+script)
	succeed("run", "-e", `SET 'execution.checkpointing.dir' = 'state';`+script)
	succeed("savepoint", "state", "saved")
	succeed("run", "-e", `SET 'execution.checkpointing.dir' = 'elsewhere'; SET 'execution.state-recovery.path' = 'saved';`+script)
	written, err := filepath.Glob("out/*")
	require.NoError(t, err)
	assert.Len(t, written, 2)
	assert.Contains(t, succeed("inspect", "saved"), `job "sink #2"`)

	require.NoError(t, os.Remove("in.csv"))
	assert.Contains(t, succeed("inspect", "--output", "json", "saved", "SELECT c * 100 AS c FROM counts WHERE n = 2"), "200")
	status, _, stderr := run(t.Context(), "", "run", "-e", `SET 'execution.checkpointing.dir' = 'state'; DROP JOB 'sink'`)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, `nothing claims, of the job "sink #2", the view "counts"`)
}
