//go:build integration

package mysqlcdc

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/testserver"
)

var (
	shared    = testserver.Shared{Start: testserver.MySQL}
	databases atomic.Int32
)

func TestMain(m *testing.M) { cdctest.Main(m, shared.Close) }

const password = "s3cret-pa55"

// database is a new database, with a user of the same name who has just the documented grants.
type database struct {
	t      testing.TB
	server *testserver.Server
	name   string
	conn   *client.Conn
}

func newDatabase(t testing.TB, statements ...string) *database {
	t.Helper()
	d := &database{t: t, server: shared.Get(t), name: fmt.Sprint("db", databases.Add(1))}
	d.connect("")
	d.exec("CREATE DATABASE "+d.name, "USE "+d.name, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", d.name, password),
		fmt.Sprintf("GRANT SELECT, LOCK TABLES ON %s.* TO %[1]s", d.name), "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+d.name)
	d.exec(statements...)
	return d
}

func (d *database) connect(name string) {
	conn, err := client.Connect(d.server.Address(), "root", "", name)
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = conn.Close() })
	d.conn = conn
}

// session returns the same database on another connection.
func (d *database) session() *database {
	other := *d
	other.connect(d.name)
	return &other
}

func (d *database) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		_, err := d.conn.Execute(statement)
		require.NoError(d.t, err, statement)
	}
}

func (d *database) options(table string, more ...string) string {
	return strings.Join(append(more, fmt.Sprintf(
		`'hostname' = '127.0.0.1', 'port' = '%d', 'username' = '%s', 'password' = '%s', 'database-name' = '%[2]s', 'table-name' = '%[4]s'`,
		d.server.Port, d.name, password, table)), ", ")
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
