package function

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/chars"
	"github.com/freshet-sql/freshet/internal/vec"
)

func stringParts() section {
	length := shortenedBy(lengthUnbuilt, direct(pure, shared(countColumn)))
	return section{title: "Searching and cutting strings", signatures: []signature{
		{"CHAR_LENGTH, CHARACTER_LENGTH", "@(string)", "INT", length, "The number of characters."},
		{"ASCII", "@(string)", "INT", direct(pure, shared(unary(firstByte))), "The first byte of the UTF-8 text, as a signed number; 0 if it is empty."},
		{"SUBSTRING, SUBSTR", "@(s:string [FROM] start:integer [[FOR] length:integer])", "STRING", rowwise(pure, substring),
			"Also written with commas. A start counts from 1, or from the end if negative. A negative length gives NULL."},
		{"LEFT", "@(s:string, n:integer)", "STRING", direct(pure, shared(binary(left))), "The first n characters."},
		{"RIGHT", "@(s:string, n:integer)", "STRING", direct(pure, shared(binary(right))), "The last n characters."},
		{"TRIM", "@([side:{BOTH|LEADING|TRAILING}] [characters:string] FROM s:string)", "STRING", bindTrim, "Drops any of the characters, by default spaces, from the ends."},
		{"TRIM", "@(s:string)", "STRING", bindTrim, "Drops spaces from the ends."},
		{"BTRIM, LTRIM, RTRIM", "@(s:string[, characters:string])", "STRING", bindTrim, "TRIM at both ends, the start or the end."},
		{"POSITION", "@(part:string IN s:string [FROM start:integer])", "INT", rowwise(pure, locate), "Where part first is in s, counting from 1, or 0."},
		{"LOCATE", "@(part:string, s:string[, start:integer])", "INT", rowwise(pure, locate), "The same as POSITION."},
		{"INSTR", "@(s:string, part:string[, start:integer[, occurrence:integer]])", "INT", rowwise(strict, instr), "Like POSITION. A negative start searches backward."},
		{"STARTSWITH", "@({string, prefix:string|bytes, prefix:bytes})", "BOOLEAN", stringTest(strings.HasPrefix), "TRUE for an empty prefix."},
		{"ENDSWITH", "@({string, suffix:string|bytes, suffix:bytes})", "BOOLEAN", stringTest(strings.HasSuffix), "TRUE for an empty suffix."},
		{"SPLIT", "@(s:string, separator:string)", "ARRAY<STRING>", rowwise(strict, split), "Keeps empty parts. An empty separator splits into characters."},
		{"SPLIT_INDEX", "@(s:string, separator:string, index:integer)", "STRING", shortenedBy(splitByMarks, direct(pure, shared(splitIndex))),
			"One part, counting from 0, or NULL. An empty separator stands for any white space."},
		{"SPLIT_INDEX", "@(s:string, code:integer, index:integer)", "STRING", rowwise(pure, splitIndexByCode), "The separator is the character with a code from 1 to 255."},
		{"ELT", "@(index:integer, {string...|bytes...})", "common type", bindElt, "The argument at that position after the index, or NULL."},
	}}
}

func countCharacters(s string) int64 { return int64(chars.Count(s)) }

func countColumn(args []*vec.Vector, out *vec.Vector) error {
	texts, results := args[0].Strings, out.Ints
	for i, s := range texts[:len(results)] {
		chars.ReadAhead(texts, i)
		results[i] = countCharacters(s)
	}
	return nil
}

func firstByte(s string) int64 {
	if s == "" {
		return 0
	}
	return int64(int8(s[0]))
}

// clamp narrows a position or length so that sums of a few cannot overflow.
func clamp(n int64) int { return int(min(max(n, math.MinInt32/2), math.MaxInt32/2)) }

func substring(r *row) (vec.Value, error) {
	s, start, length := r.text(0), clamp(r.int(1)), clamp(r.intOr(2, math.MaxInt64))
	if length < 0 {
		return vec.Null, nil
	}
	skipped := max(start-1, 0)
	if start < 0 {
		if skipped = chars.Count(s) + start; skipped < 0 {
			return vec.StringValue(""), nil
		}
	}
	return vec.StringValue(chars.Prefix(chars.Skip(s, skipped), length)), nil
}

func left(s string, n int64) string { return chars.Prefix(s, clamp(n)) }

func right(s string, n int64) string { return chars.Skip(s, chars.Count(s)-clamp(n)) }

// trimmer is one of the three ways to trim, in both its forms.
type trimmer struct {
	bySet  func(s, characters string) string
	byTest func(s string, trimmed func(rune) bool) string
}

