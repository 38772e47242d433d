//go:build integration

package postgrescdc

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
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
	t      testing.TB
	server *testserver.Server
	name   string
	conn   *pgconn.PgConn
}

func newDatabase(t testing.TB, statements ...string) *database {
	t.Helper()
	d := &database{t: t, server: shared.Get(t), name: fmt.Sprint("db", databases.Add(1))}
	d.as("postgres", "postgres").exec("CREATE USER "+d.name+" REPLICATION", "CREATE DATABASE "+d.name+" OWNER "+d.name)
	d = d.session()
	d.exec(statements...)
	return d
}

func (d *database) as(user, name string) *database {
	conn, err := pgconn.Connect(d.t.Context(), fmt.Sprintf("postgres://%s@%s/%s", user, d.server.Address(), name))
	require.NoError(d.t, err)
	d.t.Cleanup(func() { hangUp(conn) })
	return &database{d.t, d.server, d.name, conn}
}

// session returns the same database on another connection.
func (d *database) session() *database { return d.as(d.name, d.name) }

func (d *database) admin() *database { return d.as("postgres", d.name) }

func (d *database) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		require.NoError(d.t, session{context.Background(), d.conn}.run(statement), statement)
	}
}

// value returns the one value that a query gives.
func (d *database) value(query string) string {
	d.t.Helper()
	rows, err := session{d.t.Context(), d.conn}.query(query)
	require.NoError(d.t, err, query)
	return rows[0][0]
}

func (d *database) options(table string, more ...string) string {
	return strings.Join(append(more, fmt.Sprintf(`'hostname' = '127.0.0.1', 'port' = '%d', 'username' = '%s', 'password' = '%s', `+
		`'database-name' = '%[2]s', 'schema-name' = 'public', 'table-name' = '%[4]s', 'slot.name' = '%[2]s'`, d.server.Port, d.name, password, table)), ", ")
}

func (d *database) declare(table, columns string, options ...string) connectors.SharedTable {
	d.t.Helper()
	return cdctest.Declare(d.t, Connector(), columns, d.options(table, options...))
}

func (d *database) start(table, columns string, options ...string) *cdctest.Reading {
	d.t.Helper()
	return cdctest.Start(d.t, &cdctest.Feed{}, d.declare(table, columns, options...))
}

func (d *database) follow(table, columns string, options ...string) *cdctest.Reading {
	d.t.Helper()
	return cdctest.Follow(d.t, &cdctest.Feed{}, d.declare(table, columns, options...))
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
