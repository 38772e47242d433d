package operators_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
)

// A program sees the operators of a query in its status.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.Set("parallelism.default", "4"))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE clicks (user_id STRING, url STRING)`))
	visits, err := freshet.Query[int](ctx, engine, `SELECT COUNT(*) FROM clicks GROUP BY user_id`)
	check(err)
	for _, operator := range visits.Status().Operators {
		if operator.Name == "Aggregate" {
			fmt.Printf("%d instances emit %v from %v\n", operator.Parallelism, operator.Mode, operator.Inputs)
		}
	}
	// Output:
	// 4 instances emit I,UB,UA from [Scan clicks]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
