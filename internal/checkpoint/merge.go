package checkpoint

import (
	"context"
	"runtime"
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// merge yields the last entry of each key in some pieces, in their order.
//
// It reads the pieces once to learn which entries are outdated, and again to yield the rest.
// A compact first piece, which is most of a large state, is not indexed and is read only once.
type merge struct {
	from   storage.Storage
	pieces []*piece
	// A deletion is yielded if keepDeletions is set, or if its key is in one of the older pieces.
	keepDeletions bool
	older         []*piece
	// mostIndexed bounds the memory: with more entries, the first reading is repeated for each share of the keys.
	mostIndexed int64
}

// runLength is how many entries are handled at a time, so that they and their slots stay in the cache.
const runLength = 1024

func (m merge) run(ctx context.Context, each func([]saved.Entry) error) error {
	var base []*piece
	changes := m.pieces
	if len(changes) > 0 && changes[0].compact {
		base, changes = changes[:1], changes[1:]
	}
	_, baseCount := totals(base)
	_, count := totals(changes)
	replaced, outdated := newBitset(baseCount), newBitset(count)
	if count == 0 {
		return m.scan(ctx, base, yieldExcept(replaced, each))
	}
	x := newIndex(count, m.mostIndexed)
	for share := range x.shares {
		x.startShare(share)
		if err := m.findOutdated(ctx, x, changes, outdated); err != nil {
			return err
		}
		yield := yieldExcept(replaced, each)
		err := m.scan(ctx, base, func(first int64, entries []saved.Entry) error {
			probes := x.hash(entries)
			for i := range probes {
				if x.get(&probes[i]) >= 0 {
					replaced.set(first + int64(probes[i].entry))
				}
			}
			if share < x.shares-1 {
				return nil
			}
			return yield(first, entries)
		})
		if err != nil {
			return err
		}
	}
	return m.scan(ctx, changes, yieldExcept(outdated, each))
}

// findOutdated fills the index with its share of the changes, and marks those that are not to be yielded.
func (m merge) findOutdated(ctx context.Context, x *index, changes []*piece, outdated bitset) error {
	err := m.scan(ctx, changes, func(first int64, entries []saved.Entry) error {
		probes := x.hash(entries)
		for i := range probes {
			p := &probes[i]
			number := first + int64(p.entry)
			if before := x.swap(p, number); before >= 0 {
				outdated.set(before)
			}
			if entries[p.entry].Deleted && !m.keepDeletions {
				outdated.set(number)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.scan(ctx, m.older, func(_ int64, entries []saved.Entry) error {
		probes := x.hash(entries)
		for i := range probes {
			if last := x.get(&probes[i]); last >= 0 {
				outdated.unset(last)
			}
		}
		return nil
	})
}

// visitor takes a run of entries, which it may reorder, and the number of the first.
type visitor func(first int64, entries []saved.Entry) error

func yieldExcept(skipped bitset, each func([]saved.Entry) error) visitor {
	return func(first int64, entries []saved.Entry) error {
		kept := 0
		for i := range entries {
			if !skipped.has(first + int64(i)) {
				if kept != i {
					entries[kept] = entries[i]
				}
				kept++
			}
		}
		if kept == 0 {
			return nil
		}
		return each(entries[:kept])
	}
}

// scan visits all the entries of some pieces, numbered from zero.
func (m merge) scan(ctx context.Context, pieces []*piece, visit visitor) error {
	var entries []saved.Entry
	var next int64
	for _, p := range pieces {
		end := next + p.entries
		err := p.eachBlock(ctx, m.from, func(block []byte) (err error) {
			if entries, err = saved.ReadEntries(entries[:0], block); err != nil || next+int64(len(entries)) > end {
				return errMiscounted
			}
			for run := range slices.Chunk(entries, runLength) {
				if err := visit(next, run); err != nil {
					return err
				}
				next += int64(len(run))
				// A merge runs for seconds beside the queries, which would each time wait out its whole time slice.
				runtime.Gosched()
			}
			return nil
		})
		if err != nil {
			return err
		}
		if next != end {
			return errMiscounted
		}
	}
	return nil
}

var errMiscounted = diag.Errorf(diag.ErrCorrupt, "a data file does not hold the entries that the checkpoint lists")
