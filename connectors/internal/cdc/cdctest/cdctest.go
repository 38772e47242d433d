// Package cdctest reads change-data-capture sources as the engine would, and shows tests what they emit.
package cdctest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/quote"
)

// Declare plans a query of a table with these columns and options, and returns its source, to be read in full.
func Declare(t testing.TB, connector connectors.Connector, columns, options string) connectors.SharedTable {
	t.Helper()
	table, err := TryDeclare(t, connector, columns, options)
	require.NoError(t, err)
	return table
}

// TryDeclare is Declare for a table that may be refused.
func TryDeclare(t testing.TB, connector connectors.Connector, columns, options string) (table connectors.SharedTable, err error) {
	t.Helper()
	engine, err := freshet.Open(freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC"), freshet.WithConnectors(connectors.Connector{
		Name: connector.Name,
		NewSource: func(declared connectors.Table) (_ connectors.Source, err error) {
			table.Columns = make([]int, len(declared.Columns))
			for i := range table.Columns {
				table.Columns[i] = i
			}
			table.Source, err = connector.NewSource(declared)
			return table.Source, err
		},
	}))
	require.NoError(t, err)
	defer func() { _ = engine.Close() }()
	if err := engine.Exec(t.Context(), fmt.Sprintf("CREATE TABLE t (%s) WITH ('connector' = '%s', %s)", columns, connector.Name, options)); err != nil {
		return table, err
	}
	_, err = freshet.Query[string](t.Context(), engine, "EXPLAIN SELECT * FROM t")
	return table, err
}

// Tables declares and reads the tables of one database.
type Tables struct {
	T         testing.TB
	Connector connectors.Connector
	// Login holds the options that lead to the database.
	Login string
}

// Options returns all the options of a table.
func (d Tables) Options(table string, more ...string) string {
	return strings.Join(append(more, d.Login, "'table-name' = "+quote.Text(table)), ", ")
}

// Declare is [Declare] for one of the tables.
func (d Tables) Declare(table, columns string, options ...string) connectors.SharedTable {
	d.T.Helper()
	return Declare(d.T, d.Connector, columns, d.Options(table, options...))
}

// Start is [Start] for one of the tables alone.
func (d Tables) Start(table, columns string, options ...string) *Reading {
	d.T.Helper()
	return Start(d.T, &Feed{}, d.Declare(table, columns, options...))
}

// Follow is [Follow] for one of the tables alone.
func (d Tables) Follow(table, columns string, options ...string) *Reading {
	d.T.Helper()
	return Follow(d.T, &Feed{}, d.Declare(table, columns, options...))
}
