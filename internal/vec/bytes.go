package vec

import "github.com/freshet-sql/freshet/internal/paged"

// Bytes returns the memory behind the vector, as if it shared none. It looks at every string.
func (v *Vector) Bytes() int { return v.SlotBytes() + v.TextBytes() }

// TextBytes returns the length of all its strings, with any that lie in the place of a NULL.
func (v *Vector) TextBytes() (size int) {
	for _, text := range v.Strings {
		size += len(text)
	}
	return size
}

// SlotBytes is [Vector.Bytes] without the contents of strings, and takes constant time.
func (v *Vector) SlotBytes() int {
	return paged.BytesOf[Vector](1) + paged.SliceBytes(v.Ints) + paged.SliceBytes(v.Floats) +
		paged.SliceBytes(v.Wides) + paged.SliceBytes(v.Strings) + paged.SliceBytes(v.Nulls)
}

// Bytes returns the memory behind the batch, as if it shared none. It looks at every string.
func (b *Batch) Bytes() int {
	size := paged.BytesOf[Batch](1) + paged.SliceBytes(b.Columns) + paged.SliceBytes(b.Kinds)
	for _, column := range b.Columns {
		size += column.Bytes()
	}
	return size
}
