package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/chars"
	"github.com/freshet-sql/freshet/internal/function/like"
	"github.com/freshet-sql/freshet/internal/function/regex"
	"github.com/freshet-sql/freshet/internal/vec"
)

func patterns() section {
	return section{title: "Patterns", signatures: matching([]signature{
		{"LIKE", "s:string @ pattern:string ['ESCAPE' string]", "BOOLEAN", bindLike(like.Compile),
			"`%` is any text and `_` any character. Without ESCAPE, a backslash escapes only in a pattern that has a `_`."},
		{"SIMILAR TO", "s:string @ pattern:string ['ESCAPE' string]", "BOOLEAN", bindLike(like.CompileSimilar),
			"LIKE with alternatives, groups, repetition and classes such as `[a-z]` or `[[:DIGIT:]]`."},
		{"REGEXP", "@(s:string, regex:string)", "BOOLEAN", withRegex(pure, regexpFinds, vec.BoolValue(false)),
			"Whether some part of s matches. FALSE for an empty or malformed regex."},
		{"REGEXP_COUNT", "@(s:string, regex:string)", "INT", withRegex(pure, regexpCount, vec.Null), "The number of matches."},
		{"REGEXP_INSTR", "@(s:string, regex:string)", "INT", withRegex(pure, regexpPosition, vec.Null), "Where the first match starts, or 0."},
		{"REGEXP_SUBSTR", "@(s:string, regex:string)", "STRING", withRegex(pure, regexpExtract, vec.Null), "The first match, or NULL."},
		{"REGEXP_EXTRACT", "@(s:string, regex:string[, group:integer])", "STRING", shortenedBy(extractByColumn, withRegex(pure, regexpExtract, vec.Null)),
			"A group of the first match, by default all of it. NULL if there is none."},
		{"REGEXP_EXTRACT_ALL", "@(s:string, regex:string[, group:integer])", "ARRAY<STRING>", withRegex(strict, regexpExtractAll, vec.Null),
			"A group of every match, by default group 1. NULL if the regex has no such group."},
		{"REGEXP_REPLACE", "@(s:string, regex:string, replacement:string)", "STRING", withRegex(strict, regexpReplace, vec.Null),
			"Replaces every match. The replacement is plain text: `$1` means nothing."},
		{"STR_TO_MAP", "@(s:string[, between:string, within:string])", "MAP<STRING, STRING>", bindStringToMap,
			"Splits s into entries, and each into key and value, at two regexes: by default `,` and `=`."},
	})}
}

// matching marks the calls of some signatures with [expr.Function.Matches].
func matching(signatures []signature) []signature {
	for i, s := range signatures {
		signatures[i].bind = func(c *call) (expr.Expr, error) {
			bound, err := s.bind(c)
			return asMatch(bound, c.name), err
		}
	}
	return signatures
}

func asMatch(e expr.Expr, name string) expr.Expr {
	if call, ok := expr.AsCall(e, name); ok {
		call.Func.Matches = true
	}
	return e
}

func withPatternSize(size int, bind binder) binder {
	return func(c *call) (expr.Expr, error) {
		bound, err := bind(c)
		if call, ok := expr.AsCall(bound, c.name); ok {
			call.Func.PatternSize = size
		}
		return bound, err
	}
}

// sizeOfRegex compiles an argument if it is a literal, and otherwise returns 0.
func sizeOfRegex(arg expr.Expr) (int, error) {
	pattern, ok := constant(arg)
	if !ok {
		return 0, nil
	}
	re, err := compileRegex(pattern.Text(), never)
	if re == nil {
		return regex.MalformedSize(pattern.Text()), err
	}
	return re.Size(), nil
}

// compileRegex returns neither a result nor an error for a malformed pattern, as Flink's functions go on without.
func compileRegex(pattern string, stopped func() bool) (re *regex.Regexp, err error) {
	if re, err = regex.Compile(pattern, stopped); err == nil || errors.Is(err, regex.ErrMalformed) {
		return re, nil
	}
	return nil, fmt.Errorf("%s: %w", diag.Quote(pattern), err)
}

func weighRegex(pattern string, re *regex.Regexp) (bytes int) {
	if re == nil {
		return len(pattern)
	}
	return len(pattern) + bytesPerInstruction*re.Size()
}

// withRegex binds a function whose second argument is a regular expression. The traits are those with a literal one.
func withRegex(t traits, f func(*row, *regex.Regexp) (vec.Value, error), ifMalformed vec.Value) binder {
	return func(c *call) (expr.Expr, error) {
		size, err := sizeOfRegex(c.args[1])
		if err != nil {
			return nil, invalid("%s: %w", c.name, err)
		}
		promised := t
		if size == 0 {
			promised = strict
		}
		return withPatternSize(size, direct(promised, perRowWith(func(env *expr.Env) rowFunc {
			compiled := newPatternCache(env, compileRegex, weighRegex)
			return func(r *row) (vec.Value, error) {
				re, err := compiled.get(r.text(1))
				if re == nil {
					return ifMalformed, err
				}
				return f(r, re)
			}
		})))(c)
	}
}

func regexpFinds(r *row, re *regex.Regexp) (vec.Value, error) {
	return vec.BoolValue(r.text(1) != "" && re.Find(r.text(0))), nil
}

