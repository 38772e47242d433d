package vec

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/changelog"
)

// Pool lends vectors, and takes each back when the last of those who held it has let go. Memory that goes
// round in this way stays in the cache, and costs no clearing, page faults or collection.
//
// Letting go is never required: a vector that someone keeps is left to the collector, like any other.
// The bytes of strings are never reused. The zero Pool is ready, and safe for concurrent use.
type Pool struct {
	spare [String + 1][sizeClasses]sync.Pool // of *loan
}

// A loan has room for leastLoan values, times a power of two.
const (
	leastLoan   = 8
	sizeClasses = 11
)

type loan struct {
	holders atomic.Int32
	home    *sync.Pool
	vector  Vector
}

// Borrower is something that is given batches, and may have no use for one after the call that gave it.
type Borrower interface {
	// Borrows promises that nothing of a batch is kept, apart from strings, and that whatever is passed on
	// of it is one of its vectors or a [Vector.Slice] of one.
	Borrows() Borrowing
}

// Borrowing is a type of its own so that no method of a user's sink makes that promise by chance.
type Borrowing bool

// Borrows reports whether a taker of batches promises what a [Borrower] can.
func Borrows(taker any) Borrowing {
	borrower, ok := taker.(Borrower)
	return Borrowing(ok) && borrower.Borrows()
}

// Vector returns n arbitrary values, none of them NULL. Whoever emits the vector must not use it afterwards,
// unless with a [Batch.Hold] of their own.
func (p *Pool) Vector(layout Layout, n int) *Vector {
	class := bits.Len(uint(max(n, 1)-1) / leastLoan)
	if class >= sizeClasses {
		v := &Vector{Layout: layout}
		v.Resize(n)
		return v
	}
	home := &p.spare[layout][class]
	lent, ok := home.Get().(*loan)
	if !ok {
		lent = &loan{home: home}
		lent.vector = Vector{Layout: layout, loan: lent}
		lent.vector.Resize(leastLoan << class)
		lent.vector.poison()
	}
	lent.vector.Resize(n)
	return &lent.vector
}

// Hold keeps the vectors that were lent by a [Pool] from going back to it, until [Batch.Release].
func (b *Batch) Hold() {
	for _, column := range b.Columns {
		if column.loan != nil {
			column.loan.holders.Add(1)
		}
	}
}

// Release undoes one [Batch.Hold].
func (b *Batch) Release() {
	for _, column := range b.Columns {
		if lent := column.loan; lent != nil && lent.holders.Add(-1) == 0 {
			lent.vector.poison()
			lent.vector.Resize(0) // so that a use after this fails at once, rather than now and then
			lent.home.Put(lent)
		}
	}
}

// Clone is [Vector.Clone] into a lent vector.
func (p *Pool) Clone(v *Vector) *Vector {
	clone := p.Vector(v.Layout, v.Len())
	clone.Resize(0)
	clone.AppendVector(v)
	return clone
}

// Gather is [Vector.Take] into a lent vector.
func (p *Pool) Gather(v *Vector, rows []int32) *Vector {
	taken := p.Vector(v.Layout, len(rows))
	taken.Gather(v, rows)
	return taken
}

// TakeAll is [TakeAll] into lent vectors.
func (p *Pool) TakeAll(columns []*Vector, rows []int32) []*Vector {
	taken := make([]*Vector, len(columns))
	for i, column := range columns {
		taken[i] = p.Gather(column, rows)
	}
	return taken
}

// Take is [Batch.Take] into lent vectors.
func (p *Pool) Take(b *Batch, rows []int32) *Batch {
	taken := &Batch{Len: len(rows), Columns: p.TakeAll(b.Columns, rows)}
	if len(b.Kinds) > 0 {
		taken.Kinds = gather(nil, b.Kinds, rows)
	}
	return taken
}

// Part is some rows of a batch, or all if Rows is nil.
type Part struct {
	Batch *Batch
	Rows  []int32
}

// Len returns the number of its rows.
func (p Part) Len() int {
	if p.Rows == nil {
		return p.Batch.Len
	}
	return len(p.Rows)
}

// Join copies parts of batches with the same columns into lent vectors.
func (p *Pool) Join(parts []Part) *Batch {
	joined := &Batch{Columns: make([]*Vector, len(parts[0].Batch.Columns))}
	for _, part := range parts {
		joined.Len += part.Len()
	}
	for i, column := range parts[0].Batch.Columns {
		joined.Columns[i] = p.Vector(column.Layout, joined.Len)
	}
	at := 0
	for _, part := range parts {
		for i, column := range part.Batch.Columns {
			joined.Columns[i].place(at, column, part.Rows)
		}
		if len(part.Batch.Kinds) > 0 && joined.Kinds == nil {
			joined.Kinds = make([]changelog.Kind, joined.Len)
		}
		place(joined.Kinds, at, part.Batch.Kinds, part.Rows)
		at += part.Len()
	}
	return joined
}

// place overwrites values that are not NULL, from a position on, with some rows of from.
func (v *Vector) place(at int, from *Vector, rows []int32) {
	place(v.Ints, at, from.Ints, rows)
	place(v.Floats, at, from.Floats, rows)
	place(v.Wides, at, from.Wides, rows)
	place(v.Strings, at, from.Strings, rows)
	if from.HasNulls() {
		v.fillNulls()
		place(v.Nulls, at, from.Nulls, rows)
	}
}

func place[T any](dst []T, at int, from []T, rows []int32) {
	switch {
	case len(from) == 0:
	case rows == nil:
		copy(dst[at:], from)
	default:
		gather(dst[at:], from, rows)
	}
}
