package freshet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/freshet-sql/freshet"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	type Click struct{ UserID, URL string }
	type Visits struct {
		UserID string
		N      int64
	}
	ctx := context.Background()

	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE clicks (user_id STRING, url STRING)`))

	visits, err := freshet.Query[Visits](ctx, engine, `SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id`)
	check(err)
	clicks, err := freshet.NewWriter[Click](engine, "clicks")
	check(err)
	go func() {
		check(clicks.Insert(ctx, Click{"alice", "/home"}, Click{"alice", "/cart"}))
		check(clicks.EndOfInput())
	}()
	for change, err := range visits.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I {alice 1}
	// -U {alice 1}
	// +U {alice 2}
}

// Values for each ?, an encoding and settings all go among the arguments.
func ExampleQuery() {
	type Score struct {
		Player string
		Total  int
	}
	ctx, league := context.Background(), "north"
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE VIEW games (league, player, points) AS VALUES ('north', 'ann', 3), ('south', 'bob', 5), ('north', 'ann', 1)`))

	scores, err := freshet.Query[Score](ctx, engine,
		`SELECT player, SUM(points) AS total FROM games WHERE league = ? GROUP BY player`,
		league, freshet.AsUpsert, freshet.Set("parallelism.default", "4"))
	check(err)
	for change, err := range scores.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I {ann 3}
	// +U {ann 4}
}

func ExampleEngine_Submit() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithStdio(nil, os.Stdout, nil))
	check(err)
	check(engine.Exec(ctx, `
		CREATE TABLE readings (celsius DOUBLE);
		CREATE TABLE alerts (celsius DOUBLE) WITH ('connector' = 'print')`))

	_, err = engine.Submit(ctx, "overheating", `INSERT INTO alerts SELECT * FROM readings WHERE celsius > ?`, 90)
	check(err)
	readings, err := freshet.NewWriter[float64](engine, "readings")
	check(err)
	check(readings.Insert(ctx, 71.5, 93.25))
	check(engine.Shutdown(ctx))
	// Output: +I[93.25]
}
