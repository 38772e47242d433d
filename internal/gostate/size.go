package gostate

import "reflect"

// An estimate looks at this many elements of a collection, and through this many pointers.
const (
	sampled     = 4
	deepestLook = 6
)

// Size estimates the bytes of *v and of all that it refers to, in a time that does not grow with its collections.
// It samples maps, so two calls may differ: a running total must remember what it added.
func Size[T any](v *T) int {
	value := reflect.ValueOf(v).Elem()
	return int(value.Type().Size()) + behind(value, deepestLook)
}

// behind estimates the bytes that v refers to.
func behind(v reflect.Value, depth int) int {
	if depth == 0 {
		return 0
	}
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return 0
		}
		return int(v.Elem().Type().Size()) + behind(v.Elem(), depth-1)
	case reflect.Struct:
		size := 0
		for i := range v.NumField() {
			size += behind(v.Field(i), depth)
		}
		return size
	case reflect.Array:
		return behindElements(v, depth)
	case reflect.Slice:
		return v.Cap()*int(v.Type().Elem().Size()) + behindElements(v, depth-1)
	case reflect.Map:
		return behindMap(v, depth-1)
	default:
		return 0
	}
}

func behindElements(v reflect.Value, depth int) int {
	size, n := 0, min(v.Len(), sampled)
	for i := range n {
		size += behind(v.Index(i*v.Len()/n), depth)
	}
	return size * v.Len() / max(n, 1)
}

func behindMap(v reflect.Value, depth int) int {
	if v.IsNil() {
		return 0
	}
	size, n := 0, 0
	for entry := v.MapRange(); n < sampled && entry.Next(); n++ {
		size += behind(entry.Key(), depth) + behind(entry.Value(), depth)
	}
	// A map has a header, at least eight slots with a control byte each, and is about two thirds full.
	const header = 48
	slot := int(v.Type().Key().Size()+v.Type().Elem().Size()) + 1
	return header + max(v.Len()*3/2, 8)*slot + size*v.Len()/max(n, 1)
}
