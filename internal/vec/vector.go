package vec

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
)

// Vector is a column of values. Only the slice that its layout names is in use.
// What lies under a NULL is arbitrary, though always safe to read.
type Vector struct {
	Layout  Layout
	Ints    []int64
	Floats  []float64
	Wides   []decimal.Int128
	Strings []string
	// Nulls is empty if no value is NULL, and otherwise as long as the vector.
	Nulls []bool

	loan *loan // nil unless the memory is a [Pool]'s
}

// New returns an empty vector for values of type t, with room for capacity of them.
func New(t changelog.Type, capacity int) *Vector {
	v := &Vector{Layout: LayoutOf(t)}
	v.Resize(capacity)
	v.Resize(0)
	return v
}

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Wides) + len(v.Strings) }

// Resize makes v hold n arbitrary values, none of them NULL, reusing its memory.
func (v *Vector) Resize(n int) {
	v.Nulls = v.Nulls[:0]
	switch v.Layout {
	case Int:
		v.Ints = Resized(v.Ints, n)
	case Float:
		v.Floats = Resized(v.Floats, n)
	case Wide:
		v.Wides = Resized(v.Wides, n)
	case String:
		v.Strings = Resized(v.Strings, n)
	}
}

// Resized returns a slice of n arbitrary elements, in the memory of s if that has room.
func Resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}

// HasNulls reports whether some value may be NULL.
func (v *Vector) HasNulls() bool { return len(v.Nulls) > 0 }

// IsNull reports whether the i-th value is NULL.
func (v *Vector) IsNull(i int) bool { return i < len(v.Nulls) && v.Nulls[i] }

// IsTrue reports whether the i-th value of a BOOLEAN vector is TRUE, rather than FALSE or NULL.
func (v *Vector) IsTrue(i int) bool { return v.Ints[i] != 0 && !v.IsNull(i) }

// SetNull makes the i-th value NULL.
func (v *Vector) SetNull(i int) {
	if !v.HasNulls() {
		v.fillNulls()
	}
	v.Nulls[i] = true
}

// fillNulls lengthens Nulls to cover every value.
func (v *Vector) fillNulls() { v.Nulls = append(v.Nulls, make([]bool, v.Len()-len(v.Nulls))...) }

// MergeNulls makes v NULL wherever other, which is as long, is NULL.
func (v *Vector) MergeNulls(other *Vector) {
	if !v.HasNulls() {
		v.Nulls = append(v.Nulls, other.Nulls...)
		return
	}
	for i, null := range other.Nulls {
		v.Nulls[i] = v.Nulls[i] || null
	}
}

// Get returns the i-th value.
func (v *Vector) Get(i int) Value {
	switch {
	case v.IsNull(i):
		return Null
	case v.Layout == Int:
		return IntValue(v.Ints[i])
	case v.Layout == Float:
		return FloatValue(v.Floats[i])
	case v.Layout == Wide:
		return WideValue(v.Wides[i])
	}
	return StringValue(v.Strings[i])
}

// Set replaces the i-th value.
func (v *Vector) Set(i int, value Value) {
	switch v.Layout {
	case Int:
		v.Ints[i] = value.Int()
	case Float:
		v.Floats[i] = value.Float()
	case Wide:
		v.Wides[i] = value.Wide()
	case String:
		v.Strings[i] = value.text
	}
	if value.IsNull() {
		v.SetNull(i)
	} else if v.HasNulls() {
		v.Nulls[i] = false
	}
}

// Append adds a value.
func (v *Vector) Append(value Value) {
	switch v.Layout {
	case Int:
		v.Ints = append(v.Ints, value.Int())
	case Float:
		v.Floats = append(v.Floats, value.Float())
	case Wide:
		v.Wides = append(v.Wides, value.Wide())
	case String:
		v.Strings = append(v.Strings, value.text)
	}
	if value.IsNull() || v.HasNulls() {
		v.fillNulls()
		v.Nulls[len(v.Nulls)-1] = value.IsNull()
	}
}

