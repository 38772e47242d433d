package blackhole_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
)

// The connector is built in. It lets a job run for the sake of its figures.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole')`))
	job, err := engine.Submit(ctx, "trial", `INSERT INTO nowhere VALUES (1), (2), (3)`)
	check(err)
	check(job.Wait(ctx))

	operators := job.Status().Operators
	fmt.Println(operators[len(operators)-1].RowsIn)
	// Output: 3
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
