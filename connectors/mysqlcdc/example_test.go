package mysqlcdc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/mysqlcdc"
)

// The totals start from the rows that the table has, and then follow each commit.
func ExampleConnector() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(mysqlcdc.Connector()))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = engine.Close() }()
	err = engine.Exec(ctx, `
		CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer STRING, cents BIGINT) WITH (
			'connector' = 'mysql-cdc', 'hostname' = '127.0.0.1', 'username' = 'reader', 'password' = 'secret',
			'database-name' = 'shop', 'table-name' = 'orders')`)
	if err != nil {
		log.Panic(err)
	}

	type total struct {
		Customer string
		Cents    int64
	}
	totals, err := freshet.Query[total](ctx, engine, `SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer`)
	if err != nil {
		log.Panic(err)
	}
	for change, err := range totals.Changes() {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(change.Kind, change.Row)
	}
}
