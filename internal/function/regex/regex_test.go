package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatchesAsInJava(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          []string
	}{
		{`a*`, "baac", []string{"", "aa", "", ""}},
		{`^a|\bb`, "aab b", []string{"a", "b"}},
		{`(?m)^.$`, "a\nbc\nd", []string{"a", "d"}},
		{`.+`, "a\rb\u2028c", []string{"a", "b", "c"}},
		{`(?s).+`, "a\rb", []string{"a\rb"}},
		{`(?d).+`, "a\rb\nc", []string{"a\rb", "c"}},
		{`\s\h\v`, "\v\u00a0\u0085", []string{"\v\u00a0\u0085"}},
		{`\R`, "\r\n\n", []string{"\r\n", "\n"}},
		{`(?i)k|é`, "K\u212aÉé", []string{"K", "é"}},
		{`(?iu)é`, "É", []string{"É"}},
		{`(?i:a)b|(?i)c(?-i)d`, "Ab AB Cd CD", []string{"Ab", "Cd"}},
		{`(?i)[^a-c]`, "aBd", []string{"d"}},
		{`[a-z&&[^b-y]]`, "abz", []string{"a", "z"}},
		{`[^a[b]]`, "abc", []string{"c"}},
		{`[]a-]+`, "]-ab", []string{"]-a"}},
		{`[\w-.]+`, "a-b.c d", []string{"a-b.c", "d"}},
		{`[[:alpha:]]+`, "b:al", []string{":al"}},
		{`\Q.*\E+\\Q`, `.**\Q`, []string{`.**\Q`}},
		{`\x41\u0042\0103\x{44}\cA\e\uD83D\uDE00`, "ABCD\x01\x1b😀", []string{"ABCD\x01\x1b😀"}},
		{`\p{Lu}\P{IsLatin}\p{Punct}\pN`, "Ж日!٣", []string{"Ж日!٣"}},
		{"(?x) a + # a comment\n [b c]", "aab a ", []string{"aab"}},
		{`(?<word>\w+?)b{2,}`, "abbb", []string{"abbb"}},
		{`(a|aa)+b`, strings.Repeat("a", 100), nil},
		{`\b(?:ab)+`, "x " + strings.Repeat("ab", 2000) + " ab", []string{strings.Repeat("ab", 2000), "ab"}},
	} {
		re, err := Compile(c.pattern, never)
		require.NoError(t, err, c.pattern)
		var got []string
		for start, end := range re.All(c.text) {
			got = append(got, c.text[start:end])
		}
		assert.Equal(t, c.want, got, c.pattern)
	}
}

func TestNamesWhatOnlyJavaHas(t *testing.T) {
	for pattern, name := range map[string]string{
		`a(?=b)`: "lookahead", `(?<!a)b`: "negative lookbehind", `(?>a)`: "atomic group", `a*+`: "possessive", `a{2}+`: "possessive",
		`(a)\1`: "backreference", `(?<x>a)\k<x>`: "backreference", `\Ga`: `\G`, `a\Z`: `\Z`, `\p{InGreek}`: `\p{InGreek}`,
		`(?U)\w`: "(?U)", `a{1001}`: "1000 times", strings.Repeat("a{1000}", 200): "size", strings.Repeat("(", 1000): "size",
		"(?iu)[" + strings.Repeat(`Ā-\uffff`, 5000) + "]": "size", "[" + strings.Repeat(`\pL`, 20_000) + "]": "size",
	} {
		_, err := Compile(pattern, never)
		require.ErrorContains(t, err, name)
		require.NotErrorIs(t, err, ErrMalformed)
	}
}

func TestAPatternThatGoNestsTooDeepIsRefused(t *testing.T) {
	refused := 0
	for longest := 95; longest < 115; longest++ {
		prefixes := make([]string, longest)
		for i := range prefixes {
			prefixes[i] = strings.Repeat("a", i+1)
		}
		re, err := Compile(strings.Repeat("(b|c", 198)+"(?:"+strings.Join(prefixes, "|")+")"+strings.Repeat(")*", 198)+"z$|(c*)*y", never)
		if err != nil {
			require.ErrorIs(t, err, errTooLarge)
			refused++
			continue
		}
		assert.True(t, re.search("cz", 1, false))
	}
	assert.InDelta(t, 10, refused, 9, "the sizes must lie on both sides of the limit")
}

func TestFoldingAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		first := random.Int32N(1 << (7 + random.IntN(11)))
		set := charSet{{first, first + random.Int32N(1<<random.IntN(16))}}
		want, _ := goClass(string(set.appendTo([]byte("(?i)"))))
		require.Equal(t, want, new(translator).foldUnicode(set), set)
	}
}

func TestMalformed(t *testing.T) {
	for _, pattern := range []string{`(`, `)`, `[a`, `[]`, `*a`, `a**`, `a{`, `a{2,1}`, `[b-a]`, `\`, `\y`, `\x1`, `\p{L`, `(?P<x>a)`} {
		_, err := Compile(pattern, never)
		require.ErrorIs(t, err, ErrMalformed, pattern)
	}
}

func never() bool { return false }

func requireWalkerAgrees(t *testing.T, re *Regexp, pattern, text string) {
	for from := range text + " " {
		found, decided := re.quick.find(text, from)
		groups := slices.Clone(re.groups)
		if decided {
			require.Equal(t, re.search(text, from, from%2 == 0), found, "%q in %q from %d", pattern, text, from)
		}
		if decided && found {
			require.Equal(t, re.groups, groups, "%q in %q from %d", pattern, text, from)
		}
	}
}

func TestWalkerAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var generate func(depth int) string
	generate = func(depth int) (pattern string) {
		for range 1 + random.IntN(3) {
			atom := pick("a", "b", "ab", "é", ".", "[ab]", "[^a]", `\b`, "^", "$", " ")
			if depth > 0 && random.IntN(3) == 0 {
				atom = pick("(", "(?:") + generate(depth-1) + pick(")", "|"+generate(depth-1)+")")
			}
			pattern += atom + pick("", "", "", "*", "+", "?", "*?", "{1,2}")
		}
		return pattern
	}
	for range 1500 {
		pattern := generate(2)
		re, err := Compile(pattern, never)
		require.NoError(t, err, pattern)
		for range 5 {
			text := ""
			for range random.IntN(10) {
				text += pick("a", "a", "b", "é", " ", "\xff")
			}
			requireWalkerAgrees(t, re, pattern, text)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(&|^)id=([^&]*)`, "a=1&id=2")
	f.Add(`(?iux)[\p{L}&&[^a-f]]+? \Q.\E \u00e9{1,3}`, "Z.É")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if re, err := Compile(pattern, never); err == nil && len(text) < 100 {
			requireWalkerAgrees(t, re, pattern, text)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const text = "https://www.example.com/abcd/efghi/jklm/item.htm?query=1&channel_id=123456789"
	re, err := Compile(`(&|^)channel_id=([^&]*)`, never)
	require.NoError(b, err)
	b.Run("walker", func(b *testing.B) {
		for b.Loop() {
			re.Find(text)
		}
	})
	b.Run("regexp", func(b *testing.B) {
		for b.Loop() {
			re.search(text, 0, false)
		}
	})
}
