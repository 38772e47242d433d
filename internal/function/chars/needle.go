package chars

import (
	"strings"
	"unicode/utf8"
)

// Needle is a text that is looked for many times. It goes by its rarest byte, where [strings.Index] goes by the first.
type Needle struct {
	Text string
	rare int
}

// usual lists bytes roughly from the commonest down, in words, addresses and JSON.
const usual = ` e"taoinsr/0l1hd.c,:u2mp-fg3456789wybv=k`

// NewNeedle prepares to look for a text.
func NewNeedle(text string) Needle {
	n, rarest := Needle{Text: text}, -1
	for i := range len(text) {
		rarity := strings.IndexByte(usual, text[i])
		// The letters of one script start with the same few bytes.
		if startsSequence := text[i] >= utf8.RuneSelf && utf8.RuneStart(text[i]); rarity < 0 && !startsSequence {
			rarity = len(usual)
		}
		if rarity > rarest {
			n.rare, rarest = i, rarity
		}
	}
	return n
}

// In returns where the needle first is in s, or -1.
func (n Needle) In(s string) int {
	const mostMisses = 3 // then the byte is not rare here
	at, last := 0, len(s)-len(n.Text)
	for misses := 0; misses < mostMisses && at <= last && n.Text != ""; misses++ {
		ahead := strings.IndexByte(s[at+n.rare:], n.Text[n.rare])
		if at += ahead; ahead < 0 || at > last {
			return -1
		}
		if s[at:at+len(n.Text)] == n.Text {
			return at
		}
		at++
	}
	if ahead := strings.Index(s[at:], n.Text); ahead >= 0 {
		return at + ahead
	}
	return -1
}
