// Package token cuts Flink SQL into tokens and walks over them.
package token

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	End    Kind = iota // the end of the script, or the place where scanning failed
	Word               // a keyword or a name without quotes
	Quoted             // a name in backticks
	String
	Number
	Symbol
)

// Prefix is the letter before a string's opening quote that changes its meaning.
type Prefix uint8

// The prefixes. Character set names such as _UTF8 and N count as Plain.
const (
	Plain   Prefix = iota
	Hex            // X'...'
	Unicode        // U&'...'
	Escaped        // E'...'
)

// Token is one word, name, literal or symbol.
type Token struct {
	// Text is the token without its quotes.
	Text string
	// Key is what keywords and operators are compared with: a Word in upper case, or a Symbol.
	Key string
	// Start and Stop are byte offsets in the script.
	Start, Stop int32
	// Span is the distance in tokens from a "(" to its ")", or 0 if it has none.
	Span   int32
	Kind   Kind
	Prefix Prefix
	// OpensQuery marks a "(" that holds a query rather than an expression, a list or a join.
	OpensQuery bool
}

// IsName reports whether the token is a name, or a keyword that could serve as one.
func (t *Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

type scanner struct {
	script *diag.Script
	rest   string
	inHint bool
}

// scan returns the tokens up to the first error, and then an End token. Of too many it returns none, to spare their parsing.
func scan(script *diag.Script, limits Limits) ([]Token, error) {
	s := scanner{script: script, rest: script.Text}
	tokens := make([]Token, 0, min(len(script.Text)/4, limits.Tokens)+1)
	for used := (Limits{}); ; {
		t, err := s.next()
		if err == nil && t.Kind != End {
			if excess := used.add(&t, limits); excess != nil {
				return []Token{{Kind: End}}, diag.Pos{Script: script, Offset: int(t.Start)}.Wrap(excess)
			}
		}
		if err != nil || t.Kind == End {
			// A statement that is cut short is reported after its last token, not after trailing comments.
			end := Token{}
			if len(tokens) > 0 {
				end.Start = tokens[len(tokens)-1].Stop
			}
			end.Stop = end.Start
			return pairParentheses(append(tokens, end)), err
		}
		tokens = append(tokens, t)
	}
}

func (s *scanner) offset() int { return len(s.script.Text) - len(s.rest) }

func (s *scanner) errorf(format string, args ...any) error {
	return diag.Pos{Script: s.script, Offset: s.offset()}.SyntaxErrorf(format, args...)
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) next() (Token, error) {
	if err := s.skipBlanks(); err != nil || s.rest == "" {
		return Token{}, err
	}
	start := s.offset()
	t, err := s.token()
	t.Start, t.Stop = int32(start), int32(s.offset())
	return t, err
}

func (s *scanner) skipBlanks() error {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s.rest, "--"), strings.HasPrefix(s.rest, "//"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(s.rest, "/*") && !strings.HasPrefix(s.rest, "/*+"):
			_, after, closed := strings.Cut(s.rest[2:], "*/")
			if !closed {
				return s.errorf("this comment has no closing */")
			}
			s.rest = after
		default:
			return nil
		}
	}
}

func (s *scanner) token() (Token, error) {
	first, _ := utf8.DecodeRuneInString(s.rest)
	switch {
	case first == '\'':
		return s.quoted(Token{Kind: String}, "'", "string")
	case first == '`':
		if strings.HasPrefix(s.rest, "``") && !strings.HasPrefix(s.rest, "```") {
			return Token{}, s.errorf("a name cannot be empty")
		}
		return s.quoted(Token{Kind: Quoted}, "`", "name")
	case digitsAt(s.rest, 0) > 0, first == '.' && digitsAt(s.rest, 1) > 0:
		return Token{Kind: Number, Text: s.take(numberLength(s.rest))}, nil
	case first == '_' || first == '$' || unicode.IsLetter(first):
		return s.word()
	}
	return s.symbol(first)
}

