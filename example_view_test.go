package freshet_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/storage"
)

func ExampleOpenView() {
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
	clicks, err := freshet.NewWriter[Click](engine, "clicks")
	check(err)

	check(engine.Exec(ctx, `CREATE MATERIALIZED VIEW visits AS SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id`))
	view, err := freshet.OpenView[Visits](engine, "visits")
	check(err)
	check(clicks.Insert(ctx, Click{"bob", "/home"}, Click{"carol", "/home"}, Click{"alice", "/home"}, Click{"bob", "/cart"}))
	check(engine.Flush(ctx)) // everything written so far has reached every view

	fmt.Println(view.Get("bob"))
	for visits, err := range view.Scan(freshet.Range{From: []any{"b"}, Descending: true}) {
		check(err)
		fmt.Println(visits)
	}
	// Output:
	// {bob 2} true <nil>
	// {carol 1}
	// {bob 2}
}

func ExampleView_Subscribe() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE readings (celsius INT);
		CREATE MATERIALIZED VIEW alerts AS SELECT MAX(celsius) FROM readings HAVING MAX(celsius) > 90`))
	alerts, err := freshet.OpenView[int](engine, "alerts")
	check(err)
	changes, err := alerts.Subscribe(ctx, freshet.BlockWhenBehind) // an alert must miss no change
	check(err)

	readings, err := freshet.NewWriter[int](engine, "readings")
	check(err)
	for _, celsius := range []int{20, 95, 99} {
		check(readings.Insert(ctx, celsius))
	}
	check(readings.EndOfInput())
	for step, err := range changes.Steps() {
		check(err)
		fmt.Println(step)
	}
	// Output:
	// []
	// [{+I 95}]
	// [{-U 95} {+U 99}]
}

func ExampleEngine_Snapshot() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE credits (amount BIGINT);
		CREATE TABLE debits (amount BIGINT);
		CREATE MATERIALIZED VIEW credited AS SELECT SUM(amount) FROM credits;
		CREATE MATERIALIZED VIEW debited AS SELECT SUM(amount) FROM debits`))
	credits, err := freshet.NewWriter[int64](engine, "credits")
	check(err)
	debits, err := freshet.NewWriter[int64](engine, "debits")
	check(err)
	transfer := func(amount int64) {
		tx := engine.Begin()
		check(credits.In(tx).Insert(ctx, amount))
		check(debits.In(tx).Insert(ctx, amount))
		check(tx.Commit(ctx))
	}

	transfer(30)
	snapshot, err := engine.Snapshot(ctx, "credited", "debited")
	check(err)
	defer func() { check(snapshot.Close()) }()
	transfer(12)
	for _, name := range []string{"credited", "debited"} {
		view, err := freshet.OpenView[int64](engine, name)
		check(err)
		total, _, err := view.At(snapshot).Get()
		check(err)
		fmt.Println(name, total)
	}
	// Output:
	// credited 30
	// debited 30
}

func ExampleWithCheckpoints() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "checkpoints")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	// Each call is one life of a service, which imports the payments that it has not had yet.
	serve := func(payments ...int64) {
		engine, err := freshet.Open(freshet.WithCheckpoints(storage.Dir(dir), 10*time.Second))
		check(err)
		defer func() { check(engine.Shutdown(ctx)) }()
		check(engine.Exec(ctx, `
			CREATE TABLE payments (amount BIGINT);
			CREATE MATERIALIZED VIEW revenue AS SELECT SUM(amount) FROM payments`))
		check(engine.Start(ctx))

		position, err := engine.Position("importer")
		check(err)
		done, _ := strconv.Atoi(position) // at first it is empty
		writer, err := freshet.NewWriter[int64](engine, "payments")
		check(err)
		tx := engine.Begin()
		check(writer.In(tx).Insert(ctx, payments[done:]...))
		tx.SetPosition("importer", strconv.Itoa(len(payments)))
		check(tx.Commit(ctx))

		check(engine.Flush(ctx))
		revenue, err := freshet.OpenView[int64](engine, "revenue")
		check(err)
		total, _, err := revenue.Get()
		check(err)
		fmt.Println("resumed after", done, "payments; revenue", total)
	}
	serve(10, 20)
	serve(10, 20, 5)
	// Output:
	// resumed after 0 payments; revenue 30
	// resumed after 2 payments; revenue 35
}
