// Windows cuts three months of US flights into weeks of event time, and names the airport that lost
// the most minutes in each. A week's row comes once, when the watermark passes its end.
// Run it from the repository's root.
//
// The flights are from the U.S. Bureau of Transportation Statistics, by way of the vega-datasets package.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/freshet-sql/freshet"
)

const table = "CREATE TABLE flights (`date` STRING, origin STRING, delay INT," + `
  departed AS TO_TIMESTAMP(` + "`date`" + `, 'yyyy/MM/dd HH:mm'),
  WATERMARK FOR departed AS departed - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '-')`

// Windows are aligned to 1 January 1970, a Thursday, so four days' offset starts them on Mondays.
const worstOfEachWeek = `
SELECT window_start AS monday, origin, flights, minutes
FROM (
  SELECT window_start, window_end, origin, COUNT(*) AS flights, SUM(delay) AS minutes
  FROM TUMBLE(TABLE flights, DESCRIPTOR(departed), INTERVAL '7' DAY, INTERVAL '4' DAY)
  GROUP BY window_start, window_end, origin)
QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY minutes DESC, origin) = 1`

type week struct {
	Monday           time.Time
	Origin           string
	Flights, Minutes int
}

func main() {
	path := flag.String("flights", "testdata/data/flights.jsonl", "the file of flights")
	flag.Parse()
	if err := run(context.Background(), *path, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	flights, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = flights.Close() }()
	engine, err := freshet.Open(freshet.WithStdio(flights, nil, nil))
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	if err := engine.Exec(ctx, table); err != nil {
		return err
	}
	weeks, err := freshet.Query[week](ctx, engine, worstOfEachWeek, freshet.AsAppend)
	if err != nil {
		return err
	}
	for change, err := range weeks.Changes() {
		if err != nil {
			return err
		}
		w := change.Row
		_, _ = fmt.Fprintf(out, "week of %s: %s, %4d minutes over %d flights\n", w.Monday.Format("Jan 02"), w.Origin, w.Minutes, w.Flights)
	}
	return nil
}
