package vec

import (
	"slices"
	"unsafe"
)

// Identical reports whether two strings are the same bytes in memory, which is much quicker to tell than equality.
func Identical(a, b string) bool {
	return unsafe.StringData(a) == unsafe.StringData(b) && len(a) == len(b)
}

// MayVary reports false only if all the values are the same. There must be at least one.
func (v *Vector) MayVary() bool {
	switch {
	case v.HasNulls():
		return true
	case v.Layout == Int:
		return !slices.Equal(v.Ints[1:], v.Ints[:len(v.Ints)-1])
	case v.Layout == String:
		first := v.Strings[0]
		return slices.ContainsFunc(v.Strings, func(s string) bool { return !Identical(s, first) && s != first })
	}
	return true
}
