// Package sqlite lets the 'jdbc' connector open jdbc:sqlite: URLs, with modernc.org/sqlite, which needs no C compiler.
package sqlite

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"

	_ "modernc.org/sqlite" // registers the name "sqlite"

	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/internal/address"
)

// Driver returns the driver, for [jdbc.Connector].
func Driver() jdbc.Driver { return jdbc.Driver{Subprotocol: "sqlite", Open: open} }

func open(login jdbc.Login) (*sql.DB, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(login.URL, "jdbc:sqlite:"), "file:")
	if path == "" || path == ":memory:" || strings.Contains(path, "?") {
		return nil, address.Invalid("be jdbc:sqlite: and the path of a file, without parameters; any other database of SQLite's can be given as a jdbc.Pool")
	}
	// SQLite's own error would not name the file.
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return sql.Open("sqlite", "file:"+url.PathEscape(path)+"?mode=rw&_txlock=immediate&_pragma=busy_timeout(1000)")
}
