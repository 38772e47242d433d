package shell

import (
	"cmp"
	"regexp"
	"strings"
)

// scanned is typed text, which unlike a script may end anywhere.
type scanned struct {
	raw string
	// line is the text without its comments, and with line breaks only in quotes.
	line string
	// code is that line with all that is in quotes left out.
	code string
	// open is the quote or comment that has not been closed, and openAt where it starts.
	open   string
	openAt int
}

var lexeme = regexp.MustCompile(`(?s)(?:--|//)[^\n]*|/\*\+|/\*.*?(?:\*/|\z)|\b[eE]'(?:[^'\\]|\\.?|'')*'?|'(?:[^']|'')*'?|` + "`[^`]*`?" + `|\s+|.`)

func scan(text string) scanned {
	s := scanned{raw: text}
	var line, code strings.Builder
	spaced := true
	// The dot after the text shows whether the last lexeme is still open: it is then part of that.
	for _, at := range lexeme.FindAllStringIndex(text+".", -1) {
		if at[0] == len(text) {
			break
		}
		part := text[at[0]:min(at[1], len(text))]
		opener := ""
		switch {
		case part == "/*+":
		case strings.HasPrefix(part, "/*"):
			opener = "/*"
		case part[0] == '`':
			opener = "`"
		case strings.Contains(part[:min(len(part), 2)], "'"):
			opener = "'"
		}
		if at[1] > len(text) && opener != "" {
			s.open, s.openAt = opener, at[0]
		}
		blank := opener == "/*" || strings.HasPrefix(part, "--") || strings.HasPrefix(part, "//") || strings.TrimSpace(part) == ""
		switch {
		case blank && !spaced:
			line.WriteString(" ")
			code.WriteString(" ")
		case !blank && opener != "":
			line.WriteString(part)
			code.WriteString(opener)
		case !blank:
			line.WriteString(part)
			code.WriteString(part)
		}
		spaced = blank
	}
	s.line, s.code = strings.TrimSpace(line.String()), strings.TrimSpace(code.String())
	return s
}

// plus returns the scan of whole lines with more text after them. It spares a long paste a scan of everything at each line.
func (s scanned) plus(text string) scanned {
	if s.open != "" {
		return scan(s.raw + text)
	}
	more := scan(text)
	if more.open != "" {
		more.openAt += len(s.raw)
	}
	more.raw, more.line, more.code = s.raw+text, strings.TrimSpace(s.line+" "+more.line), strings.TrimSpace(s.code+" "+more.code)
	return more
}

func (s scanned) blank() bool { return s.code == "" && s.open == "" }

var (
	setStart = regexp.MustCompile(`(?i)\b(BEGIN STATEMENT SET|STATEMENT SET BEGIN)\b`)
	setEnd   = regexp.MustCompile(`(?i)(;|BEGIN) ?END ?;`)
)

// complete reports whether the last statement has ended. The semicolons within a statement set do not end it.
func (s scanned) complete() bool {
	if s.open != "" || !strings.HasSuffix(s.code, ";") {
		return false
	}
	starts := setStart.FindAllStringIndex(s.code, -1)
	return starts == nil || setEnd.MatchString(s.code[starts[len(starts)-1][0]:])
}

// prompt shows what the text is still waiting for.
func (s scanned) prompt() string {
	if s.blank() {
		return firstPrompt
	}
	sign := cmp.Or(s.open, "...") + "> "
	return strings.Repeat(" ", len(firstPrompt)-len(sign)) + sign
}
