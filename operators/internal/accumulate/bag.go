package accumulate

import (
	"iter"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// bag counts how often each value occurs in each group.
type bag struct {
	values *state.Rows
	counts paged.Array[int64]
	packed []byte
	// ordered, if not nil, also keeps each group's values in the order of key.
	ordered *state.Ordered
	key     vec.SortKey
}

func newBag() *bag { return &bag{values: state.NewRetractableRows()} }

func firstItem(packed string) vec.Value {
	item, _ := vec.NextItem(packed)
	return item
}

func (b *bag) get(id int32) vec.Value { return firstItem(b.values.Get(id)) }

func (*bag) grow(int) {}

func (b *bag) add(group int32, args []*vec.Vector, row int, weight int64) {
	b.change(group, args[0].Get(row), weight)
}

func (b *bag) change(group int32, value vec.Value, by int64) {
	b.packed = vec.AppendItem(b.packed[:0], value)
	id := b.values.Find(group, vec.View(b.packed))
	if id == state.None && by > 0 {
		id = b.values.Add(group, vec.View(b.packed))
		b.counts.Grow(b.values.Bound())
		if *b.counts.At(id) = 0; b.ordered != nil {
			b.ordered.Insert(group, state.Item{Prefix: b.key.Prefix(value), ID: id})
		}
	}
	if id == state.None {
		return
	}
	if *b.counts.At(id) += by; *b.counts.At(id) == 0 {
		if b.ordered != nil {
			b.ordered.Delete(group, state.Item{Prefix: b.key.Prefix(value), ID: id})
		}
		b.values.Retract(group, vec.View(b.packed))
	} else {
		b.values.Changed(id)
	}
}

func (b *bag) all(group int32) iter.Seq2[vec.Value, int64] {
	return func(yield func(vec.Value, int64) bool) {
		for id := b.values.First(group); id != state.None && yield(b.get(id), *b.counts.At(id)); {
			id = b.values.Next(id)
		}
	}
}

func (b *bag) mergeBag(into int32, from *bag, group int32) {
	for value, count := range from.all(group) {
		b.change(into, value, count)
	}
}

func (b *bag) clear(group int32) {
	if b.values.Clear(group); b.ordered != nil {
		b.ordered.Clear(group)
	}
}

// orderedBag is MIN or MAX of an input that can take rows back.
type orderedBag struct{ *bag }

func newOrderedBag(key vec.SortKey) orderedBag {
	b := newBag()
	b.key, b.ordered = key, state.NewOrdered(func(x, y int32) int { return key.Compare(b.get(x), b.get(y)) })
	return orderedBag{b}
}

func (b orderedBag) value(group int32) (vec.Value, error) {
	if first, ok := b.ordered.Min(group); ok {
		return b.get(first.ID), nil
	}
	return vec.Null, nil
}

func (b orderedBag) merge(into int32, from accumulator, group int32) {
	b.mergeBag(into, from.(orderedBag).bag, group)
}

// collect is COLLECT.
type collect struct {
	*bag
	element changelog.Type
	entries []vec.Entry
	arena   vec.Arena
}

func (c *collect) value(group int32) (vec.Value, error) {
	c.entries = c.entries[:0]
	for value, count := range c.all(group) {
		c.entries = append(c.entries, vec.Entry{Key: value, Value: vec.IntValue(count)})
	}
	return vec.StringValue(c.arena.Finish(vec.AppendEntries(c.arena.Begin(), c.entries, c.element))), nil
}

func (c *collect) merge(into int32, from accumulator, group int32) {
	c.mergeBag(into, from.(*collect).bag, group)
}
