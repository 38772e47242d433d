//go:build !amd64 || purego

package chars

// Mark gives each text the [Marks] of a byte.
func Mark(marks []int64, texts []string, c byte) {
	for i, s := range texts {
		marks[i] = int64(MarksOf(s, c))
	}
}

func prefetch([]string) {}
