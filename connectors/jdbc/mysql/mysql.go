// Package mysql lets the 'jdbc' connector open jdbc:mysql: URLs, with github.com/go-sql-driver/mysql.
package mysql

import (
	"cmp"
	"database/sql"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/internal/address"
)

// Driver returns the driver, for [jdbc.Connector].
func Driver() jdbc.Driver { return jdbc.Driver{Subprotocol: "mysql", Open: open} }

func open(login jdbc.Login) (*sql.DB, error) {
	at, err := address.Parse(login, "3306", "sslMode", "useSSL", "requireSSL", "connectTimeout",
		// These tune Java's driver, and have no effect.
		"allowPublicKeyRetrieval", "autoReconnect", "characterEncoding", "connectionTimeZone", "rewriteBatchedStatements",
		"serverTimezone", "tinyInt1isBit", "useCursorFetch", "useServerPrepStmts", "useUnicode")
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName, config.User, config.Passwd = "tcp", at.HostPort, at.Database, at.User, at.Password
	config.Logger = &mysql.NopLogger{}
	millis, err := strconv.ParseUint(cmp.Or(at.Parameters.Get("connectTimeout"), "30000"), 10, 31)
	if err != nil {
		return nil, address.Invalid("give connectTimeout in milliseconds")
	}
	config.Timeout = time.Duration(millis) * time.Millisecond
	if config.TLSConfig, err = security(at.Parameters); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func security(parameters url.Values) (string, error) {
	mode := "PREFERRED"
	switch {
	case parameters.Has("sslMode"):
		mode = strings.ToUpper(parameters.Get("sslMode"))
	case strings.EqualFold(parameters.Get("useSSL"), "false"):
		mode = "DISABLED"
	case strings.EqualFold(parameters.Get("requireSSL"), "true"):
		mode = "REQUIRED"
	}
	name, known := map[string]string{"DISABLED": "false", "PREFERRED": "preferred", "REQUIRED": "skip-verify", "VERIFY_IDENTITY": "true"}[mode]
	if !known {
		return "", address.Invalid("give sslMode as DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY")
	}
	return name, nil
}
