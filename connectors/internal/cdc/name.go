package cdc

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// Name names a table in a database. Schema is empty where databases have none.
type Name struct{ Database, Schema, Table string }

// namespace returns the name of what directly holds the table.
func (n Name) namespace() string { return cmp.Or(n.Schema, n.Database) }

// String spells the name for a message.
func (n Name) String() string { return diag.Quote(n.namespace() + "." + n.Table) }

// Pattern matches a name that equals its text, or that its text matches in full as a regular expression.
type Pattern struct {
	text          string
	exact, folded *regexp.Regexp
}

// NewPattern compiles a pattern.
func NewPattern(text string) Pattern {
	expression := regexp.QuoteMeta(text)
	if _, err := regexp.Compile(text); err == nil && !strings.Contains(text, `\Q`) {
		expression += "|(?:" + text + ")"
	}
	exact, err := regexp.Compile("^(?:" + expression + ")$")
	if err != nil { // it is not UTF-8, as every name is
		return Pattern{text: text}
	}
	folded, _ := regexp.Compile("(?i)" + exact.String())
	return Pattern{text, exact, folded}
}

// Matches reports whether the pattern matches a name.
func (p Pattern) Matches(name string) bool { return p.exact != nil && p.exact.MatchString(name) }

// MatchesFold is Matches in any letter case.
func (p Pattern) MatchesFold(name string) bool { return p.folded != nil && p.folded.MatchString(name) }
