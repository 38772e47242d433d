package planner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
)

// A program reaches the planner through EXPLAIN. Here it moves a filter below an aggregate.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE clicks (user_id STRING, url STRING)`))
	plan, err := freshet.Query[string](ctx, engine, `EXPLAIN SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id HAVING user_id <> 'robot'`)
	check(err)
	for text, err := range plan.Changes() {
		check(err)
		fmt.Println(text.Row)
	}
	// Output:
	// Result(fields=[user_id, n], changelogMode=[NONE])
	// +- Aggregate(groupBy=[user_id], compute=[COUNT() AS n], changelogMode=[I,UB,UA], keys=[(user_id)], state=[unbounded])
	//    +- Calc(select=[user_id], where=[(user_id <> 'robot')], changelogMode=[I], keys=[])
	//       +- Scan(table=[clicks], fields=[user_id], changelogMode=[I], keys=[])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
