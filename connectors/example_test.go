package connectors_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// countdown is a source of the numbers from a start down to 1.
type countdown struct {
	table connectors.Table
	from  int64
}

func newCountdown(table connectors.Table) (connectors.Source, error) {
	if len(table.Columns) != 1 {
		return nil, errors.New("a countdown has one column")
	}
	return countdown{table, table.Options.Int("from", 10)}, nil
}

func (countdown) Mode() changelog.Mode { return changelog.Append }

func (countdown) Bounded() bool { return true }

func (c countdown) Read(_ context.Context, columns []int, feed connectors.Feed) error {
	next := c.from
	if resumed, err := strconv.ParseInt(feed.Position(), 10, 64); err == nil { // it is empty at the first start
		next = resumed
	}
	for ; next > 0; next-- {
		batch := c.table.NewBatch([]int{0})
		if err := batch.Append(changelog.Insert, next); err != nil {
			return err
		}
		if err := feed.EmitAt(strconv.FormatInt(next-1, 10), batch.Project(columns)); err != nil {
			return err
		}
	}
	return nil
}

// This is a whole source, which resumes from checkpoints.
func Example() {
	ctx := context.Background()
	engine, err := freshet.Open(freshet.WithConnectors(connectors.Connector{Name: "countdown", NewSource: newCountdown}))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE launch (n INT) WITH ('connector' = 'countdown', 'from' = '3')`))
	numbers, err := freshet.Query[int](ctx, engine, `SELECT n FROM launch`)
	check(err)
	for change, err := range numbers.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I 3
	// +I 2
	// +I 1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
