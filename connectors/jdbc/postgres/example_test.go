package postgres_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/postgres"
)

// EXPLAIN checks a table's options and shows what a scan would ask for, without opening the database.
func ExampleDriver() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(jdbc.Connector(postgres.Driver())))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE orders (id BIGINT, customer STRING, cents BIGINT)
		WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://localhost:5432/shop', 'table-name' = 'orders')`))
	plan, err := freshet.Query[string](ctx, engine, `EXPLAIN SELECT cents FROM orders WHERE cents > 100`)
	check(err)
	for text, err := range plan.Changes() {
		check(err)
		fmt.Println(text.Row)
	}
	// Output:
	// Result(fields=[cents], changelogMode=[NONE])
	// +- Calc(select=[cents], where=[(cents > 100)], changelogMode=[I], keys=[])
	//    +- Scan(table=[orders], fields=[cents], filter=[cents > 100], changelogMode=[I], keys=[])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
