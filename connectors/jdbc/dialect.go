package jdbc

import (
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/types"
)

// dialect is a kind of database. There is one value for each.
type dialect struct {
	name, subprotocol string
	quote             func(parts ...string) string
	// classes go by the names that drivers give to types. Any other type is read as text.
	classes map[string]sqldb.Class
}

var (
	mysql = &dialect{name: "MySQL", subprotocol: "mysql", quote: sqldb.QuoteMySQL, classes: classify(map[sqldb.Class]string{
		sqldb.Integer: "TINYINT SMALLINT MEDIUMINT INT BIGINT YEAR BIT", sqldb.Decimal: "DECIMAL", sqldb.Float: "FLOAT DOUBLE",
		sqldb.Date: "DATE", sqldb.Time: "TIME", sqldb.DateTime: "DATETIME", sqldb.Instant: "TIMESTAMP",
		sqldb.Bytes: "BINARY VARBINARY TINYBLOB BLOB MEDIUMBLOB LONGBLOB GEOMETRY VECTOR",
	})}
	postgres = &dialect{name: "PostgreSQL", subprotocol: "postgresql", quote: sqldb.Quote, classes: classify(map[sqldb.Class]string{
		sqldb.Integer: "INT2 INT4 INT8 OID", sqldb.Decimal: "NUMERIC", sqldb.Float: "FLOAT4 FLOAT8", sqldb.Boolean: "BOOL",
		sqldb.Date: "DATE", sqldb.Time: "TIME", sqldb.DateTime: "TIMESTAMP", sqldb.Instant: "TIMESTAMPTZ", sqldb.Bytes: "BYTEA",
	})}
	// SQLite takes a name in double quotes for a string if no column has it, but never one in backticks.
	sqlite = &dialect{name: "SQLite", subprotocol: "sqlite", quote: sqldb.QuoteMySQL}
)

func classify(names map[sqldb.Class]string) map[string]sqldb.Class {
	classes := map[string]sqldb.Class{}
	for class, list := range names {
		for name := range strings.FieldsSeq(list) {
			classes[name] = class
		}
	}
	return classes
}

func dialectOf(url string) *dialect {
	for _, d := range []*dialect{mysql, postgres, sqlite} {
		if strings.HasPrefix(url, "jdbc:"+d.subprotocol+":") {
			return d
		}
	}
	return nil
}

// stores reports whether the database has columns for a type.
func (d *dialect) stores(t changelog.Type) bool {
	switch t.ID {
	case changelog.TypeArray:
		return d == postgres && d.stores(types.Element(t))
	case changelog.TypeNull, changelog.TypeIntervalMonths, changelog.TypeIntervalTime:
		return false
	}
	return !types.IsNested(t)
}

// placeholder stands for the n-th value of a statement, counted from 1.
func (d *dialect) placeholder(n int) string {
	if d == postgres {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// onConflict ends an INSERT, so that a row replaces the one with its key. It takes quoted names.
func (d *dialect) onConflict(key, others []string) string {
	if d == mysql {
		if len(others) == 0 {
			others = key[:1]
		}
		return " ON DUPLICATE KEY UPDATE " + list(others, func(name string) string { return name + " = VALUES(" + name + ")" })
	}
	clause := " ON CONFLICT (" + strings.Join(key, ", ") + ") DO "
	if len(others) == 0 {
		return clause + "NOTHING"
	}
	return clause + "UPDATE SET " + list(others, func(name string) string { return name + " = excluded." + name })
}

func list[T any](items []T, spell func(T) string) string {
	return strings.Join(pick(items, spell), ", ")
}

// parameters numbers the values of a statement that is being written.
type parameters struct {
	dialect *dialect
	count   int
}

func (p *parameters) next() string {
	p.count++
	return p.dialect.placeholder(p.count)
}
