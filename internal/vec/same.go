package vec

import (
	"slices"
	"unsafe"
)

// identical reports whether two strings are the same bytes in memory, which is much quicker to tell than equality.
func identical(a, b string) bool {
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
		return slices.ContainsFunc(v.Strings, func(s string) bool { return !identical(s, first) && s != first })
	}
	return true
}

// EqualsAt reports whether each value equals that of another vector at the row with the same position.
func (v *Vector) EqualsAt(other *Vector, rows []int32) bool {
	switch plain := !v.HasNulls() && !other.HasNulls(); {
	case plain && v.Layout == Int:
		var differences int64
		for i, value := range v.Ints[:len(rows)] {
			differences |= value ^ other.Ints[rows[i]]
		}
		return differences == 0
	case plain && v.Layout == String:
		for i, text := range v.Strings[:len(rows)] {
			if theirs := other.Strings[rows[i]]; !identical(text, theirs) && text != theirs {
				return false
			}
		}
		return true
	}
	for i, row := range rows {
		if v.Get(i) != other.Get(int(row)) {
			return false
		}
	}
	return true
}
