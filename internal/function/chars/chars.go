// Package chars measures and cuts UTF-8 text by characters, fastest where it is ASCII.
// A byte that continues a character never counts as one, so malformed text is safe too.
package chars

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/vec"
)

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
	lowBits   = 0x7f * everyByte
)

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func anyOf32(b []byte) uint64 {
	b = b[:32]
	return word(b) | word(b[8:]) | word(b[16:]) | word(b[24:])
}

// Count returns the number of characters in s.
func Count(s string) int {
	b := vec.ReadOnlyBytes(s)
	if len(b) >= 32 {
		// Long strides, the last of which overlaps, make the number of rounds easy to predict.
		seen := anyOf32(b[len(b)-32:])
		for at := 0; at+32 < len(b); at += 32 {
			seen |= anyOf32(b[at:])
		}
		if seen&highBits == 0 {
			return len(s)
		}
	} else if len(b) >= 8 {
		last := len(b) - 8
		if (word(b)|word(b[min(8, last):])|word(b[min(16, last):])|word(b[last:]))&highBits == 0 {
			return len(s)
		}
	}
	count := 0
	for _, c := range b {
		count += int(vec.Bit(utf8.RuneStart(c)))
	}
	return count
}

// MayFlip reports whether s has one of the 26 letters from first on, or is not ASCII.
func MayFlip(s string, first byte) bool {
	if b := vec.ReadOnlyBytes(s); len(b) >= 4 && len(b) < 16 {
		// Four pieces that may overlap cover any of these lengths, with no branch to mispredict.
		second, last := len(b)/8*4, len(b)-4
		x, y := halves(b, b[second:]), halves(b[last-second:], b[last:])
		return (x|y)&highBits|flips(x, first)|flips(y, first) != 0
	}
	for at := 0; at < len(s); at += 8 {
		if w := paddedWord(s[at:]); w&highBits|flips(w, first) != 0 {
			return true
		}
	}
	return false
}

// AppendFlipped writes s with the other case for the 26 letters from first on. The result is right only for ASCII.
func AppendFlipped(dst []byte, s string, first byte) (_ []byte, ascii bool) {
	start := len(dst)
	dst = slices.Grow(dst, len(s)+8)
	var seen uint64
	for at := 0; at < len(s); at += 8 {
		w := paddedWord(s[at:])
		binary.LittleEndian.PutUint64(dst[start+at:start+at+8], w^flips(w, first))
		seen |= w
	}
	return dst[:start+len(s)], seen&highBits == 0
}

// flips returns the bit that tells case for each of the 26 letters from first on in a word.
func flips(w uint64, first byte) uint64 {
	// Adding sets the high bit of each byte that is at least some value.
	atLeast := w + (0x80-uint64(first))*everyByte
	return atLeast &^ (atLeast - 26*everyByte) & highBits >> 2
}

func halves(low, high []byte) uint64 {
	return uint64(binary.LittleEndian.Uint32(low)) | uint64(binary.LittleEndian.Uint32(high))<<32
}

// paddedWord returns the first eight bytes of a string that is not empty, with zeros for those that it lacks.
func paddedWord(s string) uint64 {
	switch n := len(s); {
	case n >= 8:
		return vec.Uint64At(s, 0)
	case n >= 4:
		return uint64(vec.Uint32At(s, 0)) | uint64(vec.Uint32At(s, n-4))<<(8*(n-4))
	default:
		return uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)) | uint64(s[n-1])<<(8*(n-1))
	}
}

// Offset returns where the character after the first n starts, or len(s).
func Offset(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	at := 0
	for n >= 8 && at+8 <= len(s) && vec.Uint64At(s, at)&highBits == 0 {
		at, n = at+8, n-8
	}
	for ; at < len(s); at++ {
		if utf8.RuneStart(s[at]) {
			if n--; n < 0 {
				break
			}
		}
	}
	return at
}

// Prefix returns the first n characters of s, or as many as there are.
func Prefix(s string, n int) string { return s[:Offset(s, n)] }

// Skip returns what follows [Prefix].
func Skip(s string, n int) string { return s[Offset(s, n):] }

// Index returns how many characters precede the first part in s that starts after at least
// from characters, or -1.
func Index(s, part string, from int) int {
	start := Offset(s, from)
	at := strings.Index(s[start:], part)
	if at < 0 {
		return -1
	}
	return Count(s[:start+at])
}