func (s *scanner) quoted(t Token, quote, what string) (Token, error) {
	end := 1
	for {
		n := strings.Index(s.rest[end:], quote)
		if n < 0 {
			return Token{}, s.errorf("this %s has no closing %s", what, quote)
		}
		end += n
		switch {
		case t.Prefix == Escaped && endsInEscape(s.rest[:end]):
			end++
		case strings.HasPrefix(s.rest[end+1:], quote):
			end += 2
		case !utf8.ValidString(s.rest[:end]):
			return Token{}, s.errorf("this %s is not valid UTF-8", what)
		default:
			if t.Text = s.take(end + 1)[1:end]; t.Prefix != Escaped {
				t.Text = strings.ReplaceAll(t.Text, quote+quote, quote)
			}
			return t, nil
		}
	}
}

func endsInEscape(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }

func (s *scanner) word() (Token, error) {
	after := strings.TrimLeftFunc(s.rest, func(r rune) bool {
		return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	})
	text := s.take(len(s.rest) - len(after))
	key := strings.ToUpper(text)
	if key == "U" && strings.HasPrefix(s.rest, "&'") {
		s.take(1)
		return s.quoted(Token{Kind: String, Prefix: Unicode}, "'", "string")
	}
	if strings.HasPrefix(s.rest, "'") {
		switch key {
		case "X":
			return s.quoted(Token{Kind: String, Prefix: Hex}, "'", "string")
		case "E":
			return s.quoted(Token{Kind: String, Prefix: Escaped}, "'", "string")
		case "N", "_UTF8", "_UTF16", "_LATIN1":
			return s.quoted(Token{Kind: String}, "'", "string")
		}
	}
	return Token{Kind: Word, Text: text, Key: key}, nil
}

func (s *scanner) symbol(first rune) (Token, error) {
	length := 1
	switch pair := s.rest[:min(2, len(s.rest))]; {
	case pair == "/*":
		length, s.inHint = len("/*+"), true
	case pair == "*/" && s.inHint:
		length, s.inHint = 2, false
	case pair == "<=", pair == ">=", pair == "<>", pair == "!=", pair == "||", pair == "=>":
		length = 2
	case first == '"':
		return Token{}, s.errorf("unexpected double quote; write a string as 'text' and a name as `name`")
	case first == utf8.RuneError && !strings.HasPrefix(s.rest, string(utf8.RuneError)):
		return Token{}, s.errorf("the script is not valid UTF-8")
	case !strings.ContainsRune("()[]{},.;:?+-*/%=<>|^", first):
		return Token{}, s.errorf("unexpected character %q", first)
	}
	text := s.take(length)
	return Token{Kind: Symbol, Text: text, Key: text}, nil
}

// digitsAt counts the digits that text has from an offset on.
func digitsAt(text string, at int) int {
	n := 0
	for at+n < len(text) && text[at+n]-'0' <= 9 {
		n++
	}
	return n
}

func numberLength(text string) int {
	n := digitsAt(text, 0)
	if strings.HasPrefix(text[n:], ".") {
		n += 1 + digitsAt(text, n+1)
	}
	if n+1 < len(text) && (text[n] == 'e' || text[n] == 'E') {
		exponent := n + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if digits := digitsAt(text, exponent); digits > 0 {
			return exponent + digits
		}
	}
	return n
}

// pairParentheses fills in Span and OpensQuery. It works backwards, because whether "((" opens a
// query depends on the inner pair and on what follows that.
func pairParentheses(tokens []Token) []Token {
	var closers []int
	for i := len(tokens) - 1; i >= 0; i-- {
		switch tokens[i].Key {
		case ";":
			closers = closers[:0]
		case ")":
			closers = append(closers, i)
		case "(":
			if last := len(closers) - 1; last >= 0 {
				tokens[i].Span, closers = int32(closers[last]-i), closers[:last]
			}
			tokens[i].OpensQuery = startsQuery(tokens[i+1:])
		}
	}
	return tokens
}

func startsQuery(tokens []Token) bool {
	switch first := tokens[0]; first.Key {
	case "SELECT", "WITH", "VALUES":
		return true
	case "TABLE":
		return tokens[1].Key != "("
	case "(":
		switch tokens[first.Span+1].Key {
		case ")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET", "FETCH":
			return first.OpensQuery
		}
	}
	return false
}