func regexpCount(r *row, re *regex.Regexp) (vec.Value, error) {
	count := int64(0)
	for range re.All(r.text(0)) {
		count++
	}
	return vec.IntValue(count), nil
}

func regexpPosition(r *row, re *regex.Regexp) (vec.Value, error) {
	if !re.Find(r.text(0)) {
		return vec.IntValue(0), nil
	}
	start, _ := re.Span()
	return vec.IntValue(int64(chars.Count(r.text(0)[:start]) + 1)), nil
}

func regexpExtract(r *row, re *regex.Regexp) (vec.Value, error) {
	group := r.intOr(2, 0)
	if group < 0 || group > int64(re.GroupCount()) || !re.Find(r.text(0)) {
		return vec.Null, nil
	}
	return textOrNull(re.Group(int(group))), nil
}

// extractByColumn gives a constant pattern and group a loop of their own.
func extractByColumn(call *expr.Call) expr.Expr {
	pattern, known := constant(call.Args[1])
	group := vec.IntValue(0)
	if known && len(call.Args) > 2 {
		group, known = constant(call.Args[2])
	}
	if !known || !call.Func.Total {
		return call
	}
	return asMatch(apply(call.Func.Name, pure, func(_ *expr.Call, env *expr.Env) (expr.Kernel, error) {
		re, err := compileRegex(pattern.Text(), env.Stopped)
		return groupExtractor{re, group.Int()}.kernel, err
	}, call.DataType, call.Args...), call.Func.Name)
}

type groupExtractor struct {
	re    *regex.Regexp // nil if malformed
	group int64
}

func (g groupExtractor) kernel(args []*vec.Vector, out *vec.Vector) error {
	texts, exists := args[0].Strings, g.re != nil && g.group >= 0 && g.group <= int64(g.re.GroupCount())
	for i, s := range texts {
		chars.ReadAhead(texts, i)
		found := exists && !out.IsNull(i) && g.re.Find(s)
		if found {
			out.Strings[i], found = g.re.Group(int(g.group))
		}
		if !found {
			out.SetNull(i)
		}
	}
	return nil
}

func textOrNull(text string, ok bool) vec.Value {
	if !ok {
		return vec.Null
	}
	return vec.StringValue(text)
}

func regexpExtractAll(r *row, re *regex.Regexp) (vec.Value, error) {
	group := r.intOr(2, 1)
	if group < 0 || group > int64(re.GroupCount()) {
		return vec.Null, nil
	}
	built := r.arena.Begin()
	for range re.All(r.text(0)) {
		built = vec.AppendItem(built, textOrNull(re.Group(int(group))))
		if err := checkSize(len(built)); err != nil {
			return vec.Null, err
		}
	}
	return r.finish(built)
}

func regexpReplace(r *row, re *regex.Regexp) (vec.Value, error) {
	s, built, copied := r.text(0), r.arena.Begin(), 0
	for start, end := range re.All(s) {
		built, copied = append(append(built, s[copied:start]...), r.text(2)...), end
		if err := checkSize(len(built)); err != nil {
			return vec.Null, err
		}
	}
	if len(built) == 0 {
		return vec.StringValue(s[copied:]), nil
	}
	return r.finish(append(built, s[copied:]...))
}

func bindStringToMap(c *call) (expr.Expr, error) {
	c.args = append(c.args, expr.Text(","), expr.Text("="))[:3]
	// A fault in either is reported for the first row.
	size := 0
	if !slices.ContainsFunc(c.args[1:], func(arg expr.Expr) bool { _, known := constant(arg); return !known }) {
		outer, _ := sizeOfRegex(c.args[1])
		inner, _ := sizeOfRegex(c.args[2])
		size = outer + inner
	}
	return withPatternSize(size, direct(strict, perRowWith(func(env *expr.Env) rowFunc {
		outer, inner := newPatternCache(env, regex.Compile, weighRegex), newPatternCache(env, regex.Compile, weighRegex)
		return func(r *row) (vec.Value, error) {
			between, err := outer.get(r.text(1))
			if err != nil {
				return vec.Null, fmt.Errorf("%s: %w", diag.Quote(r.text(1)), err)
			}
			within, err := inner.get(r.text(2))
			if err != nil {
				return vec.Null, fmt.Errorf("%s: %w", diag.Quote(r.text(2)), err)
			}
			return stringToMap(r, between, within)
		}
	})))(c)
}

// stringToMap splits as Java's String.split does: an empty match at the start
// does not count, and empty entries at the end are dropped.
func stringToMap(r *row, between, within *regex.Regexp) (vec.Value, error) {
	r.items = r.items[:0]
	kept := 0
	add := func(entry string) {
		key, value := entry, vec.Null
		for start, end := range within.All(entry) {
			if end > 0 {
				key, value = entry[:start], vec.StringValue(entry[end:])
				break
			}
		}
		if r.items = append(r.items, vec.StringValue(key), value); entry != "" {
			kept = len(r.items)
		}
	}
	s, from := r.text(0), 0
	for start, end := range between.All(s) {
		if len(r.items) > mostItems {
			return vec.Null, errValueSize
		}
		if end > 0 {
			add(s[from:start])
			from = end
		}
	}
	add(s[from:])
	return r.packResult(r.items[:kept])
}
