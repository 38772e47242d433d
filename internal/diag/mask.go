package diag

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// span is a run of bytes.
type span struct{ start, end int }

// optionValues finds what may be a secret in SQL text: the value of every option and setting, since its key may be
// misspelt, and what is assigned to a word that suggests one. It goes by looks and not by tokens, because
// the text may be malformed, with the very quotes of a password at fault.
func optionValues(text string) []span {
	var spans []span
	for at := 0; at < len(text); {
		word := span{at, at}
		for word.end < len(text) && isKeyByte(text[word.end]) {
			word.end++
		}
		at = word.end + 1
		if word.end == word.start {
			continue
		}
		if start, ok := valueAfter(text, word); ok {
			value := valueAt(text, start)
			spans, at = append(spans, value), max(at, value.end)
		}
	}
	return spans
}

func isKeyByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '.' || c == '-' || c == '_' || c >= utf8.RuneSelf
}

const (
	quotes = "'\"`"
	blanks = " \t\r\n"
)

func startsWithOne(text, signs string) bool {
	return text != "" && strings.IndexByte(signs, text[0]) >= 0
}

// valueAfter says where the value starts, if the word is a key whose value is to be hidden.
func valueAfter(text string, word span) (start int, ok bool) {
	key, before, after := text[word.start:word.end], text[:word.start], text[word.end:]
	closed := startsWithOne(after, quotes) && !strings.HasPrefix(after, "''")
	if closed {
		after = after[1:]
	}
	after = strings.TrimLeft(after, blanks)
	assigned := startsWithOne(after, "=")
	if closed && startsWithOne(after, ",") && secretKey(key) {
		after = after[1:]
	}
	after = strings.TrimLeft(after, "=:>"+blanks)
	start = len(text) - len(after)
	switch {
	case strings.HasPrefix(text[word.end:], "://"):
		line, _, _ := strings.Cut(text[word.end:min(word.end+longestValue, len(text))], "\n")
		return word.end + len("://"), strings.Contains(line, "@")
	case startsWithOne(after, ",);") || after == "" || !assigned && (!closed || !startsWithOne(after, quotes)):
		return 0, false
	case secretKey(key):
		return start, true
	case key == "connector" || strings.HasSuffix(key, "format"):
		return 0, false
	}
	return start, inOptions(before, after, closed && text[word.end] != '`', assigned)
}

// inOptions reports whether a key seems to be that of an option or setting, by what stands before it and as its value.
func inOptions(before, value string, quoted, assigned bool) bool {
	near := strings.ToUpper(before[max(len(before)-longestHint, 0):])
	lead := strings.TrimRight(near, quotes+blanks)
	listed := strings.HasSuffix(lead, "(") || strings.HasSuffix(lead, ",")
	switch ttl := strings.LastIndex(near, "STATE_TTL("); {
	case ttl > strings.LastIndexByte(near, ')'):
		return false
	case strings.HasSuffix(lead, "SET"):
		return true
	case quoted:
		return listed || assigned && startsWithOne(value, quotes)
	}
	// A hint's keys need no quotes.
	return startsWithOne(value, quotes) && strings.LastIndex(near, "/*+") > strings.LastIndex(near, "*/")
}

// How far to look for the start of a hint, and of a value such as a private key.
const (
	longestHint  = 1 << 10
	longestValue = 16 << 10
)

// wholeString is a string and a sound sequel: the next option, the end of the options or the end of the statement.
var wholeString = regexp.MustCompile(`^'((?:[^']|'')*)'(?:\s|--[^\n]*\n)*(?:$|,(?:\s|--[^\n]*\n)*'[\w.#-]+'\s*=|\)*\s*;(?:\s|$)|\)+(?:\s|$|\*/))`)

// valueAt returns the inside of a sound string. Of anything else, it takes all the rest of the line on which that may end.
func valueAt(text string, start int) span {
	if match := wholeString.FindStringSubmatchIndex(text[start:]); match != nil {
		return span{start + match[2], start + match[3]}
	}
	end := start
	if startsWithOne(text[start:], quotes) {
		end += 1 + strings.IndexByte(text[start+1:], text[start])
	}
	line, _, _ := strings.Cut(text[end:], "\n")
	return span{start, end + len(strings.TrimSuffix(line, "\r"))}
}

// maskLine returns the line from start to end with a star for each character of a value, so that columns stay as they are.
// It also returns the value that an offset is in, if any, with its quotes.
func maskLine(text string, start, end, offset int) (masked, value string) {
	from := max(start-longestValue, 0)
	var line strings.Builder
	for _, s := range optionValues(text[from:min(end+longestValue, len(text))]) {
		s.start, s.end = s.start+from, s.end+from
		if offset >= s.start-1 && offset < s.end {
			value = text[max(s.start-1, 0):min(s.end+1, len(text))]
		}
		if s.start, s.end = max(s.start, start), min(s.end, end); s.start < s.end {
			line.WriteString(text[start:s.start] + strings.Repeat("*", utf8.RuneCountInString(text[s.start:s.end])))
			start = s.end
		}
	}
	return line.String() + text[start:end], value
}

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)+"|'(?:[^'\\]|\\.)'`)

// maskMessage hides the part of a value that a syntax error in it quotes.
func maskMessage(err error, value string) error {
	message := err.Error()
	quoted := quotation.FindString(message)
	if part, bad := strconv.Unquote(quoted); bad != nil || !errors.Is(err, ErrSyntax) || !strings.Contains(value, part) && !strings.Contains(value, strings.ReplaceAll(part, "'", "''")) {
		return err
	}
	return Errorf(ErrSyntax, "%s", strings.Replace(message, quoted, Quote(Hidden), 1))
}

// RedactHints returns well-formed SQL with the values in its hints hidden.
func RedactHints(text string) string {
	var shown strings.Builder
	done, inHint, seen := 0, false, 0
	for _, s := range optionValues(text) {
		between := text[seen:s.start]
		if open, shut := strings.LastIndex(between, "/*+"), strings.LastIndex(between, "*/"); open != shut {
			inHint = open > shut
		}
		if seen = s.end; inHint {
			shown.WriteString(text[done:s.start] + Hidden)
			done = s.end
		}
	}
	return shown.String() + text[done:]
}
