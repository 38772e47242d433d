package vec

import "github.com/freshet-sql/freshet/changelog"

// BatchSize is how many rows a full batch holds, unless a query is set up otherwise.
const BatchSize = 1024

// Batch is a run of changes, stored by column.
//
// Once a batch has been sent on, neither it nor its vectors change while anyone has them: see [Pool].
// So any number of operators can read it at once, and a projection can pass a column along without copying.
type Batch struct {
	Len     int
	Columns []*Vector
	// Kinds is empty if every change is an insert, and otherwise has Len elements.
	Kinds []changelog.Kind
	// MostText, unless it is 0, is known to be no less than [Batch.TextBytes]. That spares [Batch.Weigh] a pass over the strings.
	MostText int
}

// NewBatch returns an empty batch with room for capacity rows of these column types.
func NewBatch(columns []changelog.Type, capacity int) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(t, capacity)
	}
	return b
}

// Kind returns the kind of the i-th change.
func (b *Batch) Kind(i int) changelog.Kind {
	if i < len(b.Kinds) {
		return b.Kinds[i]
	}
	return changelog.Insert
}

// EndRow completes a change whose values have been appended to each column.
func (b *Batch) EndRow(kind changelog.Kind) {
	if kind != changelog.Insert || len(b.Kinds) > 0 {
		b.fillKinds()
		b.Kinds = append(b.Kinds, kind)
	}
	b.Len, b.MostText = b.Len+1, 0
}

func (b *Batch) fillKinds() { b.Kinds = append(b.Kinds, make([]changelog.Kind, b.Len-len(b.Kinds))...) }

// AppendBatch adds every change of other.
func (b *Batch) AppendBatch(other *Batch) {
	for i, column := range b.Columns {
		column.AppendVector(other.Columns[i])
	}
	if len(other.Kinds) > 0 {
		b.fillKinds()
		b.Kinds = append(b.Kinds, other.Kinds...)
	}
	if b.Len, b.MostText = b.Len+other.Len, 0; len(b.Kinds) > 0 {
		b.fillKinds()
	}
}

// Truncate keeps the first n changes, and drops any values of an unfinished one.
func (b *Batch) Truncate(n int) {
	for _, column := range b.Columns {
		column.Truncate(n)
	}
	b.Len, b.Kinds = n, b.Kinds[:min(n, len(b.Kinds))]
}

// Take returns a new batch with the changes at the given rows.
func (b *Batch) Take(rows []int32) *Batch {
	taken := &Batch{Len: len(rows), Columns: TakeAll(b.Columns, rows)}
	if len(b.Kinds) > 0 {
		taken.Kinds = gather(nil, b.Kinds, rows)
	}
	return taken
}

// TakeAll returns new vectors with the values of each column at the given rows.
func TakeAll(columns []*Vector, rows []int32) []*Vector {
	taken, vectors := make([]*Vector, len(columns)), make([]Vector, len(columns))
	for i, column := range columns {
		taken[i] = &vectors[i]
		taken[i].Gather(column, rows)
	}
	return taken
}

// Slice returns the changes from start up to end, sharing b's memory.
func (b *Batch) Slice(start, end int) *Batch {
	if start == 0 && end == b.Len {
		return b
	}
	part := &Batch{Len: end - start, Columns: make([]*Vector, len(b.Columns)), Kinds: window(b.Kinds, start, end), MostText: b.MostText}
	for i, column := range b.Columns {
		part.Columns[i] = column.Slice(start, end)
	}
	return part
}

// Pick returns the columns at the given positions.
func (b *Batch) Pick(positions []int) []*Vector {
	picked := make([]*Vector, len(positions))
	for i, position := range positions {
		picked[i] = b.Columns[position]
	}
	return picked
}

// Project returns the same changes with only the columns at the given positions.
func (b *Batch) Project(positions []int) *Batch {
	projected := &Batch{Len: b.Len, Columns: b.Pick(positions), Kinds: b.Kinds, MostText: b.MostText}
	for i := 1; i < len(positions); i++ {
		if positions[i] <= positions[i-1] {
			projected.MostText = 0 // a column may be there twice
		}
	}
	return projected
}

// Handle carries a batch and its column types through public interfaces, where it is opaque.
type Handle struct {
	batch  *Batch
	fields []changelog.Field
}

// NewHandle wraps a batch.
func NewHandle(b *Batch, fields []changelog.Field) Handle { return Handle{b, fields} }

// Batch returns the wrapped batch.
func (h Handle) Batch() *Batch { return h.batch }

// Fields describes the wrapped batch's columns.
func (h Handle) Fields() []changelog.Field { return h.fields }
