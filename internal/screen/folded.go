package screen

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Folded is the table that a retract stream adds up to. It is safe for concurrent use.
type Folded struct {
	fields []changelog.Field
	zone   *time.Location
	order  []vec.SortKey

	mu     sync.Mutex
	rows   *state.Keys
	copies []int64 // of each of the rows
	count  int64
	// halfUpdate is an old row whose new one has not come yet. No frame may show the table without either.
	halfUpdate *vec.Batch
	widths     []int // never shrink, so that the columns keep still
}

// NewFolded returns an empty table that is shown in an order. Rows that it leaves level go by their columns.
func NewFolded(fields []changelog.Field, zone *time.Location, order []vec.SortKey) *Folded {
	for i, field := range fields {
		order = append(slices.Clip(order), vec.SortKey{Column: i, Type: field.Type, NullsFirst: true})
	}
	return &Folded{fields: fields, zone: zone, order: order, rows: state.NewKeys(vec.Layouts(types.Of(fields)))}
}

// Write applies changes.
func (f *Folded) Write(batch *vec.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if batch.Len == 0 {
		return
	}
	f.settle()
	if last := batch.Len - 1; batch.Kind(last) == changelog.UpdateBefore {
		f.halfUpdate, batch = batch.Slice(last, batch.Len), batch.Slice(0, last)
	}
	f.apply(batch)
}

// End says that no change will follow.
func (f *Folded) End() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settle()
}

func (f *Folded) settle() {
	if f.halfUpdate != nil {
		f.apply(f.halfUpdate)
		f.halfUpdate = nil
	}
}

func (f *Folded) apply(batch *vec.Batch) {
	ids := f.rows.Add(batch.Columns, batch.Len)
	f.copies = append(f.copies, make([]int64, max(f.rows.Bound()-len(f.copies), 0))...)
	for row, id := range ids {
		weight := 1 - 2*vec.Bit(batch.Kind(row).Retracts())
		f.copies[id] += weight
		f.count += weight
	}
	for _, id := range ids {
		if f.copies[id] == 0 {
			f.rows.Delete(id)
		}
	}
}

// first returns the first rows in order.
func (f *Folded) first(most int) *vec.Batch {
	var ids []int32
	for id, copies := range f.copies {
		for range min(copies, int64(most)) {
			ids = append(ids, int32(id))
		}
	}
	all := &vec.Batch{Len: len(ids), Columns: f.rows.Take(ids)}
	compare := func(a, b int32) int {
		for i := range f.order {
			column := all.Columns[f.order[i].Column]
			if c := f.order[i].Compare(column.Get(int(a)), column.Get(int(b))); c != 0 {
				return c
			}
		}
		return 0
	}
	// Sorting whenever the candidates double keeps a frame of a large table linear.
	var best []int32
	sorted := false
	for row := range int32(all.Len) {
		if sorted && compare(row, best[most-1]) >= 0 {
			continue
		}
		if best = append(best, row); len(best) == 2*most {
			slices.SortFunc(best, compare)
			best, sorted = best[:most], true
		}
	}
	slices.SortFunc(best, compare)
	return all.Take(best[:min(len(best), most)])
}

// widestInFrame keeps a long text from pushing the other columns off the screen.
const widestInFrame = 36

// Frame draws as much of the table as fits into some lines.
func (f *Folded) Frame(room int) []string {
	const furniture = 5 // three rules, the names and the count
	f.mu.Lock()
	defer f.mu.Unlock()
	var text strings.Builder
	out := bufio.NewWriter(&text)
	table := NewTable(out, f.fields, f.zone, false)
	table.widths, table.widest = f.widths, widestInFrame
	table.Write(f.first(max(room-furniture, 1)))
	table.drawFoot()
	f.widths = table.widths
	_ = out.Flush() // into memory
	count := Rows(f.count)
	if table.count < f.count {
		count = fmt.Sprintf("the first %d of %s", table.count, count)
	}
	return strings.Split(text.String()+count, "\n")
}

// Print draws the whole table, unless ctx ends first.
func (f *Folded) Print(ctx context.Context, out *bufio.Writer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	all, table := f.first(int(max(f.count, 1))), NewTable(out, f.fields, f.zone, false)
	for start := 0; start < all.Len && ctx.Err() == nil; start += vec.BatchSize {
		table.Write(all.Slice(start, min(start+vec.BatchSize, all.Len)))
	}
	if table.count == f.count {
		table.End()
	}
}
