// Package gostate writes the Go values that users' code keeps as state, for checkpoints, and estimates their size.
//
// The encoding is part of the checkpoint format:
//
//   - A type with MarshalBinary and UnmarshalBinary, or else GobEncode and GobDecode, is a length and those bytes.
//   - A bool or an unsigned integer is a varint, a signed one a zigzag varint, a float eight bytes of IEEE 754, little-endian.
//   - A string is a length and its bytes.
//   - A struct is its fields in order, the unexported ones too. An array is its elements.
//   - A pointer is 0 for nil, or 1 and what it points to. Two pointers to one value come back as two values.
//   - A slice or a map is 0 for nil, or one more than its length and its elements. A map's are sorted by their bytes.
//
// JSON and gob would each change some values in silence: unexported fields, text that is not UTF-8, a pointer to zero.
package gostate

import (
	"fmt"
	"reflect"

	"github.com/freshet-sql/freshet/internal/saved"
)

// Codec writes and reads values of one type. It is safe for concurrent use.
// It calls the type's own marshalling methods, so the caller contains their panics.
type Codec[T any] struct {
	coder  *coder
	layout string
}

// NewCodec refuses a type with a part that cannot be written, such as an interface, and names that part.
func NewCodec[T any]() (Codec[T], error) {
	t := reflect.TypeFor[T]()
	c, err := compiler{}.compile(t, t.String())
	if err != nil {
		return Codec[T]{}, err
	}
	return Codec[T]{coder: c, layout: describe(t, nil)}, nil
}

// Layout describes the encoding, with the names of fields but not of types.
// Bytes may be decoded only by a codec with the layout of the one that wrote them.
func (c Codec[T]) Layout() string { return c.layout }

// Append adds the encoding of *v to b. It fails if a marshalling method does, or the value contains itself.
func (c Codec[T]) Append(b []byte, v *T) ([]byte, error) { return c.AppendIn(new(Scratch), b, v) }

// Scratch is the memory that a call works in. One that is used again spares each call an allocation.
type Scratch struct {
	writer writer
	reader reader
}

// AppendIn is [Codec.Append] in the given scratch.
func (c Codec[T]) AppendIn(scratch *Scratch, b []byte, v *T) ([]byte, error) {
	scratch.writer = writer{bytes: b}
	w := &scratch.writer
	if c.coder.write(w, reflect.ValueOf(v).Elem()); w.err != nil {
		return b, fmt.Errorf("saving %T: %w", *v, w.err)
	}
	return w.bytes, nil
}

// Decode replaces *v with the value that is the whole of b. It keeps no part of b.
func (c Codec[T]) Decode(b []byte, v *T) error { return c.DecodeIn(new(Scratch), b, v) }

// DecodeIn is [Codec.Decode] in the given scratch.
func (c Codec[T]) DecodeIn(scratch *Scratch, b []byte, v *T) error {
	*v, scratch.reader = *new(T), reader{Reader: saved.NewReader(b), size: len(b)}
	r := &scratch.reader
	c.coder.read(r, reflect.ValueOf(v).Elem())
	if r.err == nil && (r.More() || r.Err() != nil) {
		r.err = saved.ErrMalformed
	}
	if r.err != nil {
		return fmt.Errorf("restoring %T: %w", *v, r.err)
	}
	return nil
}
