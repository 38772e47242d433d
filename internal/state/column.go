package state

import (
	"math"

	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Column keeps one value for each number.
type Column struct {
	layout vec.Layout
	words  paged.Array[uint64] // the bits of an Int or Float
	wides  paged.Array[decimal.Int128]
	texts  texts
	nulls  paged.Array[bool] // only as long as the last NULL needs
}

// NewColumn returns an empty column.
func NewColumn(layout vec.Layout) *Column { return &Column{layout: layout} }

// Layout returns that of the values.
func (c *Column) Layout() vec.Layout { return c.layout }

// Set stores a copy of a value.
func (c *Column) Set(id int32, value vec.Value) {
	switch c.layout {
	case vec.Int, vec.Float:
		c.words.Grow(int(id) + 1)
		*c.words.At(id) = uint64(value.Int())
	case vec.Wide:
		c.wides.Grow(int(id) + 1)
		*c.wides.At(id) = value.Wide()
	case vec.String:
		c.texts.set(id, value.Text())
	}
	if value.IsNull() {
		c.nulls.Grow(int(id) + 1)
	}
	if int(id) < c.nulls.Len() {
		*c.nulls.At(id) = value.IsNull()
	}
}

// SetAll is [Column.Set] for each row of values in turn, under the number at the same position.
func (c *Column) SetAll(ids []int32, values *vec.Vector) {
	if !c.plainInts(values) {
		for row, id := range ids {
			c.Set(id, values.Get(row))
		}
		return
	}
	for row, id := range ids {
		c.words.Grow(int(id) + 1)
		*c.words.At(id) = uint64(values.Ints[row])
	}
}

// plainInts reports whether the column and some values for it are integers without a NULL.
func (c *Column) plainInts(values *vec.Vector) bool {
	return c.layout == vec.Int && c.nulls.Len()|len(values.Nulls) == 0
}

func (c *Column) setFrom(id int32, values *vec.Vector, row int) {
	if !c.plainInts(values) {
		c.Set(id, values.Get(row))
		return
	}
	c.words.Grow(int(id) + 1)
	*c.words.At(id) = uint64(values.Ints[row])
}

func (c *Column) holds(id int32, values *vec.Vector, row int) bool {
	if c.plainInts(values) {
		return *c.words.At(id) == uint64(values.Ints[row])
	}
	return c.Get(id) == values.Get(row)
}

// Release frees any space that a value takes beyond its slot.
func (c *Column) Release(id int32) {
	if c.layout == vec.String {
		c.texts.set(id, "")
	}
}

func (c *Column) isNull(id int32) bool { return int(id) < c.nulls.Len() && *c.nulls.At(id) }

// Get returns a value that was set. It stays valid whatever happens to the column.
func (c *Column) Get(id int32) vec.Value {
	switch {
	case c.isNull(id):
		return vec.Null
	case c.layout == vec.Int:
		return vec.IntValue(int64(*c.words.At(id)))
	case c.layout == vec.Float:
		return vec.FloatValue(math.Float64frombits(*c.words.At(id)))
	case c.layout == vec.Wide:
		return vec.WideValue(*c.wides.At(id))
	}
	return vec.StringValue(c.texts.get(id))
}

// Int returns a value of the Int layout that is not NULL.
func (c *Column) Int(id int32) int64 { return int64(*c.words.At(id)) }

// Text returns a value of the String layout; "" if it is NULL or was released.
func (c *Column) Text(id int32) string { return c.texts.get(id) }

// Take returns a new vector with the values of the given numbers.
func (c *Column) Take(ids []int32) *vec.Vector {
	out := &vec.Vector{Layout: c.layout}
	out.Resize(len(ids))
	c.fill(out, ids)
	return out
}

func (c *Column) fill(out *vec.Vector, ids []int32) {
	switch {
	case c.nulls.Len() == 0 && c.layout == vec.Int:
		for i, id := range ids {
			out.Ints[i] = int64(*c.words.At(id))
		}
	case c.nulls.Len() == 0 && c.layout == vec.String:
		for i, id := range ids {
			out.Strings[i] = c.texts.get(id)
		}
	default:
		for i, id := range ids {
			out.Set(i, c.Get(id))
		}
	}
}

// confirm replaces by None each of ids whose value differs from its row of values. The column must not be empty.
func (c *Column) confirm(ids []int32, values *vec.Vector) {
	plain := c.nulls.Len() == 0 && !values.HasNulls()
	switch {
	case plain && c.layout == vec.Int:
		for i, value := range values.Ints {
			// None has all bits set, so it stays whatever number 0 holds.
			ids[i] |= -int32(vec.Bit(*c.words.At(max(ids[i], 0)) != uint64(value)))
		}
	case plain && c.layout == vec.String:
		c.texts.warm(ids)
		for i, value := range values.Strings {
			if id := ids[i]; id != None && c.texts.get(id) != value {
				ids[i] = None
			}
		}
	default:
		for i, id := range ids {
			if id != None && c.Get(id) != values.Get(i) {
				ids[i] = None
			}
		}
	}
}
