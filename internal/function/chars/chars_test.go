package chars

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAgreesWithPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		alphabet := []rune("/.@AZ[`az{\x00\x7fé😀")[:12+random.IntN(3)]
		runes := make([]rune, random.IntN(20<<random.IntN(4)))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		s, n := string(runes), random.IntN(32)-1
		require.Equal(t, len(runes), Count(s))
		require.Equal(t, string(runes[:min(max(n, 0), len(runes))]), Prefix(s, n))

		fields, index := strings.Split(s, "/"), random.IntN(16)-1
		field, ok := MarksOf(s, '/').Field(s, '/', int64(index))
		if require.Equal(t, index >= 0 && index < len(fields), ok); ok {
			require.Equal(t, fields[index], field)
		}

		from := random.IntN(len(s) + 1)
		part := s[from:min(from+random.IntN(4), len(s))] + []string{"", "", "/", "`"}[random.IntN(4)]
		require.Equal(t, strings.Index(s, part), NewNeedle(part).In(s), "%q in %q", part, s)

		lower, ascii := AppendFlipped([]byte("X"), s, 'A')
		require.Equal(t, !ascii || strings.ToLower(s) != s, MayFlip(s, 'A'))
		if require.Equal(t, len(runes) == len(s), ascii); ascii {
			require.Equal(t, "X"+strings.ToLower(s), string(lower))
			upper, _ := AppendFlipped(nil, s, 'a')
			require.Equal(t, strings.ToUpper(s), string(upper))
		}
	}
}

func TestCountSeesOneWideCharacterAnywhere(t *testing.T) {
	for n := range 100 {
		for at := range n {
			require.Equal(t, n-1, Count(strings.Repeat("a", at)+"\x80"+strings.Repeat("a", n-1-at)))
		}
	}
}

func TestMarkAgreesWithAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []byte("/.\x00\xff\xaf")
	for n := range 100 {
		separator := alphabet[n%len(alphabet)]
		texts, want, got := make([]string, n), make([]int64, n), make([]int64, n)
		for i := range texts {
			text := make([]byte, random.IntN(90))
			for at := range text {
				if text[at] = alphabet[random.IntN(len(alphabet))]; text[at] == separator {
					want[i] |= 1 << at
				}
			}
			texts[i] = string(text)
			ReadAhead(texts, i)
			require.Equal(t, Marks(want[i]), MarksOf(texts[i], separator))
		}
		Mark(got, texts, separator)
		require.Equal(t, want, got)
	}
}

func TestEnclosedFieldsAgreeWithSplit(t *testing.T) {
	random, done := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		texts, marks, fields, n := make([]string, 4), make([]int64, 4), make([]string, 4), random.IntN(12)-1
		for i := range texts {
			for range random.IntN(20) {
				texts[i] += "abcdefghijkl"[random.IntN(13):] + "/"
			}
		}
		Mark(marks, texts, '/')
		for i := range EnclosedFields(fields, texts, marks, int64(n)) {
			require.Equal(t, strings.Split(texts[i], "/")[n], fields[i])
			done++
		}
	}
	require.Greater(t, done, 500)
}
