// Package datagen is the 'datagen' connector, a source of random or sequential rows.
package datagen

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Connector returns the connector.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "datagen", NewSource: newSource}
}

const unbounded = math.MaxInt64

type source struct {
	columns    []connectors.Column
	generators []generator
	rate       int64
	rows       int64
	batchSize  int64
}

// generator makes one column's value for a row.
type generator func(*draw) vec.Value

// draw is the state of one reading of the table.
type draw struct {
	*rand.Rand
	row   int64
	now   time.Time
	arena vec.Arena
}

func newSource(table connectors.Table) (connectors.Source, error) {
	options := table.Options
	option.Accept(options, "scan.parallelism")
	s := &source{columns: table.Columns, rate: options.Int("rows-per-second", 10_000)}
	if s.rate <= 0 {
		options.Refuse("rows-per-second", errors.New("want a number above zero"))
	}
	b := &builder{copies: 1, options: options, zone: cmp.Or(table.Zone, time.UTC), rows: options.Int("number-of-rows", unbounded)}
	if b.rows < 0 {
		options.Refuse("number-of-rows", errors.New("want a number that is not negative"))
	}
	for _, column := range table.Columns {
		s.generators = append(s.generators, b.column("fields."+column.Name+".", column.Field))
	}
	if b.rowSize > greatestRow {
		return nil, diag.Errorf(diag.ErrLimit, "a generated row would be larger than %d MiB", greatestRow>>20)
	}
	s.rows, s.batchSize = b.rows, int64(min(greatestRow/max(b.rowSize, 1), vec.BatchSize))
	return s, nil
}

func (*source) Mode() changelog.Mode { return changelog.Append }

func (s *source) Bounded() bool { return s.rows != unbounded }

func (s *source) Read(ctx context.Context, columns []int, out connectors.Feed) error {
	fields := make([]changelog.Field, len(columns))
	for i, column := range columns {
		fields[i] = s.columns[column].Field
	}
	// A position is the number of rows so far.
	done, err := strconv.ParseInt(cmp.Or(out.Position(), "0"), 10, 64)
	if err != nil || done < 0 {
		return diag.Errorf(diag.ErrIncompatible, "cannot resume from %s, which is not a number of rows", diag.Quote(out.Position()))
	}
	// Rows that are spread over more than a second are news, not a past that views should wait for.
	if s.rows > s.rate {
		out.CaughtUp()
	}
	d := &draw{Rand: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))}
	pace := pacer{rate: float64(s.rate), start: time.Now()}
	for done < s.rows {
		n, err := pace.wait(ctx, int(min(s.rows-done, s.batchSize)))
		if err != nil {
			return err
		}
		d.now = time.Now()
		b := &vec.Batch{Len: n, Columns: make([]*vec.Vector, len(columns))}
		for i, column := range columns {
			b.Columns[i] = vec.New(fields[i].Type, n)
			for d.row = done; d.row < done+int64(n); d.row++ {
				b.Columns[i].Append(s.generators[column](d))
			}
		}
		done += int64(n)
		if err := out.EmitAt(strconv.FormatInt(done, 10), connectors.Batch(vec.NewHandle(b, fields))); err != nil {
			return err
		}
	}
	return nil
}

// pacer spreads rows evenly over time.
type pacer struct {
	rate  float64
	start time.Time
	sent  float64
}

// wait returns how many rows are due, from one up to most.
func (p *pacer) wait(ctx context.Context, most int) (int, error) {
	for ctx.Err() == nil {
		due := time.Since(p.start).Seconds()*p.rate + 1 - p.sent
		if due >= 1 {
			n := int(min(due, float64(most)))
			// After a stall, no more than a second's rows are made up for.
			p.sent += max(float64(n), due-p.rate)
			return n, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(time.Duration((1-due)/p.rate*float64(time.Second)), time.Millisecond)):
		}
	}
	return 0, ctx.Err()
}
