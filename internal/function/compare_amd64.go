//go:build !purego

package function

import "golang.org/x/sys/cpu"

// compareInts is [compareOrdered], four rows at a time where the processor can.
func compareInts(op string, results, a, b []int64) {
	n := 0
	if cpu.X86.HasAVX2 {
		n = len(results) &^ 3
	}
	switch {
	case n == 0:
	case op == "<":
		compareAVX2(results[:n], b[:n], a[:n], true, 0)
	case op == "<=":
		compareAVX2(results[:n], a[:n], b[:n], true, 1)
	case op == "=":
		compareAVX2(results[:n], a[:n], b[:n], false, 0)
	default:
		compareAVX2(results[:n], a[:n], b[:n], false, 1)
	}
	compareOrdered(op, results[n:], a[n:], b[n:])
}

// compareAVX2 stores whether a > b, or else whether a = b, XOR flip. The slices' length is a positive multiple of 4.
//
//go:noescape
func compareAVX2(results, a, b []int64, greater bool, flip int64)
