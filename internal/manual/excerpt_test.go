package manual

import (
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// source is Go code that a page may quote, with what it is tested to print.
type source struct {
	words  string
	output string
}

// words reduces code to what an excerpt must repeat. SQL may be quoted from within a string.
func words(code string) string {
	code = strings.NewReplacer("check(err)", " ", "`))", " ", "`)", " ", "`", " ", ";", " ").Replace(code)
	return " " + strings.Join(strings.Fields(code), " ") + " "
}

// sources returns the examples, which are the programs of that folder and each Example that has an output, and the other Go files.
// A main.go prints what the Example beside it does.
func (m *module) sources(t *testing.T) (examples, files []source) {
	t.Helper()
	mainOutputs := map[string]string{}
	for name, text := range m.texts {
		if !strings.HasSuffix(name, "_test.go") || !strings.Contains(text, "\nfunc Example") {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, text, parser.ParseComments)
		require.NoError(t, err)
		for _, example := range doc.Examples(file) {
			if example.Output != "" {
				code := text[positions.Position(example.Code.Pos()).Offset:positions.Position(example.Code.End()).Offset]
				examples = append(examples, source{words(code), example.Output})
				mainOutputs[path.Join(path.Dir(name), "main.go")] = example.Output
			}
		}
	}
	for name, text := range m.texts {
		if isProgram, _ := path.Match("examples/*/main.go", name); isProgram {
			examples = append(examples, source{words(text), mainOutputs[name]})
		} else if path.Ext(name) == ".go" && path.Dir(name) != "internal/manual" {
			files = append(files, source{words: words(text)})
		}
	}
	return examples, files
}

// quoted finds the source of a block, in which a comment of three dots stands for anything that is left out.
func quoted(b *block, sources []source) (source, bool) {
	pieces := strings.Split(strings.ReplaceAll(b.text, "-- ...", "// ..."), "// ...")
	for i, piece := range pieces {
		pieces[i] = strings.TrimSuffix(words(piece), " ")
	}
	for _, s := range sources {
		rest, found := s.words, true
		for i := 0; found && i < len(pieces); i++ {
			_, rest, found = strings.Cut(rest, pieces[i]+" ")
			rest = " " + rest
		}
		if found {
			return s, true
		}
	}
	return source{}, false
}
