package vec

// CopyRows stores the values that from has at the given rows in the same rows of v, which must not be NULL yet.
func (v *Vector) CopyRows(from *Vector, rows []int32) {
	switch v.Layout {
	case Int:
		copyRows(v.Ints, from.Ints, rows)
	case Float:
		copyRows(v.Floats, from.Floats, rows)
	case Wide:
		copyRows(v.Wides, from.Wides, rows)
	case String:
		copyRows(v.Strings, from.Strings, rows)
	}
	if from.HasNulls() {
		v.fillNulls()
		copyRows(v.Nulls, from.Nulls, rows)
	}
}

func copyRows[T any](dst, from []T, rows []int32) {
	from = from[:len(dst)]
	for _, row := range rows {
		dst[row] = from[row]
	}
}
