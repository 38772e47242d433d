package gostate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
)

// deepest bounds the nesting of a value, since an overflow of the stack cannot be recovered from.
const deepest = 10_000

var errTooDeep = errors.New("the value contains itself, or is nested too deeply; give its type MarshalBinary and UnmarshalBinary")

type writer struct {
	bytes []byte
	depth int
	err   error
}

func (w *writer) uint(n uint64)  { w.bytes = binary.AppendUvarint(w.bytes, n) }
func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

type reader struct {
	saved.Reader
	size  int
	depth int
	err   error
}

func (r *reader) ok() bool { return r.err == nil && r.Err() == nil }

func (r *reader) refuseIf(bad bool) {
	if bad && r.err == nil {
		r.err = saved.ErrMalformed
	}
}

// coder writes and reads the values of one type, which are addressable.
type coder struct {
	write func(*writer, reflect.Value)
	read  func(*reader, reflect.Value)
}

// compiler holds the coders made so far, so that a recursive type finds its own.
type compiler map[reflect.Type]*coder

func (known compiler) compile(t reflect.Type, path string) (*coder, error) {
	if c := cmp.Or(known[t], ownCoder(t), scalarCoder(t)); c != nil {
		return c, nil
	}
	c := &coder{}
	known[t] = c
	var err error
	switch t.Kind() {
	case reflect.Struct:
		*c, err = known.structure(t, path)
	case reflect.Map:
		*c, err = known.mapping(t, path)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		*c, err = known.sequence(t, path)
	default:
		err = fmt.Errorf("%s cannot be saved, since its type is %s; use a concrete type of data, or give the type around it MarshalBinary and UnmarshalBinary", path, t)
	}
	return c, err
}

func scalarCoder(t reflect.Type) *coder {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return &coder{
			func(w *writer, v reflect.Value) {
				if w.uint(0); v.Bool() {
					w.bytes[len(w.bytes)-1] = 1
				}
			},
			func(r *reader, v reflect.Value) { v.SetBool(r.Uint() != 0) },
		}
	case zero.CanInt():
		return &coder{
			func(w *writer, v reflect.Value) { w.bytes = binary.AppendVarint(w.bytes, v.Int()) },
			func(r *reader, v reflect.Value) { n := r.Int(); r.refuseIf(v.OverflowInt(n)); v.SetInt(n) },
		}
	case zero.CanUint():
		return &coder{
			func(w *writer, v reflect.Value) { w.uint(v.Uint()) },
			func(r *reader, v reflect.Value) { n := r.Uint(); r.refuseIf(v.OverflowUint(n)); v.SetUint(n) },
		}
	case zero.CanFloat():
		return &coder{
			func(w *writer, v reflect.Value) {
				w.bytes = binary.LittleEndian.AppendUint64(w.bytes, math.Float64bits(v.Float()))
			},
			func(r *reader, v reflect.Value) {
				if bits := r.Take(8); bits != nil {
					v.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(bits)))
				}
			},
		}
	case t.Kind() == reflect.String:
		return &coder{
			func(w *writer, v reflect.Value) { w.uint(uint64(v.Len())); w.bytes = append(w.bytes, v.String()...) },
			func(r *reader, v reflect.Value) { v.SetString(string(r.Take(r.Uint()))) },
		}
	}
	return nil
}

func (known compiler) structure(t reflect.Type, path string) (coder, error) {
	var fields []*coder
	for field := range t.Fields() {
		c, err := known.compile(field.Type, path+"."+field.Name)
		if err != nil {
			return coder{}, err
		}
		fields = append(fields, c)
	}
	return coder{
		func(w *writer, v reflect.Value) {
			for i, c := range fields {
				c.write(w, exposed(v.Field(i)))
			}
		},
		func(r *reader, v reflect.Value) {
			for i, c := range fields {
				c.read(r, exposed(v.Field(i)))
			}
		},
	}, nil
}

// exposed gives access to a field, even an unexported one.
func exposed(field reflect.Value) reflect.Value {
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// sequence compiles an array, a slice or a pointer.
func (known compiler) sequence(t reflect.Type, path string) (coder, error) {
	element, err := known.compile(t.Elem(), path)
	if t.Kind() == reflect.Pointer {
		return nilable(func(reflect.Value) int { return 0 },
			func(w *writer, v reflect.Value) { element.write(w, v.Elem()) },
			func(r *reader, v reflect.Value, _ int) { v.Set(reflect.New(t.Elem())); element.read(r, v.Elem()) }), err
	}
	write := func(w *writer, v reflect.Value) {
		for i := 0; i < v.Len() && w.err == nil; i++ {
			element.write(w, v.Index(i))
		}
	}
	read := func(r *reader, v reflect.Value) {
		for i := 0; i < v.Len() && r.ok(); i++ {
			element.read(r, v.Index(i))
		}
	}
	if t.Kind() == reflect.Array {
		return coder{write, read}, err
	}
	return nilable(reflect.Value.Len, write, func(r *reader, v reflect.Value, n int) {
		// An element takes at least a byte, so a false length cannot ask for much memory.
		if r.refuseIf(n > r.size && t.Elem().Size() > 0); r.ok() {
			v.Set(reflect.MakeSlice(t, n, n))
			read(r, v)
		}
	}), err
}

func (known compiler) mapping(t reflect.Type, path string) (coder, error) {
	keys, keyErr := known.compile(t.Key(), "a key of "+path)
	values, valueErr := known.compile(t.Elem(), path)
	write := func(w *writer, v reflect.Value) {
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		entries, start := make([][]byte, 0, v.Len()), len(w.bytes)
		for entry := v.MapRange(); w.err == nil && entry.Next(); {
			key.SetIterKey(entry)
			value.SetIterValue(entry)
			from := len(w.bytes)
			keys.write(w, key)
			values.write(w, value)
			entries = append(entries, w.bytes[from:])
		}
		slices.SortFunc(entries, bytes.Compare)
		w.bytes = append(w.bytes[:start], slices.Concat(entries...)...)
	}
	return nilable(reflect.Value.Len, write, func(r *reader, v reflect.Value, n int) {
		v.Set(reflect.MakeMap(t))
		for r.refuseIf(n > r.size); n > 0 && r.ok(); n-- {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			keys.read(r, key)
			values.read(r, value)
			v.SetMapIndex(key, value)
		}
	}), cmp.Or(keyErr, valueErr)
}

// nilable is the coder of a pointer, a slice or a map, given what to do with one that is not nil.
func nilable(length func(reflect.Value) int, write func(*writer, reflect.Value), read func(*reader, reflect.Value, int)) coder {
	return coder{
		func(w *writer, v reflect.Value) {
			switch {
			case v.IsNil() || w.err != nil:
				w.uint(0)
			case w.depth == deepest:
				w.fail(errTooDeep)
			default:
				w.uint(uint64(length(v)) + 1)
				w.depth++
				write(w, v)
				w.depth--
			}
		},
		func(r *reader, v reflect.Value) {
			n := r.Uint()
			if r.refuseIf(n > math.MaxInt32 || n > 0 && r.depth == deepest); n > 0 && r.ok() {
				r.depth++
				read(r, v, int(n-1))
				r.depth--
			}
		},
	}
}
