package like

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func never() bool { return false }

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(choices ...string) (text string) {
		for range random.IntN(7) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	translate := strings.NewReplacer("!%", "%", "!!", "!", "%", ".*", "_", ".")
	for range 2000 {
		pattern := join("a", "é", "%", "%", "_", "!%", "!!")
		want := regexp.MustCompile("^" + translate.Replace(pattern) + "$")
		like, err := Compile(pattern, '!', never)
		require.NoError(t, err)
		for range 10 {
			text := join("a", "a", "é", "%", "!")
			require.Equal(t, want.MatchString(text), like.Matches(text), "%q LIKE %q", text, pattern)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		compile       func(string, rune, func() bool) (Pattern, error)
		pattern       string
		escape        rune
		fits, misfits string
	}{
		{Compile, `C:\%`, NoEscape, `C:\temp`, "C:%"},
		{Compile, `a\_b`, NoEscape, "a_b", `a\xb`},
		{Compile, "", NoEscape, "", "a"},
		{Compile, "a_b", NoEscape, "a\nb", "ab"},
		{CompileSimilar, "a|b%", NoEscape, "bc", "ac"},
		{CompileSimilar, `\w$`, NoEscape, `\w$`, "a"},
		{CompileSimilar, "[%_[:digit:]]{2}", NoEscape, "%1", "a1"},
		{CompileSimilar, "a!*!!", '!', "a*!", "aa!"},
	} {
		compiled, err := c.compile(c.pattern, c.escape, never)
		require.NoError(t, err)
		assert.True(t, compiled.Matches(c.fits), c.pattern)
		assert.False(t, compiled.Matches(c.misfits), c.pattern)
	}
}

func TestMalformedPatterns(t *testing.T) {
	for _, pattern := range []string{"a!b", "a!"} {
		_, err := Compile(pattern, '!', never)
		require.ErrorContains(t, err, "escape character")
	}
	for _, pattern := range []string{"a!b", "(", "a)|(b", "[[:nope:]]"} {
		_, err := CompileSimilar(pattern, '!', never)
		require.ErrorContains(t, err, pattern)
	}
}
