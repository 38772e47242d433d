package sql_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

// goldenCase is one paragraph of a file in testdata: a script, a line of ----, and its tree or error.
type goldenCase struct{ script, want string }

func goldenFiles(t testing.TB) []string {
	files, err := filepath.Glob("testdata/*.golden")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	return files
}

func goldenCases(t testing.TB, file string) (cases []goldenCase) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		script, want, _ := strings.Cut(paragraph, "\n----\n")
		cases = append(cases, goldenCase{script, want})
	}
	return cases
}

// outcome returns a line for each statement of a script, or its error.
func outcome(script string) (text string, failed bool) {
	parsed, err := sql.Parse(diag.NewScript(script))
	if err != nil {
		return err.Error(), true
	}
	lines := make([]string, len(parsed.Statements))
	for i, statement := range parsed.Statements {
		lines[i] = dump(statement)
	}
	return strings.Join(lines, "\n"), false
}

func TestGolden(t *testing.T) {
	for _, file := range goldenFiles(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var paragraphs []string
			for _, c := range goldenCases(t, file) {
				got, failed := outcome(c.script)
				assert.Equal(t, filepath.Base(file) == "errors.golden", failed, "%s\n%s", c.script, got)
				if paragraphs = append(paragraphs, c.script+"\n----\n"+got); !*update {
					assert.Equal(t, c.want, got, c.script)
				}
			}
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(strings.Join(paragraphs, "\n\n")+"\n"), 0o644))
			}
		})
	}
}
