package printer_test

import (
	"context"
	"log"

	"github.com/freshet-sql/freshet"
)

// The connector is built in.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE screen (total INT) WITH ('connector' = 'print', 'print-identifier' = 'sum');
		INSERT INTO screen SELECT SUM(n) FROM (VALUES (1), (2)) AS t (n)`))
	// Output:
	// sum> +I[1]
	// sum> -U[1]
	// sum> +U[3]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
