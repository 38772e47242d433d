package token

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// Cursor walks over the tokens of a script.
//
// It keeps the first error and then stands at the end for good, so that a reader's loops stop by
// themselves and the reader need only look at [Cursor.Err] when it is done.
type Cursor struct {
	script  *diag.Script
	tokens  []Token
	index   int
	tried   []string // what was looked for at the current token, to suggest in an error
	err     error
	scanErr error // what lies behind the last token, if that is not the end of the script
}

// NewCursor stands at the first token of a script, which must be shorter than 2 GiB.
func NewCursor(script *diag.Script, limits Limits) *Cursor {
	c := &Cursor{script: script}
	c.tokens, c.scanErr = scan(c.script, limits)
	return c
}

// Err returns the first error, counting text that is no token once the cursor has reached it.
func (c *Cursor) Err() error {
	if c.err == nil && c.Peek(0).Kind == End {
		return c.scanErr
	}
	return c.err
}

// Fail records an error, unless it is nil or there already is one.
func (c *Cursor) Fail(err error) {
	if err != nil && c.err == nil {
		c.err, c.index = err, len(c.tokens)-1
	}
}

// Index numbers the current token.
func (c *Cursor) Index() int { return c.index }

// Peek returns the token that lies some way ahead, or with a negative distance, behind.
func (c *Cursor) Peek(ahead int) *Token {
	return &c.tokens[max(min(c.index+ahead, len(c.tokens)-1), 0)]
}

// Pos returns the place of the current token.
func (c *Cursor) Pos() diag.Pos { return diag.Pos{Script: c.script, Offset: int(c.Peek(0).Start)} }

// Next returns the current token and moves past it.
func (c *Cursor) Next() *Token {
	t := c.Peek(0)
	c.index, c.tried = min(c.index+1, len(c.tokens)-1), c.tried[:0]
	return t
}

// Since returns the script's text from a place to the end of the last token read.
func (c *Cursor) Since(start diag.Pos) string {
	return c.script.Text[start.Offset:max(int(c.Peek(-1).Stop), start.Offset)]
}

// OnNewLine reports whether a line ends between the previous token and the current one.
func (c *Cursor) OnNewLine() bool {
	return strings.ContainsAny(c.script.Text[c.Peek(-1).Stop:c.Peek(0).Start], "\r\n")
}

// At reports whether a phrase comes next: keywords in upper case or symbols, with spaces between.
func (c *Cursor) At(phrase string) bool {
	for ahead := 0; phrase != ""; ahead++ {
		var key string
		if key, phrase, _ = strings.Cut(phrase, " "); c.Peek(ahead).Key != key {
			if ahead == 0 && c.Peek(0).Kind == Word {
				c.tried = append(c.tried, key)
			}
			return false
		}
	}
	return true
}

// Accept moves past a phrase if it comes next.
func (c *Cursor) Accept(phrase string) bool {
	if !c.At(phrase) {
		return false
	}
	for range strings.Count(phrase, " ") + 1 {
		c.Next()
	}
	return true
}

// AcceptOne accepts the first of the phrases that comes next and returns it, or else "".
func (c *Cursor) AcceptOne(phrases ...string) string {
	if i := slices.IndexFunc(phrases, c.Accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

// Expect moves past a phrase, or fails at the first token that differs.
func (c *Cursor) Expect(phrase string) {
	for phrase != "" {
		key, rest, _ := strings.Cut(phrase, " ")
		if !c.Accept(key) {
			c.Unexpected(spell(phrase))
			return
		}
		phrase = rest
	}
}

// ExpectOne is [Cursor.AcceptOne] for two or more phrases of which one must come next.
func (c *Cursor) ExpectOne(phrases ...string) string {
	found := c.AcceptOne(phrases...)
	if found == "" {
		spelt := make([]string, len(phrases))
		for i, phrase := range phrases {
			spelt[i] = spell(phrase)
		}
		last := len(spelt) - 1
		c.Unexpected(strings.Join(spelt[:last], ", ") + " or " + spelt[last])
	}
	return found
}

// spell puts a symbol in quotes, so that it stands apart from a message's own punctuation.
func spell(phrase string) string {
	if phrase[0] >= 'A' && phrase[0] <= 'Z' {
		return phrase
	}
	return `"` + phrase + `"`
}

// Unexpected fails at the current token. It names a near keyword, or else what was wanted, if anything.
func (c *Cursor) Unexpected(wanted string) {
	t := c.Peek(0)
	if t.Kind == End {
		c.Fail(c.scanErr)
	}
	if c.err != nil {
		return
	}
	advice := nearKeyword(t, c.tried)
	if before := c.Peek(-1); advice == "" && c.index > 0 {
		// In "SELECT a FORM t" the slip passes for an alias, and only the next token is out of place.
		if near := nearKeyword(before, clauseKeywords); near != "" {
			advice = " after " + diag.Quote(before.Text) + near
		}
	}
	if advice == "" && wanted != "" {
		advice = "; expected " + wanted
	}
	c.Fail(c.Pos().SyntaxErrorf("unexpected %s%s", c.describe(t), advice))
}

// UnexpectedAt is [Cursor.Unexpected] for the earlier token that had this index.
func (c *Cursor) UnexpectedAt(index int) {
	c.index, c.tried = index, nil
	c.Unexpected("")
}

var clauseKeywords = []string{
	"FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT", "JOIN", "INNER", "LEFT", "RIGHT",
	"CROSS", "UNION", "INTERSECT", "EXCEPT", "DISTINCT", "BETWEEN", "LIKE",
}

func nearKeyword(t *Token, keywords []string) string {
	const shortest = 3 // almost any shorter name is one letter away from some keyword
	if t.Kind != Word || len(t.Key) < shortest || Reserved(t.Key) || slices.Contains(keywords, t.Key) {
		return ""
	}
	return diag.Suggest(t.Key, keywords)
}

func (c *Cursor) describe(t *Token) string {
	if t.Kind == End {
		return "end of the script"
	}
	return diag.Quote(c.script.Text[t.Start:t.Stop])
}
