// Package javatime writes and reads times by Java's date patterns, such as yyyy-MM-dd, in US English.
package javatime

import (
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Dialect is one of Java's two pattern languages. Flink uses each for some functions.
type Dialect uint8

// The dialects.
const (
	// Modern is java.time's DateTimeFormatter, which reads strictly.
	Modern Dialect = iota
	// Legacy is SimpleDateFormat, which reads a prefix of the text and carries overflowing fields.
	Legacy
)

// Pattern is a compiled date pattern. It is immutable.
type Pattern struct {
	dialect Dialect
	tokens  []token
}

// token is a run of one letter, literal text, or the start of an optional section.
type token struct {
	letter byte // 0 for text, '[' for a section
	count  int  // for a section, the number of tokens inside it
	text   string
	names  []string // for a letter that stands for words
}

const (
	longestPattern = 1000
	zoneLetters    = "zZXxOV"
)

// Compile checks a pattern.
func Compile(pattern string, dialect Dialect) (*Pattern, error) {
	p := &Pattern{dialect: dialect}
	if err := p.tokenize(pattern); err != nil {
		return nil, fmt.Errorf("the date pattern %s %w", diag.Quote(pattern), err)
	}
	return p, nil
}

func (p *Pattern) tokenize(rest string) error {
	if len(rest) > longestPattern {
		return diag.Errorf(diag.ErrLimit, "is longer than %d bytes", longestPattern)
	}
	var open []int
	closeSection := func() {
		start := open[len(open)-1]
		p.tokens[start].count, open = len(p.tokens)-start-1, open[:len(open)-1]
	}
	for rest != "" {
		c, size := rest[0], 1
		switch {
		case c == '\'':
			var text string
			if text, size = unquote(rest); size < 0 {
				return fmt.Errorf("has a %c that is not closed", c)
			}
			p.tokens = append(p.tokens, token{text: text})
		case c|0x20-'a' < 26:
			if size = len(rest) - len(strings.TrimLeft(rest, rest[:1])); size > p.mostLetters(c) {
				return fmt.Errorf("has %s, which stands for nothing; put text in single quotes", rest[:size])
			}
			p.tokens = append(p.tokens, token{letter: c, count: size, names: p.names(token{letter: c, count: size})})
		case c == '[' && p.dialect == Modern:
			open, p.tokens = append(open, len(p.tokens)), append(p.tokens, token{letter: c})
		case c == ']' && len(open) > 0:
			closeSection()
		default:
			p.tokens = append(p.tokens, token{text: rest[:1]})
		}
		rest = rest[size:]
	}
	for len(open) > 0 {
		closeSection()
	}
	return nil
}

// unquote reads the quoted text that starts a pattern, in which two quotes are one. Its size is -1 if it never ends.
func unquote(pattern string) (text string, size int) {
	for i := 1; i < len(pattern); i++ {
		switch {
		case pattern[i] != '\'':
		case i+1 < len(pattern) && pattern[i+1] == '\'':
			i++
		case i == 1:
			return "'", 2
		default:
			return strings.ReplaceAll(pattern[1:i], "''", "'"), i + 1
		}
	}
	return "", -1
}

// mostLetters returns how often a letter may be repeated, which is 0 for an unknown one.
func (p *Pattern) mostLetters(letter byte) int {
	among := func(letters string) bool { return strings.IndexByte(letters, letter) >= 0 }
	switch {
	case p.dialect == Legacy && among("GyYMLwWDdFEuaHkKhmsSzZ"):
		return longestPattern
	case p.dialect == Legacy && among("X"):
		return 3
	case p.dialect == Legacy:
		return 0
	case among("yuYnNA"):
		return 19
	case among("S"):
		return 9
	case among("GMLQqEecZXx"):
		return 5
	case among("zO"):
		return 4
	case among("D"):
		return 3
	case among("dwHkKhmsV"):
		return 2
	case among("aFW"):
		return 1
	}
	return 0
}

func (p *Pattern) uses(letters string) bool {
	for _, t := range p.tokens {
		if strings.IndexByte(letters, t.letter) >= 0 {
			return true
		}
	}
	return false
}

// ShowsZone reports whether the pattern has a time zone or an offset.
func (p *Pattern) ShowsZone() bool { return p.uses(zoneLetters) }

// Resolution returns the length in microseconds of the spans of wall-clock time
// that the pattern writes alike, or 0 if it shows fractions of a second or a zone.
func (p *Pattern) Resolution() int64 {
	switch {
	case p.uses("SnNA" + zoneLetters):
		return 0
	case p.uses("s"):
		return datetime.Second
	case p.uses("m"):
		return datetime.Minute
	case p.uses("HkKha"):
		return datetime.Hour
	}
	return datetime.Day
}

var (
	monthNames   = []string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	dayNames     = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	quarterNames = []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}
	eraNames     = []string{"Before Christ", "Anno Domini"}
	shortEras    = []string{"BC", "AD"}
	shortQuarter = []string{"Q1", "Q2", "Q3", "Q4"}
	halfDays     = []string{"AM", "PM"}
)

// names returns the words of a token that stands for text, or nil.
func (p *Pattern) names(t token) []string {
	switch {
	case t.letter == 'a':
		return halfDays
	case t.letter == 'G' && (t.count < 4 || p.dialect == Legacy):
		return shortEras
	case t.letter == 'G':
		return eraNames
	case t.letter == 'E':
		return dayNames
	case t.count < 3:
		return nil
	}
	switch t.letter {
	case 'M', 'L':
		return monthNames
	case 'e', 'c':
		return dayNames
	case 'Q', 'q':
		if t.count == 3 {
			return shortQuarter
		}
		return quarterNames
	}
	return nil
}

// styled shortens a name as the number of letters asks.
func (p *Pattern) styled(name string, t *token) string {
	switch {
	case t.count < 4:
		return name[:min(len(name), 3)]
	case t.count == 5 && p.dialect == Modern:
		return name[:1]
	}
	return name
}
