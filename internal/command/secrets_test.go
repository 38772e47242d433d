package command_test

import (
	"database/sql"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each half of the password is looked for, since a sign between them may cut it in two.
const head, tail = "Zq7x", "Vk3j"

func assertNoSecret(t *testing.T, shown, script string) {
	t.Helper()
	assert.False(t, strings.Contains(shown, head) || strings.Contains(shown, tail), "%s\nshows\n%s", script, shown)
}

// rudeServer hangs up on every client.
func rudeServer(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestNoConnectorShowsAPassword(t *testing.T) {
	const (
		kafka = `'connector' = 'kafka', 'topic' = 't', 'scan.startup.mode' = 'earliest-offset', `
		json  = kafka + `'format' = 'json', 'properties.bootstrap.servers' = 'SERVER', `
		sasl  = json + `'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.sasl.mechanism' = 'PLAIN', `
		avro  = kafka + `'format' = 'avro-confluent', 'properties.bootstrap.servers' = 'SERVER', `
		jdbc  = `'connector' = 'jdbc', 'table-name' = 't', `
		cdc   = `'port' = 'PORT', 'username' = 'u', 'database-name' = 'd', 'table-name' = 't', `
		mysql = `'connector' = 'mysql-cdc', ` + cdc
		pg    = `'connector' = 'postgres-cdc', 'schema-name' = 's', 'slot.name' = 's', ` + cdc
	)
	server := rudeServer(t)
	_, port, _ := net.SplitHostPort(server)
	for _, options := range []string{
		jdbc + `'url' = 'jdbc:mysql://SERVER/d', 'password' = 'SECRET'`,
		jdbc + `'url' = 'jdbc:mysql://SERVER/d', 'pasword' = 'SECRET'`,
		jdbc + `'url' = 'jdbc:mysql://SERVER/d', 'kennwort' = 'SECRET'`,
		jdbc + `'url' = 'jdbc:mysql://u:SECRET@SERVER/d'`,
		jdbc + `'url' = 'jdbc:postgresql://u:SECRET@SERVER/d'`,
		jdbc + `'url' = 'jdbc:postgresql://SERVER/d?user=u&password=SECRET'`,
		jdbc + `'url' = 'jdbc:postgresql://SERVER/d?sslmode=no', 'password' = 'SECRET'`,
		jdbc + `'url' = 'jdbc:sqlite:none.db?password=SECRET'`,
		jdbc + `'url' = 'u:SECRET@tcp(SERVER)/d'`,
		sasl + `'properties.sasl.jaas.config' = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="SECRET";'`,
		sasl + `'properties.sasl.jas.config' = 'PlainLoginModule required` + "\n" + `username="u" password="SECRET";'`,
		sasl + `'properties.sasl.jaas.config' = 'SECRET'`,
		json + `'properties.security.protocol' = 'SSL', 'properties.ssl.keystore.location' = 'none', 'properties.ssl.key.password' = 'SECRET'`,
		json + `'properties.sasl.mechanism' = 'PlainLoginModule required password="SECRET";'`,
		kafka + `'format' = 'json', 'properties.bootstrap.servers' = 'SASL_SSL://u:SECRET@SERVER'`,
		avro + `'avro-confluent.url' = 'http://u:SECRET@SERVER'`,
		avro + `'avro-confluent.url' = 'http://SERVER', 'avro-confluent.basic-auth.user-info' = 'u:SECRET'`,
		mysql + `'hostname' = '127.0.0.1', 'password' = 'SECRET'`,
		mysql + `'hostname' = 'u:SECRET@127.0.0.1'`,
		pg + `'hostname' = '127.0.0.1', 'password' = 'SECRET'`,
		pg + `'hostname' = '127.0.0.1', 'kennwort' = 'SECRET'`,
		`'connector' = 'filesystem', 'format' = 'csv', 'path' = 's3://id:SECRET@bucket/t'`,
	} {
		for _, sign := range []string{"-", "@", "/", "&", "''"} {
			options := strings.NewReplacer("SERVER", server, "PORT", port, "SECRET", head+sign+tail).Replace(options)
			create := `SET 'freshet.retry.timeout' = '1 ms'; CREATE TABLE t (a INT) WITH (` + options + `); `
			hinted := `SELECT a FROM t /*+ OPTIONS(` + options + `) */`
			scripts := []string{
				create + `SHOW CREATE TABLE t; EXPLAIN SELECT a FROM t; EXPLAIN INSERT INTO t VALUES (1)`,
				create + `CREATE VIEW v AS ` + hinted + `; SHOW CREATE VIEW v`,
				create + hinted + ` WHERE b`,
				create + `SELEC 1`,
			}
			// Kafka's client takes seconds to give up, so only one sign is tried against the server.
			if sign == "-" || !strings.Contains(options, "kafka") {
				scripts = append(scripts, create+`SELECT a FROM t`)
			}
			for _, script := range scripts {
				t.Run("", func(t *testing.T) {
					t.Parallel()
					_, stdout, stderr := run(t.Context(), "", "run", "-e", script)
					assert.NotEmpty(t, stdout+stderr)
					assertNoSecret(t, stdout+stderr, script)
				})
			}
		}
	}
}

func TestMalformedStatementsShowNoPassword(t *testing.T) {
	for _, script := range []string{
		`CREATE TABLE t (a INT) WITH ('password' = 'HEAD'TAIL')`,
		`CREATE TABLE t (a INT) WITH ('kennwort' = 'HEAD',TAIL')`,
		`CREATE TABLE t (a INT) WITH ('kennwort' = 'HEAD')TAIL')`,
		`CREATE TABLE t (a INT) WITH ('kennwort' = 'HEAD)`,
		`CREATE TABLE t (a INT) WITH ('kennwort' = "HEAD")`,
		`CREATE TABLE t (a INT) WITH ("kennwort" = "HEAD")`,
		`CREATE TABLE t (a INT) WITH ('kennwort' = HEAD)`,
		`CREATE TABLE t (a INT) WITH ('kennwort' 'HEAD')`,
		`CREATE TABLE t (a INT) WITH ('kennwort': 'HEAD')`,
		`CREATE TABLE t (a INT) WITH ('password', 'HEAD')`,
		`CREATE TABLE t (a INT) WITH (password = 'HEAD')`,
		`CREATE TABLE t (a INT) WITH ('password = 'HEAD')`,
		`CREATE TABLE t (a INT) WITH ('password' = U&'HEAD\TAIL')`,
		`CREATE TABLE t (a INT) WITH ('user' = 'u, 'kennwort' = 'HEAD')`,
		`CREATE TABLE t (a INT) WITH ('user' = 'u' 'kennwort' = 'HEAD')`,
		`CREATE TABLE t (a INT) COMMENT 'it's' WITH ('kennwort' = 'HEAD')`,
		`CREATE TABLE t (a INT) USING ('kennwort' = 'HEAD')`,
		`CREATE TABLE t (a NIT) -- WITH ('password' = 'HEAD')`,
		"CREATE TABLE t (a INT) WITH ('properties.sasl.jaas.config' = 'required\npassword='HEAD';')",
		"CREATE TABLE t (a INT) WITH ('kennwort' =\n'HEAD' 'x' = 'y')",
		`SET 's3.secrte-kye' = 'HEAD'; SELEC`,
		`SET kennwort = HEAD TAIL`,
		`SET 'parallelism.default' = 'password=HEAD'`,
	} {
		script = strings.NewReplacer("HEAD", head, "TAIL", tail).Replace(script)
		status, _, stderr := run(t.Context(), "", "run", "-e", script)
		assert.Equal(t, 1, status, script)
		assertNoSecret(t, stderr, script)
	}
}

func TestS3ShowsNoSecretKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "here", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": head, "AWS_SESSION_TOKEN": tail,
	} {
		t.Setenv(name, value)
	}
	for _, dir := range []string{"s3://bucket/p", "s3://id:" + head + "/" + tail + "@bucket/p", "s3://bucket/p?secret=" + head} {
		script := `SET 'execution.checkpointing.dir' = '` + dir + `'; SET; SELECT 1`
		for _, args := range [][]string{{"run", "-e", script}, {"inspect", dir}} {
			status, stdout, stderr := run(t.Context(), "", args...)
			assert.Equal(t, 1, status, args)
			assertNoSecret(t, stdout+stderr, script)
		}
	}
}

