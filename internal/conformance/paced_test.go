package conformance

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// recording is all that a source has given: its rows, and what it said of partitions between them.
type recording struct {
	steps []step
	rows  int
	// lastCut is the greatest position short of the end.
	lastCut int
}

// step is a batch, or without one the start or end of a partition.
type step struct {
	before    int // how many rows came earlier
	batch     *connectors.Batch
	partition int
	ends      bool
}

func (r *recording) Emit(batch connectors.Batch) error { return r.EmitAt("", batch) }

func (r *recording) EmitAt(_ string, batches ...connectors.Batch) error {
	for _, batch := range batches {
		if vec.Handle(batch).Batch() != nil && batch.Len() > 0 {
			r.steps, r.rows = append(r.steps, step{before: r.rows, batch: &batch}), r.rows+batch.Len()
			if r.lastCut = r.rows - 1; batch.Len() > 1 && batch.Kind(batch.Len()-2) == changelog.UpdateBefore {
				r.lastCut--
			}
		}
	}
	return nil
}

func (r *recording) Partition(number int) {
	r.steps = append(r.steps, step{before: r.rows, partition: number})
}

func (r *recording) EndPartition(number int) {
	r.steps = append(r.steps, step{before: r.rows, partition: number, ends: true})
}

func (*recording) Position() string { return "" }

func (*recording) Reject(error) {}

func (*recording) CaughtUp() {}

// paced is a source that gives only as many rows as it has been allowed. Its position is a count of rows.
// The test looks at it and allows it more only while the engine stands still.
type paced struct {
	connectors.Source
	recording *recording // empty until it is first read
	allowed   chan int   // each is the count at which to pause next

	mu          sync.Mutex
	from, given int
	paused      bool
}

// limit returns the count of rows at which a source is to pause next.
type limit func(given int, of *recording) int

// all is more rows than any source has, and so lets it end.
const all = 1 << 30

func (p *paced) Read(ctx context.Context, columns []int, feed connectors.Feed) (err error) {
	if p.recording.steps == nil {
		if err := p.Source.Read(ctx, columns, p.recording); err != nil {
			*p.recording = recording{}
			return err
		}
	}
	from := 0
	if feed.Position() != "" {
		if from, err = strconv.Atoi(feed.Position()); err != nil {
			return err
		}
	}
	p.note(func() { p.from, p.given = from, from })
	steps, until := p.recording.resume(from, feed), from
	for given := from; ; {
		for given >= until {
			if until, err = p.pause(ctx); err != nil {
				return err
			}
		}
		if len(steps) == 0 {
			return nil
		}
		switch next := steps[0]; {
		case next.batch != nil:
			end := cutAt(*next.batch, until-next.before)
			rows := vec.Handle(*next.batch).Batch().Slice(given-next.before, end)
			given = next.before + end
			if err := feed.EmitAt(strconv.Itoa(given), connectors.Batch(vec.NewHandle(rows, next.batch.Fields()))); err != nil {
				return err
			}
			if p.note(func() { p.given = given }); end < next.batch.Len() {
				continue
			}
		case next.ends:
			feed.EndPartition(next.partition)
		default:
			feed.Partition(next.partition)
		}
		steps = steps[1:]
	}
}

// resume names the partitions that are open after some rows, and returns the steps that are left.
func (r *recording) resume(rows int, feed connectors.Feed) []step {
	var open []int
	steps := r.steps
	for ; len(steps) > 0 && steps[0].before < rows; steps = steps[1:] {
		next := steps[0]
		if next.batch != nil && next.before+next.batch.Len() > rows {
			break
		}
		if next.batch == nil {
			if open = slices.DeleteFunc(open, func(number int) bool { return number == next.partition }); !next.ends {
				open = append(open, next.partition)
			}
		}
	}
	for _, number := range open {
		feed.Partition(number)
	}
	return steps
}

// cutAt returns the first end at or after a wanted one that splits no update.
func cutAt(batch connectors.Batch, wanted int) int {
	end := min(wanted, batch.Len())
	for end < batch.Len() && batch.Kind(end-1) == changelog.UpdateBefore {
		end++
	}
	return end
}

func (p *paced) note(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *paced) pause(ctx context.Context) (until int, err error) {
	p.note(func() { p.paused = true })
	defer p.note(func() { p.paused = false })
	select {
	case until = <-p.allowed:
		return until, nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// allow lets a paused source go on to a count of rows.
func (p *paced) allow(limit limit) {
	var to int
	var paused bool
	p.note(func() {
		if paused = p.paused; paused {
			to = limit(p.given, p.recording)
		}
	})
	if paused {
		p.allowed <- to
	}
}

// resumedMidway reports whether it started with some rows behind it and some ahead.
func (p *paced) resumedMidway() (midway bool) {
	p.note(func() { midway = p.from > 0 && p.from < p.recording.rows })
	return midway
}

// further allows about a quarter of the rows that are left, and with spareLast never the last of them.
func further(random *rand.Rand, spareLast bool) limit {
	return func(given int, of *recording) int {
		end := of.rows
		if spareLast {
			end = of.lastCut
		}
		return min(given+1+random.IntN(1+max(end-given, 0)/2), end)
	}
}

func toTheEnd(int, *recording) int { return all }
