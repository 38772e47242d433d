package jdbc_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/mysql"
	"github.com/freshet-sql/freshet/connectors/jdbc/postgres"
	"github.com/freshet-sql/freshet/connectors/jdbc/sqlite"
	"github.com/freshet-sql/freshet/internal/types"
)

// database is a new, empty database.
type database struct {
	*sql.DB
	t   testing.TB
	url string
	// kind is 0 for SQLite, 1 for MySQL and 2 for PostgreSQL.
	kind int
}

func drivers() []jdbc.Driver {
	return []jdbc.Driver{sqlite.Driver(), mysql.Driver(), postgres.Driver()}
}

func connector() connectors.Connector {
	return jdbc.Connector(sqlite.Driver(), mysql.Driver(), postgres.Driver())
}

func openDatabase(t testing.TB, kind int, url string) *database {
	db, err := drivers()[kind].Open(jdbc.Login{URL: url})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &database{DB: db, t: t, url: url, kind: kind}
}

func newSQLite(t testing.TB) *database {
	path := filepath.Join(t.TempDir(), "a b%20.db")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	return openDatabase(t, 0, "jdbc:sqlite:"+path)
}

// either picks the text for the kind of database.
func (d *database) either(sqlite, mysql, postgres string) string {
	return []string{sqlite, mysql, postgres}[d.kind]
}

func (d *database) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		_, err := d.ExecContext(d.t.Context(), statement)
		require.NoError(d.t, err, statement)
	}
}

func (d *database) one(query string) (value string) {
	d.t.Helper()
	require.NoError(d.t, d.QueryRowContext(d.t.Context(), query).Scan(&value))
	return value
}

// fill adds to t the rows (i, 'name i', i % 100) for i from 0 up to n.
func (d *database) fill(n int) {
	for first := 0; first < n; first += 5000 {
		var rows []string
		for i := first; i < min(first+5000, n); i++ {
			rows = append(rows, fmt.Sprintf("(%d, 'name %d', %d)", i, i, i%100))
		}
		d.exec("INSERT INTO t VALUES " + strings.Join(rows, ", "))
	}
}

// declare returns a CREATE TABLE for the database's table of the same name.
func (d *database) declare(name, columns string, options ...string) string {
	options = append(options, fmt.Sprintf(`'connector' = 'jdbc', 'url' = '%s', 'table-name' = '%s'`, d.url, name))
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH (%s);", name, columns, strings.Join(options, ", "))
}

// table describes (id BIGINT, name STRING, score INT) to the connector. options are keys and values in turn.
func (d *database) table(name string, key []int, options ...string) connectors.Table {
	values := map[string]string{"url": d.url, "table-name": name}
	for pair := range slices.Chunk(options, 2) {
		values[pair[0]] = pair[1]
	}
	return connectors.Table{Options: connectors.NewOptions(values), PrimaryKey: key, Columns: []connectors.Column{
		{Field: changelog.Field{Name: "id", Type: types.BigInt}}, {Field: changelog.Field{Name: "name", Type: types.String}}, {Field: changelog.Field{Name: "score", Type: types.Int}},
	}}
}

func newEngine(t testing.TB, script string, options ...freshet.Option) *freshet.Engine {
	t.Helper()
	engine, err := freshet.Open(append([]freshet.Option{freshet.WithLogger(nil), freshet.WithConnectors(connector())}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	require.NoError(t, engine.Exec(t.Context(), script))
	return engine
}

func tryQuery(t testing.TB, engine *freshet.Engine, query string) (rows []string, err error) {
	result, err := freshet.Query[changelog.Row](t.Context(), engine, query)
	if err != nil {
		return nil, err
	}
	for change, err := range result.Changes() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, fmt.Sprint(change.Row))
	}
	slices.Sort(rows)
	return rows, nil
}

// query returns the rows of an insert-only result, sorted.
func query(t testing.TB, engine *freshet.Engine, text string) []string {
	t.Helper()
	rows, err := tryQuery(t, engine, text)
	require.NoError(t, err, text)
	return rows
}

// counter is a feed that counts rows, and may act after each batch.
type counter struct {
	connectors.Feed
	rows     int
	position string
	each     func(connectors.Batch)
}

func (c *counter) Position() string              { return c.position }
func (*counter) CaughtUp()                       {}
func (c *counter) Emit(b connectors.Batch) error { return c.EmitAt("", b) }

func (c *counter) EmitAt(position string, batches ...connectors.Batch) error {
	c.position = position
	for _, batch := range batches {
		if c.rows += batch.Len(); c.each != nil {
			c.each(batch)
		}
	}
	return nil
}
