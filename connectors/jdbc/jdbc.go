// Package jdbc is the 'jdbc' connector, which scans, looks up and writes tables of MySQL, PostgreSQL and
// SQLite through database/sql.
//
// It imports no driver. Give [Connector] a [Pool] that is already open, or the [Driver] from one of the
// packages below this one.
package jdbc

import (
	"database/sql"

	"github.com/freshet-sql/freshet/connectors"
)

// Connector returns the connector, for freshet.WithConnectors. A table uses the first database that serves its 'url'.
func Connector(databases ...Database) connectors.Connector {
	return connectors.Connector{
		Name: "jdbc",
		NewSource: func(declared connectors.Table) (connectors.Source, error) {
			t, err := newTable(declared, databases)
			return &source{table: t}, err
		},
		NewSink: func(declared connectors.Table) (connectors.Sink, error) {
			t, err := newTable(declared, databases)
			if err != nil {
				return nil, err
			}
			return newSink(t)
		},
	}
}

// Database is a [Driver] or a [Pool].
type Database interface {
	serves(url string, d *dialect) bool
	open(login Login) (db *sql.DB, release func() error, err error)
}

// Driver opens the databases of one kind. Each scan, lookup and sink opens its own, and closes it.
type Driver struct {
	// Subprotocol is what follows "jdbc:" in the URLs that it serves: mysql, postgresql or sqlite.
	Subprotocol string
	// Open is like [sql.Open]. Its errors must not show the URL, which may hold a password.
	Open func(Login) (*sql.DB, error)
}

// Login holds a table's options 'url', 'username' and 'password'.
type Login struct{ URL, Username, Password string }

func (d Driver) serves(_ string, dialect *dialect) bool { return d.Subprotocol == dialect.subprotocol }

func (d Driver) open(login Login) (*sql.DB, func() error, error) {
	db, err := d.Open(login)
	if err != nil {
		return nil, nil, err
	}
	return db, db.Close, nil
}

// Pool is a database that the host has opened. The connector never closes it, and changes no setting of its sessions.
type Pool struct {
	// URL is the 'url' of the tables that use it. Its start tells the kind of
	// database, and the rest is only a name, as in "jdbc:postgresql:shop".
	URL string
	DB  *sql.DB
}

func (p Pool) serves(url string, _ *dialect) bool { return p.URL == url && p.DB != nil }

func (p Pool) open(Login) (*sql.DB, func() error, error) { //nolint:unparam // it implements Database
	return p.DB, func() error { return nil }, nil
}
