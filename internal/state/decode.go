package state

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Decode returns new vectors with the given rows. Their strings are parts of those rows.
func (c *Codec) Decode(rows []string) []*vec.Vector {
	columns, vectors, decoder := make([]*vec.Vector, len(c.layouts)), make([]vec.Vector, len(c.layouts)), c.Decoder(rows)
	for i := range columns {
		columns[i] = &vectors[i]
		decoder.Column(i, columns[i])
	}
	return columns
}

// DecodeLent is [Codec.Decode] into vectors from a pool, in a slice with room for one more.
func (c *Codec) DecodeLent(pool *vec.Pool, rows []string) []*vec.Vector {
	columns, decoder := make([]*vec.Vector, len(c.layouts), len(c.layouts)+1), c.Decoder(rows)
	for i, layout := range c.layouts {
		columns[i] = pool.Vector(layout, len(rows))
		decoder.Column(i, columns[i])
	}
	return columns
}

// DecodeColumn replaces the contents of out with one column of the given rows.
func (c *Codec) DecodeColumn(i int, rows []string, out *vec.Vector) { c.Decoder(rows).Column(i, out) }

// Decoder reads some rows a column at a time. They must not change meanwhile.
type Decoder struct {
	codec *Codec
	rows  []string
	// plain has a bit for each of the first 64 columns whose field is in every row, and is never NULL.
	plain uint64
}

// Decoder checks the rows once, so that their columns can be read without checks.
func (c *Codec) Decoder(rows []string) Decoder {
	var nulls uint64
	for _, row := range rows {
		if len(row) < max(c.fixedSize, 8) {
			nulls = math.MaxUint64
			break
		}
		nulls |= uncheckedField(row, 0)
	}
	return Decoder{c, rows, ^nulls}
}

// Column replaces the contents of out with one column.
func (d Decoder) Column(i int, out *vec.Vector) {
	out.Layout = d.codec.layouts[i]
	out.Resize(len(d.rows))
	switch offset, plain := d.codec.offsets[i], d.plain>>i&1 != 0; {
	case plain && out.Layout == vec.Int:
		decodeInts(out.Ints, d.rows, offset)
	case plain && out.Layout == vec.String:
		decodeTexts(out.Strings, d.rows, offset)
	default:
		for at, row := range d.rows {
			switch {
			case isNull(row, i):
				out.SetNull(at)
			case out.Layout == vec.Int:
				out.Ints[at] = int64(fieldAt(row, offset))
			case out.Layout == vec.String:
				out.Strings[at] = textAt(row, offset)
			default:
				out.Set(at, d.codec.Value(row, i))
			}
		}
	}
}

func decodeInts(values []int64, rows []string, offset int) {
	values = values[:len(rows)]
	for at, row := range rows {
		values[at] = int64(uncheckedField(row, offset))
	}
}

func decodeTexts(values, rows []string, offset int) {
	values = values[:len(rows)]
	for at, row := range rows {
		field := uncheckedField(row, offset)
		values[at] = row[uint32(field) : uint64(uint32(field))+field>>32]
	}
}

func uncheckedField(row string, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(row)), offset))[:])
}
