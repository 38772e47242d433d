package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// page is a Markdown file.
type page struct {
	path   string // from the module's root
	lines  []string
	prose  []string // the lines outside blocks
	blocks []*block
}

// block is fenced text.
type block struct {
	language, file string // the words after the fence
	text           string
	first, end     int // the indexes of its first line and of its closing fence
	// output is the block that shows what this one prints, if any does.
	output *block
}

func (b *block) isOutput() bool { return b.language == "text" || b.language == "json" }

func parsePage(path, text string) *page {
	p := &page{path: path, lines: strings.Split(text, "\n")}
	var open, last *block
	for i, line := range p.lines {
		info, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &block{first: i + 1}
			open.language, open.file, _ = strings.Cut(info, " ")
		case fence && open.isOutput() && open.file == "" && last != nil:
			open.end, last.output, last, open = i, open, nil, nil
		case fence:
			open.end, p.blocks, last, open = i, append(p.blocks, open), open, nil
		case open != nil:
			open.text += line + "\n"
		default:
			if p.prose = append(p.prose, line); strings.HasPrefix(line, "#") {
				last = nil
			}
		}
	}
	return p
}

// withOutputs returns the page's text with the outputs as they now are.
func (p *page) withOutputs() string {
	lines := slices.Clone(p.lines)
	for _, b := range slices.Backward(p.blocks) {
		if out := b.output; out != nil {
			lines = slices.Replace(lines, out.first, out.end, strings.TrimSuffix(out.text, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}

// module holds the files that pages may refer to.
type module struct {
	root  string
	texts map[string]string // of the Go and Markdown files and the Makefile, by their paths from the root
	pages map[string]*page
}

func loadModule(t *testing.T) *module {
	t.Helper()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	m := &module{root, map[string]string{}, map[string]*page{}}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch kind := filepath.Ext(path); {
		case err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case err != nil, kind != ".go" && kind != ".md" && path != "Makefile":
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		if m.texts[path] = strings.ReplaceAll(string(text), "\r\n", "\n"); filepath.Ext(path) == ".md" {
			m.pages[path] = parsePage(path, m.texts[path])
		}
		return err
	}))
	require.Contains(t, m.pages, "README.md")
	return m
}

func (m *module) has(path string) bool {
	_, err := os.Stat(filepath.Join(m.root, path))
	return err == nil
}
