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
