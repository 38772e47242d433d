package kafka

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// mostDecoders is about as many as one client can feed.
const mostDecoders = 4

// chunk is up to a batch of one partition's records, and then what they were decoded to.
type chunk struct {
	partition *partition
	records   []*kgo.Record
	// next is the offset that follows the batch. After a fault it is that of the bad record.
	next    int64
	batch   *connectors.Batch // nil if a fault has left nothing to emit
	rejects []error
	fault   error
}

// run is what was fetched from one partition.
type run struct {
	partition *partition
	records   []*kgo.Record
}

// cut makes chunks of runs, leaving out what lies beyond a partition's end.
// Partitions take turns, so that their watermarks move together.
func cut(runs []run) (chunks []chunk) {
	for len(runs) > 0 {
		for i, r := range runs {
			records := r.records[:min(len(r.records), vec.BatchSize)]
			runs[i].records = r.records[len(records):]
			next := min(records[len(records)-1].Offset+1, r.partition.end)
			for len(records) > 0 && records[len(records)-1].Offset >= next {
				records = records[:len(records)-1]
			}
			chunks = append(chunks, chunk{partition: r.partition, records: records, next: next})
		}
		runs = slices.DeleteFunc(runs, func(r run) bool { return len(r.records) == 0 })
	}
	return chunks
}

// decoders decode chunks on several cores.
type decoders []*decoder

func newDecoders(ctx context.Context, t *table, columns []int) (all decoders, err error) {
	all = make(decoders, min(runtime.GOMAXPROCS(0), mostDecoders))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = newDecoder(ctx, t, columns)
	}
	return all, err
}

// inOrder decodes chunks and yields them. Unless there is plenty to do, it starts no goroutine.
func (all decoders) inOrder(chunks []chunk) iter.Seq[chunk] {
	records := 0
	for _, c := range chunks {
		records += len(c.records)
	}
	if helpers := min(len(all), records/vec.BatchSize); helpers > 1 {
		return func(yield func(chunk) bool) { all[:helpers].inParallel(chunks, yield) }
	}
	return func(yield func(chunk) bool) {
		for _, c := range chunks {
			if all[0].decode(&c); !yield(c) {
				return
			}
		}
	}
}

// inParallel deals the chunks out in turn, and collects them in the same turn.
func (all decoders) inParallel(chunks []chunk, yield func(chunk) bool) {
	const ahead = 2
	var helpers sync.WaitGroup
	results, stop := make([]chan chunk, len(all)), make(chan struct{})
	defer helpers.Wait()
	defer close(stop)
	for turn, d := range all {
		results[turn] = make(chan chunk, ahead)
		helpers.Go(func() {
			for i := turn; i < len(chunks); i += len(all) {
				c := chunks[i]
				c.fault = diag.Contain(func() error {
					d.decode(&c)
					return c.fault
				})
				select {
				case results[turn] <- c:
				case <-stop:
					return
				}
			}
		})
	}
	for i := range chunks {
		if !yield(<-results[i%len(all)]) {
			return
		}
	}
}
