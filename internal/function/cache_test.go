package function

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/expr"
)

// compiles returns a function that gets a key, which is also its weight, and reports whether that took compiling.
func compiles(t *testing.T, env *expr.Env) func(bytes int) bool {
	t.Helper()
	compiled := false
	c := newCache(env, func(key int) (int, error) { compiled = true; return -key, nil }, func(key, _ int) int { return key })
	return func(bytes int) bool {
		compiled = false
		value, err := c.get(bytes)
		require.NoError(t, err)
		require.Equal(t, -bytes, value)
		return compiled
	}
}

func TestCachesShareTheAllowanceOfTheirJob(t *testing.T) {
	const large = ownBytes + 1000
	env := &expr.Env{Compiled: expr.NewAllowance(1500)}
	first, second := compiles(t, env), compiles(t, env)

	assert.True(t, first(large))
	assert.False(t, first(large))
	assert.True(t, second(large))
	assert.True(t, second(large), "the first has the allowance")
	assert.True(t, second(ownBytes))
	assert.False(t, second(ownBytes), "what is small needs none")

	assert.True(t, first(large+1), "in place of its other entry")
	assert.False(t, first(large+1))
	assert.True(t, first(1000))
	assert.True(t, second(large))
	assert.False(t, second(large), "the first has given the allowance back")
}

func TestRegularExpressionsAreWeighedAsCompiled(t *testing.T) {
	patterns := newPatternCache(&expr.Env{Compiled: expr.NewAllowance(1 << 20)}, compileRegex, weighRegex)
	for _, last := range "abcde" {
		re, err := patterns.get(strings.Repeat("a{1000}", 3) + string(last))
		require.NoError(t, err)
		assert.True(t, re.Find(strings.Repeat("a", 3000)+string(last)))
		assert.Len(t, patterns.entries, 1)
	}
}

func TestNoPatternIsCompiledOnceItsJobHasEnded(t *testing.T) {
	lifetime, stop := context.WithCancel(t.Context())
	stop()
	_, err := newPatternCache(&expr.Env{Lifetime: lifetime}, compileRegex, weighRegex).get("a")
	assert.ErrorIs(t, err, context.Canceled)
}
