package connectortest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func (t *trial) filters() error {
	rows := sample(0, 100)
	source, err := t.scannable(rows)
	if err != nil {
		return err
	}
	filtering, ok := source.(connectors.FilterSource)
	if !ok || source.Mode() != changelog.Append || !source.Bounded() {
		return inapplicable("the source is not a bounded FilterSource of inserts")
	}
	for _, c := range t.filterCases() {
		got, err := t.readRows(filtering.Filter(c.filter), allColumns(), len(rows))
		if err == nil {
			err = compare(where(got, c.holds), where(rows, c.holds))
		}
		if err != nil {
			return during("with the filter "+c.text, err)
		}
	}
	got, err := t.readRows(source, allColumns(), len(rows))
	if err == nil {
		err = compare(got, rows)
	}
	return during("reading the source itself after Filter", err)
}

type filterCase struct {
	text   string
	filter connectors.Filter
	holds  func(changelog.Row) bool
}

func (t *trial) filterCases() []filterCase {
	var cases []filterCase
	for _, pivot := range []struct {
		name   string
		column int
		value  changelog.Row
		order  func(changelog.Row) int
	}{
		{"name", name, changelog.Row{"ann"}, func(row changelog.Row) int { return strings.Compare(row[name].(string), "ann") }},
		{"score", score, changelog.Row{int64(3)}, func(row changelog.Row) int { return cmp.Compare(row[score].(int64), 3) }},
	} {
		add := func(text string, op connectors.FilterOp, holds func(changelog.Row) bool) {
			filter := connectors.Filter{Op: op, Column: pivot.column}
			if op >= connectors.In {
				filter.Values, text = t.batch([]int{pivot.column}, inserts([]changelog.Row{pivot.value})), text+" "+spell(pivot.value)
			}
			cases = append(cases, filterCase{pivot.name + " " + text, filter, holds})
		}
		orders := func(wanted ...int) func(changelog.Row) bool {
			return func(row changelog.Row) bool {
				return row[pivot.column] != nil && slices.Contains(wanted, pivot.order(row))
			}
		}
		add("IS NULL", connectors.IsNull, func(row changelog.Row) bool { return row[pivot.column] == nil })
		add("IS NOT NULL", connectors.IsNotNull, orders(-1, 0, 1))
		add("IN", connectors.In, orders(0))
		add("<>", connectors.NotEqual, orders(-1, 1))
		add("<", connectors.Less, orders(-1))
		add("<=", connectors.LessOrEqual, orders(-1, 0))
		add(">", connectors.Greater, orders(1))
		add(">=", connectors.GreaterOrEqual, orders(0, 1))
	}
	// Each test of the name is paired with the same test of the score.
	for i, half := 0, len(cases)/2; i < half; i++ {
		a, b := cases[i], cases[half+i]
		both := []connectors.Filter{a.filter, b.filter}
		cases = append(cases,
			filterCase{a.text + " AND " + b.text, connectors.Filter{Op: connectors.And, Operands: both}, func(row changelog.Row) bool { return a.holds(row) && b.holds(row) }},
			filterCase{a.text + " OR " + b.text, connectors.Filter{Op: connectors.Or, Operands: both}, func(row changelog.Row) bool { return a.holds(row) || b.holds(row) }})
	}
	return cases
}
