package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/sqldriver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNewConnector() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	defer func() { check(db.Close()) }()

	_, err = db.ExecContext(ctx, `CREATE VIEW prices (item, cents) AS VALUES ('tea', 300), ('cake', 450), ('soup', 700)`)
	check(err)
	var total int
	check(db.QueryRowContext(ctx, `SELECT SUM(cents) FROM prices WHERE item <> ?`, "soup").Scan(&total))
	fmt.Println(total)
	// Output: 750
}
