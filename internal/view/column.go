package view

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// column keeps a value for each number, as [state.Column] does.
type column interface {
	Layout() vec.Layout
	Get(id int32) vec.Value
	Set(id int32, value vec.Value)
	SetAll(ids []int32, values *vec.Vector)
	Release(id int32)
	Warm(ids []int32)
	Bytes() int
}

func newColumn(layout vec.Layout) column {
	if layout == vec.Int {
		return &integers{}
	}
	return state.NewColumn(layout)
}

// integers is the column of the Int layout. Counts, flags and most sums need few of their 64 bits.
type integers struct {
	values paged.Ints
	nulls  paged.Ints // 1 for a NULL
	// hasNulls means that some value has ever been one.
	hasNulls bool
}

func (*integers) Layout() vec.Layout { return vec.Int }

func (c *integers) Get(id int32) vec.Value {
	if c.hasNulls && c.nulls.Get(id) != 0 {
		return vec.Null
	}
	return vec.IntValue(c.values.Get(id))
}

func (c *integers) Set(id int32, value vec.Value) {
	c.values.Set(id, value.Int())
	if c.hasNulls = c.hasNulls || value.IsNull(); c.hasNulls {
		c.nulls.Set(id, vec.Bit(value.IsNull()))
	}
}

func (c *integers) SetAll(ids []int32, values *vec.Vector) {
	c.Warm(ids)
	if c.hasNulls || values.HasNulls() {
		for row, id := range ids {
			c.Set(id, values.Get(row))
		}
		return
	}
	for row, id := range ids {
		c.values.Set(id, values.Ints[row])
	}
}

func (*integers) Release(int32) {}

func (c *integers) Warm(ids []int32) {
	if c.values.Warm(ids); c.hasNulls {
		c.nulls.Warm(ids)
	}
}

func (c *integers) Bytes() int { return c.values.Bytes() + c.nulls.Bytes() }

// confirm replaces by None each of ids whose value differs from its row of values.
func confirm(c column, ids []int32, values *vec.Vector) {
	c.Warm(ids)
	if ints, ok := c.(*integers); ok && !ints.hasNulls && !values.HasNulls() {
		for row, id := range ids {
			if id != state.None && ints.values.Get(id) != values.Ints[row] {
				ids[row] = state.None
			}
		}
		return
	}
	for row, id := range ids {
		if id != state.None && c.Get(id) != values.Get(row) {
			ids[row] = state.None
		}
	}
}
