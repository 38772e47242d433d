package postgrescdc

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

func (s *source) connect(ctx context.Context, replication bool) (*pgconn.PgConn, error) {
	settings := url.Values{"dbname": {s.database}, "user": {s.User}}
	for key, value := range s.security {
		settings.Set(key, value)
	}
	// The password stays out of the text, which errors quote.
	config, err := pgconn.ParseConfig("postgres://" + s.Address() + "?" + strings.ReplaceAll(settings.Encode(), "+", "%20"))
	if err != nil {
		return nil, err
	}
	config.Password, config.ConnectTimeout = s.Password, s.ConnectTimeout
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name": "freshet", "search_path": "pg_catalog",
		// The snapshot and the log must spell each value alike, whatever the server's defaults are or become.
		"client_encoding": "UTF8", "timezone": "UTC", "datestyle": "ISO", "intervalstyle": "iso_8601",
		"bytea_output": "hex", "extra_float_digits": "3",
		// The log ignores policies, so a snapshot that they would filter is an error.
		"row_security": "off",
		// A snapshot takes as long as the query needs.
		"statement_timeout": "0", "idle_in_transaction_session_timeout": "0",
	})
	if replication {
		config.RuntimeParams["replication"], config.RuntimeParams["wal_sender_timeout"] = "database", senderTimeout
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if replication && errorCode(err) == insufficientPrivilege {
		err = fmt.Errorf("%w: run ALTER ROLE ... REPLICATION", err)
	}
	return conn, err
}

// hangUp closes a connection, and waits for the client library's goroutines to end.
func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
		_ = conn.Conn().Close()
		<-conn.CleanupDone()
	}
}

// withSession gives work a connection for queries. None is kept open, where it would be lost unnoticed.
func (s *source) withSession(ctx context.Context, work func(session) error) error {
	conn, err := s.connect(ctx, false)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	return work(session{ctx, conn})
}

// session is a connection with the context of its queries.
type session struct {
	ctx  context.Context
	conn *pgconn.PgConn
}

func (s session) run(statements string) error { return s.conn.Exec(s.ctx, statements).Close() }

// query returns a small result as text, where NULL is empty.
func (s session) query(statement string, args ...string) ([][]string, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = append([]byte{}, arg...)
	}
	result := s.conn.ExecParams(s.ctx, statement, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// Some of the server's error codes.
const (
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	tooManySlots          = "53400"
	objectInUse           = "55006"
)

// errorCode returns the SQLSTATE of an error that the server sent, or else "".
func errorCode(err error) string {
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok {
		return sent.Code
	}
	return ""
}

// classify marks the errors that may pass.
func classify(err error) error {
	switch code := errorCode(err); code {
	case "57P01", "57P02", "57P03", "57P05", // the server is stopping, has crashed, is starting, or ended the session
		"53300", "40001", "40P01", "55P03", // too many connections, a conflict, a deadlock, a lock's timeout
		objectInUse: // the server has yet to notice that the slot's last reader is gone
		return connectors.Transient(err)
	case "":
		if cdc.Disconnected(err) || pgconn.Timeout(err) || errors.Is(err, pgconn.ErrConnClosed) {
			return cdc.Unreachable(err)
		}
	default:
		if strings.HasPrefix(code, "08") && code != "08P01" { // a fault of the connection, but not of the protocol
			return connectors.Transient(err)
		}
	}
	return err
}
