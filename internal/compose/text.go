// Package compose puts statements together from pieces of SQL, names and values.
// A name is always quoted and a value is always a parameter, so neither can be read as SQL.
// Each piece remembers where it was written, and that is where its errors are shown.
package compose

import (
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/sql"
)

// maxBytes is the parser's limit. A text that uses another twice doubles, so it is checked while composing.
const maxBytes = 16 << 20

// Text is immutable SQL with the values of its parameters, or else the first error in making it.
// The zero Text is empty.
type Text struct {
	// A Text is either a leaf, which has sql, or a sequence of parts, which others may share.
	sql    string
	from   diag.Pos
	copied bool
	value  *expr.Literal
	parts  []Text

	size int
	err  error
}

// Failed returns a text that makes every text that holds it fail.
func Failed(err error) Text { return Text{err: err} }

// Err returns what kept the text from being made.
func (t Text) Err() error { return t.err }

// Empty reports whether the text has neither SQL nor an error.
func (t Text) Empty() bool { return t.size == 0 && t.err == nil }

func made(at diag.Pos, sql string) Text { return Text{sql: sql, from: at, size: len(sql)} }

func sequence(at diag.Pos, parts []Text) Text {
	size := 0
	for _, part := range parts {
		if part.err != nil {
			return part
		}
		size += part.size
	}
	if size > maxBytes {
		return Failed(at.Wrap(diag.Errorf(diag.ErrLimit, "written out, the statement has more than %d MiB", maxBytes>>20)))
	}
	return Text{parts: parts, size: size}
}

// Format returns fixed SQL with a text in place of each %s.
func Format(at diag.Pos, format string, texts ...Text) Text {
	parts := make([]Text, 0, 2*len(texts)+1)
	for _, text := range texts {
		var before string
		before, format, _ = strings.Cut(format, "%s")
		parts = append(parts, made(at, before), text)
	}
	return sequence(at, append(parts, made(at, format)))
}

// Names returns quoted names with a separator between them.
func Names(at diag.Pos, separator string, names ...string) Text {
	quoted := make([]string, len(names))
	for i, name := range names {
		if name == "" {
			return Failed(at.Errorf("a name cannot be empty"))
		}
		quoted[i] = quote.Name(name)
	}
	return made(at, strings.Join(quoted, separator))
}

// Value returns a parameter that has a Go value, as it is now.
func Value(at diag.Pos, value any) Text {
	converted, t, err := govalue.Infer(value)
	if err != nil {
		return Failed(at.Wrap(fmt.Errorf("the value of this parameter: %w", err)))
	}
	text := made(at, "?")
	text.value = &expr.Literal{Value: converted, DataType: t, InUTC: t.ID == changelog.TypeTimestamp}
	return text
}

// Fill returns a script with what convert makes of each argument in the place of its ?.
// Comments at the end are left off, since one could swallow what follows.
func Fill[A any](script *diag.Script, args []A, convert func(A, diag.Pos) Text) Text {
	offsets, end, err := sql.Placeholders(script)
	if err != nil {
		return Failed(err)
	}
	at := diag.Pos{Script: script}
	if len(offsets) != len(args) {
		if len(offsets) > len(args) {
			at.Offset = offsets[len(args)]
		}
		return Failed(at.Errorf("the SQL has %d parameters, but %d values were given", len(offsets), len(args)))
	}
	parts := make([]Text, 0, 2*len(args)+1)
	copyUpTo := func(stop int) {
		part := made(at, script.Text[at.Offset:stop])
		part.copied = true
		parts, at.Offset = append(parts, part), stop
	}
	for i, offset := range offsets {
		copyUpTo(offset)
		parts = append(parts, convert(args[i], at))
		at.Offset++
	}
	copyUpTo(end)
	return sequence(at, parts)
}

// eachLeaf visits the leaves that have SQL, in order.
func (t Text) eachLeaf(visit func(Text)) {
	if t.sql != "" {
		visit(t)
	}
	for _, part := range t.parts {
		part.eachLeaf(visit)
	}
}

// Values returns the value of each parameter, in order.
func (t Text) Values() (values []*expr.Literal) {
	t.eachLeaf(func(leaf Text) {
		if leaf.value != nil {
			values = append(values, leaf.value)
		}
	})
	return values
}

// Script writes the text out.
func (t Text) Script() *diag.Script {
	script, written := &diag.Script{}, make([]byte, 0, t.size)
	t.eachLeaf(func(leaf Text) {
		// Two quoted names that touched would be read as one.
		if leaf.sql[0] == '`' && len(written) > 0 && written[len(written)-1] == '`' {
			written = append(written, ' ')
		}
		script.Origins = append(script.Origins, diag.Origin{Start: len(written), From: leaf.from, Copied: leaf.copied})
		written = append(written, leaf.sql...)
	})
	script.Text = string(written)
	return script
}

// Parse reads the text as statements.
func (t Text) Parse() (*ast.Script, error) {
	if t.err != nil {
		return nil, t.err
	}
	return sql.Parse(t.Script())
}
