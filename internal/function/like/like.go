// Package like matches the patterns of SQL's LIKE, and translates those of SIMILAR TO.
package like

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function/chars"
)

// NoEscape is the escape character when there is no ESCAPE clause. As in Flink, a backslash
// still escapes %, _ and itself, but only in a pattern that has a _ somewhere.
const NoEscape rune = -1

// Pattern is a compiled pattern.
type Pattern struct {
	Matches func(string) bool
	Size    int // as [regex.Regexp.Size], or 1 if it needs no regular expression
}

// piece is a number of _ and the text after them.
type piece struct {
	skip int
	text chars.Needle
}

// segment is the part of a pattern between two %.
type segment []piece

// Compile returns a test of whether a whole string fits a pattern, in which % is any text and _ any character.
// Once stopped reports true the test may give up, and then its result means nothing.
func Compile(pattern string, escape rune, stopped func() bool) (Pattern, error) {
	if err := checkWildcards(pattern); err != nil {
		return Pattern{}, err
	}
	segments, err := parse(pattern, escape)
	if err != nil {
		return Pattern{}, err
	}
	first, last := segments[0], segments[len(segments)-1]
	if len(segments) == 1 {
		return Pattern{func(s string) bool { rest, ok := first.cutPrefix(s); return ok && rest == "" }, 1}, nil
	}
	middle := segments[1 : len(segments)-1]
	return Pattern{func(s string) bool {
		s, ok := first.cutPrefix(s)
		// Taking each segment as early as possible leaves the most room for the others.
		for i := 0; ok && i < len(middle); i++ {
			s, ok = middle[i].cutThrough(s, stopped)
		}
		return ok && last.ends(s)
	}, 1}, nil
}

// checkWildcards bounds the memory of a pattern, which may come from data.
func checkWildcards(pattern string) error {
	const most = 1 << 16
	if len(pattern) > most && strings.Count(pattern, "%")+strings.Count(pattern, "_") > most {
		return diag.Errorf(diag.ErrLimit, "the pattern %s has more than %d wildcards", diag.Quote(pattern), most)
	}
	return nil
}

func parse(pattern string, escape rune) ([]segment, error) {
	segments := []segment{nil}
	var text []byte
	skip, backslashEscapes := 0, escape == NoEscape && strings.Contains(pattern, "_")
	endPiece := func() {
		if current := &segments[len(segments)-1]; skip > 0 || len(text) > 0 {
			*current = append(*current, piece{skip, chars.NewNeedle(string(text))})
		}
		skip, text = 0, text[:0]
	}
	for rest := pattern; rest != ""; {
		c, size := utf8.DecodeRuneInString(rest)
		next, nextSize := utf8.DecodeRuneInString(rest[size:])
		escapable := nextSize > 0 && (next == '%' || next == '_' || next == c)
		switch {
		case c == escape && !escapable:
			return nil, fmt.Errorf("in the pattern %s, the escape character must come before %%, _ or itself", diag.Quote(pattern))
		case c == escape || (c == '\\' && backslashEscapes && escapable):
			text = append(text, rest[size:size+nextSize]...)
			size += nextSize
		case c == '%':
			endPiece()
			segments = append(segments, nil)
		case c == '_':
			if len(text) > 0 {
				endPiece()
			}
			skip++
		default:
			text = append(text, rest[:size]...)
		}
		rest = rest[size:]
	}
	endPiece()
	return segments, nil
}

func (g segment) cutPrefix(s string) (rest string, ok bool) {
	for _, p := range g {
		for range p.skip {
			_, size := utf8.DecodeRuneInString(s)
			if size == 0 {
				return "", false
			}
			s = s[size:]
		}
		if s, ok = strings.CutPrefix(s, p.text.Text); !ok {
			return "", false
		}
	}
	return s, true
}

// cutThrough returns what follows the first match in s.
func (g segment) cutThrough(s string, stopped func() bool) (rest string, ok bool) {
	for {
		if len(g) > 0 && g[0].skip == 0 {
			at := g[0].text.In(s)
			if at < 0 {
				return "", false
			}
			s = s[at:]
		}
		if rest, ok = g.cutPrefix(s); ok || s == "" || stopped() {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s)
		s = s[size:]
	}
}

func (g segment) ends(s string) (ok bool) {
	for i := len(g) - 1; i >= 0; i-- {
		if s, ok = strings.CutSuffix(s, g[i].text.Text); !ok {
			return false
		}
		for range g[i].skip {
			_, size := utf8.DecodeLastRuneInString(s)
			if size == 0 {
				return false
			}
			s = s[:len(s)-size]
		}
	}
	return true
}
