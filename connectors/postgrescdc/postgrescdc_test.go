package postgrescdc

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/diag"
)

const ordersOptions = `'hostname' = '127.0.0.1', 'username' = 'u', 'password' = 'hidden', 'database-name' = 'shop', 'schema-name' = 's', 'table-name' = 'orders'`

func TestBadOptionsAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		"'slot.name' = 'a; DROP'":                "lower-case letters",
		"'decoding.plugin.name' = 'decoderbufs'": "pgoutput",
		"'changelog-mode' = 'upsert'":            "needs a PRIMARY KEY",
		"'scan.startup.mode' = 'timestamp'":      "latest-offset",
		"'debezium.slot.name' = 'flink'":         "use 'slot.name'",
	} {
		_, err := cdctest.TryDeclare(t, Connector(), "id INT", ordersOptions+", "+options)
		assert.ErrorContains(t, err, want)
	}
}

func TestTablesWithTheirOwnSlotNamesShareAnOrigin(t *testing.T) {
	origin := func(options string) string {
		return cdctest.Declare(t, Connector(), "id INT", ordersOptions+options).Source.(connectors.SharedSource).Origin()
	}
	assert.NotContains(t, origin(""), "hidden")
	assert.Equal(t, origin(", 'slot.name' = 'a'"), origin(", 'slot.name' = 'b'"))
	assert.NotEqual(t, origin(""), origin(", 'debezium.publication.name' = 'p'"))
}

func TestSavedPositionsStayReadable(t *testing.T) {
	p, err := parsePosition("orders_1f 1/A0")
	require.NoError(t, err)
	assert.Equal(t, position{"orders_1f", 1<<32 + 0xa0}, p)
	assert.Equal(t, "orders_1f 1/A0", p.String())

	_, err = parsePosition(`a" 1/A0`)
	require.ErrorIs(t, err, diag.ErrIncompatible)
}

func TestOnlyASlotsOwnPositionsConfirmIt(t *testing.T) {
	var c confirmation
	c.set(position{"old", 9})
	assert.Zero(t, c.of("new"))
	c.set(position{"new", 5})
	c.set(position{"new", 4})
	assert.EqualValues(t, 5, c.of("new"))
}

func TestOnlyWideningKeepsValues(t *testing.T) {
	of := func(base uint32, modifier int32) column {
		return column{dataType: dataType{base: base, modifier: modifier}}
	}
	numeric := func(precision, scale int32) column { return of(pgtype.NumericOID, precision<<16+scale+4) }
	for i, c := range []struct {
		from, to column
		want     bool
	}{
		{of(pgtype.Int4OID, -1), of(pgtype.Int8OID, -1), true},
		{of(pgtype.VarcharOID, 14), of(pgtype.TextOID, -1), true},
		{numeric(10, 2), numeric(12, 2), true},
		{of(pgtype.TimestampOID, 3), of(pgtype.TimestampOID, 6), true},
		{numeric(10, 2), numeric(12, 1), false},
		{of(pgtype.NumericOID, -1), numeric(12, 2), false},
		{of(pgtype.TimestampOID, -1), of(pgtype.TimestampOID, 0), false},
		{of(pgtype.TimestampOID, -1), of(pgtype.TimestamptzOID, -1), false},
		{of(pgtype.BPCharOID, 8), of(pgtype.BPCharOID, 9), false},
	} {
		assert.Equal(t, c.want, keepsValues(c.from, c.to), "case %d", i)
	}
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	require.ErrorContains(t, classify(pgconn.ErrConnClosed), "the connection to the database has failed")
	for _, err := range []error{io.ErrUnexpectedEOF, &pgconn.PgError{Code: "57P03"}, &pgconn.PgError{Code: "08006"}} {
		require.ErrorIs(t, classify(fmt.Errorf("reading: %w", err)), connectors.ErrTransient)
	}
	for _, err := range []error{nil, errors.New("bad value"), &pgconn.PgError{Code: "28P01"}} {
		require.NotErrorIs(t, classify(err), connectors.ErrTransient)
	}
}
