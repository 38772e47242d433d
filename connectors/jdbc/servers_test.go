//go:build integration

package jdbc_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/testserver"
)

var (
	mysqlServer    = testserver.Shared{Start: testserver.MySQL}
	postgresServer = testserver.Shared{Start: testserver.Postgres}
	databases      atomic.Int32
)

func TestMain(m *testing.M) {
	defer mysqlServer.Close()
	defer postgresServer.Close()
	m.Run()
}

// The sessions of both servers are in a zone that is neither UTC nor the query's.
func newMySQL(t testing.TB) *database {
	url, name := "jdbc:mysql://root@"+mysqlServer.Get(t).Address()+"/", fmt.Sprint("db", databases.Add(1))
	openDatabase(t, 1, url).exec("CREATE DATABASE "+name, "SET GLOBAL time_zone = '-05:00'")
	return openDatabase(t, 1, url+name+"?useSSL=false")
}

func newPostgres(t testing.TB) *database {
	url, name := "jdbc:postgresql://"+postgresServer.Get(t).Address()+"/postgres?user=postgres&options=-c%20timezone=EST", fmt.Sprint("db", databases.Add(1))
	openDatabase(t, 2, url).exec("CREATE SCHEMA " + name)
	return openDatabase(t, 2, url+"&currentSchema="+name)
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	testDatabase(t, newMySQL)
	testOutage(t, newMySQL(t), mysqlServer.Get(t))
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	testDatabase(t, newPostgres)
	testOutage(t, newPostgres(t), postgresServer.Get(t))
}

// testOutage kills the server under a scan, a lookup and a sink, and makes their calls again as the engine would.
func testOutage(t *testing.T, d *database, server *testserver.Server) {
	const rows = 5000
	d.exec("CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT, score INT)", "CREATE TABLE u (id BIGINT PRIMARY KEY, name TEXT, score INT)")
	d.fill(rows)
	// The view has more than sockets can hold.
	d.exec("CREATE VIEW wide AS SELECT id, REPEAT(name, 1000) AS name, score FROM t")
	table := d.table("wide", []int{0})
	source, err := connector().NewSource(table)
	require.NoError(t, err)
	lookup, err := source.(connectors.LookupSource).OpenLookup(t.Context(), []int{0}, []int{0})
	require.NoError(t, err)
	defer func() { _ = lookup.Close() }()
	sink, err := connector().NewSink(d.table("u", []int{0}))
	require.NoError(t, err)
	writer, err := sink.Open(t.Context())
	require.NoError(t, err)
	defer func() { _ = writer.Close() }()
	batch := table.NewBatch([]int{0, 1, 2})
	require.NoError(t, batch.Append(changelog.Insert, 7, "a", 1))
	require.NoError(t, writer.Write(batch))
	_, err = lookup.Find(batch.Project([]int{0}))
	require.NoError(t, err)

	feed := &counter{}
	feed.each = func(connectors.Batch) {
		feed.each = nil
		require.NoError(t, server.Crash())
	}
	for range 2 {
		require.ErrorIs(t, source.Read(t.Context(), []int{0, 1}, feed), connectors.ErrTransient)
		require.ErrorIs(t, writer.Flush(), connectors.ErrTransient)
		_, err = lookup.Find(batch.Project([]int{0}))
		require.ErrorIs(t, err, connectors.ErrTransient)
	}
	require.NoError(t, server.Resume())
	require.NoError(t, source.Read(t.Context(), []int{0, 1}, feed))
	assert.Equal(t, rows, feed.rows)
	require.NoError(t, writer.Flush())
	assert.Equal(t, "1", openDatabase(t, d.kind, d.url).one("SELECT COUNT(*) FROM u"))
	found, err := lookup.Find(batch.Project([]int{0}))
	require.NoError(t, err)
	assert.Equal(t, 1, found.Len())
}

func BenchmarkMySQL(b *testing.B)    { benchmark(b, newMySQL(b)) }
func BenchmarkPostgres(b *testing.B) { benchmark(b, newPostgres(b)) }
