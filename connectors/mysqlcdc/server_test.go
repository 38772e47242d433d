//go:build integration

package mysqlcdc

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/stretchr/testify/require"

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
	cdctest.Tables
	server *testserver.Server
	name   string
	conn   *client.Conn
}

func newDatabase(t testing.TB, statements ...string) *database {
	t.Helper()
	d := &database{server: shared.Get(t), name: fmt.Sprint("db", databases.Add(1))}
	d.Tables = cdctest.Tables{T: t, Connector: Connector(), Login: fmt.Sprintf(
		`'hostname' = '127.0.0.1', 'port' = '%d', 'username' = '%s', 'password' = '%s', 'database-name' = '%[2]s'`, d.server.Port, d.name, password)}
	d.connect("")
	d.exec("CREATE DATABASE "+d.name, "USE "+d.name, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", d.name, password),
		fmt.Sprintf("GRANT SELECT, LOCK TABLES ON %s.* TO %[1]s", d.name), "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+d.name)
	d.exec(statements...)
	return d
}

func (d *database) connect(name string) {
	conn, err := client.Connect(d.server.Address(), "root", "", name)
	require.NoError(d.T, err)
	d.T.Cleanup(func() { _ = conn.Close() })
	d.conn = conn
}

// session returns the same database on another connection.
func (d *database) session() *database {
	other := *d
	other.connect(d.name)
	return &other
}

func (d *database) exec(statements ...string) {
	d.T.Helper()
	for _, statement := range statements {
		_, err := d.conn.Execute(statement)
		require.NoError(d.T, err, statement)
	}
}
