package postgrescdc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/postgrescdc"
)

// EXPLAIN checks a table's options and shows the changes that it gives, without connecting.
func ExampleConnector_explain() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(postgrescdc.Connector()))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE orders (id BIGINT PRIMARY KEY NOT ENFORCED, cents BIGINT) WITH (
			'connector' = 'postgres-cdc', 'hostname' = '127.0.0.1', 'username' = 'reader',
			'database-name' = 'shop', 'schema-name' = 'public', 'table-name' = 'orders')`))
	plan, err := freshet.Query[string](ctx, engine, `EXPLAIN SELECT * FROM orders`)
	check(err)
	for text, err := range plan.Changes() {
		check(err)
		fmt.Println(text.Row)
	}
	// Output:
	// Result(fields=[id, cents], changelogMode=[NONE])
	// +- Scan(table=[orders], fields=[id, cents], changelogMode=[I,UB,UA,D], keys=[(id)])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
