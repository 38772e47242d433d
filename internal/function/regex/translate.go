package regex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	longestPattern     = 1 << 16
	longestTranslation = 1 << 20
	deepestNesting     = 200
	workPerInstruction = 16
	mostWork           = mostInstructions * workPerInstruction
)

// translator rewrites a Java pattern for Go. The two disagree about most classes and flags,
// so it spells out every set of characters and applies the flags itself.
type translator struct {
	rest  string
	out   []byte
	flags string // the letters of those in force
	depth int
	work  int // the ranges and characters that it has visited in sets
}

// translate also returns how many instructions take as long to compile as the pattern took to read, up to any fault.
func translate(pattern string) (translated string, size int, err error) {
	if len(pattern) > longestPattern {
		return "", 0, errTooLarge
	}
	t := translator{rest: expandQuotes(pattern)}
	if err = t.alternatives(); err == nil && t.rest != "" {
		err = malformed("unmatched )")
	}
	return string(t.out), (t.work + len(t.out)/4) / workPerInstruction, err
}

func malformed(why string) error { return fmt.Errorf("%w: %s", ErrMalformed, why) }

// expandQuotes replaces \Q...\E with an escape for each character.
func expandQuotes(pattern string) string {
	var out []byte
	for {
		at := strings.IndexByte(pattern, '\\')
		if at < 0 || at+1 == len(pattern) {
			return string(append(out, pattern...))
		}
		if pattern[at+1] != 'Q' {
			out, pattern = append(out, pattern[:at+2]...), pattern[at+2:]
			continue
		}
		quoted, rest, _ := strings.Cut(pattern[at+2:], `\E`)
		out, pattern = append(out, pattern[:at]...), rest
		for _, c := range quoted {
			out = appendEscape(out, c)
		}
	}
}

func appendEscape(dst []byte, c rune) []byte {
	return append(strconv.AppendInt(append(dst, `\x{`...), int64(c), 16), '}')
}

func (t *translator) has(flag byte) bool { return strings.IndexByte(t.flags, flag) >= 0 }

func (t *translator) emit(text string) { t.out = append(t.out, text...) }

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

