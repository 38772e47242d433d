package state_test

import (
	"context"
	"fmt"
	"log"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
)

// Each user has a count of clicks, and a map of the pages seen.
func Example() {
	type Click struct{ UserID, URL string }
	type Progress struct {
		UserID        string
		Clicks, Pages int
	}
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE VIEW clicks (user_id, url) AS VALUES ('ann', '/a'), ('bob', '/a'), ('ann', '/a'), ('ann', '/b')`))

	check(engine.CreateProcess(ctx, "progress", process.Define(func(f *process.Function[string, Progress]) {
		count := state.NewValue[int](f, "count")
		seen := state.NewMap[string, bool](f, "seen")
		process.OnRow(f, process.KeyBy("clicks", "user_id"), func(user string, click Click) error {
			n, _ := count.Get()
			count.Set(n + 1)
			seen.Set(click.URL, true)
			f.Emit(Progress{user, n + 1, seen.Len()})
			return nil
		})
	})))
	progress, err := freshet.Query[Progress](ctx, engine, `SELECT * FROM progress`)
	check(err)
	for change, err := range progress.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I {ann 1 1}
	// +I {bob 1 1}
	// +I {ann 2 1}
	// +I {ann 3 2}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
