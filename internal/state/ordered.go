package state

import (
	"cmp"
	"iter"
	"slices"

	"github.com/google/btree"

	"github.com/freshet-sql/freshet/internal/paged"
)

// Item stands for something in an [Ordered] set: its number, and an abbreviation of its sort key.
type Item struct {
	Prefix uint64
	ID     int32
}

// Ordered keeps a sorted set of items for each key. Most sets are tiny and live in a slice;
// one that outgrows it moves to a B-tree.
type Ordered struct {
	sets     paged.Array[sortedSet]
	breakTie func(a, b int32) int
	nodes    *btree.FreeListG[Item]
	items    int // of all sets
}

type sortedSet struct {
	few  []Item
	tree *btree.BTreeG[Item]
}

const (
	mostInSlice = 128
	treeDegree  = 32
)

// NewOrdered returns a store of empty sets. breakTie orders two different items with the same
// prefix, and must not call them equal.
func NewOrdered(breakTie func(a, b int32) int) *Ordered {
	return &Ordered{breakTie: breakTie, nodes: btree.NewFreeListG[Item](btree.DefaultFreeListSize)}
}

// Compare orders two items.
func (o *Ordered) Compare(a, b Item) int {
	if a.Prefix != b.Prefix || a.ID == b.ID {
		return cmp.Compare(a.Prefix, b.Prefix)
	}
	return o.breakTie(a.ID, b.ID)
}

func (o *Ordered) set(key int32) *sortedSet {
	o.sets.Grow(int(key) + 1)
	return o.sets.At(key)
}

// Len returns the size of a key's set.
func (o *Ordered) Len(key int32) int {
	set := o.set(key)
	if set.tree != nil {
		return set.tree.Len()
	}
	return len(set.few)
}

// Insert adds an item that is not there.
func (o *Ordered) Insert(key int32, item Item) {
	set := o.set(key)
	o.items++
	if len(set.few) == mostInSlice {
		set.tree = btree.NewWithFreeListG(treeDegree, func(a, b Item) bool { return o.Compare(a, b) < 0 }, o.nodes)
		for _, old := range set.few {
			set.tree.ReplaceOrInsert(old)
		}
		set.few = nil
	}
	if set.tree != nil {
		set.tree.ReplaceOrInsert(item)
		return
	}
	at, _ := slices.BinarySearchFunc(set.few, item, o.Compare)
	set.few = slices.Insert(set.few, at, item)
}

// Delete removes an item if it is there.
func (o *Ordered) Delete(key int32, item Item) {
	set := o.set(key)
	if set.tree != nil {
		if _, found := set.tree.Delete(item); found {
			o.items--
		}
	} else if at, found := slices.BinarySearchFunc(set.few, item, o.Compare); found {
		set.few = slices.Delete(set.few, at, at+1)
		o.items--
	}
	if o.Len(key) == 0 {
		o.Clear(key)
	}
}

// Clear empties a key's set.
func (o *Ordered) Clear(key int32) {
	o.items -= o.Len(key)
	*o.set(key) = sortedSet{}
}

// Items returns the size of all sets together.
func (o *Ordered) Items() int { return o.items }

// Min returns the first item of a key's set, unless that is empty.
func (o *Ordered) Min(key int32) (Item, bool) {
	switch set := o.set(key); {
	case set.tree != nil:
		return set.tree.Min()
	case len(set.few) > 0:
		return set.few[0], true
	}
	return Item{}, false
}

// All yields a key's items in order. The set must not change meanwhile.
func (o *Ordered) All(key int32) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		if set := o.set(key); set.tree != nil {
			set.tree.Ascend(yield)
		} else {
			slices.Values(set.few)(yield)
		}
	}
}
