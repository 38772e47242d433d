package avro_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This writes a table as Avro files, and reads it back.
func ExampleFormats() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "people")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()

	engine, err := freshet.Open(freshet.WithConnectors(filesystem.Connector(avro.Formats()...)))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE people (name STRING, tags ARRAY<STRING>) WITH ('connector' = 'filesystem', 'format' = 'avro', 'path' = '%s');
		INSERT INTO people VALUES ('ann', ARRAY['admin', 'ops'])`, folder)))

	type Person struct {
		Name string
		Tags []string
	}
	people, err := freshet.Query[Person](ctx, engine, `SELECT * FROM people`)
	check(err)
	for change, err := range people.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output: {ann [admin ops]}
}
