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
	if ignoreCase {
		pattern = strings.ToLower(pattern)
	}
	matches, err := like.Compile(pattern, like.NoEscape, never)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if ignoreCase {
		return func(name string) bool { return matches(strings.ToLower(name)) }, nil
	}
	return matches, nil
}

// never stands in for [expr.Env.Stopped] where there is no job.
func never() bool { return false }

// likePattern is the arguments after the first of LIKE or SIMILAR TO.
type likePattern struct {
	text, escape string
	escaped      bool
}

func bindLike(compile func(pattern string, escape rune, stopped func() bool) (func(string) bool, error)) binder {
	build := func(p likePattern, stopped func() bool) (func(string) bool, error) {
		if !p.escaped {
			return compile(p.text, like.NoEscape, stopped)
		}
		escape, size := utf8.DecodeRuneInString(p.escape)
		if size == 0 || size < len(p.escape) {
			return nil, fmt.Errorf("ESCAPE takes one character, not %s", diag.Quote(p.escape))
		}
		return compile(p.text, escape, stopped)
	}
	return func(c *call) (expr.Expr, error) {
		escaped := len(c.args) > 2
		text, knownText := constant(c.args[1])
		escape, knownEscape := constant(c.args[len(c.args)-1])
		if knownText && knownEscape {
			pattern := likePattern{text.Text(), escape.Text(), escaped}
			if _, err := build(pattern, never); err != nil {
				return nil, invalid("%s: %w", c.name, err)
			}
			return direct(pure, func(_ *expr.Call, env *expr.Env) (expr.Kernel, error) {
				matches, err := build(pattern, env.Stopped)
				return unary(func(s string) int64 { return vec.Bit(matches(s)) }), err
			})(c)
		}
		return direct(strict, perRowWith(func(env *expr.Env) rowFunc {
			patterns := newPatternCache(build, env)
			return func(r *row) (vec.Value, error) {
				matches, err := patterns.get(likePattern{r.text(1), r.textOr(2, ""), escaped})
				return vec.BoolValue(err == nil && matches(r.text(0))), err
			}
		}))(c)
	}
}