// more reports whether any pattern is left, after the spaces and comments that the x flag allows.
func (t *translator) more() bool {
	for t.has('x') {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			break
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
	return t.rest != ""
}

// alternatives translates up to a closing parenthesis or the end.
func (t *translator) alternatives() error {
	for t.more() && t.rest[0] != ')' {
		if len(t.out) > longestTranslation || t.work > mostWork {
			return errTooLarge
		}
		if t.accept("|") {
			t.emit("|")
			continue
		}
		if err := t.atom(); err != nil {
			return err
		}
		if err := t.quantifier(); err != nil {
			return err
		}
	}
	return nil
}

var (
	repetition = regexp.MustCompile(`^(?:[*+?]|\{(\d+)(?:,(\d*))?\})[?+]?`)
	flagChange = regexp.MustCompile(`^\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])`)
	groupName  = regexp.MustCompile(`^\?<[a-zA-Z][a-zA-Z0-9]*>`)
	numbered   = regexp.MustCompile(`^(?:0([0-3][0-7][0-7]|[0-7][0-7]?)|x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
)

func (t *translator) quantifier() error {
	if !t.more() {
		return nil
	}
	parts := repetition.FindStringSubmatch(t.rest)
	if parts == nil {
		return nil
	}
	if len(parts[0]) > 1 && strings.HasSuffix(parts[0], "+") {
		return unsupported("a possessive quantifier", parts[0])
	}
	least, _ := strconv.Atoi(parts[1])
	if most, err := strconv.Atoi(parts[2]); err == nil && most < least {
		return malformed("the repetition " + parts[0] + " runs backward")
	}
	t.accept(parts[0])
	t.emit(parts[0])
	return nil
}

func (t *translator) atom() error {
	var set charSet
	var err error
	switch c := t.next(); c {
	case '(':
		return t.group()
	case '*', '+', '?', '{':
		return malformed("nothing to repeat before " + string(c))
	case '^', '$':
		if t.has('m') {
			t.emit("(?m:" + string(c) + ")")
		} else {
			t.emit("(?:" + string(c) + ")")
		}
		return nil
	case '.':
		set = t.dot()
	case '[':
		set, err = t.class()
	case '\\':
		for _, escape := range [...]string{"b", "B", "A", "z"} {
			if t.accept(escape) {
				t.emit(`(?:\` + escape + ")")
				return nil
			}
		}
		if t.accept("R") {
			t.emit(`(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])`)
			return nil
		}
		set, err = t.escape()
		set = t.fold(set)
	default:
		set = t.fold(charSet{{c, c}})
	}
	t.out = set.appendTo(t.out)
	return err
}

func (t *translator) dot() charSet {
	switch {
	case t.has('s'):
		return charSet{}.negated()
	case t.has('d'):
		return ranges("\n\n").negated()
	}
	return ranges("\n\n\r\r\u0085\u0085\u2028\u2029").negated()
}

func (t *translator) group() error {
	for _, java := range [...][2]string{
		{"?=", "lookahead"}, {"?!", "negative lookahead"}, {"?<=", "lookbehind"}, {"?<!", "negative lookbehind"}, {"?>", "an atomic group"},
	} {
		if t.accept(java[0]) {
			return unsupported(java[1], "("+java[0]+"...)")
		}
	}
	outer, opening := t.flags, "("
	if change := flagChange.FindStringSubmatch(t.rest); change != nil {
		t.accept(change[0])
		if strings.Contains(change[1], "U") {
			return unsupported("the flag for Unicode character classes", "(?U)")
		}
		t.flags, opening = "", "(?:"
		for _, flag := range "idmsux" {
			if strings.ContainsRune(outer+change[1], flag) && !strings.ContainsRune(change[2], flag) {
				t.flags += string(flag)
			}
		}
		if change[3] == ")" {
			t.emit("(?:)")
			return nil
		}
	} else {
		t.accept(groupName.FindString(t.rest))
	}
	if t.depth++; t.depth > deepestNesting {
		return errTooLarge
	}
	t.emit(opening)
	if err := t.alternatives(); err != nil {
		return err
	}
	if !t.accept(")") {
		return malformed("unclosed group")
	}
	t.emit(")")
	t.flags, t.depth = outer, t.depth-1
	return nil
}

// escape reads what follows a backslash, as the characters that it stands for.
func (t *translator) escape() (charSet, error) {
	if c, ok := t.numberedCharacter(); ok {
		return charSet{{c, c}}, nil
	}
	if t.rest == "" {
		return nil, malformed("a backslash at the end")
	}
	c := t.next()
	if set, ok := shorthand(c); ok {
		return set, nil
	}
	switch control := strings.IndexRune("tnrfae", c); {
	case control >= 0:
		c = rune("\t\n\r\f\a\x1b"[control])
	case c == 'p' || c == 'P':
		return t.property(c == 'P')
	case c == 'c' && t.rest != "":
		c = t.next() ^ 64
	case c == 'k' || (c >= '1' && c <= '9'):
		return nil, unsupported("a backreference", `\`+string(c))
	case strings.ContainsRune("GZXN", c):
		return nil, unsupported("this escape", `\`+string(c))
	case c == '0' || (c|0x20 >= 'a' && c|0x20 <= 'z'):
		return nil, malformed(`unknown escape \` + string(c))
	}
	return charSet{{c, c}}, nil
}

func (t *translator) numberedCharacter() (rune, bool) {
	parts := numbered.FindStringSubmatch(t.rest)
	if parts == nil {
		return 0, false
	}
	code, err := strconv.ParseInt(parts[1], 8, 32)
	if err != nil {
		code, _ = strconv.ParseInt(parts[2]+parts[3]+parts[4], 16, 32)
	}
	if code > utf8.MaxRune {
		return 0, false
	}
	t.accept(parts[0])
	if len(t.rest) >= len(`\uDC00`) && strings.HasPrefix(t.rest, `\u`) {
		low, _ := strconv.ParseInt(t.rest[2:6], 16, 32)
		if paired := utf16.DecodeRune(rune(code), rune(low)); paired != utf8.RuneError {
			t.rest = t.rest[6:]
			return paired, true
		}
	}
	return rune(code), true
}
