//go:build unix

package command_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const soundJob = `SET 's3.secret-key' = 'hunter2'; CREATE TABLE t WITH ('connector' = 'blackhole') AS SELECT 1 AS n`

// mockFlink sets up an installation whose java runs some shell code. It returns the folder that is also the temporary one.
func mockFlink(t *testing.T, java string) string {
	t.Helper()
	home := t.TempDir()
	for name, content := range map[string]string{"lib/flink-dist-2.2.0.jar": "PK\x05\x06" + strings.Repeat("\x00", 18), "bin/java": "#!/bin/sh\n" + java} {
		require.NoError(t, os.MkdirAll(filepath.Join(home, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o700))
	}
	for _, variable := range []string{"FLINK_HOME", "JAVA_HOME", "TMPDIR"} {
		t.Setenv(variable, home)
	}
	return home
}

// answering returns a java that gives one answer to every request.
func answering(status, text string) string {
	return "while read -r _; do echo " + status + " " + base64.StdEncoding.EncodeToString([]byte(text)) + "; done"
}

// mockCluster calls polled when it is asked about a job, which never ends.
func mockCluster(t *testing.T, polled func()) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/overview" {
			polled()
		}
		_, _ = io.WriteString(w, `{"flink-version": "2.2.0", "slots-total": 1, "status": "RUNNING"}`)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestCheckFailsOnlyForErrors(t *testing.T) {
	t.Setenv("FLINK_HOME", "")
	status, stdout, _ := run(t.Context(), soundJob+" FROM (VALUES (1 != 2))", "check", "--flink", "-")
	assert.Equal(t, 1, status)
	assert.Equal(t, "error: line 1, column 115: Flink has no operator !=\n  remedy: write <>\n", stdout)

	status, stdout, stderr := run(t.Context(), soundJob+"; SHOW TABLES", "check", "--flink", "-")
	assert.Zero(t, status)
	assert.Regexp(t, "^warning: ", stdout)
	assert.Contains(t, stderr, "planner was not asked")
}

func TestFlinkCommandLines(t *testing.T) {
	for _, line := range []string{"check -", "check --flink", "submit -", "submit --flink localhost -", "submit --flink localhost:1"} {
		status, _, _ := run(t.Context(), "", strings.Fields(line)...)
		assert.Equal(t, 2, status, line)
	}
}

func TestSubmitSaysWhatIsInTheWay(t *testing.T) {
	up, down := mockCluster(t, func() { t.Error("no job may be awaited") }), mockCluster(t, func() {})
	down.Close()
	for _, c := range []struct{ script, url, java, variable, value, want string }{
		{script: "SELECT 1", want: "not ready for Flink"},
		{script: "CREATE DATABASE d", want: "no job to submit"},
		{variable: "FLINK_HOME", want: "FLINK_HOME is not set"},
		{variable: "JAVA_HOME", value: t.TempDir(), want: "has no bin/java"},
		{url: down.URL, want: "no Flink cluster answers at " + down.URL},
		{java: "echo 'Unsupported class version' >&2; exit 1", want: "ended before Flink had answered: Unsupported class version"},
		{java: "read -r _; echo '[warning] from the JVM'; echo 'ok '; " + answering("refused", "not hunter2"), want: "line 1, column 1: Flink refuses this statement: not ******"},
	} {
		t.Run(c.want, func(t *testing.T) {
			if mockFlink(t, c.java); c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			status, stdout, stderr := run(t.Context(), cmp.Or(c.script, soundJob), "submit", "--wait", "--flink", cmp.Or(c.url, up.URL), "-")
			assert.Equal(t, 1, status)
			assert.Empty(t, stdout)
			assert.Contains(t, stderr, c.want)
			assert.NotContains(t, stderr, "hunter2")
		})
	}
}

func TestSubmitLeavesNoSecretAndNoFile(t *testing.T) {
	home := mockFlink(t, `cd "$TMPDIR"; { echo "$@"; env; cat freshet-flink-*/*; ls -ld freshet-flink-*; } >seen; `+answering("ok", "abc"))
	cluster := mockCluster(t, func() { t.Error("the job was awaited without --wait") })
	status, stdout, stderr := run(t.Context(), soundJob, "submit", "--flink", cluster.URL, "-")
	require.Zero(t, status, stderr)
	assert.Equal(t, "job abc submitted\n", stdout)
	seen, err := os.ReadFile(filepath.Join(home, "seen"))
	require.NoError(t, err)
	assert.NotContains(t, string(seen), "hunter2")
	assert.Contains(t, string(seen), "drwx------")
	left, err := filepath.Glob(filepath.Join(home, "freshet-flink-*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestInterruptLeavesTheJobAndStartsNoOther(t *testing.T) {
	mockFlink(t, answering("ok", "abc"))
	ctx, interrupt := context.WithCancel(t.Context())
	cluster := mockCluster(t, interrupt)
	status, stdout, stderr := run(ctx, soundJob+"; INSERT INTO t VALUES (2)", "submit", "--flink", cluster.URL, "-")
	assert.Equal(t, 130, status)
	assert.Equal(t, "job abc submitted\n", stdout)
	assert.Contains(t, stderr, "the job abc goes on; to cancel it: curl -X PATCH "+cluster.URL+"/jobs/abc")
}
