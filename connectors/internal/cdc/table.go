// Package cdc holds what the change-data-capture connectors share: their
// common options, and the gathering of a database's rows into whole commits.
package cdc

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// The values of 'scan.startup.mode' that every database has.
const (
	Initial      = "initial"
	LatestOffset = "latest-offset"
	SnapshotOnly = "snapshot"
)

// The keys of metadata columns.
const (
	keyDatabase = "database_name"
	keySchema   = "schema_name"
	keyTable    = "table_name"
	keyTime     = "op_ts"
	keyKind     = "row_kind"
)

const limitOption = "scan.transaction.max-size"

// Dialect is how one database's tables are declared differently from another's.
type Dialect struct {
	Port int64
	// Schemas is set if a database holds schemas, and those the tables.
	Schemas bool
	// Startups are further values of 'scan.startup.mode'.
	Startups []string
}

// Table is a declared table. It gives a source the methods that do not depend on the database.
type Table struct {
	connectors.Table
	Host           string
	Port           uint16
	User, Password string
	ConnectTimeout time.Duration
	Startup        string
	// Namespaces matches the databases or schemas that hold the tables, and Tables their names.
	Namespaces, Tables Pattern
	// Upsert is set if updates come without the old row.
	Upsert bool
	// SkipTruncates is set if rows may vanish from the database and stay here.
	SkipTruncates bool

	maxTransaction int64
}

// NewTable reads the options and checks the columns that all the connectors have.
func NewTable(declared connectors.Table, dialect Dialect) (*Table, error) {
	options := declared.Options
	declared.Zone = cmp.Or(declared.Zone, time.UTC)
	declared.Logger = cmp.Or(declared.Logger, slog.New(slog.DiscardHandler))
	namespace := "database-name"
	if dialect.Schemas {
		namespace = "schema-name"
	}
	port := options.Int("port", dialect.Port)
	if port < 1 || port > math.MaxUint16 {
		options.Refuse("port", errors.New("want a number from 1 to 65535"))
	}
	t := &Table{
		Table: declared, Host: options.Require("hostname"), Port: uint16(port),
		User: options.Require("username"), Password: options.Text("password", ""),
		ConnectTimeout: Positive(options, "connect.timeout", 30*time.Second),
		Startup:        options.Choice("scan.startup.mode", append([]string{Initial, LatestOffset, SnapshotOnly}, dialect.Startups...)...),
		Namespaces:     NewPattern(options.Require(namespace)), Tables: NewPattern(options.Require("table-name")),
		SkipTruncates:  options.Choice("debezium.skipped.operations", "none", "t") == "t",
		maxTransaction: options.Size(limitOption, 256<<20),
	}
	if host, given := options.Lookup("hostname"); given && host == "" || strings.ContainsAny(host, "@=") {
		options.Refuse("hostname", errors.New("want a name or an address"))
	}
	passOverTuning(options)
	redirectCommon(options)
	for _, column := range t.Columns {
		if err := t.admitMetadata(column, dialect); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Table) admitMetadata(column connectors.Column, dialect Dialect) error {
	keys := []string{keyDatabase, keyTable, keyTime, keyKind}
	if dialect.Schemas {
		keys = append(keys, keySchema)
	}
	switch key := column.Metadata; {
	case key == "":
	case !slices.Contains(keys, key):
		return diag.Errorf(diag.ErrInvalid, "unknown metadata key %s: want one of %s%s", diag.Quote(key), strings.Join(keys, ", "), diag.Suggest(key, keys))
	case key == keyTime && !types.IsTimestamp(column.Type), key != keyTime && !types.IsText(column.Type):
		return diag.Errorf(diag.ErrInvalid, "the column %s cannot hold the metadata '%s' as %s", diag.Quote(column.Name), key, column.Type)
	case (key == keyTime || key == keyKind) && !t.Bounded():
		// The log does not say what these were for the old row, so the engine has to remember it.
		if t.Upsert = true; len(t.PrimaryKey) == 0 {
			return diag.Errorf(diag.ErrInvalid, "the metadata '%s' differs between a row and its retraction, so the table needs a PRIMARY KEY", key)
		}
	}
	return nil
}

// Positive returns an option that is a duration above zero.
func Positive(options *connectors.Options, key string, fallback time.Duration) time.Duration {
	d := options.Duration(key, fallback)
	if d <= 0 {
		options.Refuse(key, errors.New("want a duration above zero"))
	}
	return d
}

// Mode implements [connectors.Source].
func (t *Table) Mode() changelog.Mode {
	switch {
	case t.Bounded():
		return changelog.Append
	case t.Upsert:
		return changelog.Upsert
	}
	return changelog.Retract
}

// Bounded implements [connectors.Source].
func (t *Table) Bounded() bool { return t.Startup == SnapshotOnly }

// Backlog implements [connectors.Backlogged]. Even from the latest offset
// there is something to wait for: until it is fixed, a change could be missed.
func (t *Table) Backlog() connectors.Backlog {
	if t.Startup == Initial || t.Startup == SnapshotOnly {
		return connectors.Snapshot
	}
	return connectors.History
}

// Declared returns t, and so finds the Table within a source.
func (t *Table) Declared() *Table { return t }

// Address returns the server's host and port.
func (t *Table) Address() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// Matches reports whether a table of the database is one that t stands for.
func (t *Table) Matches(name Name) bool {
	return t.Namespaces.Matches(name.namespace()) && t.Tables.Matches(name.Table)
}

// NotFound is the error for a database that has no table for t.
func (t *Table) NotFound() error {
	return diag.InTable(t.Name, fmt.Errorf("the user %s sees no table %s in %s at %s: check the names, and grant SELECT",
		diag.Quote(t.User), diag.Quote(t.Tables.text), diag.Quote(t.Namespaces.text), t.Address()))
}
