package state

import (
	"encoding/binary"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// AppendSaved writes each column of a row by [saved.AppendValue].
func (c *Codec) AppendSaved(b []byte, row string) []byte {
	for i, layout := range c.layouts {
		switch null := isNull(row, i); {
		case layout == vec.Int && !null:
			b = saved.AppendInt(b, int64(vec.Uint64At(row, c.offsets[i])))
		case layout == vec.String && !null:
			b = saved.AppendText(b, textAt(row, c.offsets[i]))
		default:
			b = saved.AppendValue(b, c.Value(row, i))
		}
	}
	return b
}

// GroupBy returns a [RowForm.Group] that takes some columns of each row.
func (c *Codec) GroupBy(positions []int) func(b []byte, row string) []byte {
	return func(b []byte, row string) []byte {
		for _, i := range positions {
			b = saved.AppendValue(b, c.Value(row, i))
		}
		return b
	}
}

// ReadSaved reads what [Codec.AppendSaved] wrote. Like those of [Codec.Encode], the row is overwritten by the next call.
func (c *Codec) ReadSaved(r *saved.Reader) string {
	row, put := vec.Resized(c.buffer, c.fixedSize), binary.LittleEndian
	clear(row)
	for i, layout := range c.layouts {
		switch value, field := r.ValueOf(layout), row[c.offsets[i]:]; {
		case value.IsNull():
			row[i/8] |= 1 << (i % 8)
		case layout == vec.String:
			put.PutUint64(field, uint64(len(value.Text()))<<32|uint64(len(row)))
			row = append(row, value.Text()...)
		case layout == vec.Wide:
			put.PutUint64(field, value.Wide().Lo)
			put.PutUint64(field[8:], uint64(value.Wide().Hi))
		default:
			put.PutUint64(field, uint64(value.Int()))
		}
	}
	c.buffer = row[:cap(row)]
	return vec.View(row)
}
