//go:build race || poison

package vec

import "github.com/freshet-sql/freshet/internal/decimal"

// poison overwrites all the memory of a vector that no one may be using. A result that depends
// on a vector after its release, or on what lies under a NULL, then goes wrong every time.
func (v *Vector) poison() {
	const junk = -0x5a5a5a5a5a5a5a5b
	overwrite(v.Ints, junk)
	overwrite(v.Floats, junk)
	overwrite(v.Wides, decimal.Int128{Lo: 1, Hi: junk})
	overwrite(v.Strings, "\xff\xffpoison")
	overwrite(v.Nulls, true)
}

// overwrite is spared the detector, which would make it slow, and sees the release anyway.
//
//go:norace
func overwrite[T any](values []T, junk T) {
	values = values[:cap(values)]
	for i := range values {
		values[i] = junk
	}
}
