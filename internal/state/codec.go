package state

import (
	"encoding/binary"
	"math"

	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Codec turns the rows of a batch into strings and back, a column at a time.
//
// A row is a bitmap of NULLs, then a field for each column, then the bytes of its strings. A
// string's field is its offset and length. Equal rows give equal strings, and none is empty:
// the empty string decodes as a row of NULLs.
type Codec struct {
	layouts   []vec.Layout
	offsets   []int // of each column's field
	fixedSize int

	buffer       []byte
	starts, ends []int
	rows         []string
}

// NewCodec returns a codec for rows with these columns.
func NewCodec(layouts []vec.Layout) *Codec {
	c := &Codec{layouts: layouts, fixedSize: len(layouts)/8 + 1}
	for _, layout := range layouts {
		c.offsets = append(c.offsets, c.fixedSize)
		if c.fixedSize += 8; layout == vec.Wide {
			c.fixedSize += 8
		}
	}
	return c
}

// Encode returns n rows. They are overwritten by the next call, so a store must copy them.
func (c *Codec) Encode(columns []*vec.Vector, n int) []string {
	c.layOut(columns, n)
	for i, column := range columns {
		c.encodeColumn(i, column)
	}
	c.rows = vec.Resized(c.rows, n)
	for row, start := range c.starts {
		c.rows[row] = vec.View(c.buffer[start:c.ends[row]])
	}
	return c.rows
}

// layOut finds where each row starts, and leaves each end just past the row's zeroed fields.
func (c *Codec) layOut(columns []*vec.Vector, n int) {
	sizes := vec.Resized(c.ends, n)
	clear(sizes)
	for _, column := range columns {
		for row, text := range column.Strings {
			if !column.IsNull(row) {
				sizes[row] += len(text)
			}
		}
	}
	c.starts, c.ends = vec.Resized(c.starts, n), sizes
	total := 0
	for row, size := range sizes {
		c.starts[row], c.ends[row] = total, total+c.fixedSize
		total += c.fixedSize + size
	}
	if total > cap(c.buffer) {
		c.buffer = make([]byte, total+total/4)
	}
	for _, start := range c.starts {
		clear(c.buffer[start : start+c.fixedSize])
	}
}

func (c *Codec) encodeColumn(i int, column *vec.Vector) {
	buffer, offset, put := c.buffer, c.offsets[i], binary.LittleEndian
	for row, start := range c.starts {
		field := buffer[start+offset:]
		switch {
		case column.IsNull(row):
			buffer[start+i/8] |= 1 << (i % 8)
		case column.Layout == vec.Int:
			put.PutUint64(field, uint64(column.Ints[row]))
		case column.Layout == vec.String:
			text := column.Strings[row]
			put.PutUint64(field, uint64(len(text))<<32|uint64(c.ends[row]-start))
			c.ends[row] += copy(buffer[c.ends[row]:], text)
		case column.Layout == vec.Float:
			put.PutUint64(field, math.Float64bits(column.Floats[row]))
		default:
			put.PutUint64(field, column.Wides[row].Lo)
			put.PutUint64(field[8:], uint64(column.Wides[row].Hi))
		}
	}
}

// Decode returns new vectors with the given rows. Their strings are parts of those rows.
func (c *Codec) Decode(rows []string) []*vec.Vector {
	columns, vectors := make([]*vec.Vector, len(c.layouts)), make([]vec.Vector, len(c.layouts))
	for i := range columns {
		columns[i] = &vectors[i]
		c.DecodeColumn(i, rows, columns[i])
	}
	return columns
}

// DecodeColumn replaces the contents of out with one column of the given rows.
func (c *Codec) DecodeColumn(i int, rows []string, out *vec.Vector) {
	out.Layout = c.layouts[i]
	out.Resize(len(rows))
	offset := c.offsets[i]
	for at, row := range rows {
		switch {
		case isNull(row, i):
			out.SetNull(at)
		case out.Layout == vec.Int:
			out.Ints[at] = int64(vec.Uint64At(row, offset))
		case out.Layout == vec.String:
			out.Strings[at] = textAt(row, offset)
		default:
			out.Set(at, c.Value(row, i))
		}
	}
}

// Value returns one column of one row.
func (c *Codec) Value(row string, i int) vec.Value {
	offset := c.offsets[i]
	switch layout := c.layouts[i]; {
	case isNull(row, i):
		return vec.Null
	case layout == vec.Int:
		return vec.IntValue(int64(vec.Uint64At(row, offset)))
	case layout == vec.Float:
		return vec.FloatValue(math.Float64frombits(vec.Uint64At(row, offset)))
	case layout == vec.Wide:
		return vec.WideValue(decimal.Int128{Lo: vec.Uint64At(row, offset), Hi: int64(vec.Uint64At(row, offset+8))})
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

func textAt(row string, offset int) string {
	field := vec.Uint64At(row, offset)
	return row[uint32(field):][:field>>32]
}
