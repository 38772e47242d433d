package freshet_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
)

func ExampleEngine_Status() {
	ctx := context.Background()
	engine, err := freshet.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	if err := errors.Join(
		engine.Exec(ctx, `CREATE TABLE clicks (user_id STRING)`),
		engine.Exec(ctx, `CREATE MATERIALIZED VIEW visits AS SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id`),
		engine.Exec(ctx, `INSERT INTO clicks VALUES ('alice'), ('bob'), ('alice')`),
		engine.Flush(ctx),
	); err != nil {
		fmt.Println(err)
	}

	for _, flow := range engine.Status().Dataflows {
		fmt.Println(flow.Kind, flow.Name)
		for _, operator := range flow.Operators[:2] {
			fmt.Printf("  %s took %d rows and holds %d\n", operator.Name, operator.RowsIn, operator.StateRows)
		}
	}
	// Output:
	// view visits
	//   Scan clicks took 3 rows and holds 0
	//   Aggregate took 3 rows and holds 2
}

func ExampleSet_memoryBudget() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.Set("freshet.memory.engine-budget", "1 GB"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	// Each visit has a new id, so the aggregate's state would grow to the end.
	err = engine.Exec(ctx, `
		CREATE TABLE visits (id STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '100000000');
		CREATE TABLE counts (id STRING, n BIGINT) WITH ('connector' = 'blackhole');
		INSERT INTO counts SELECT id, COUNT(*) FROM visits GROUP BY id`,
		freshet.Set("freshet.memory.query-budget", "256 KB"))
	fmt.Println(errors.Is(err, freshet.ErrLimit))
	// Output: true
}
