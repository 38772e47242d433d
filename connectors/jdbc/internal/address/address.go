// Package address reads the JDBC URL of a server. Its errors show no part of that, since any part might be a misplaced password.
package address

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Address is where a database is, and how to log in.
type Address struct {
	HostPort, Database string
	User, Password     string
	Parameters         url.Values
}

// Parse reads jdbc:kind://[user[:password]@]host[:port][/database][?parameters]. The login's own user and password come first.
func Parse(login jdbc.Login, port string, parameters ...string) (Address, error) {
	u, err := url.Parse(strings.TrimPrefix(login.URL, "jdbc:"))
	if err != nil || u.Hostname() == "" || strings.Contains(u.Host, ",") || strings.Contains(u.EscapedPath(), "@") || strings.Contains(login.URL, "#") {
		return Address{}, Invalid("have the form jdbc:kind://host:port/database?name=value, with one host, and with % escapes for signs in a password")
	}
	given, err := url.ParseQuery(u.RawQuery)
	parameters = append(parameters, "user", "password")
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(name string) bool { return !slices.Contains(parameters, name) }) {
		return Address{}, Invalid("have no parameters but these, with % escapes for signs in their values: " + strings.Join(parameters, ", "))
	}
	password, _ := u.User.Password()
	return Address{
		HostPort: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), Database: strings.TrimPrefix(u.Path, "/"),
		User:       cmp.Or(login.Username, given.Get("user"), u.User.Username()),
		Password:   cmp.Or(login.Password, given.Get("password"), password),
		Parameters: given,
	}, nil
}

// Invalid is the error for a URL. rule completes "it must ...".
func Invalid(rule string) error {
	return diag.Errorf(diag.ErrInvalid, "the option 'url' must %s", rule)
}
