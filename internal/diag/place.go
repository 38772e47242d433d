package diag

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pos is a place in a script. The zero Pos is no place.
type Pos struct {
	Script *Script
	Offset int // in bytes
}

// Position lets a syntax node that embeds a Pos report it.
func (p Pos) Position() Pos { return p }

// Errorf returns an error at p for a statement that is well-formed but makes no sense.
func (p Pos) Errorf(format string, args ...any) error {
	return p.Wrap(Errorf(ErrInvalid, format, args...))
}

// SyntaxErrorf returns an error at p for text that is not SQL.
func (p Pos) SyntaxErrorf(format string, args ...any) error {
	return p.Wrap(Errorf(ErrSyntax, format, args...))
}

// Wrap places err at p, unless it is nil or already has a place.
func (p Pos) Wrap(err error) error {
	if _, placed := errors.AsType[*Error](err); placed || err == nil || p.Script == nil {
		return err
	}
	if p = p.origin(); p.Script.Name != "" {
		return fmt.Errorf("%s: %w", p.Script.Name, p.place(err))
	}
	return p.place(err)
}

// mostSource is how many bytes of its line an error keeps on each side of its place.
const mostSource = 16 << 10

func (p Pos) place(err error) *Error {
	before, after := p.Script.Text[:p.Offset], p.Script.Text[p.Offset:]
	lineStart := before[strings.LastIndexByte(before, '\n')+1:]
	lineEnd, _, _ := strings.Cut(after, "\n")
	from, to := p.Offset-min(len(lineStart), mostSource), p.Offset+min(len(lineEnd), mostSource)
	for from < p.Offset && !utf8.RuneStart(p.Script.Text[from]) {
		from++
	}
	source, value := maskLine(p.Script.Text, from, to, p.Offset)
	return &Error{
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(lineStart) + 1,
		Source: strings.TrimSuffix(source, "\r"),
		Err:    maskMessage(err, value),
		cut:    utf8.RuneCountInString(p.Script.Text[p.Offset-len(lineStart) : from]),
	}
}

// Error is an error at a place in SQL text.
type Error struct {
	Line, Column int    // counted from 1; Column counts characters
	Source       string // the text of that line, or 32 KiB of it, with stars for the values of options and settings
	Err          error

	cut int // characters of a huge line that come before Source
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Error gives the place and the cause, then the line with a caret under the place.
func (e *Error) Error() string {
	const context = 80 // characters shown on each side, so that a huge line gives a short message
	line := []rune(e.Source)
	at := min(max(e.Column-1-e.cut, 0), len(line))
	before, after := string(line[max(at-context, 0):at]), string(line[at:min(at+context, len(line))])
	if at > context {
		before = "..." + before
	}
	if at+context < len(line) {
		after += "..."
	}
	return fmt.Sprintf("line %d, column %d: %v\n%s\n%s^", e.Line, e.Column, e.Err,
		strings.Map(printable, before+after), strings.Map(blank, before))
}

func printable(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return ' '
	}
	return r
}

func blank(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}
