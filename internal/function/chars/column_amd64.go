//go:build !purego

package chars

// Mark gives each text the [Marks] of a byte.
func Mark(marks []int64, texts []string, c byte) { markSSE2(marks[:len(texts)], texts, c) }

//go:noescape
func markSSE2(marks []int64, texts []string, c byte)

//go:noescape
func prefetch(texts []string)
