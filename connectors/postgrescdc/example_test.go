package postgrescdc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/postgrescdc"
)

// With checkpoints, the view goes on after a restart from where it was, and takes no new snapshot.
func ExampleConnector() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(postgrescdc.Connector()), freshet.Set("execution.checkpointing.dir", "state"))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = engine.Shutdown(ctx) }()
	err = engine.Exec(ctx, `
		CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, customer STRING, cents BIGINT) WITH (
			'connector' = 'postgres-cdc', 'hostname' = '127.0.0.1', 'username' = 'reader', 'password' = 'secret',
			'database-name' = 'shop', 'schema-name' = 'public', 'table-name' = 'orders', 'slot.name' = 'totals');
		CREATE MATERIALIZED VIEW totals AS SELECT customer, SUM(cents) AS cents FROM orders GROUP BY customer`)
	if err != nil {
		log.Panic(err)
	}
	if err := engine.Start(ctx); err != nil {
		log.Panic(err)
	}

	totals, err := freshet.OpenView[struct {
		Customer string
		Cents    int64
	}](engine, "totals")
	if err != nil {
		log.Panic(err)
	}
	if err := totals.Ready(ctx); err != nil {
		log.Panic(err)
	}
	fmt.Println(totals.Get("alice"))
}
