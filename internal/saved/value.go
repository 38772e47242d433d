package saved

import (
	"encoding/binary"
	"math"

	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The tag that starts a value. The numbers are part of the checkpoint format.
const (
	nullTag   = 0
	intTag    = 1 // a zigzag varint
	floatTag  = 2 // eight bytes of IEEE 754, little-endian
	wideTag   = 3 // the low half as a varint, then the high half as a zigzag varint
	stringTag = 4 // the length as a varint, then the bytes
)

// AppendValue writes a value so that it can be read without knowing its type. Equal values give equal bytes.
func AppendValue(b []byte, v vec.Value) []byte {
	switch {
	case v.IsNull():
		return append(b, nullTag)
	case v.Layout() == vec.Int:
		return binary.AppendVarint(append(b, intTag), v.Int())
	case v.Layout() == vec.Float:
		return binary.LittleEndian.AppendUint64(append(b, floatTag), math.Float64bits(v.Float()))
	case v.Layout() == vec.Wide:
		return binary.AppendVarint(binary.AppendUvarint(append(b, wideTag), v.Wide().Lo), v.Wide().Hi)
	}
	return append(binary.AppendUvarint(append(b, stringTag), uint64(len(v.Text()))), v.Text()...)
}

// Reader takes apart the bytes of an entry. After a fault it gives zeros, and [Reader.Err] tells.
type Reader struct {
	rest      []byte
	malformed bool
}

// NewReader returns a reader at the start of b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// More reports whether bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err returns [ErrMalformed] if some read has failed.
func (r *Reader) Err() error {
	if r.malformed {
		return ErrMalformed
	}
	return nil
}

func (r *Reader) fail() { r.rest, r.malformed = nil, true }

// Uint reads what [binary.AppendUvarint] wrote.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads what [binary.AppendVarint] wrote.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Take returns the next n bytes, uncopied.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Value reads what [AppendValue] wrote. A string is part of the reader's bytes, so a store must copy it.
func (r *Reader) Value() vec.Value {
	switch r.Uint() {
	case nullTag:
	case intTag:
		return vec.IntValue(r.Int())
	case floatTag:
		if bits := r.Take(8); bits != nil {
			return vec.FloatValue(math.Float64frombits(binary.LittleEndian.Uint64(bits)))
		}
	case wideTag:
		return vec.WideValue(decimal.Int128{Lo: r.Uint(), Hi: r.Int()})
	case stringTag:
		return vec.StringValue(vec.View(r.Take(r.Uint())))
	default:
		r.fail()
	}
	return vec.Null
}
