package saved

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// Match returns nil if each planned operator can take the state of the stored one with its ID, and none is left over.
// Otherwise it returns a [diag.ErrIncompatible] that lists the differences.
// With addAggregates, an operator may have calls that the stored one lacks. They start empty.
func Match(stored, planned []*Shape, addAggregates bool) error {
	var differences []string
	for _, old := range stored {
		if withID(planned, old.ID) == nil {
			differences = append(differences, fmt.Sprintf("the query no longer has the operator %s", old.ID))
		}
	}
	for _, shape := range planned {
		old := withID(stored, shape.ID)
		if old == nil {
			differences = append(differences, fmt.Sprintf("the query has a new operator %s", shape.ID))
			continue
		}
		c := comparison{addAggregates: addAggregates}
		c.shapes(old, shape)
		for _, difference := range c.differences {
			differences = append(differences, "in "+shape.ID+", "+difference)
		}
	}
	if len(differences) == 0 {
		return nil
	}
	return diag.Errorf(diag.ErrIncompatible, "%s", strings.Join(differences, "; "))
}

func withID(shapes []*Shape, id string) *Shape {
	if at := slices.IndexFunc(shapes, func(s *Shape) bool { return s.ID == id }); at >= 0 {
		return shapes[at]
	}
	return nil
}

type comparison struct {
	addAggregates bool
	differences   []string
}

func (c *comparison) note(format string, args ...any) {
	c.differences = append(c.differences, fmt.Sprintf(format, args...))
}

func (c *comparison) same(what, was, is string) {
	orNone := func(text string) string {
		if text == "" {
			return "none"
		}
		return text
	}
	if was != is {
		c.note("the %s was %s and is now %s", what, orNone(was), orNone(is))
	}
}

func (c *comparison) shapes(old, shape *Shape) {
	c.same("kind", old.Kind, shape.Kind)
	c.same("version of the state's format", fmt.Sprint(old.Version), fmt.Sprint(shape.Version))
	c.same("number of inputs", fmt.Sprint(len(old.Inputs)), fmt.Sprint(len(shape.Inputs)))
	if len(c.differences) > 0 {
		return
	}
	for i, input := range shape.Inputs {
		side := ""
		if len(shape.Inputs) == 2 {
			side = [...]string{"left ", "right "}[i]
		}
		c.inputs(side, old.Inputs[i], input)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(old.Traits)), maps.Keys(shape.Traits))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		c.same(name, old.Traits[name], shape.Traits[name])
	}
	c.columns(old.Added, shape.Added)
	c.calls(old.Calls, shape.Calls)
}

func (c *comparison) inputs(side string, old, input Input) {
	modes := map[bool]string{false: "insert-only", true: "updating"}
	c.same(side+"input", strings.Join(old.From, ", "), strings.Join(input.From, ", "))
	c.same(side+"input", modes[old.Updating], modes[input.Updating])
	c.same(side+"key", spell(old.Key), spell(input.Key))
	c.columns(old.Columns, input.Columns)
}

func spell(columns []Column) string {
	if len(columns) == 0 {
		return ""
	}
	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = column.Origin + " " + column.Type
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func (c *comparison) columns(old, columns []Column) {
	for i, at := range locate(old, columns, Column.holdsSame) {
		if at >= 0 {
			continue
		}
		column := columns[i]
		if at = slices.IndexFunc(old, func(o Column) bool { return o.Origin == column.Origin }); at >= 0 {
			c.same("type of the column "+diag.Quote(column.Name), old[at].Type, column.Type)
		} else {
			c.note("the column %s (%s) is needed and was not stored", diag.Quote(column.Name), column.Origin)
		}
	}
}

func (c *comparison) calls(old, calls []Call) {
	for i, at := range locate(old, calls, Call.holdsSame) {
		if at >= 0 {
			continue
		}
		call := calls[i]
		switch at = slices.IndexFunc(old, func(o Call) bool { return o.Origin == call.Origin }); {
		case at >= 0 && old[at].Retracts != call.Retracts:
			c.note("the aggregate %s has changed in whether it must take rows back", call.Origin)
		case at >= 0 && old[at].Layout != call.Layout:
			c.same("accumulator of "+call.Origin, old[at].Layout, call.Layout)
		case at >= 0:
			c.same("type of "+call.Origin, spell(old[at].Args)+" to "+old[at].Type, spell(call.Args)+" to "+call.Type)
		case !c.addAggregates:
			c.note("the aggregate %s is new, and would start empty", call.Origin)
		}
	}
}

func (c Column) holdsSame(other Column) bool { return c.Origin == other.Origin && c.Type == other.Type }

func (c Call) holdsSame(other Call) bool {
	return c.Column.holdsSame(other.Column) && c.Retracts == other.Retracts && c.Layout == other.Layout &&
		slices.EqualFunc(c.Args, other.Args, Column.holdsSame)
}

// locate returns the position in stored of each planned item, or -1. Items that are alike, such as two
// calls of RAND(), pair off in order, and any more of them share the last.
func locate[T any](stored, planned []T, same func(a, b T) bool) []int {
	positions, taken := make([]int, len(planned)), make([]bool, len(stored))
	for i, item := range planned {
		positions[i] = -1
		for at, old := range stored {
			if !same(old, item) {
				continue
			}
			if positions[i] = at; !taken[at] {
				taken[at] = true
				break
			}
		}
	}
	return positions
}
