package regex

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// charSet is ranges of characters that ascend and do not touch.
type charSet []charRange

type charRange struct{ first, last rune }

// ranges reads a set from the first and last character of each range in turn.
func ranges(ends string) charSet { return pairs([]rune(ends)) }

func pairs(ends []rune) (set charSet) {
	for pair := range slices.Chunk(ends, 2) {
		set = append(set, charRange{pair[0], pair[1]})
	}
	return set.union(nil)
}

func (s charSet) union(other charSet) (merged charSet) {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b charRange) int { return cmp.Compare(a.first, b.first) })
	for _, r := range all {
		if n := len(merged); n > 0 && r.first <= merged[n-1].last+1 {
			merged[n-1].last = max(merged[n-1].last, r.last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s charSet) negated() (gaps charSet) {
	from := rune(0)
	for _, r := range append(slices.Clip(s), charRange{first: utf8.MaxRune + 1}) {
		if from < r.first {
			gaps = append(gaps, charRange{from, r.first - 1})
		}
		from = r.last + 1
	}
	return gaps
}

func (s charSet) intersection(other charSet) charSet {
	return s.negated().union(other.negated()).negated()
}

func (s charSet) isSingle() bool { return len(s) == 1 && s[0].first == s[0].last }

func (s charSet) appendTo(dst []byte) []byte {
	if len(s) == 0 {
		return append(dst, `[^\x00-\x{10ffff}]`...)
	}
	dst = append(dst, '[')
	for _, r := range s {
		if dst = appendEscape(dst, r.first); r.last > r.first {
			dst = appendEscape(append(dst, '-'), r.last)
		}
	}
	return append(dst, ']')
}

// goClass returns the characters of a class in Go's syntax.
func goClass(class string) (charSet, bool) {
	re, err := syntax.Parse(class, syntax.Perl)
	switch {
	case err != nil:
		return nil, false
	case re.Op == syntax.OpCharClass || re.Op == syntax.OpNoMatch:
		return pairs(re.Rune), true
	case re.Op == syntax.OpAnyCharNotNL:
		return ranges("\n\n").negated(), true
	case re.Op == syntax.OpAnyChar:
		return charSet{}.negated(), true
	}
	c := re.Rune[0]
	set := charSet{{c, c}}
	for other := unicode.SimpleFold(c); other != c && re.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
		set = set.union(charSet{{other, other}})
	}
	return set, true
}

// casedRunes lists the characters that have another case, in order.
var casedRunes = sync.OnceValue(func() (cased []rune) {
	for c := range rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi + 1) {
		if unicode.SimpleFold(c) != c {
			cased = append(cased, c)
		}
	}
	return cased
})

// foldUnicode adds every other case of a set's characters. Go's parser would visit all the characters, cased or not.
func (t *translator) foldUnicode(set charSet) charSet {
	var others charSet
	for _, r := range set {
		start, _ := slices.BinarySearch(casedRunes(), r.first)
		end, _ := slices.BinarySearch(casedRunes(), r.last+1)
		for _, c := range casedRunes()[start:end] {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other < r.first || other > r.last {
					others = append(others, charRange{other, other})
				}
			}
		}
		t.work += 1 + end - start
	}
	return set.union(others)
}

// fold adds the other case under the i flag: of ASCII letters only, unless u is set too.
func (t *translator) fold(set charSet) charSet {
	if !t.has('i') {
		return set
	}
	if t.has('u') {
		return t.foldUnicode(set)
	}
	const caseBit = 'a' - 'A'
	others := set.intersection(ranges("AZaz"))
	for i, r := range others {
		others[i] = charRange{r.first ^ caseBit, r.last ^ caseBit}
	}
	return set.union(others)
}

// shorthand returns the set for \d, \D and the like.
func shorthand(letter rune) (charSet, bool) {
	ends, ok := map[rune]string{
		'd': "09", 'w': "09AZ__az", 's': "\t\r  ", 'v': "\n\r\u0085\u0085\u2028\u2029",
		'h': "\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
	}[letter|0x20]
	if letter < 'a' {
		return ranges(ends).negated(), ok
	}
	return ranges(ends), ok
}

// namedClasses holds Java's names that are not Unicode categories or scripts, in Go's syntax.
var namedClasses = map[string]string{
	"Lower": "[a-z]", "Upper": "[A-Z]", "ASCII": "[[:ascii:]]", "Alpha": "[[:alpha:]]", "Digit": "[0-9]",
	"Alnum": "[[:alnum:]]", "Punct": "[[:punct:]]", "Graph": "[[:graph:]]", "Print": "[[:print:]]",
	"Blank": "[[:blank:]]", "Cntrl": "[[:cntrl:]]", "XDigit": "[[:xdigit:]]", "Space": "[[:space:]]",
	"IsLetter": `\pL`, "IsDigit": `\p{Nd}`, "IsPunctuation": `\pP`, "IsControl": `\p{Cc}`,
	"javaLetter": `\pL`, "javaDigit": `\p{Nd}`, "javaLetterOrDigit": `[\pL\p{Nd}]`,
}

// property reads the name after \p or \P.
func (t *translator) property(negate bool) (charSet, error) {
	name, closed := string(t.next()), true
	if name == "{" {
		name, t.rest, closed = strings.Cut(t.rest, "}")
	}
	if !closed {
		return nil, malformed(`unclosed \p{`)
	}
	class, known := namedClasses[name]
	if !known {
		bare := name
		for _, prefix := range [...]string{"Is", "script=", "sc=", "general_category=", "gc="} {
			bare = strings.TrimPrefix(bare, prefix)
		}
		class = `\p{` + bare + `}`
	}
	set, ok := goClass(class)
	if !ok {
		return nil, unsupported("this character property", `\p{`+name+`}`)
	}
	if t.work += len(set); negate {
		return t.fold(set).negated(), nil
	}
	return set, nil
}

// class reads from after [ to after its ].
func (t *translator) class() (charSet, error) {
	if t.depth++; t.depth > deepestNesting {
		return nil, errTooLarge
	}
	negate := t.accept("^")
	allowed, members := charSet{}.negated(), charSet{}
	for first := true; !t.more() || first || !t.accept("]"); first = false {
		switch {
		case t.rest == "":
			return nil, malformed("unclosed character class")
		case t.work > mostWork:
			return nil, errTooLarge
		case !first && t.accept("&&"):
			allowed, members = allowed.intersection(members.union(nil)), nil
			t.work += len(allowed)
			continue
		}
		set, err := t.member()
		if err != nil {
			return nil, err
		}
		members = append(members, set...)
	}
	t.depth--
	if members = members.union(nil).intersection(allowed); negate {
		return members.negated(), nil
	}
	return members, nil
}

// member reads one character, range, escape or inner class of a class.
func (t *translator) member() (charSet, error) {
	if t.accept("[") {
		return t.class()
	}
	set, err := t.classCharacter()
	if err != nil || !set.isSingle() || len(t.rest) < 2 || t.rest[0] != '-' || t.rest[1] == ']' || t.rest[1] == '[' {
		return t.fold(set), err
	}
	t.next()
	last, err := t.classCharacter()
	if err != nil {
		return nil, err
	}
	if !last.isSingle() || last[0].last < set[0].first {
		return nil, malformed("a character range runs backward")
	}
	return t.fold(charSet{{set[0].first, last[0].last}}), nil
}

func (t *translator) classCharacter() (charSet, error) {
	if c := t.next(); c != '\\' {
		return charSet{{c, c}}, nil
	}
	return t.escape()
}
