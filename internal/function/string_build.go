package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/chars"
	"github.com/freshet-sql/freshet/internal/function/printf"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func stringBuilders() section {
	return section{title: "Building strings", signatures: []signature{
		{"||", "string @ string", "STRING", rowwise(strict, concat), "One after the other."},
		{"CONCAT", "@(string...)", "STRING", rowwise(strict, concat), "One after another."},
		{"CONCAT_WS", "@(separator:string[, string...])", "STRING", rowwise(lenient, concatSeparated), "Joins the arguments that are not NULL."},
		{"UPPER", "@(string)", "STRING", direct(pure, changeCase('a', cases.Upper)), "By Unicode's rules, so ß becomes SS."},
		{"LOWER", "@(string)", "STRING", direct(pure, changeCase('A', cases.Lower)), "By Unicode's rules."},
		{"INITCAP", "@(string)", "STRING", rowwise(pure, capitalize), "Capitalizes each run of ASCII letters and digits."},
		{"REVERSE", "@(string)", "STRING", rowwise(pure, reverse), "The characters from last to first."},
		{"REPEAT", "@(s:string, n:integer)", "STRING", rowwise(strict, repeat), "n copies of s."},
		{"LPAD", "@(s:string, length:integer, pad:string)", "STRING", rowwise(strict, pad(true)),
			"Pads the start to that length, or cuts s to it. NULL for a negative length or an empty pad."},
		{"RPAD", "@(s:string, length:integer, pad:string)", "STRING", rowwise(strict, pad(false)), "Like LPAD, but pads the end."},
		{"REPLACE", "@(s:string, old:string, new:string)", "STRING", rowwise(strict, replace), "Replaces every occurrence."},
		{"OVERLAY", "@(s:string PLACING new:string FROM start:integer [FOR length:integer])", "STRING", rowwise(strict, overlay),
			"Replaces that many characters, by default as many as new has. A start outside s changes nothing."},
		{"TRANSLATE", "@(s:string, from:string, to:string)", "STRING", direct(lenient, perRowWith(newTranslate)),
			"Replaces each character of from with the one at its place in to, or drops it. A NULL from or to counts as empty."},
		{"CHR", "@(integer)", "STRING", rowwise(pure, character), "The character with that code modulo 256; empty for a negative one."},
		{"PRINTF", "@(format:string[, any...])", "STRING", rowwise(lenient, formatted),
			"Java's `%s %b %c %d %o %x %f %e %g %n %%`, with flags, width, precision and `%2$s`. NULL if the format does not fit the arguments."},
	}}
}

func concat(r *row) (vec.Value, error) { return r.join(0, "") }

func concatSeparated(r *row) (vec.Value, error) {
	if r.null(0) {
		return vec.Null, nil
	}
	return r.join(1, r.text(0))
}

func (r *row) join(first int, separator string) (vec.Value, error) {
	built, before := r.arena.Begin(), ""
	for i := first; i < len(r.args); i++ {
		if r.null(i) {
			continue
		}
		built, before = append(append(built, before...), r.text(i)...), separator
		if err := checkSize(len(built)); err != nil {
			return vec.Null, err
		}
	}
	return r.finish(built)
}

func changeCase(first byte, newCaser func(language.Tag, ...cases.Option) cases.Caser) preparer {
	return func(*expr.Call, *expr.Env) (expr.Kernel, error) {
		return (&caseChanger{first: first, caser: newCaser(language.Und)}).kernel, nil
	}
}

// caseChanger flips the ASCII letters from first on by itself, and leaves other text to Unicode's tables.
type caseChanger struct {
	first   byte
	caser   cases.Caser
	rows    []int32
	scratch []byte
	arena   vec.Arena
}

