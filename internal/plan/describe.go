package plan

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/format/display"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/internal/types"
)

// Description is a node in words, for EXPLAIN and for recognising equal nodes.
type Description struct {
	// Name spells a column.
	Name func(*expr.Column) string
	// Typed adds the type to every constant and call, so that different expressions never read alike.
	Typed bool

	Title      string
	Attributes []string
}

func forPeople() *Description {
	return &Description{Name: func(c *expr.Column) string { return c.Name }}
}

// Describe returns a node's description for people to read.
func Describe(n Node) *Description {
	d := forPeople()
	n.Describe(d)
	return d
}

// Spell lists expressions for people to read.
func Spell(exprs ...expr.Expr) string { return strings.Join(mapped(exprs, forPeople().Expr), ", ") }

func (d *Description) String() string { return d.Title + "(" + strings.Join(d.Attributes, ", ") + ")" }

// Add records an attribute, unless it has no values.
func (d *Description) Add(name string, values ...string) {
	if len(values) > 0 {
		d.Attributes = append(d.Attributes, name+"=["+strings.Join(values, ", ")+"]")
	}
}

// addColumns records an attribute that lists columns, skipping any that is nil.
func (d *Description) addColumns(name string, columns ...*expr.Column) {
	var names []string
	for _, column := range columns {
		if column != nil {
			names = append(names, d.Name(column))
		}
	}
	d.Add(name, names...)
}

func (d *Description) addCondition(condition expr.Expr) {
	if !expr.IsBool(condition, true) {
		d.Add("where", d.Expr(condition))
	}
}

func (d *Description) addDuration(name string, micros int64) {
	if micros != 0 {
		d.Add(name, (time.Duration(micros) * time.Microsecond).String())
	}
}

// definition spells what an output column holds.
func (d *Description) definition(text string, output *expr.Column) string {
	if name := d.Name(output); name != text {
		return text + " AS " + name
	}
	return text
}

// Expr spells an expression much as SQL does.
func (d *Description) Expr(e expr.Expr) string {
	var text strings.Builder
	d.write(&text, e)
	return text.String()
}

func (d *Description) write(text *strings.Builder, e expr.Expr) {
	switch e := e.(type) {
	case *expr.Column:
		text.WriteString(d.Name(e))
		return
	case expr.Keyword:
		text.WriteString(string(e))
		return
	case *expr.Literal:
		text.WriteString(d.literal(e))
	case *expr.Call:
		d.writeCall(text, e)
	}
	if d.Typed {
		text.WriteString(":" + e.Type().String())
	}
}

func (d *Description) literal(l *expr.Literal) string {
	switch {
	case l.Value.IsNull():
		return "NULL"
	case d.Typed:
		return fmt.Sprintf("%#v", l.Value)
	}
	text := string(display.Append(nil, l.Value, l.DataType))
	if types.IsText(l.DataType) {
		return quote.Text(text)
	}
	return text
}

func (d *Description) writeCall(text *strings.Builder, c *expr.Call) {
	name, args := c.Func.Name, c.Args
	opening, separator, closing := name+"(", ", ", ")"
	switch {
	case name == "CAST" || name == "TRY_CAST":
		args, closing = args[:1], " AS "+c.DataType.String()+")"
	case name == "AND" || name == "OR" || len(args) == 2 && !unicode.IsLetter(rune(name[0])):
		opening, separator = "(", " "+name+" "
	}
	text.WriteString(opening)
	for i, arg := range args {
		if i > 0 {
			text.WriteString(separator)
		}
		d.write(text, arg)
	}
	text.WriteString(closing)
}
