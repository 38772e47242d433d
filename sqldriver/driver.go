// Package sqldriver lets code that is written for [database/sql] use a freshet engine:
//
//	db := sql.OpenDB(sqldriver.NewConnector(engine))
//
// A query runs in batch mode and gives its final rows. It reads materialized views and the keyed tables
// that are fed from Go as they are at one moment, and bounded connectors to their end. A table that has no
// end is an error; follow such a one with [freshet.Query].
//
// Exec runs what [freshet.Engine.Exec] does, and returns when the views show what it wrote.
//
// Each ? takes any argument that the engine takes, or a [driver.Valuer]. There are no named arguments,
// transactions or counts of affected rows. A connection has no state of its own, so SET and USE change the engine.
//
// Values are those of a [github.com/freshet-sql/freshet/changelog.Row], except that a DECIMAL column is
// a string with all its digits. Errors are the engine's, and match its classes.
package sqldriver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/internal/diag"
)

// NewConnector returns a connector for [database/sql.OpenDB]. Closing that database leaves the engine open.
func NewConnector(engine *freshet.Engine) driver.Connector { return connector{engine} }

type connector struct{ engine *freshet.Engine }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	if c.engine == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the connector was made with a nil engine")
	}
	return conn(c), nil
}

func (c connector) Driver() driver.Driver { return c }

// Open ignores the name, since a connector has just one engine.
func (c connector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

type conn struct{ engine *freshet.Engine }

var _ interface {
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
} = conn{}

func (c conn) Prepare(sql string) (driver.Stmt, error) { return statement{c, sql}, nil }

func (conn) Close() error { return nil }

func (c conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (conn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) {
	return nil, unsupported("SQL transactions; each statement takes effect by itself")
}

func unsupported(what string) error {
	return diag.Errorf(errors.ErrUnsupported, "freshet's driver does not support %s", what)
}

// Ping fails once the engine has closed.
func (c conn) Ping(ctx context.Context) error {
	result, err := freshet.Query[string](ctx, c.engine, "SHOW CURRENT CATALOG")
	if err != nil {
		return err
	}
	return result.Close()
}

// CheckNamedValue keeps arguments as they are. The default conversion would make an INT a BIGINT and an
// INTERVAL a number, and would refuse lists, decimals, settings and tables.
func (conn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if arg.Name != "" {
		return unsupported("named arguments; use ?")
	}
	// The engine reads sql.Null and its kin itself, and so knows the type of their NULL.
	if _, ok := arg.Value.(driver.Valuer); ok && reflect.TypeOf(arg.Value).PkgPath() != "database/sql" {
		arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
	}
	return err
}

func arguments(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, arg := range named {
		args[i] = arg.Value
	}
	return args
}

func (c conn) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.engine.Exec(ctx, sql, arguments(args)...); err != nil {
		return nil, err
	}
	// Flush also tells of other queries that fail. Their own readers hear of that, and this statement has succeeded.
	if err := c.engine.Flush(ctx); err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the statement has taken effect, but views may not show it yet: %w", err)
	}
	return uncounted{}, nil
}

func (c conn) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	return query(ctx, c.engine, sql, arguments(args))
}

type uncounted struct{}

func (uncounted) LastInsertId() (int64, error) { return 0, unsupported("LastInsertId") }
func (uncounted) RowsAffected() (int64, error) { return 0, unsupported("RowsAffected") }

// statement is only text, because a plan depends on the types and values of its arguments.
type statement struct {
	conn conn
	sql  string
}

func (statement) Close() error { return nil }

// NumInput leaves the counting to the engine, as settings are arguments without a ?.
func (statement) NumInput() int { return -1 }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.sql, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.sql, args)
}

// Exec is never called by database/sql, which prefers ExecContext.
func (statement) Exec([]driver.Value) (driver.Result, error) {
	return nil, unsupported("Exec without a context")
}

// Query is never called by database/sql, which prefers QueryContext.
func (statement) Query([]driver.Value) (driver.Rows, error) {
	return nil, unsupported("Query without a context")
}
