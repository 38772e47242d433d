package plan

import (
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Wanted is a condition on a source's rows that is simple enough for its connector. Nil holds for every row.
type Wanted struct {
	// Op is AND, OR, IS NULL, IS NOT NULL, IN, <>, <, <=, > or >=.
	Op       string
	Operands []*Wanted
	// Position is in the source's Fields. Values have that field's type, and are not NULL.
	Position int
	Values   []vec.Value
}

// WantAll returns the condition that all the terms hold.
func WantAll(terms ...*Wanted) *Wanted { return connectWanted("AND", terms) }

// WantAny returns a condition that holds where one of the terms does.
func WantAny(terms ...*Wanted) *Wanted { return connectWanted("OR", terms) }

func connectWanted(op string, terms []*Wanted) *Wanted {
	var operands []*Wanted
	for _, term := range terms {
		switch {
		case term == nil && op == "OR":
			return nil
		case term == nil:
		case term.Op == op:
			operands = append(operands, term.Operands...)
		default:
			operands = append(operands, term)
		}
	}
	switch len(operands) {
	case 0:
		return nil
	case 1:
		return operands[0]
	}
	return &Wanted{Op: op, Operands: operands}
}

func (d *Description) wanted(w *Wanted, fields []changelog.Field) string {
	if w.Operands != nil {
		return "(" + strings.Join(mapped(w.Operands, func(operand *Wanted) string { return d.wanted(operand, fields) }), " "+w.Op+" ") + ")"
	}
	field := fields[w.Position]
	values := strings.Join(mapped(w.Values, func(v vec.Value) string { return d.literal(&expr.Literal{Value: v, DataType: field.Type}) }), ", ")
	if w.Op == "IN" {
		values = "(" + values + ")"
	}
	return strings.TrimSpace(field.Name + " " + w.Op + " " + values)
}
