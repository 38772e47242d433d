package parquet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/filesystem"
	"github.com/freshet-sql/freshet/connectors/parquet"
)

// This writes a table as Parquet files, and reads one column back.
func ExampleFormat() {
	folder, err := os.MkdirTemp("", "sales")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(filesystem.Connector(parquet.Format())))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE sales (item STRING, qty INT) WITH ('connector' = 'filesystem', 'format' = 'parquet', 'path' = '%s');
		INSERT INTO sales VALUES ('tea', 2), ('jam', 1)`, folder)))
	items, err := freshet.Query[string](ctx, engine, `SELECT item FROM sales WHERE qty > 1`)
	check(err)
	for change, err := range items.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output: +I tea
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
