package token

import "strings"

// mostShown is how many bytes of a statement are worth showing to a person.
const mostShown = 16 << 10

// Show returns the text from the token with this index to the last one read, without the places
// where passwords go: options, the arguments of hints, and comments. A long text is cut short.
func (c *Cursor) Show(from int) string {
	var text strings.Builder
	inHint := false
	for i := from; i < c.index && text.Len() <= mostShown; i++ {
		t, before := &c.tokens[i], &c.tokens[max(i-1, from)]
		if i > from {
			text.WriteString(spacing(c.script.Text[before.Stop:t.Start]))
		}
		inHint = t.Key == "/*+" || inHint && t.Key != "*/"
		// Any hint may be a misspelt OPTIONS.
		if t.Key == "(" && (before.Key == "WITH" || inHint && before.Key != "STATE_TTL") {
			text.WriteString("(...)")
			i += int(t.Span)
			continue
		}
		text.WriteString(c.script.Text[t.Start:min(t.Stop, t.Start+mostShown+1)])
	}
	if text.Len() > mostShown {
		return strings.ToValidUTF8(text.String()[:mostShown], "") + " ..."
	}
	return text.String()
}

// spacing returns what stands for the blanks and comments between two tokens.
func spacing(gap string) string {
	if end := strings.LastIndexByte(gap, '\n'); end >= 0 {
		line := gap[end:]
		return line[:len(line)-len(strings.TrimLeft(line, "\n\t "))]
	}
	return " "[:min(len(gap), 1)]
}
