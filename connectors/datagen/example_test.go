package datagen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// The connector is built in.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `
		CREATE TABLE orders (id INT, note STRING) WITH (
			'connector' = 'datagen', 'fields.note.length' = '8',
			'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '2')`))
	orders, err := freshet.Query[changelog.Row](ctx, engine, `SELECT id, CHAR_LENGTH(note) FROM orders`)
	check(err)
	for change, err := range orders.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I [1 8]
	// +I [2 8]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
