package freshet_test

import (
	"context"
	"fmt"
	"time"

	"github.com/freshet-sql/freshet"
)

func ExampleTable() {
	type Sale struct {
		Store string
		Qty   int
		TS    time.Time
	}
	type Total struct {
		Store string
		Units int
	}
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE sales (store STRING, qty INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)`))

	hourly := freshet.From("sales").
		Filter("store <> ?", "test").
		Tumble("ts", time.Hour).
		GroupBy("window_start, window_end, store").
		Select("store, SUM(qty) AS units")
	totals, err := freshet.Query[Total](ctx, engine, "?", hourly)
	check(err)

	sales, err := freshet.NewWriter[Sale](engine, "sales")
	check(err)
	noon := time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)
	check(sales.Insert(ctx, Sale{"Oslo", 2, noon}, Sale{"test", 9, noon}, Sale{"Oslo", 3, noon.Add(time.Minute)}))
	check(sales.EndOfInput())
	for change, err := range totals.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output: +I {Oslo 5}
}

func ExampleName() {
	column := "unit price" // chosen while the program runs
	fmt.Println(freshet.From("items").Filter("? > ?", freshet.Name(column), 100))
	// Output: SELECT * FROM `items` WHERE (`unit price` > ?)
}

// The call that runs a table reports its mistakes, and names the step that has them.
func ExampleTable_errors() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE orders (id INT, amount INT)`))

	large := freshet.From("orders").Select("id, amount").Filter("id > ? AND amont > 1", 7)
	fmt.Println(engine.Exec(ctx, "CREATE VIEW large AS ?", large))
	// Output:
	// step 3 (Filter) of From("orders"): line 1, column 12: unknown column "amont"; did you mean "amount"?
	// id > ? AND amont > 1
	//            ^
}
