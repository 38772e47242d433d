package cluster

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

func writeJar(t *testing.T, path, factories string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.Create(path)
	require.NoError(t, err)
	jar := zip.NewWriter(file)
	if factories != "" {
		entry, err := jar.Create("META-INF/services/org.apache.flink.table.factories.Factory")
		require.NoError(t, err)
		_, err = io.WriteString(entry, factories)
		require.NoError(t, err)
	}
	require.NoError(t, jar.Close())
	require.NoError(t, file.Close())
}

func TestFindKnowsEachLayout(t *testing.T) {
	for _, layout := range []string{"lib", "pyflink/lib", "lib/python3.12/site-packages/pyflink/lib"} {
		home := filepath.Join(t.TempDir(), "flink [2]")
		lib := filepath.Join(home, layout)
		dist, kafka := filepath.Join(lib, "flink-dist-2.2.0.jar"), filepath.Join(lib, "more", "kafka.jar")
		writeJar(t, dist, "")
		writeJar(t, kafka, "# org.example.Licence\n\norg.example.KafkaFactory # the first\r\n")
		in, err := Find(home)
		require.NoError(t, err)
		assert.Equal(t, &Installation{Lib: lib, Version: "2.2.0", jars: []string{kafka, dist}}, in)
		factories, err := in.Factories()
		require.NoError(t, err)
		assert.Equal(t, []string{"KafkaFactory"}, factories)
	}
}

func TestFindRefuses(t *testing.T) {
	home := t.TempDir()
	_, err := Find(home)
	require.ErrorContains(t, err, "has no lib/flink-dist")
	writeJar(t, filepath.Join(home, "lib", "flink-dist_2.12-1.14.6.jar"), "")
	_, err = Find(home)
	require.ErrorContains(t, err, "holds Flink 1.14.6")
}

func TestAddresses(t *testing.T) {
	for address, remote := range map[string]bool{"localhost:8081": false, "http://127.0.0.1:8081/": false, "[::1]:1": false, "flink.example:8081": true} {
		c, err := At(address)
		require.NoError(t, err, address)
		assert.Equal(t, remote, c.Remote(), address)
	}
	for _, address := range []string{"localhost", ":8081", "localhost:0", "localhost:65536", "https://localhost:8081", "hunter2@localhost:8081", "a/b:1"} {
		_, err := At(address)
		require.EqualError(t, err, "the cluster's address must be HOST:PORT, such as localhost:8081", address)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *Cluster {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := At(server.URL)
	require.NoError(t, err)
	return c
}

func TestGreet(t *testing.T) {
	for answer, want := range map[string]string{
		`{"flink-version": "2.1.1"}`: "runs Flink 2.1.1, but FLINK_HOME holds 2.2.0",
		`{}`:                         "not Flink's",
		`<html>`:                     "not Flink's",
		`{"flink-version": "2.2.1", "slots-total": 3}`: "",
	} {
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
		if slots, err := c.Greet(t.Context(), &Installation{Version: "2.2.0"}); want != "" {
			require.ErrorContains(t, err, want)
		} else {
			require.NoError(t, err)
			assert.Equal(t, 3, slots)
		}
	}
}

func TestAwait(t *testing.T) {
	const trace = `JobException: Recovery is suppressed by NoRestart\n\tat a\nCaused by: IOException: line 3\n\tat b\nCaused by: Bad: two\nlines\n\tat c\n`
	const cause = "IOException: line 3\ncaused by Bad: two\nlines"
	for _, c := range []struct {
		states   []string
		restarts []string
		want     string
	}{
		{[]string{"away", "FINISHED"}, nil, "<nil>"},
		{[]string{"RESTARTING", "RUNNING", "CANCELED"}, []string{cause}, "the job 1 was canceled"},
		{[]string{"FAILED"}, nil, "the job 1 failed: " + cause},
		{[]string{"gone"}, nil, "the cluster no longer knows the job 1; it may have been restarted"},
	} {
		var polls atomic.Int32
		cluster := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/jobs/1/exceptions" {
				_, _ = fmt.Fprintf(w, `{"exceptionHistory": {"entries": [{"stacktrace": "%s"}]}}`, trace)
				return
			}
			state := c.states[polls.Add(1)-1]
			if code := map[string]int{"away": http.StatusServiceUnavailable, "gone": http.StatusNotFound}[state]; code != 0 {
				w.WriteHeader(code)
			}
			_, _ = fmt.Fprintf(w, `{"status": %q}`, state)
		})
		var restarts []string
		err := cluster.await(t.Context(), "1", func(cause string) { restarts = append(restarts, cause) })
		assert.Equal(t, c.want, fmt.Sprint(err))
		assert.Equal(t, c.restarts, restarts)
	}
}

func parse(t *testing.T, text string) *ast.Script {
	t.Helper()
	script, err := sql.Parse(diag.NewScript(text))
	require.NoError(t, err)
	return script
}

func TestRequestsKeepTheirPlaces(t *testing.T) {
	script := parse(t, "SET a.b = c d; SHOW TABLES; RESET;\n/* é; */ USE `a;b` -- ;\n;BEGIN STATEMENT SET;\n INSERT INTO t VALUES (';'); -- x\nINSERT INTO t TABLE u END")
	var requests [][]string
	for _, statement := range script.Statements {
		requests = append(requests, request(script, statement))
	}
	assert.Equal(t, [][]string{
		{"set", "a.b", "c d"}, nil, {"reset", ""}, {"plan", "\n         USE `a;b`"},
		{"plan", "EXECUTE STATEMENT SET BEGIN \n\n\n INSERT INTO t VALUES (';');\nINSERT INTO t TABLE u; END"},
	}, requests)
}

func TestCensor(t *testing.T) {
	censor := newCensor(parse(t, `SET 's3.secret-key' = 'one1'; CREATE TABLE t (a INT) WITH ('password' = 'it''s2', 'username' = 'ann',
		'url' = 'jdbc:mysql://ann:three3@db/shop?password=four4&useSSL=true', 'properties.sasl.jaas.config' = 'Plain required password="five5";');
		SELECT * FROM t /*+ OPTIONS('password' = 'one1six6') */`))
	assert.Equal(t, "ann: ****** ****** ****** //ann:******@db ****** ****** ******",
		censor.show("ann: one1 it's2 it''s2 //ann:three3@db four4 five5 one1six6"))
	assert.Less(t, len(censor.show(strings.Repeat("plan ", 10_000))), 2*mostMessageBytes)
}
