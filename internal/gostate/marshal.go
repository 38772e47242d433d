package gostate

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

type (
	binaryValue interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	gobValue interface {
		gob.GobEncoder
		gob.GobDecoder
	}
)

// ownCoder returns the coder of a type that marshals itself, and otherwise nil.
func ownCoder(t reflect.Type) *coder {
	switch {
	case marshals[binaryValue](t):
		return through(binaryValue.MarshalBinary, binaryValue.UnmarshalBinary)
	case marshals[gobValue](t):
		return through(gobValue.GobEncode, gobValue.GobDecode)
	}
	return nil
}

// marshals reports whether t has the methods of I, and not by embedding: a struct
// that embeds time.Time has MarshalBinary, which would leave its other fields out.
func marshals[I any](t reflect.Type) bool {
	methods := reflect.TypeFor[I]()
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && (field.Type.Implements(methods) || reflect.PointerTo(field.Type).Implements(methods)) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(methods)
}

func through[I any](marshal func(I) ([]byte, error), unmarshal func(I, []byte) error) *coder {
	receiver := func(v reflect.Value) I {
		i, _ := reflect.TypeAssert[I](v.Addr())
		return i
	}
	return &coder{
		write: func(w *writer, v reflect.Value) {
			b, err := marshal(receiver(v))
			w.fail(err)
			w.uint(uint64(len(b)))
			w.bytes = append(w.bytes, b...)
		},
		read: func(r *reader, v reflect.Value) {
			if b := r.Take(r.Uint()); r.ok() {
				r.err = unmarshal(receiver(v), bytes.Clone(b))
			}
		},
	}
}

// describe spells the layout of t, which is a part of the types in outer.
func describe(t reflect.Type, outer []reflect.Type) string {
	if at := slices.Index(outer, t); at >= 0 {
		return fmt.Sprint("^", len(outer)-at)
	}
	if ownCoder(t) != nil {
		return "marshalled"
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + describe(t.Elem(), outer)
	case reflect.Slice:
		return "[]" + describe(t.Elem(), outer)
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), describe(t.Elem(), outer))
	case reflect.Map:
		return fmt.Sprintf("map[%s]%s", describe(t.Key(), outer), describe(t.Elem(), outer))
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name+" "+describe(field.Type, outer))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	default:
		return t.Kind().String()
	}
}
