// Quickstart counts each user's clicks as they come. It is the program in the README.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
)

func main() {
	type Click struct{ UserID, URL string }
	type Visits struct {
		UserID string
		N      int64
	}
	ctx := context.Background()
	engine := must(freshet.Open())
	clicks := must(freshet.CreateTable[Click](ctx, engine, "clicks", freshet.TableSpec{}))
	visits := must(freshet.Query[Visits](ctx, engine, `SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id`))

	check(clicks.Insert(ctx, Click{"alice", "/home"}, Click{"alice", "/cart"}))
	check(engine.Shutdown(ctx)) // a service would go on writing
	for change, err := range visits.Changes() {
		fmt.Println(must(change, err))
	}
}

func must[T any](value T, err error) T { check(err); return value }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