func (t trimmer) trim(s, characters string) string {
	const longestScanned = 256 // package strings may read the whole set again for each character
	if len(characters) <= longestScanned {
		return t.bySet(s, characters)
	}
	set := map[rune]bool{}
	for _, c := range characters {
		set[c] = true
	}
	return t.byTest(s, func(c rune) bool { return set[c] })
}

func bindTrim(c *call) (expr.Expr, error) {
	name, trim := "BTRIM", trimmer{strings.Trim, strings.TrimFunc}
	switch {
	case c.name == "LTRIM" || c.word("side") == "LEADING":
		name, trim = "LTRIM", trimmer{strings.TrimLeft, strings.TrimLeftFunc}
	case c.name == "RTRIM" || c.word("side") == "TRAILING":
		name, trim = "RTRIM", trimmer{strings.TrimRight, strings.TrimRightFunc}
	}
	characters := c.part("characters")
	if characters == nil {
		characters = expr.Text(" ")
	}
	return apply(name, pure, shared(binary(trim.trim)), c.result, c.part("s"), characters), nil
}

func locate(r *row) (vec.Value, error) {
	if r.text(0) == "" {
		return vec.IntValue(1), nil
	}
	return vec.IntValue(int64(chars.Index(r.text(1), r.text(0), clamp(r.intOr(2, 1))-1) + 1)), nil
}

var errOccurrence = errors.New("the occurrence must be 1 or more")

func instr(r *row) (vec.Value, error) {
	s, part, start, occurrence := r.text(0), r.text(1), clamp(r.intOr(2, 1)), r.intOr(3, 1)
	switch {
	case occurrence < 1:
		return vec.Null, errOccurrence
	case start == 0:
		return vec.IntValue(0), nil
	case part == "":
		return vec.IntValue(1), nil
	}
	from, to, at := chars.Offset(s, start-1), len(s), 0
	if start < 0 {
		from, to = 0, chars.Offset(s, chars.Count(s)+start+1)
	}
	for ; occurrence > 0; occurrence-- {
		if start < 0 {
			at = strings.LastIndex(s[:to], part)
			to = at + len(part) - 1
		} else if at = strings.Index(s[from:], part); at >= 0 {
			at += from
			from = at + 1
		}
		if at < 0 {
			return vec.IntValue(0), nil
		}
	}
	return vec.IntValue(int64(chars.Count(s[:at]) + 1)), nil
}

func stringTest(test func(a, b string) bool) binder {
	return direct(pure, shared(binary(func(a, b string) int64 { return vec.Bit(test(a, b)) })))
}

func split(r *row) (vec.Value, error) {
	built := r.arena.Begin()
	if r.text(0) == "" {
		return r.finish(built)
	}
	for part := range strings.SplitSeq(r.text(0), r.text(1)) {
		built = vec.AppendItem(built, vec.StringValue(part))
		if err := checkSize(len(built)); err != nil {
			return vec.Null, err
		}
	}
	return r.finish(built)
}

func splitIndex(args []*vec.Vector, out *vec.Vector) error {
	separators, indexes := args[1].Strings, args[2].Ints
	for i, s := range args[0].Strings {
		var ok bool
		if separator := separators[i]; len(separator) == 1 {
			out.Strings[i], ok = chars.MarksOf(s, separator[0]).Field(s, separator[0], indexes[i])
		} else {
			out.Strings[i], ok = field(s, separator, indexes[i])
		}
		if !ok || s == "" {
			out.SetNull(i)
		}
	}
	return nil
}

func field(s, separator string, index int64) (part string, ok bool) {
	for more := s != ""; more && index >= 0; index-- {
		if separator != "" {
			part, s, more = strings.Cut(s, separator)
		} else if at := strings.IndexFunc(s, unicode.IsSpace); at >= 0 {
			_, size := utf8.DecodeRuneInString(s[at:])
			part, s = s[:at], s[at+size:]
		} else {
			part, more = s, false
		}
		ok = index == 0
	}
	return part, ok
}

func splitIndexByCode(r *row) (vec.Value, error) {
	if code := r.int(1); code >= 1 && code <= unicode.MaxLatin1 {
		return textOrNull(field(r.text(0), string(rune(code)), r.int(2))), nil
	}
	return vec.Null, nil
}

func bindElt(c *call) (expr.Expr, error) {
	choices, common, err := byFunction.unify(c.name, c.args[1:])
	if err != nil {
		return nil, err
	}
	return apply(c.name, total, perRow(func(r *row) (vec.Value, error) {
		if index := r.int(0); !r.null(0) && index >= 1 && index < int64(len(r.args)) {
			return r.value(int(index)), nil
		}
		return vec.Null, nil
	}), common, slices.Concat(c.args[:1], choices)...), nil
}