func TestCheckpointsHoldNoPassword(t *testing.T) {
	path, dir := filepath.Join(t.TempDir(), "db"), t.TempDir()
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `CREATE TABLE a (n INT PRIMARY KEY); CREATE TABLE b (n INT); INSERT INTO a VALUES (1)`)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	script := `SET 'execution.checkpointing.dir' = '` + dir + `';
		CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:` + path + `', 'table-name' = 'a', 'password' = '` + head + `');
		CREATE TABLE u (n INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:` + path + `', 'table-name' = 'b', 'sink.delivery-guarantee' = 'exactly-once');
		CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) AS c FROM t /*+ OPTIONS('password' = '` + tail + `') */;
		SHOW CREATE MATERIALIZED VIEW v;
		INSERT INTO u /*+ OPTIONS('password' = '` + tail + `') */ SELECT n FROM t /*+ OPTIONS('password' = '` + tail + `') */`
	status, stdout, stderr := run(t.Context(), "", "run", "-e", script)
	require.Zero(t, status, stderr)
	_, listing, _ := run(t.Context(), "", "inspect", dir)
	assert.Contains(t, listing, "source")
	assertNoSecret(t, stdout+stderr+listing, script)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			assertNoSecret(t, string(content), path)
		}
		return err
	}))
}
