package gofunc

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Finder makes the lookups of one join, for one goroutine.
type Finder struct {
	*LookupTable
	ctx       context.Context
	arguments []int // where the function's key stands in the join's
	columns   []int
}

// Open takes positions in the table's fields: those that a join gives a value, and those that it reads.
func (t *LookupTable) Open(ctx context.Context, joinKey, columns []int) (*Finder, error) {
	f := &Finder{LookupTable: t, ctx: ctx, columns: columns}
	for _, position := range t.key {
		at := slices.Index(joinKey, position)
		if at < 0 {
			return nil, t.refuse(fmt.Errorf("the join must set its key %s equal to a value", diag.Quote(t.fields[position].Name)))
		}
		f.arguments = append(f.arguments, at)
	}
	return f, nil
}

// request is one key of a batch, and then its rows.
type request struct {
	answer
	row int
}

// Find returns the rows of some keys of the join. No goroutine that it starts outlives it.
func (f *Finder) Find(joinKeys *vec.Batch) (*vec.Batch, error) {
	keys, now := joinKeys.Pick(f.arguments), f.now()
	var all, missing []*request
	// Keys that differ only in columns which the function does not take are one key to it.
	seen := map[string]bool{}
	for row := range joinKeys.Len {
		var key []byte
		for _, column := range keys {
			key = vec.AppendItem(key, column.Get(row))
		}
		if r := (&request{answer{question: question{f.encoding, vec.View(key)}}, row}); !seen[r.key] {
			var cached bool
			if r.rows, cached = f.cache.get(r.question, now); !cached {
				missing = append(missing, r)
			}
			seen[r.key], all = true, append(all, r)
		}
	}
	if err := f.fetchAll(keys, missing); err != nil {
		return nil, err
	}
	return f.assemble(keys, all), nil
}

// fetchAll calls the function for each request, as many at once as it allows. The first error cancels the others.
func (f *Finder) fetchAll(keys []*vec.Vector, requests []*request) error {
	ctx, cancel := diag.Failable(f.ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	for i := 0; i < len(requests) && ctx.Err() == nil; i++ {
		select {
		case <-ctx.Done():
		case f.calls <- struct{}{}:
			running.Go(func() {
				defer func() { <-f.calls }()
				if err := f.run(ctx, func() error { return f.fetch(ctx, keys, requests[i]) }); err != nil {
					cancel(err)
				}
			})
		}
	}
	running.Wait()
	return context.Cause(ctx)
}

func (f *Finder) fetch(ctx context.Context, keys []*vec.Vector, r *request) (err error) {
	// Another query, or another instance of this join, may have asked while this one waited for its turn.
	var cached bool
	r.asked = f.now()
	if r.rows, cached = f.cache.get(r.question, r.asked); cached {
		return nil
	}
	c := f.bound.newCaller(ctx)
	if err := c.load(keys, r.row); err != nil {
		return err
	}
	if r.rows, err = f.call(ctx, c); err != nil {
		return err
	}
	for i, row := range vec.Items(r.rows) {
		if row.IsNull() {
			return diag.Errorf(diag.ErrBadValue, "it gave a nil row")
		}
		if f.unique && i > 0 {
			return diag.Errorf(diag.ErrBadValue, "it gave several rows for one PRIMARY KEY; name the key with the option 'lookup.key' instead")
		}
	}
	// A function that is cut short may say that it found nothing, which other queries must not believe.
	if ctx.Err() == nil {
		f.cache.put(r.answer)
	}
	return nil
}

// assemble gives each row the key that it was found by, whatever it says itself.
func (f *Finder) assemble(keys []*vec.Vector, requests []*request) *vec.Batch {
	batch, values := vec.NewBatch(types.Of(f.fieldsAt(f.columns)), len(requests)), make([]vec.Value, len(f.fields))
	for _, r := range requests {
		for _, row := range vec.Items(r.rows) {
			for i, value := range vec.Items(row.Text()) {
				values[f.given[i]] = value
			}
			for i, position := range f.key {
				values[position] = keys[i].Get(r.row)
			}
			for i, position := range f.columns {
				batch.Columns[i].Append(values[position])
			}
			batch.EndRow(changelog.Insert)
		}
	}
	return batch
}
