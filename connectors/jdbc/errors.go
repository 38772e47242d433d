package jdbc

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

// explain marks an error that may pass, and replaces one that only follows from the end of the query.
func (s *session) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case s.dialect.mayPass(err):
		return connectors.Transient(err)
	}
	return err
}

// mayPass tells errors apart by their methods and texts, since naming their types would import every driver.
func (d *dialect) mayPass(err error) bool {
	switch d {
	case sqlite:
		const busy, locked = 5, 6
		coded, ok := errors.AsType[sqliteError](err)
		return ok && slices.Contains([]int{busy, locked}, coded.Code()&0xff)
	case postgres:
		if coded, ok := errors.AsType[postgresError](err); ok {
			return postgresMayPass(coded.SQLState())
		}
	case mysql:
		if mysqlMayPass(innermost(err).Error()) {
			return true
		}
	}
	return cdc.Disconnected(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone)
}

type sqliteError interface {
	error
	Code() int
}

type postgresError interface {
	error
	SQLState() string
}

func postgresMayPass(state string) bool {
	switch state {
	case "57P01", "57P02", "57P03", "57P05", // the server is stopping, has crashed, is starting, or ended the session
		"53300", "40001", "40P01", "55P03": // too many connections, a conflict, a deadlock, a lock's timeout
		return true
	}
	return strings.HasPrefix(state, "08") && state != "08P01" // a fault of the connection, but not of the protocol
}

func mysqlMayPass(message string) bool {
	var number int
	if _, err := fmt.Sscanf(message, "Error %d", &number); err != nil {
		return message == "invalid connection" || message == "bad connection"
	}
	switch number {
	case 1040, 1203, 1053, 1317, 3169, 4031, // too many connections, or the server is stopping or ended the session
		1158, 1159, 1160, 1161, // the network
		1205, 1213: // a lock's timeout, a deadlock
		return true
	}
	return false
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
