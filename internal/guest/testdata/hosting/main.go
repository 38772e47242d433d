// Command hosting is the least program that runs a query.
package main

import (
	"context"
	"fmt"

	"github.com/freshet-sql/freshet"
)

func main() {
	engine, err := freshet.Open()
	if err != nil {
		panic(err)
	}
	result, err := freshet.Query[int](context.Background(), engine, "SELECT 1 + 1")
	if err != nil {
		panic(err)
	}
	for change, err := range result.Changes() {
		fmt.Println(change.Row, err)
	}
}
