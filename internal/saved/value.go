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
		return AppendInt(b, v.Int())
	case v.Layout() == vec.Float:
		return AppendFloat(b, v.Float())
	case v.Layout() == vec.Wide:
		return AppendWide(b, v.Wide())
	}
	return AppendText(b, v.Text())
}

// AppendInt is [AppendValue] for the Int layout.
func AppendInt(b []byte, n int64) []byte { return binary.AppendVarint(append(b, intTag), n) }

// AppendBool is [AppendValue] for a BOOLEAN.
func AppendBool(b []byte, v bool) []byte { return AppendInt(b, vec.Bit(v)) }

// AppendFloat is [AppendValue] for the Float layout.
func AppendFloat(b []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(append(b, floatTag), math.Float64bits(f))
}

// AppendWide is [AppendValue] for the Wide layout, but takes all of its 128 bits.
func AppendWide(b []byte, n decimal.Int128) []byte {
	return binary.AppendVarint(binary.AppendUvarint(append(b, wideTag), n.Lo), n.Hi)
}

// AppendText is [AppendValue] for the String layout.
func AppendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(append(b, stringTag), uint64(len(text))), text...)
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

// Require makes it a fault if what was read is not as it must be.
func (r *Reader) Require(ok bool) {
	if !ok {
		r.fail()
	}
}

// Rest returns all the bytes that are left, uncopied.
func (r *Reader) Rest() []byte { return r.Take(uint64(len(r.rest))) }

// Uint reads what [binary.AppendUvarint] wrote.
func (r *Reader) Uint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		n := r.rest[0]
		r.rest = r.rest[1:]
		return uint64(n)
	}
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

// ValueOf reads a value that must be NULL or of a layout.
func (r *Reader) ValueOf(layout vec.Layout) vec.Value {
	if v := r.Value(); v.IsNull() || v.Layout() == layout {
		return v
	}
	r.fail()
	return vec.Null
}

// Int64 reads what [AppendInt] wrote.
func (r *Reader) Int64() int64 {
	if len(r.rest) == 0 || r.rest[0] != intTag {
		r.fail()
		return 0
	}
	r.rest = r.rest[1:]
	return r.Int()
}

// Bool reads what [AppendBool] wrote.
func (r *Reader) Bool() bool { return r.Int64() != 0 }

// Float64 reads what [AppendFloat] wrote.
func (r *Reader) Float64() float64 {
	v := r.ValueOf(vec.Float)
	r.Require(!v.IsNull())
	return v.Float()
}

// Wide reads what [AppendWide] wrote.
func (r *Reader) Wide() decimal.Int128 {
	r.Require(r.Uint() == wideTag)
	return decimal.Int128{Lo: r.Uint(), Hi: r.Int()}
}
