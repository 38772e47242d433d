package cdc

import (
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// StartAfresh is the remedy when the log no longer tells how the tables came to be as they are.
const StartAfresh = "start the query afresh, without its saved state, so that it takes a new snapshot"

// Vanished is the error for rows that have left a table without a trace in the log. how completes "the table ...".
func Vanished(name Name, how string) error {
	return fmt.Errorf("the table %s %s, and the log does not hold the rows that went: %s, "+
		"or set 'debezium.skipped.operations' = 't' to keep those rows", name, how, StartAfresh)
}

// Altered is the error for a change of schema that cannot be followed. how completes "the table ...".
func Altered(name Name, how string) error {
	return fmt.Errorf("the table %s %s: make the declaration match it, and %s", name, how, StartAfresh)
}

// NoColumn is the error for a declared column that is not among those of the database's table.
func NoColumn(column string, columns []string) error {
	return fmt.Errorf("the database has no such column%s", diag.Suggest(column, columns))
}

// Misfit is the error for a column whose type in the database cannot be read as the declared one.
func Misfit(actual string, declared changelog.Type) error {
	return fmt.Errorf("the database has it as %s, which cannot be read as %s", actual, declared)
}

// BadPosition is the error for a saved position that the connector did not write.
func BadPosition(position string) error {
	return diag.Errorf(diag.ErrIncompatible, "the saved position %s is not one of this connector and start-up mode: %s", diag.Quote(position), StartAfresh)
}

// Unreachable marks an error of the network as one that may pass, and says what it means, which "unexpected EOF" does not.
func Unreachable(err error) error {
	return connectors.Transient(fmt.Errorf("the connection to the database has failed: %w", err))
}

// Disconnected reports whether err says that a connection could not be made or has been lost.
func Disconnected(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
