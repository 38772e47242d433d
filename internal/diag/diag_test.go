package diag_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
)

func at(script, text string) diag.Pos {
	return diag.Pos{Script: &diag.Script{Text: script}, Offset: strings.Index(script, text)}
}

func TestErrorShowsTheLineWithACaret(t *testing.T) {
	err := at("SELECT\r\n\tgröße,\x1b oops\r\nFROM t", "oops").Errorf("no %s", "good")
	require.EqualError(t, err, "line 2, column 10: no good\n\tgröße,  oops\n\t        ^")

	long := strings.Repeat("x", 500)
	err = at(long+"!"+long, "!").SyntaxErrorf("bad")
	require.EqualError(t, err, "line 1, column 501: bad\n..."+long[:80]+"!"+long[:79]+"...\n"+strings.Repeat(" ", 83)+"^")
}

func TestErrorsMatchTheirClassAndCause(t *testing.T) {
	err := at("a b", "b").SyntaxErrorf("cut short: %w", io.EOF)
	require.ErrorIs(t, err, diag.ErrSyntax)
	require.ErrorIs(t, err, io.EOF)
	require.NotErrorIs(t, err, diag.ErrInvalid)
}

func TestWrapKeepsTheFirstPlace(t *testing.T) {
	inner := at("a b", "b").Errorf("bad")
	assert.Same(t, inner, at("a b", "a").Wrap(inner))
	assert.Same(t, io.EOF, diag.Pos{}.Wrap(io.EOF))
	assert.NoError(t, at("a", "a").Wrap(nil))
}

func TestQuoteCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, `"a\n"`, diag.Quote("a\n"))
	assert.Equal(t, `"a`+strings.Repeat("ä", 49)+`"...`, diag.Quote("a"+strings.Repeat("ä", 60)))
}

func TestSuggest(t *testing.T) {
	candidates := []string{"name", "amount", "qty", "b", "game"}
	for typed, want := range map[string]string{"amout": "amount", "aomunt": "amount", "QTY": "qty", "fame": "game"} {
		assert.Equal(t, `; did you mean "`+want+`"?`, diag.Suggest(typed, candidates))
	}
	for _, typed := range []string{"", "a", "colour", "qty", strings.Repeat("name", 100)} {
		assert.Empty(t, diag.Suggest(typed, candidates), typed)
	}
}
