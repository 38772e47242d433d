// Package screen shows results, progress and untrusted text to a person.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Printable escapes the characters with which text could command a terminal, reorder a line or break a table.
func Printable(text string) string { return escape(text, "") }

func escape(text, kept string) string {
	unsafe := func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune(kept, r) ||
			r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' // line separators, and overrides of direction
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			escaped = fmt.Appendf(escaped, `\x%02x`, text[0])
		case unsafe(r):
			escaped = append(escaped, strings.Trim(strconv.QuoteRune(r), "'")...)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}

func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	return 1
}

func textWidth(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// clip cuts a line to a number of columns, and marks the cut.
func clip(line string, columns int) string {
	if textWidth(line) <= columns {
		return line
	}
	for at, r := range line {
		if columns -= runeWidth(r); columns < 1 {
			return line[:at] + "…"
		}
	}
	return line
}

// Rows words a number of rows.
func Rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", count)
}
