package jdbc_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/sqlite"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This keeps an aggregate in a table of a database that the program has open.
func ExamplePool() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	check(err)
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1) // each connection would have a memory of its own
	_, err = db.ExecContext(ctx, `CREATE TABLE visits (name TEXT PRIMARY KEY, n INTEGER)`)
	check(err)

	engine, err := freshet.Open(freshet.WithConnectors(jdbc.Connector(jdbc.Pool{URL: "jdbc:sqlite:app", DB: db})))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE visits (name STRING PRIMARY KEY NOT ENFORCED, n BIGINT)
		WITH ('connector' = 'jdbc', 'url' = 'jdbc:sqlite:app', 'table-name' = 'visits');
		INSERT INTO visits SELECT name, COUNT(*) FROM (VALUES ('alice'), ('bob'), ('alice')) AS clicks (name) GROUP BY name`))

	var visits int
	check(db.QueryRowContext(ctx, `SELECT n FROM visits WHERE name = 'alice'`).Scan(&visits))
	fmt.Println(visits)
	// Output: 2
}

// This looks up the customer of each order in a database that the connector opens from its URL.
func ExampleConnector() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "shop")
	check(err)
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "shop.db")
	db, err := sql.Open("sqlite", path)
	check(err)
	_, err = db.ExecContext(ctx, `CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO customers VALUES (1, 'Alice'), (2, 'Bob')`)
	check(err)
	check(db.Close())

	engine, err := freshet.Open(freshet.WithConnectors(jdbc.Connector(sqlite.Driver())))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE customers (id INT, name STRING) WITH (
			'connector' = 'jdbc', 'url' = 'jdbc:sqlite:%s', 'table-name' = 'customers',
			'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-write' = '1 min');
		CREATE VIEW orders AS SELECT *, PROCTIME() AS seen FROM (VALUES ('tea', 2), ('jam', 1)) AS t (item, customer)`, path)))

	type Order struct{ Item, Name string }
	orders, err := freshet.Query[Order](ctx, engine, `
		SELECT item, name FROM orders JOIN customers FOR SYSTEM_TIME AS OF orders.seen AS c ON customer = c.id`)
	check(err)
	for change, err := range orders.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output:
	// {tea Bob}
	// {jam Alice}
}
