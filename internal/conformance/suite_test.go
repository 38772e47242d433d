package conformance

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/nexmark"
)

// testCase is a script and what its last statement must give.
type testCase struct {
	name, check string
	words       []string // that an error must name
	script      string
	answer      []string
}

// suite is one case file.
type suite struct {
	files map[string]string // contents, by name
	links map[string]string // paths of files that are only read, by name
	cases []testCase
	heavy bool // whether it reads Nexmark events
}

func loadSuite(t testing.TB, path string) suite {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	s := suite{files: map[string]string{}, links: map[string]string{}}
	setup := ""
	for _, block := range strings.Split("\n"+string(text), "\n=== ")[1:] {
		block, answer, _ := strings.Cut(block, "\n----\n")
		title, body, _ := strings.Cut(block, "\n")
		if body = strings.TrimRight(body, "\n"); body != "" {
			body += "\n"
		}
		switch head := strings.Fields(title); head[0] {
		case "file":
			s.files[head[1]] = body
		case "data":
			s.links[head[1]] = filepath.Join(filepath.Dir(path), "..", "data", head[1])
		case "nexmark":
			s.generate(t, head[1])
		case "setup":
			setup += body
		case "case":
			require.GreaterOrEqual(t, len(head), 3, "=== %s: a case needs a name and a check", title)
			require.NotEmpty(t, answer, "=== %s: nothing is recorded", title)
			s.cases = append(s.cases, testCase{head[1], head[2], head[3:], setup + body, lines(answer)})
		default:
			require.Fail(t, "unknown block", "=== %s", title)
		}
	}
	require.NotEmpty(t, s.cases)
	return s
}

func lines(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }

func (s *suite) generate(t testing.TB, count string) {
	t.Helper()
	events, err := strconv.Atoi(count)
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, nexmark.Write(folder, events))
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, file := range files {
		s.links[file.Name()] = filepath.Join(folder, file.Name())
	}
	s.heavy = true
}

// enter lays the suite's files in a new folder, and makes that the working one.
func (s *suite) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range s.files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	for name, path := range s.links {
		require.NoError(t, os.Symlink(path, name))
	}
}
