// Mysql-cdc declares one MySQL table twice: as 'jdbc' to write it, and as 'mysql-cdc' to follow it. It prints the
// orders that are there, inserts one more, and goes on printing every change and its effect on the totals.
//
//	mysql -h 127.0.0.1 -u root < examples/mysql-cdc/setup.sql
//	go run ./examples/mysql-cdc -port 3306 -user root
//
// A password is taken from MYSQL_PWD.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/mysql"
	"github.com/freshet-sql/freshet/connectors/mysqlcdc"
)

const declarations = `
CREATE TABLE orders_sink (id BIGINT PRIMARY KEY NOT ENFORCED, customer STRING, cents BIGINT) WITH (
	'connector' = 'jdbc', 'url' = %[1]s, 'username' = %[4]s, 'password' = %[5]s, 'table-name' = 'orders');

CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer STRING, cents BIGINT) WITH (
	'connector' = 'mysql-cdc', 'hostname' = %[2]s, 'port' = %[3]s, 'username' = %[4]s, 'password' = %[5]s,
	'database-name' = 'shop', 'table-name' = 'orders');

CREATE MATERIALIZED VIEW all_orders AS SELECT * FROM orders;
CREATE MATERIALIZED VIEW totals AS SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer`

type order struct {
	ID       int64
	Customer string
	Cents    int64
}

type total struct {
	Customer string
	Cents    int64
}

type server struct{ host, port, user, password string }

func main() {
	s := server{password: os.Getenv("MYSQL_PWD")}
	flag.StringVar(&s.host, "host", "127.0.0.1", "the MySQL server")
	flag.StringVar(&s.port, "port", "3306", "its port")
	flag.StringVar(&s.user, "user", "root", "a user who may write the table and read the binary log")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		log.Fatal(err)
	}
}

// run returns only with an error, which may be the end of ctx.
func run(ctx context.Context, s server, out io.Writer) error {
	engine, err := freshet.Open(freshet.WithConnectors(jdbc.Connector(mysql.Driver()), mysqlcdc.Connector()))
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	url := "jdbc:mysql://" + net.JoinHostPort(s.host, s.port) + "/shop"
	if err := engine.Exec(ctx, fmt.Sprintf(declarations, quote(url), quote(s.host), quote(s.port), quote(s.user), quote(s.password))); err != nil {
		return err
	}

	// A subscription starts once the snapshot is in, with the rows that are there.
	printer, ended := log.New(out, "", 0), make(chan error, 2)
	if err := follow[order](ctx, engine, "all_orders", printer, ended); err != nil {
		return err
	}
	if err := follow[total](ctx, engine, "totals", printer, ended); err != nil {
		return err
	}

	// This goes to MySQL, and comes back through its binary log.
	if err := engine.Exec(ctx, `INSERT INTO orders_sink VALUES (UNIX_TIMESTAMP(), 'alice', 300)`); err != nil {
		return err
	}
	return <-ended
}

// follow prints a view's rows and then its changes, until it sends the reason why there are no more.
func follow[T any](ctx context.Context, engine *freshet.Engine, name string, printer *log.Logger, ended chan<- error) error {
	view, err := freshet.OpenView[T](engine, name)
	if err != nil {
		return err
	}
	result, err := view.Subscribe(ctx, freshet.BlockWhenBehind)
	if err != nil {
		return err
	}
	go func() {
		for change, err := range result.Changes() {
			if err != nil {
				ended <- err
				return
			}
			printer.Println(name, change.Kind, change.Row)
		}
		ended <- fmt.Errorf("the view %s has ended", name)
	}()
	return nil
}

// quote spells text as a SQL string.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
