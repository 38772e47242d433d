// Package postgres lets the 'jdbc' connector open jdbc:postgresql: URLs, with github.com/jackc/pgx.
package postgres

import (
	"cmp"
	"database/sql"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/internal/address"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Driver returns the driver, for [jdbc.Connector].
func Driver() jdbc.Driver { return jdbc.Driver{Subprotocol: "postgresql", Open: open} }

func open(login jdbc.Login) (*sql.DB, error) {
	at, err := address.Parse(login, "5432", "ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "currentSchema", "ApplicationName", "connectTimeout", "options",
		// These tune Java's driver, and have no effect.
		"reWriteBatchedInserts", "stringtype", "tcpKeepAlive")
	if err != nil {
		return nil, err
	}
	settings := url.Values{"connect_timeout": {"30"}, "application_name": {"freshet"}, "datestyle": {"ISO"}, "bytea_output": {"hex"}, "client_encoding": {"UTF8"}}
	if at.Parameters.Has("ssl") && strings.EqualFold(cmp.Or(at.Parameters.Get("ssl"), "true"), "true") {
		settings.Set("sslmode", "verify-full")
	}
	for java, name := range map[string]string{
		"sslmode": "sslmode", "sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey", "options": "options",
		"currentSchema": "search_path", "ApplicationName": "application_name", "connectTimeout": "connect_timeout",
	} {
		if at.Parameters.Has(java) {
			settings.Set(name, at.Parameters.Get(java))
		}
	}
	// The password stays out of the text, which errors quote.
	text := url.URL{Scheme: "postgres", Host: at.HostPort, Path: "/" + at.Database, RawQuery: strings.ReplaceAll(settings.Encode(), "+", "%20")}
	config, err := pgx.ParseConfig(text.String())
	if err != nil {
		return nil, diag.Errorf(diag.ErrInvalid, "in the option 'url': %w", err)
	}
	config.User, config.Password = cmp.Or(at.User, config.User), cmp.Or(at.Password, config.Password)
	return stdlib.OpenDB(*config), nil
}