// AppendVector adds every value of other.
func (v *Vector) AppendVector(other *Vector) {
	if other.HasNulls() {
		v.fillNulls()
		v.Nulls = append(v.Nulls, other.Nulls...)
	}
	v.Ints = append(v.Ints, other.Ints...)
	v.Floats = append(v.Floats, other.Floats...)
	v.Wides = append(v.Wides, other.Wides...)
	v.Strings = append(v.Strings, other.Strings...)
	if v.HasNulls() {
		v.fillNulls()
	}
}

// Clone returns a copy of v that shares only the immutable bytes of its strings.
func (v *Vector) Clone() *Vector {
	clone := &Vector{Layout: v.Layout}
	clone.AppendVector(v)
	return clone
}

// Slice returns the values from start up to end, sharing v's memory.
func (v *Vector) Slice(start, end int) *Vector {
	return &Vector{
		Layout: v.Layout, loan: v.loan, Ints: window(v.Ints, start, end), Floats: window(v.Floats, start, end),
		Wides: window(v.Wides, start, end), Strings: window(v.Strings, start, end), Nulls: window(v.Nulls, start, end),
	}
}

// Truncate keeps the first n values.
func (v *Vector) Truncate(n int) {
	v.Ints, v.Floats = v.Ints[:min(n, len(v.Ints))], v.Floats[:min(n, len(v.Floats))]
	v.Wides, v.Strings = v.Wides[:min(n, len(v.Wides))], v.Strings[:min(n, len(v.Strings))]
	v.Nulls = v.Nulls[:min(n, len(v.Nulls))]
}

func window[T any](s []T, start, end int) []T {
	if len(s) == 0 {
		return nil
	}
	return slices.Clip(s[start:end])
}

// Take returns a new vector with the values at the given rows.
func (v *Vector) Take(rows []int32) *Vector {
	taken := &Vector{Layout: v.Layout}
	taken.Gather(v, rows)
	return taken
}

// Gather replaces v's contents with the values of from at the given rows.
func (v *Vector) Gather(from *Vector, rows []int32) {
	v.Layout = from.Layout
	switch v.Layout {
	case Int:
		v.Ints = gather(v.Ints, from.Ints, rows)
	case Float:
		v.Floats = gather(v.Floats, from.Floats, rows)
	case Wide:
		v.Wides = gather(v.Wides, from.Wides, rows)
	case String:
		v.Strings = gather(v.Strings, from.Strings, rows)
	}
	if v.Nulls = v.Nulls[:0]; from.HasNulls() {
		v.Nulls = gather(v.Nulls, from.Nulls, rows)
	}
}

func gather[T any](dst, from []T, rows []int32) []T {
	dst = Resized(dst, len(rows))
	for i, row := range rows {
		dst[i] = from[row]
	}
	return dst
}

// Scatter stores the i-th value of from at rows[i], where v must not be NULL yet.
func (v *Vector) Scatter(from *Vector, rows []int32) {
	scatter(v.Ints, from.Ints, rows)
	scatter(v.Floats, from.Floats, rows)
	scatter(v.Wides, from.Wides, rows)
	scatter(v.Strings, from.Strings, rows)
	if from.HasNulls() {
		v.fillNulls()
		scatter(v.Nulls, from.Nulls, rows)
	}
}

func scatter[T any](dst, from []T, rows []int32) {
	for i, value := range from {
		dst[rows[i]] = value
	}
}

// TrueRows appends the index of each TRUE in a BOOLEAN vector to rows[:0].
func (v *Vector) TrueRows(rows []int32) []int32 {
	rows = Resized(rows, len(v.Ints))
	n := 0
	// Writing first and advancing by the bit leaves no branch to mispredict.
	if v.HasNulls() {
		nulls := v.Nulls[:len(v.Ints)]
		for i, bit := range v.Ints {
			rows[n] = int32(i)
			n += int(Bit(bit != 0) &^ Bit(nulls[i]))
		}
	} else {
		for i, bit := range v.Ints {
			rows[n] = int32(i)
			n += int(Bit(bit != 0))
		}
	}
	return rows[:n]
}
