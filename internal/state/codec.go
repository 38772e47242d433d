package state

import (
	"encoding/binary"
	"math"

	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Codec turns the rows of a batch into strings and back.
//
// A row is a bitmap of NULLs, then a field for each column, then the bytes of its strings. A
// string's field is its offset and length. Equal rows give equal strings, and none is empty:
// the empty string decodes as a row of NULLs.
type Codec struct {
	layouts   []vec.Layout
	offsets   []int // of each column's field
	texts     []int // the columns of the String layout
	fixedSize int

	buffer []byte
	rows   []string
}

// NewCodec returns a codec for rows with these columns.
func NewCodec(layouts []vec.Layout) *Codec {
	c := &Codec{layouts: layouts, fixedSize: len(layouts)/8 + 1}
	for i, layout := range layouts {
		c.offsets = append(c.offsets, c.fixedSize)
		if c.fixedSize += 8; layout == vec.Wide {
			c.fixedSize += 8
		} else if layout == vec.String {
			c.texts = append(c.texts, i)
		}
	}
	return c
}

// Encode returns n rows. They are overwritten by the next call, so a store must copy them.
func (c *Codec) Encode(columns []*vec.Vector, n int) []string {
	total := n * c.fixedSize
	for _, i := range c.texts {
		for row, text := range columns[i].Strings {
			if !columns[i].IsNull(row) {
				total += len(text)
			}
		}
	}
	free := c.scratch(total)
	c.rows = vec.Resized(c.rows, n)
	for row := range c.rows {
		size := c.put(free, columns, row)
		c.rows[row], free = vec.View(free[:size]), free[size:]
	}
	return c.rows
}

// EncodeRow is [Codec.Encode] for a single row.
func (c *Codec) EncodeRow(columns []*vec.Vector, row int) string {
	b := c.scratch(c.size(columns, row))
	return vec.View(b[:c.put(b, columns, row)])
}

func (c *Codec) scratch(size int) []byte {
	if size > cap(c.buffer) {
		c.buffer = make([]byte, size+size/4)
	}
	return c.buffer[:size]
}

func (c *Codec) size(columns []*vec.Vector, row int) int {
	size := c.fixedSize
	for _, i := range c.texts {
		if column := columns[i]; !column.IsNull(row) {
			size += len(column.Strings[row])
		}
	}
	return size
}

// put writes a row at the start of b, and returns its size.
func (c *Codec) put(b []byte, columns []*vec.Vector, row int) int {
	end, order := c.fixedSize, binary.LittleEndian
	for i, offset := range c.offsets {
		if i&7 == 0 {
			b[i>>3] = 0
		}
		switch column, field := columns[i], b[offset:offset+8]; {
		case column.IsNull(row):
			b[i>>3] |= 1 << (i & 7)
			if order.PutUint64(field, 0); c.layouts[i] == vec.Wide {
				order.PutUint64(b[offset+8:], 0)
			}
		case column.Layout == vec.Int:
			order.PutUint64(field, uint64(column.Ints[row]))
		case column.Layout == vec.String:
			text := column.Strings[row]
			order.PutUint64(field, uint64(len(text))<<32|uint64(end))
			end += copy(b[end:], text)
		case column.Layout == vec.Float:
			order.PutUint64(field, math.Float64bits(column.Floats[row]))
		default:
			order.PutUint64(field, column.Wides[row].Lo)
			order.PutUint64(b[offset+8:], uint64(column.Wides[row].Hi))
		}
	}
	if len(c.offsets)&7 == 0 {
		b[len(c.offsets)>>3] = 0 // the byte of the bitmap that has no column
	}
	return end
}

// Value returns one column of one row.
func (c *Codec) Value(row string, i int) vec.Value {
	offset := c.offsets[i]
	switch layout := c.layouts[i]; {
	case isNull(row, i):
		return vec.Null
	case layout == vec.Int:
		return vec.IntValue(int64(fieldAt(row, offset)))
	case layout == vec.Float:
		return vec.FloatValue(math.Float64frombits(fieldAt(row, offset)))
	case layout == vec.Wide:
		return vec.WideValue(decimal.Int128{Lo: fieldAt(row, offset), Hi: int64(fieldAt(row, offset+8))})
	}
	return vec.StringValue(textAt(row, offset))
}

// Compare orders two rows by the given keys.
func (c *Codec) Compare(a, b string, keys []vec.SortKey) int {
	for i := range keys {
		key := &keys[i]
		if order := key.Compare(c.Value(a, key.Column), c.Value(b, key.Column)); order != 0 {
			return order
		}
	}
	return 0
}

func isNull(row string, column int) bool { return row == "" || row[column>>3]>>(column&7)&1 != 0 }

func fieldAt(row string, offset int) uint64 {
	return binary.LittleEndian.Uint64(vec.ReadOnlyBytes(row[offset : offset+8]))
}

func textAt(row string, offset int) string {
	field := fieldAt(row, offset)
	return row[uint32(field):][:field>>32]
}
