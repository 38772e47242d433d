package mysqlcdc

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

// token is a word, a quoted name or string, or one mark of punctuation.
type token struct {
	text   string
	quoted bool
}

// tokens is the rest of a statement. Only a few words of a statement matter here, and
// a full parser would refuse some that the server has accepted, such as those on spatial data.
type tokens []token

func tokenize(text string) tokens {
	var all tokens
	for text != "" {
		switch c := text[0]; {
		case c <= ' ':
			text = text[1:]
		case strings.HasPrefix(text, "/*!"): // the server runs what is inside
			text = strings.TrimLeft(text[3:], "0123456789")
		case strings.HasPrefix(text, "*/"):
			text = text[2:]
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		case c == '#', strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' '):
			_, text, _ = strings.Cut(text, "\n")
		case c == '`', c == '"', c == '\'':
			var inside string
			inside, text = cutQuoted(text)
			all = append(all, token{inside, true})
		default:
			length := max(1, len(text)-len(strings.TrimLeftFunc(text, inWord)))
			all, text = append(all, token{text: text[:length]}), text[length:]
		}
	}
	return all
}

func inWord(r rune) bool {
	return r >= utf8.RuneSelf || r == '_' || r == '$' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

func cutQuoted(text string) (inside, rest string) {
	mark := text[:1]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && mark != "`", strings.HasPrefix(text[i:], mark+mark):
			i++
		case text[i] == mark[0]:
			return strings.ReplaceAll(text[1:i], mark+mark, mark), text[i+1:]
		}
	}
	return text[1:], ""
}

// at reports whether one of the words comes next.
func (t tokens) at(words ...string) bool {
	return len(t) > 0 && !t[0].quoted && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, t[0].text) })
}

// accept moves past the next token if it is one of the words.
func (t *tokens) accept(words ...string) bool {
	found := t.at(words...)
	if found {
		*t = (*t)[1:]
	}
	return found
}

// skip moves past any run of the words.
func (t *tokens) skip(words ...string) {
	for t.at(words...) {
		*t = (*t)[1:]
	}
}

func (t *tokens) next() string {
	if len(*t) == 0 {
		return ""
	}
	text := (*t)[0].text
	*t = (*t)[1:]
	return text
}

// name reads the name of a table, which is in the given database unless it says otherwise.
func (t *tokens) name(database string) cdc.Name {
	first := t.next()
	if t.accept(".") {
		return cdc.Name{Database: first, Table: t.next()}
	}
	return cdc.Name{Database: database, Table: first}
}

// until returns what comes before the first of the words that is outside brackets, and moves past that word.
func (t *tokens) until(words ...string) tokens {
	whole := *t
	for depth := 0; len(*t) > 0; t.next() {
		switch {
		case t.at("("):
			depth++
		case t.at(")"):
			depth--
		case depth == 0 && t.accept(words...):
			return whole[:len(whole)-len(*t)-1]
		}
	}
	return whole
}
