// Package sqldb holds what the connectors for SQL databases share: how names are
// quoted, and how a database's values become ours. It imports no driver.
package sqldb

import "strings"

// Quote spells a name, or the parts of a qualified one, as standard SQL, PostgreSQL and SQLite do.
func Quote(parts ...string) string { return quote(`"`, parts) }

// QuoteMySQL is [Quote] for MySQL.
func QuoteMySQL(parts ...string) string { return quote("`", parts) }

func quote(mark string, parts []string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = mark + strings.ReplaceAll(part, mark, mark+mark) + mark
	}
	return strings.Join(quoted, ".")
}
