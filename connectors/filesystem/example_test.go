package filesystem_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/freshet-sql/freshet"
)

// The connector is built in. This reads CSV from standard input, and writes JSON to standard output.
func Example() {
	csv := strings.NewReader("qty;item\n2;tea\n0;jam\n")
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithStdio(csv, os.Stdout, nil))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE stock (item STRING, qty INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'csv');
		CREATE TABLE report (item STRING, qty INT) WITH ('connector' = 'filesystem', 'path' = '-', 'format' = 'json');
		INSERT INTO report SELECT * FROM stock WHERE qty > 0`))
	// Output: {"item":"tea","qty":2}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
