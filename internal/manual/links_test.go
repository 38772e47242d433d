package manual

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names the page's headings as GitHub does.
func (p *page) anchors() (anchors []string) {
	for _, line := range p.prose {
		if title := strings.TrimLeft(line, "#"); title != line {
			title = notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), "")
			anchors = append(anchors, strings.ReplaceAll(title, " ", "-"))
		}
	}
	return anchors
}

// target is a file of the module, and perhaps a heading in it.
type target struct{ path, anchor string }

func (p *page) targets() (targets []target) {
	for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(strings.Join(p.prose, "\n"), "code"), -1) {
		if file, anchor, _ := strings.Cut(match[1], "#"); !strings.Contains(file, "://") {
			targets = append(targets, target{path.Join(path.Dir(p.path), cmp.Or(file, path.Base(p.path))), anchor})
		}
	}
	return targets
}

func (m *module) brokenLinks(p *page) []target {
	return slices.DeleteFunc(p.targets(), func(to target) bool {
		if page := m.pages[to.path]; page != nil && to.anchor != "" {
			return slices.Contains(page.anchors(), to.anchor)
		}
		return to.anchor == "" && m.has(to.path)
	})
}

func TestLinks(t *testing.T) {
	m := loadModule(t)
	listed := m.pages["README.md"].targets()
	for name, p := range m.pages {
		assert.Empty(t, m.brokenLinks(p), "broken links in %s", name)
		if path.Dir(name) == "docs" {
			assert.True(t, slices.Contains(listed, target{path: name}), "the README does not list %s", name)
		}
	}

	faulty := parsePage("docs/new.md", "[a](sql.md#types), [b](gone.md), [`c`](sql.md#gone), `[d](e)`")
	assert.Equal(t, []target{{"docs/gone.md", ""}, {"docs/sql.md", "gone"}}, m.brokenLinks(faulty))
}
