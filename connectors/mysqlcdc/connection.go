package mysqlcdc

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

// The values of 'debezium.database.ssl.mode'.
const (
	tlsPreferred      = "preferred"
	tlsDisabled       = "disabled"
	tlsRequired       = "required"
	tlsVerifyCA       = "verify_ca"
	tlsVerifyIdentity = "verify_identity"
)

// security says how connections are encrypted.
type security struct{ mode, rootsFile string }

func readSecurity(options *connectors.Options) security {
	const roots = "debezium.database.sslrootcert"
	s := security{
		mode:      options.Choice("debezium.database.ssl.mode", tlsPreferred, tlsDisabled, tlsRequired, tlsVerifyCA, tlsVerifyIdentity),
		rootsFile: options.Text(roots, ""),
	}
	// Flink passes these to Connector/J.
	options.Bool("jdbc.properties.allowPublicKeyRetrieval", true)
	cdc.Redirect(options, "jdbc.properties.sslMode", "use 'debezium.database.ssl.mode'")
	if key := "jdbc.properties.useSSL"; !options.Bool(key, true) {
		if s.mode != tlsPreferred && s.mode != tlsDisabled {
			cdc.Redirect(options, key, "'debezium.database.ssl.mode' asks for encryption")
		}
		s.mode = tlsDisabled
	}
	if s.rootsFile != "" && s.mode != tlsVerifyCA && s.mode != tlsVerifyIdentity {
		options.Refuse(roots, fmt.Errorf("it needs 'debezium.database.ssl.mode' = '%s' or '%s'", tlsVerifyCA, tlsVerifyIdentity))
	}
	return s
}

// config returns nil for no encryption.
func (s security) config(host string) (*tls.Config, error) {
	if s.mode == tlsDisabled {
		return nil, nil
	}
	config := &tls.Config{ServerName: host, InsecureSkipVerify: s.mode != tlsVerifyIdentity}
	if s.rootsFile != "" {
		pem, err := os.ReadFile(s.rootsFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.rootsFile)
		}
	}
	if s.mode == tlsVerifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				chain.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	return config, nil
}

// socket is a connection that is closed when a context ends, since the client library takes none.
type socket struct {
	net.Conn
	unwatch func() bool
}

func (s socket) close() {
	s.unwatch()
	_ = s.Close()
}

// open dials the server and has handshake log in, with encryption if that can be had.
func (s *source) open(ctx context.Context, handshake func(net.Conn, *tls.Config) error) (socket, error) {
	attempt := func(config *tls.Config) (socket, error) {
		conn, err := (&net.Dialer{Timeout: s.ConnectTimeout}).DialContext(ctx, "tcp", s.Address())
		if err != nil {
			return socket{}, err
		}
		opened := socket{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}
		_ = conn.SetDeadline(time.Now().Add(s.ConnectTimeout))
		if err := handshake(conn, config); err != nil {
			opened.close()
			return socket{}, err
		}
		_ = conn.SetDeadline(time.Time{})
		return opened, nil
	}
	config, err := s.security.config(s.Host)
	if err != nil {
		return socket{}, err
	}
	opened, err := attempt(config)
	if err != nil && s.security.mode == tlsPreferred && strings.Contains(err.Error(), "does not support TLS") {
		opened, err = attempt(nil)
	}
	if err != nil {
		return socket{}, fmt.Errorf("connecting to MySQL at %s: %w", s.Address(), err)
	}
	return opened, nil
}

// dialOnce hands the client library a connection that is already made, and refuses it any other. On closing,
// it would dial again to KILL its connection by number, which after a restart of the server is someone else's.
func dialOnce(conn net.Conn) client.Dialer {
	return func(context.Context, string, string) (net.Conn, error) {
		given := conn
		if conn = nil; given == nil {
			return nil, net.ErrClosed
		}
		return given, nil
	}
}

// patientSession keeps the server from hanging up while a query is behind.
const patientSession = "SET net_write_timeout = 31536000, wait_timeout = 2147483, max_execution_time = 0"

// connection is a session for queries.
type connection struct {
	*client.Conn
	socket socket
}

func (s *source) connect(ctx context.Context) (*connection, error) {
	c := &connection{}
	var err error
	c.socket, err = s.open(ctx, func(conn net.Conn, config *tls.Config) (err error) {
		c.Conn, err = client.ConnectWithDialer(ctx, "tcp", s.Address(), s.User, s.Password, "", dialOnce(conn), func(c *client.Conn) error {
			c.SetTLSConfig(config)
			return nil
		})
		if err != nil {
			return err
		}
		if strings.Contains(c.GetServerVersion(), "MariaDB") {
			return errors.New("the server is MariaDB, and this connector needs MySQL 8")
		}
		// Text is to come as it is stored, and TIMESTAMP in UTC, since that is how the log has them.
		return c.run("SET NAMES utf8mb4", patientSession+
			", character_set_results = NULL, time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615")
	})
	return c, err
}

func (c *connection) close() {
	_ = c.Quit()
	c.socket.close()
}

func (c *connection) run(statements ...string) error {
	for _, statement := range statements {
		if _, err := c.query(statement); err != nil {
			return err
		}
	}
	return nil
}

// query returns a small result as text, where NULL is empty.
func (c *connection) query(statement string, args ...any) ([][]string, error) {
	result, err := c.Execute(statement, args...)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	if result.Resultset == nil {
		return nil, nil
	}
	rows := make([][]string, len(result.Values))
	for i, values := range result.Values {
		for j := range values {
			text, err := result.GetString(i, j)
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], strings.Clone(text))
		}
	}
	return rows, nil
}

// errorCode returns the number of an error that the server sent, or else zero.
func errorCode(err error) uint16 {
	if sent, ok := errors.AsType[*mysql.MyError](err); ok {
		return sent.Code
	}
	return 0
}

// Codes that the client library has no names for.
const (
	errSessionKilled = 3169
	errIdleTimeout   = 4031
)

// classify marks the errors that may pass, and adds the remedy to some that will not.
func classify(err error) error {
	switch errorCode(err) {
	case mysql.ER_CON_COUNT_ERROR, mysql.ER_TOO_MANY_USER_CONNECTIONS, mysql.ER_SERVER_SHUTDOWN, mysql.ER_QUERY_INTERRUPTED,
		mysql.ER_NET_READ_ERROR, mysql.ER_NET_READ_INTERRUPTED, mysql.ER_NET_ERROR_ON_WRITE, mysql.ER_NET_WRITE_INTERRUPTED,
		mysql.ER_LOCK_WAIT_TIMEOUT, mysql.ER_LOCK_DEADLOCK, mysql.ER_TABLE_DEF_CHANGED, errSessionKilled, errIdleTimeout:
		return connectors.Transient(err)
	case mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR:
		return fmt.Errorf("%w: %s", err, grants)
	}
	if cdc.Disconnected(err) || errors.Is(err, mysql.ErrBadConn) {
		return cdc.Unreachable(err)
	}
	return err
}

const grants = "the user needs SELECT and LOCK TABLES on the database, and REPLICATION SLAVE and REPLICATION CLIENT on *.*"
