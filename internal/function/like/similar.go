package like

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function/regex"
)

var namedSets = map[string]string{
	"ALPHA": "A-Za-z", "UPPER": "A-Z", "LOWER": "a-z", "DIGIT": "0-9", "ALNUM": "A-Za-z0-9",
	"SPACE": " ", "WHITESPACE": `\s`,
}

// CompileSimilar is [Compile] for SIMILAR TO, which adds | * + ? {m,n} ( ) and [ ] from regular
// expressions. As in Flink, a dot is any character too, and a backslash is only itself.
// The test serves one goroutine.
func CompileSimilar(pattern string, escape rune, stopped func() bool) (Pattern, error) {
	if err := checkWildcards(pattern); err != nil {
		return Pattern{}, err
	}
	var translated strings.Builder
	inSet := false
	for rest := pattern; rest != ""; {
		c, size := utf8.DecodeRuneInString(rest)
		next, nextSize := utf8.DecodeRuneInString(rest[size:])
		out := rest[:size]
		switch {
		case c == escape && (nextSize == 0 || (next != c && !strings.ContainsRune("[]()|^-+*_%?{}", next))):
			return Pattern{}, fmt.Errorf("in the pattern %s, the escape character must come before a special character or itself", diag.Quote(pattern))
		case c == escape:
			out, size = fmt.Sprintf(`\x{%x}`, next), size+nextSize
		case c == '\\' || c == '$' || c == '&':
			out = `\` + out
		case inSet && c == '[':
			name, _, closed := strings.Cut(strings.TrimPrefix(rest, "[:"), ":]")
			if out = namedSets[strings.ToUpper(name)]; out == "" || !closed {
				return Pattern{}, fmt.Errorf("the pattern %s has an unknown character class", diag.Quote(pattern))
			}
			size = len("[:") + len(name) + len(":]")
		case c == '[' || c == ']':
			inSet = c == '['
		case c == '%' && !inSet:
			out = "(?:.*)"
		case c == '_' && !inSet:
			out = "."
		}
		translated.WriteString(out)
		rest = rest[size:]
	}
	// Compiling it bare first keeps a stray parenthesis from pairing with those around it.
	compiled, err := regex.Compile(translated.String(), stopped)
	if err == nil {
		compiled, err = regex.Compile(`(?s)^(?:`+translated.String()+`)$`, stopped)
	}
	if err != nil {
		return Pattern{}, fmt.Errorf("the pattern %s: %w", diag.Quote(pattern), err)
	}
	return Pattern{compiled.Find, compiled.Size()}, nil
}
