//go:build integration

package postgrescdc

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/testserver"
)

var (
	shared    = testserver.Shared{Start: testserver.Postgres}
	databases atomic.Int32
)

func TestMain(m *testing.M) { cdctest.Main(m, shared.Close) }

const password = "s3cret-pa55"

// database is a new database, owned by a user of the same name who may replicate but is no superuser.
type database struct {
	cdctest.Tables
	server *testserver.Server
	name   string
	conn   *pgconn.PgConn
}

func newDatabase(t testing.TB, statements ...string) *database {
	t.Helper()
	d := databaseOn(t, shared.Get(t), fmt.Sprint("db", databases.Add(1)))
	d.as("postgres", "postgres").exec("CREATE USER "+d.name+" REPLICATION", "CREATE DATABASE "+d.name+" OWNER "+d.name)
	d = d.session()
	d.exec(statements...)
	return d
}

// databaseOn returns a database that has no connection yet.
func databaseOn(t testing.TB, server *testserver.Server, name string) *database {
	login := fmt.Sprintf(`'hostname' = '127.0.0.1', 'port' = '%d', 'username' = '%s', 'password' = '%s', `+
		`'database-name' = '%[2]s', 'schema-name' = 'public', 'slot.name' = '%[2]s'`, server.Port, name, password)
	return &database{Tables: cdctest.Tables{T: t, Connector: Connector(), Login: login}, server: server, name: name}
}

func (d *database) as(user, name string) *database {
	conn, err := pgconn.Connect(d.T.Context(), fmt.Sprintf("postgres://%s@%s/%s", user, d.server.Address(), name))
	require.NoError(d.T, err)
	d.T.Cleanup(func() { hangUp(conn) })
	return &database{d.Tables, d.server, d.name, conn}
}

// session returns the same database on another connection.
func (d *database) session() *database { return d.as(d.name, d.name) }

func (d *database) admin() *database { return d.as("postgres", d.name) }

func (d *database) exec(statements ...string) {
	d.T.Helper()
	for _, statement := range statements {
		require.NoError(d.T, session{context.Background(), d.conn}.run(statement), statement)
	}
}

// value returns the one value that a query gives.
func (d *database) value(query string) string {
	d.T.Helper()
	rows, err := session{d.T.Context(), d.conn}.query(query)
	require.NoError(d.T, err, query)
	return rows[0][0]
}

// leftovers counts the database's slots and publications.
func (d *database) leftovers() string {
	return d.value(`SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) || ' slots, ' || count(*) || ' publications' FROM pg_publication`)
}

// stop ends a reading, and waits for the server to notice.
func (d *database) stop(reading *cdctest.Reading) {
	reading.Stop()
	d.exec(`DO $$ BEGIN WHILE EXISTS (SELECT FROM pg_replication_slots WHERE active AND database = current_database()) LOOP PERFORM pg_sleep(0.005); END LOOP; END $$`)
}
