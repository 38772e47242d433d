package saved

import "encoding/binary"

// Section is the varint that starts an operator's every Item, and says what kind of entry it is.
// Some sections have values that start alike in all operators, so that a [Translation] can adapt them to a changed query.
type Section uint32

// The numbers are part of the checkpoint format.
const (
	// Totals start with a part (see [BeginPart]) for each of [Shape.Calls].
	Totals Section = 1
	// Rows start with a value for each of the first input's [Input.Columns], and RightRows for the second's.
	Rows      Section = 2
	RightRows Section = 3
	// Extended is a row of the first input, and then any number of rows of [Shape.Added], each after the value 1.
	Extended Section = 4
	// Keys, Clock and Progress depend on no columns or calls.
	Keys     Section = 5
	Clock    Section = 6
	Progress Section = 7
	// Own is the first of the sections, up to 30, that each kind of operator uses as it likes.
	Own Section = 8
	// AddedRows start with a value for each of [Shape.Added].
	AddedRows Section = 31

	firstCall Section = 32
)

// Elements returns the section for the values that one of [Shape.Calls] keeps one by one.
func Elements(call int) Section { return firstCall + 2*Section(call) }

// Distinct returns the section for the arguments that a DISTINCT call has seen.
func Distinct(call int) Section { return Elements(call) + 1 }

// Section reads the start of an Item.
func (r *Reader) Section() Section {
	n := r.Uint()
	r.Require(n == uint64(Section(n)))
	return Section(n)
}

// BeginPart starts a run of bytes that will follow their length, so that a reader can skip them.
// Pass start to [EndPart] once they are appended.
func BeginPart(b []byte) (_ []byte, start int) { return append(b, 0), len(b) + 1 }

// EndPart writes the length of a part.
func EndPart(b []byte, start int) []byte {
	size := len(b) - start
	if size < 0x80 {
		b[start-1] = byte(size)
		return b
	}
	var room [binary.MaxVarintLen64]byte
	length := binary.AppendUvarint(room[:0], uint64(size))
	b = append(b, length[1:]...)
	copy(b[start-1+len(length):], b[start:start+size])
	copy(b[start-1:], length)
	return b
}

// Part returns the bytes of a part.
func (r *Reader) Part() []byte { return r.Take(r.Uint()) }
