package csvfmt

import (
	"errors"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// errUnfinished says that more text is needed to know where a record ends.
var errUnfinished = errors.New("unfinished")

// syntax is how records and fields are told apart. Each string is one character, or none.
type syntax struct {
	delimiter, quote, escape string
	comments                 bool
	// padded says that spaces after a delimiter are not part of the field.
	padded bool
}

// splitter cuts any one record into fields. It is the definition of the syntax,
// which the quicker ways of cutting follow for the records that they take.
type splitter struct {
	syntax
	// fields last until the next record is split. A comment has none.
	fields []string
	// blank is set if the record is only delimiters, spaces and tabs.
	blank bool

	text    string
	at      int
	scratch []byte
}

// split reads the record at the start of text, and returns its size with the line end.
// After an error other than errUnfinished, the size is that of the text to pass over.
func (s *splitter) split(text string, final bool) (size int, err error) {
	s.text, s.at, s.fields, s.scratch, s.blank = text, 0, s.fields[:0], s.scratch[:0], true
	if s.comments {
		if s.skipSpaces(); s.take("#") {
			return s.endLine(final, nil)
		}
	}
	for {
		start := len(s.scratch)
		if s.padded {
			s.skipSpaces()
		}
		if s.take(s.quote) {
			if !s.quoted() {
				if !final {
					return 0, errUnfinished
				}
				return len(text), diag.Errorf(diag.ErrBadValue, "a quote is never closed, so all the rest is one field: %s", diag.Quote(text))
			}
			s.skipSpaces()
			s.blank = false
		} else {
			s.bare()
		}
		// When scratch grows, earlier fields keep the old memory.
		field := vec.View(s.scratch[start:])
		s.fields, s.blank = append(s.fields, field), s.blank && strings.Trim(field, " \t") == ""
		if s.take(s.delimiter) {
			continue
		}
		if s.at < len(text) && !isLineEnd(text[s.at]) {
			rest, _, _ := strings.Cut(text[s.at:], "\n")
			err = diag.Errorf(diag.ErrBadValue, "field %d goes on after its closing quote: %s is followed by %s",
				len(s.fields), diag.Quote(field), diag.Quote(rest))
		}
		return s.endLine(final, err)
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *splitter) sees(character string) bool {
	return character != "" && s.at < len(s.text) && s.text[s.at] == character[0] && strings.HasPrefix(s.text[s.at:], character)
}

func (s *splitter) take(character string) bool {
	if !s.sees(character) {
		return false
	}
	s.at += len(character)
	return true
}

func (s *splitter) skipSpaces() {
	for (s.sees(" ") || s.sees("\t")) && !s.sees(s.delimiter) {
		s.at++
	}
}

// endLine moves past the next line end and returns the outcome of the record.
func (s *splitter) endLine(final bool, err error) (int, error) {
	for s.at < len(s.text) && !isLineEnd(s.text[s.at]) {
		s.at++
	}
	s.take("\r")
	if !s.take("\n") && s.at == len(s.text) && !final {
		return 0, errUnfinished
	}
	return s.at, err
}

func (s *splitter) bare() {
	for s.at < len(s.text) && !isLineEnd(s.text[s.at]) && !s.sees(s.delimiter) {
		s.copyByte()
	}
}

// quoted reads up to the closing quote, and reports whether there is one.
func (s *splitter) quoted() bool {
	for s.at < len(s.text) {
		if s.escape == "" {
			n := strings.IndexByte(s.text[s.at:], s.quote[0])
			if n < 0 {
				return false
			}
			s.scratch, s.at = append(s.scratch, s.text[s.at:s.at+n]...), s.at+n
		}
		if s.take(s.quote) && !s.sees(s.quote) {
			return true
		}
		s.copyByte()
	}
	return false
}

// copyByte adds the next byte to the field, or what it stands for after an escape character.
func (s *splitter) copyByte() {
	escaped := s.take(s.escape)
	if s.at == len(s.text) {
		s.scratch = append(s.scratch, s.escape...)
		return
	}
	c := s.text[s.at]
	if escaped {
		if i := strings.IndexByte("0nrt", c); i >= 0 {
			c = "\x00\n\r\t"[i]
		}
	}
	s.scratch = append(s.scratch, c)
	s.at++
}
