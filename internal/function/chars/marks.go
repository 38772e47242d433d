package chars

import (
	"math/bits"
	"strings"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Marks has a bit for each of a text's first 64 bytes, lowest first, which is set where that is a separator.
type Marks uint64

const marked = 64

// MarksOf finds a separator in s.
func MarksOf(s string, separator byte) (marks Marks) {
	s = s[:min(len(s), marked)]
	at := 0
	for ; at+8 <= len(s); at += 8 {
		differences := vec.Uint64At(s, at) ^ uint64(separator)*everyByte
		found := ^(differences&lowBits + lowBits | differences | lowBits)
		// The product has the high bit of each byte side by side in its top byte.
		marks |= Marks(found*0x0002040810204081>>56) << at
	}
	for ; at < len(s); at++ {
		marks |= Marks(vec.Bit(s[at] == separator)) << at
	}
	return marks
}

// Field returns the part of s after n separators and before the next, if there are that many. The marks are those of s.
func (m Marks) Field(s string, separator byte, n int64) (field string, ok bool) {
	if n < 0 {
		return "", false
	}
	start := 0
	for ; m != 0; m &= m - 1 {
		end := bits.TrailingZeros64(uint64(m))
		if n == 0 {
			return s[start:end], true
		}
		start, n = end+1, n-1
	}
	for at := marked; at < len(s); at = start {
		ahead := strings.IndexByte(s[at:], separator)
		if ahead < 0 {
			break
		}
		if n == 0 {
			return s[start : at+ahead], true
		}
		start, n = at+ahead+1, n-1
	}
	return s[start:], n == 0
}

// EnclosedFields is [Marks.Field] for a column in which each field ends at a marked separator.
// It stops at the first that does not, and returns how many it has set.
func EnclosedFields(fields, texts []string, marks []int64, n int64) int {
	if n < 0 || n >= marked {
		return 0
	}
	fields, marks = fields[:len(texts)], marks[:len(texts)]
	for i, s := range texts {
		// A field starts at the first byte, and after each separator.
		starts := uint64(marks[i])<<1 | 1
		for range n {
			starts &= starts - 1
		}
		later := starts & (starts - 1)
		if later == 0 {
			return i
		}
		fields[i] = s[bits.TrailingZeros64(starts) : bits.TrailingZeros64(later)-1]
	}
	return len(texts)
}