func (c *caseChanger) kernel(args []*vec.Vector, out *vec.Vector) error {
	texts := args[0].Strings
	copy(out.Strings, texts)
	// Which texts change is too hard to predict for a branch, so they are listed first.
	c.rows = vec.Resized(c.rows, len(texts))
	rows, n := c.rows, 0
	for i, s := range texts {
		chars.ReadAhead(texts, i)
		rows[n] = int32(i)
		n += int(vec.Bit(chars.MayFlip(s, c.first)))
	}
	// A column of codes or names repeats a few values, and each of those is built once for the batch.
	var recent [32]struct{ from, to string }
	for _, row := range rows[:n] {
		s := texts[row]
		known := &recent[(uint(s[0])+uint(s[len(s)/2])*3+uint(s[len(s)-1])*7)%uint(len(recent))]
		if known.from != s {
			known.from, known.to = s, c.change(s)
		}
		out.Strings[row] = known.to
	}
	return nil
}

func (c *caseChanger) change(s string) string {
	var ascii bool
	if c.scratch, ascii = chars.AppendFlipped(c.scratch[:0], s, c.first); !ascii {
		return c.caser.String(s)
	}
	return c.arena.Copy(c.scratch)
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func capitalize(r *row) (vec.Value, error) {
	built, inWord := append(r.arena.Begin(), r.text(0)...), false
	for i, c := range built {
		if isLetter(c) && inWord {
			built[i] = c | 0x20
		} else if isLetter(c) {
			built[i] = c &^ 0x20
		}
		inWord = isLetter(c) || isDigit(c)
	}
	return r.finish(built)
}

func reverse(r *row) (vec.Value, error) {
	built := r.arena.Begin()
	for s := r.text(0); s != ""; {
		_, size := utf8.DecodeLastRuneInString(s)
		built, s = append(built, s[len(s)-size:]...), s[:len(s)-size]
	}
	return r.finish(built)
}

func repeat(r *row) (vec.Value, error) {
	built, err := appendRepeated(r.arena.Begin(), r.text(0), clamp(r.int(1)))
	if err != nil {
		return vec.Null, err
	}
	return r.finish(built)
}

func appendRepeated(dst []byte, s string, n int) ([]byte, error) {
	if s == "" || n <= 0 {
		return dst, nil
	}
	if n > maxValueSize/len(s) {
		return nil, errValueSize
	}
	start, size := len(dst), n*len(s)
	dst = append(slices.Grow(dst, size), s...)
	for done := len(s); done < size; done *= 2 {
		dst = append(dst, dst[start:start+min(done, size-done)]...)
	}
	return dst, nil
}

func pad(atStart bool) rowFunc {
	return func(r *row) (vec.Value, error) {
		s, length, filler := r.text(0), clamp(r.int(1)), r.text(2)
		missing, period := length-chars.Count(s), chars.Count(filler)
		switch {
		case length < 0 || period == 0:
			return vec.Null, nil
		case missing <= 0:
			return vec.StringValue(chars.Prefix(s, length)), nil
		}
		before, after := s, ""
		if atStart {
			before, after = "", s
		}
		built, err := appendRepeated(append(r.arena.Begin(), before...), filler, missing/period)
		if err != nil {
			return vec.Null, err
		}
		return r.finish(append(append(built, chars.Prefix(filler, missing%period)...), after...))
	}
}

func replace(r *row) (vec.Value, error) {
	s, old, replacement := r.text(0), r.text(1), r.text(2)
	at := strings.Index(s, old)
	if at < 0 {
		return vec.StringValue(s), nil
	}
	built := r.arena.Begin()
	if len(old) == 1 && len(replacement) <= 1 {
		built = append(built, s...)
		return r.finish(built[:at+replaceByte(built[at:], old[0], replacement)])
	}
	for at >= 0 {
		built, s = append(append(built, s[:at]...), replacement...), s[at+len(old):]
		if err := checkSize(len(built)); err != nil {
			return vec.Null, err
		}
		if old != "" {
			at = strings.Index(s, old)
		} else if _, at = utf8.DecodeRuneInString(s); at == 0 {
			break
		}
	}
	return r.finish(append(built, s...))
}

// replaceByte replaces a byte in place with one other or none, and returns the new length.
// It has no branch to mispredict at each occurrence.
func replaceByte(text []byte, old byte, replacement string) (n int) {
	if replacement != "" {
		change := old ^ replacement[0]
		for i, c := range text {
			text[i] = c ^ change&-byte(vec.Bit(c == old))
		}
		return len(text)
	}
	for _, c := range text {
		text[n] = c
		n += int(vec.Bit(c != old))
	}
	return n
}

func overlay(r *row) (vec.Value, error) {
	s, placed, start := r.text(0), r.text(1), clamp(r.int(2))
	at := chars.Offset(s, start-1)
	if start < 1 || at == len(s) {
		return vec.StringValue(s), nil
	}
	tail := chars.Skip(s[at:], clamp(r.intOr(3, int64(chars.Count(placed)))))
	return r.finish(append(append(append(r.arena.Begin(), s[:at]...), placed...), tail...))
}

func newTranslate(env *expr.Env) rowFunc {
	tables := newCache(env, func(sets [2]string) (map[rune]string, error) {
		replacements, to := map[rune]string{}, sets[1]
		for _, c := range sets[0] {
			_, size := utf8.DecodeRuneInString(to)
			if _, seen := replacements[c]; !seen {
				replacements[c] = to[:size]
			}
			to = to[size:]
		}
		return replacements, nil
	}, func(sets [2]string, replacements map[rune]string) int {
		return len(sets[0]) + len(sets[1]) + bytesPerByte*len(replacements)
	})
	return func(r *row) (vec.Value, error) {
		replacements, err := tables.get([2]string{r.value(1).Text(), r.value(2).Text()})
		if err != nil || r.null(0) {
			return vec.Null, err
		}
		built := r.arena.Begin()
		for _, c := range r.text(0) {
			if replacement, ok := replacements[c]; ok {
				built = append(built, replacement...)
			} else {
				built = utf8.AppendRune(built, c)
			}
		}
		return r.finish(built)
	}
}

func character(r *row) (vec.Value, error) {
	if r.int(0) < 0 {
		return vec.StringValue(""), nil
	}
	return r.finish(utf8.AppendRune(r.arena.Begin(), rune(r.int(0)&0xff)))
}

func formatted(r *row) (vec.Value, error) {
	if r.null(0) {
		return vec.Null, nil
	}
	var few [8]printf.Arg
	args := few[:0]
	for i := 1; i < len(r.args); i++ {
		args = append(args, r.printfArg(r.value(i), r.typeOf(i)))
	}
	built, ok := printf.Append(r.arena.Begin(), r.text(0), args, maxValueSize)
	if len(built) > maxValueSize {
		return vec.Null, errValueSize
	}
	if !ok {
		return vec.Null, nil
	}
	return r.finish(built)
}

func (r *row) printfArg(v vec.Value, t changelog.Type) printf.Arg {
	switch {
	case v.IsNull():
		return printf.Arg{Kind: printf.Null, Text: "null"}
	case t.ID == changelog.TypeBoolean:
		return printf.Arg{Kind: printf.Boolean, Text: [...]string{"false", "true"}[v.Int()]}
	case types.IsText(t):
		return printf.Arg{Text: v.Text()}
	}
	arg := printf.Arg{Text: r.arena.Finish(r.appendText(r.arena.Begin(), v, t))}
	switch {
	case types.IsInteger(t):
		arg.Kind, arg.Int, arg.Bits = printf.Integer, v.Int(), types.IntegerBits(t)
	case types.IsFloating(t):
		arg.Kind, arg.Digits = printf.Fraction, r.arena.Finish(decimal.AppendFloat(r.arena.Begin(), v.Float(), 64))
	case t.ID == changelog.TypeDecimal:
		arg.Kind, arg.Digits = printf.Fraction, arg.Text
	}
	return arg
}
