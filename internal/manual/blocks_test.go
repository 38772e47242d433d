package manual

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the outputs that the pages show")

// notCode lists the languages of blocks that freshet has no way to run: drawings, grammars and other servers' SQL.
var notCode = []string{"diagram", "mermaid", "ebnf", "mysql", "pgsql"}

type checker struct {
	*module
	examples, all []source
	update        bool
}

func newChecker(t *testing.T) *checker {
	t.Helper()
	m := loadModule(t)
	examples, files := m.sources(t)
	return &checker{module: m, examples: examples, all: slices.Concat(examples, files)}
}

// checkPage returns the faults of a page's blocks. It runs them in an empty folder.
func (c *checker) checkPage(t *testing.T, p *page) error {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("FLINK_HOME", "") // or the check for Flink would go by that installation
	var faults []error
	session := newSession()
	for _, b := range p.blocks {
		if b.file != "" {
			require.NoError(t, os.WriteFile(b.file, []byte(b.text), 0o600))
		}
		printed, err := c.checkBlock(b, session)
		switch {
		case err != nil, b.output == nil, unpadded(printed) == unpadded(b.output.text):
		case c.update:
			b.output.text = printed
		default:
			err = fmt.Errorf("it prints\n%s\nbut the page shows\n%s", printed, b.output.text)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", p.path, b.first, err))
		}
	}
	return errors.Join(faults...)
}

// checkBlock returns what a block prints, if the page shows that.
func (c *checker) checkBlock(b *block, session *session) (printed string, err error) {
	switch b.language {
	case "go":
		if s, found := quoted(b, c.all); found {
			return s.output, nil
		}
		return "", errors.New("it is no excerpt of the module's code; quote an Example")
	case "sql":
		if s, found := quoted(b, c.examples); found {
			return s.output, nil
		}
		if b.output == nil {
			return "", session.plan(b.text)
		}
		return session.run(b.text, strings.Replace(b.output.language, "text", "table", 1)), nil
	case "sh":
		if err := c.checkCommands(b.text); err != nil || b.output == nil {
			return "", err
		}
		return runCommands(b.text)
	}
	if b.output != nil || b.file == "" && !slices.Contains(notCode, b.language) {
		return "", fmt.Errorf("nothing checks this %q block, or the output after it", b.language)
	}
	return "", nil
}

var (
	tableLine = regexp.MustCompile(`(?m)^(\||\+--).*`)
	padding   = regexp.MustCompile(`( )+|(-)+`)
)

// unpadded drops the padding of tables, which depends on how many rows had come when they were drawn.
func unpadded(output string) string {
	return strings.TrimSpace(tableLine.ReplaceAllStringFunc(output, func(line string) string {
		return padding.ReplaceAllString(line, "$1$2")
	}))
}

func TestBlocks(t *testing.T) {
	c := newChecker(t)
	c.update = *update
	for name, p := range c.pages {
		t.Run(name, func(t *testing.T) {
			err := c.checkPage(t, p)
			if text := p.withOutputs(); c.update && text != c.texts[name] {
				require.NoError(t, os.WriteFile(filepath.Join(c.root, name), []byte(text), 0o644))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFaultyBlocksAreFound(t *testing.T) {
	c := newChecker(t)
	for text, fault := range map[string]string{
		"```\nSELECT 1\n```":                  "nothing checks",
		"```text\n1 row\n```":                 "nothing checks",
		"```go\nengine.Reopen()\n```":         "no excerpt",
		"```go\n}\n// ...\npackage main\n```": "no excerpt",
		"```go\nfmt.Println(view.Get(\"bob\"))\n```\n```text\n{bob}\n```": "but the page shows",
		"```sql\nSELECT * FROM nowhere\n```":                              "nowhere",
		"```sql\nSELECT 1 + 1\n```\n```text\n3\n```":                      "but the page shows",
		"```sql\nCREATE TABLE t (n INT) WITH ('connector' = 'jdbc')\n```": "url",
		"```sh\ngo run ./examples/gone\n```":                              "go has no",
		"```sh\nmake coffee\n```":                                         "make has no",
		"```sh\nfreshet run --quickly a.sql\n```":                         "freshet has no",
	} {
		assert.ErrorContains(t, c.checkPage(t, parsePage("new.md", text)), fault, text)
	}
}
