//go:build !amd64 || purego

package function

func compareInts(op string, results, a, b []int64) { compareOrdered(op, results, a, b) }
