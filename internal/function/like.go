package function

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/like"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Like returns a test of whether a name fits a LIKE pattern.
func Like(pattern string, ignoreCase bool) (func(string) bool, error) {
	const longest = 256 // nothing could interrupt a slow match
	if len(pattern) > longest {
		return nil, diag.Errorf(diag.ErrLimit, "a pattern for names can have at most %d bytes", longest)
	}
	if ignoreCase {
		pattern = strings.ToLower(pattern)
	}
	compiled, err := like.Compile(pattern, like.NoEscape, never)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if ignoreCase {
		return func(name string) bool { return compiled.Matches(strings.ToLower(name)) }, nil
	}
	return compiled.Matches, nil
}

// never stands in for [expr.Env.Stopped] where there is no job.
func never() bool { return false }

// likePattern is the arguments after the first of LIKE or SIMILAR TO.
type likePattern struct {
	text, escape string
	escaped      bool
}

func (p likePattern) weigh(compiled like.Pattern) (bytes int) {
	return bytesPerByte*len(p.text) + len(p.escape) + bytesPerInstruction*compiled.Size
}

func bindLike(compile func(pattern string, escape rune, stopped func() bool) (like.Pattern, error)) binder {
	build := func(p likePattern, stopped func() bool) (like.Pattern, error) {
		if !p.escaped {
			return compile(p.text, like.NoEscape, stopped)
		}
		escape, size := utf8.DecodeRuneInString(p.escape)
		if size == 0 || size < len(p.escape) {
			return like.Pattern{}, fmt.Errorf("ESCAPE takes one character, not %s", diag.Quote(p.escape))
		}
		return compile(p.text, escape, stopped)
	}
	return func(c *call) (expr.Expr, error) {
		escaped := len(c.args) > 2
		text, knownText := constant(c.args[1])
		escape, knownEscape := constant(c.args[len(c.args)-1])
		if knownText && knownEscape {
			pattern := likePattern{text.Text(), escape.Text(), escaped}
			checked, err := build(pattern, never)
			if err != nil {
				return nil, invalid("%s: %w", c.name, err)
			}
			return withPatternSize(checked.Size, direct(pure, func(_ *expr.Call, env *expr.Env) (expr.Kernel, error) {
				compiled, err := build(pattern, env.Stopped)
				return unary(func(s string) int64 { return vec.Bit(compiled.Matches(s)) }), err
			}))(c)
		}
		return direct(strict, perRowWith(func(env *expr.Env) rowFunc {
			patterns := newPatternCache(env, build, likePattern.weigh)
			return func(r *row) (vec.Value, error) {
				compiled, err := patterns.get(likePattern{r.text(1), r.textOr(2, ""), escaped})
				return vec.BoolValue(err == nil && compiled.Matches(r.text(0))), err
			}
		}))(c)
	}
}
