package diag

import (
	"sort"
	"strings"
)

// Script is SQL text.
type Script struct {
	Text string
	// Name, if it has one, starts the message of each error in it.
	Name string
	// Origins, in order and from offset 0 on, say where the parts of a script that was put together come from.
	Origins []Origin
}

// NewScript returns the script of a text, without any byte-order mark.
func NewScript(text string) *Script { return &Script{Text: strings.TrimPrefix(text, "\uFEFF")} }

// Origin is where the text from an offset on was written.
type Origin struct {
	Start int
	From  Pos
	// Copied text stands at From letter for letter. Other text was made for what stands there.
	Copied bool
}

// origin returns the place that its author would know.
func (p Pos) origin() Pos {
	origins := p.Script.Origins
	if len(origins) == 0 {
		return p
	}
	origin := origins[sort.Search(len(origins), func(i int) bool { return origins[i].Start > p.Offset })-1]
	if origin.Copied {
		origin.From.Offset += p.Offset - origin.Start
	}
	return origin.From
}
