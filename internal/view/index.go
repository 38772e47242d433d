package view

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/google/btree"

	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// index orders a table's keys. The readers build it at the first scan and keep it up. The writer only notes
// which keys come and go, and gives that up if no one has scanned for long.
type index struct {
	mu    sync.Mutex // among readers
	tree  *btree.BTreeG[item]
	order order

	// A reader touches these only with both mu and the table's read lock.
	journal  *journal
	building bool
}

// journal lists keys that were added, with their numbers, or removed, with None.
type journal struct {
	ids  []int32
	keys []*vec.Vector
}

const (
	treeDegree   = 32
	shortJournal = 4096
)

func newJournal(t *table) *journal { return &journal{keys: t.newBatch(0).Pick(t.key)} }

func (j *journal) add(t *table, key, id int32) {
	j.ids = append(j.ids, id)
	for i, column := range j.keys {
		column.Append(t.keys.columns[i].Get(key))
	}
}

// noteAdded is given numbers of which at least one is new. Those are among the ones that have no row yet.
func (x *index) noteAdded(t *table, ids []int32) {
	if x.journal != nil && !x.building && len(x.journal.ids) > max(2*t.keys.len(), shortJournal) {
		x.journal = nil
	}
	if x.journal == nil {
		return
	}
	for _, id := range ids {
		if t.counts.Get(id) == 0 {
			x.journal.add(t, id, id)
		}
	}
}

func (x *index) noteRemoved(t *table, id int32) {
	if x.journal != nil {
		x.journal.add(t, id, state.None)
	}
}

// current returns a tree that no one else changes. It has every key that some unreleased moment has a row for.
func (x *index) current(t *table) *btree.BTreeG[item] {
	x.mu.Lock()
	defer x.mu.Unlock()
	pending, bound := x.swapJournal(t)
	if pending == nil {
		x.build(t, bound)
		pending, _ = x.swapJournal(t)
	}
	x.replay(pending)
	return x.tree.Clone()
}

func (x *index) swapJournal(t *table) (pending *journal, bound int32) {
	fresh := newJournal(t)
	t.mu.RLock()
	defer t.mu.RUnlock()
	pending, x.journal = x.journal, fresh
	x.building = pending == nil
	return pending, int32(t.keys.bound())
}

// build reads the keys while the writer goes on. The journal makes up for what it misses.
func (x *index) build(t *table, bound int32) {
	x.order = newOrder(t)
	x.tree = btree.NewG(treeDegree, x.order.less)
	for start := int32(0); start < bound; start += readChunk {
		found := newJournal(t)
		t.mu.RLock()
		for id := start; id < min(start+readChunk, bound); id++ {
			if t.keys.has(id) {
				found.add(t, id, id)
			}
		}
		t.mu.RUnlock()
		x.replay(found)
	}
}

func (x *index) replay(j *journal) {
	for i, it := range x.order.items(j.keys, len(j.ids)) {
		if it.id = j.ids[i]; it.id == state.None {
			x.tree.Delete(it)
		} else {
			x.tree.ReplaceOrInsert(it)
		}
	}
}

// item is a key in the tree, or a bound that lies just before or after all the keys which start with some values.
type item struct {
	key    string
	prefix uint64
	id     int32
	width  int16 // how many columns count
	side   int8
}

// order sorts keys ascending, with NULL first.
type order struct {
	layouts []vec.Layout
	codec   *state.Codec // only for reading
	columns []vec.SortKey
}

func newOrder(t *table) order {
	o := order{layouts: vec.Layouts(types.Of(t.keyFields()))}
	o.codec = state.NewCodec(o.layouts)
	for i, field := range t.keyFields() {
		o.columns = append(o.columns, vec.SortKey{Column: i, Type: field.Type, NullsFirst: true})
	}
	return o
}

func (o order) items(keys []*vec.Vector, n int) []item {
	items := make([]item, n)
	for row, key := range state.NewCodec(o.layouts).Encode(keys, n) {
		if items[row] = (item{key: strings.Clone(key), width: int16(len(keys))}); len(keys) > 0 {
			items[row].prefix = o.columns[0].Prefix(keys[0].Get(row))
		}
	}
	return items
}

func (o order) bound(start []vec.Value, side int8) item {
	keys := make([]*vec.Vector, len(o.layouts))
	for i, layout := range o.layouts {
		if keys[i] = (&vec.Vector{Layout: layout}); i < len(start) {
			keys[i].Append(start[i])
		} else {
			keys[i].Append(vec.Null)
		}
	}
	bound := o.items(keys, 1)[0]
	bound.width, bound.side = int16(len(start)), side
	return bound
}

func (o order) less(a, b item) bool {
	width := min(a.width, b.width)
	if a.prefix != b.prefix && width > 0 {
		return a.prefix < b.prefix
	}
	return cmp.Or(o.codec.Compare(a.key, b.key, o.columns[:width]), cmp.Compare(a.side, b.side)) < 0
}

// Range picks keys by their first columns. An empty list sets no limit.
type Range struct {
	Prefix, From, To []vec.Value
	Descending       bool
}

// Scan yields the rows in a range in the order of their keys. A batch may be empty.
func (m *Moment) Scan(r Range) iter.Seq2[*vec.Batch, error] {
	return m.rowsOf(func(yield func(int32) bool) {
		tree, o := m.table.index.current(m.table), newOrder(m.table)
		lows := []item{o.bound(r.Prefix, -1), o.bound(r.From, -1)}
		highs := []item{o.bound(r.Prefix, 1)}
		if len(r.To) > 0 {
			highs = append(highs, o.bound(r.To, -1))
		}
		o.walk(tree, lows, highs, r.Descending, yield)
	})
}

// walk visits the keys that lie above all of lows and below all of highs.
func (o order) walk(tree *btree.BTreeG[item], lows, highs []item, descending bool, yield func(int32) bool) {
	// Of two bounds that agree as far as the shorter goes, the longer lies within the shorter's keys.
	tightest := func(bounds []item, tighter func(a, b item) bool) item {
		slices.SortFunc(bounds, func(a, b item) int { return cmp.Compare(a.width, b.width) })
		short, long := bounds[0], bounds[len(bounds)-1]
		inside := long
		if inside.side = 0; tighter(short, inside) {
			return short
		}
		return long
	}
	low := tightest(lows, func(a, b item) bool { return o.less(b, a) })
	high := tightest(highs, o.less)
	visit := func(it item) bool { return o.less(low, it) && o.less(it, high) && yield(it.id) }
	if descending {
		tree.DescendLessOrEqual(high, visit)
	} else {
		tree.AscendGreaterOrEqual(low, visit)
	}
}
