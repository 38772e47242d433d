package shape

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/format/display"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/types"
)

// origins spells columns by how they are computed from those of tables, which no alias or reordering changes.
// The spelling is part of the checkpoint format, and so is kept apart from that of EXPLAIN.
type origins map[expr.ColumnID]string

// longestOrigin keeps the text from doubling with each projection that reads a column twice.
const longestOrigin = 240

func (o origins) define(column *expr.Column, origin string) {
	if column == nil {
		return
	}
	if len(origin) > longestOrigin {
		sum := sha256.Sum256([]byte(origin))
		origin = fmt.Sprintf("%s...%x", strings.ToValidUTF8(origin[:longestOrigin/2], ""), sum[:16])
	}
	o[column.ID] = origin
}

func (o origins) spell(e expr.Expr) string {
	var text strings.Builder
	o.write(&text, e)
	return text.String()
}

func (o origins) write(text *strings.Builder, e expr.Expr) {
	switch e := e.(type) {
	case *expr.Column:
		origin, ok := o[e.ID]
		if !ok {
			origin = e.Name
		}
		text.WriteString(origin)
	case expr.Keyword:
		text.WriteString(string(e))
	case *expr.Literal:
		text.WriteString(spellLiteral(e))
	case *expr.Call:
		o.writeCall(text, e)
	}
}

func (o origins) writeCall(text *strings.Builder, call *expr.Call) {
	name, args := call.Func.Name, call.Args
	opening, separator, closing := name+"(", ", ", ")"
	switch {
	case name == "CAST" || name == "TRY_CAST":
		args, closing = args[:1], " AS "+call.DataType.String()+")"
	case len(args) == 2 && !unicode.IsLetter(rune(name[0])):
		opening, separator = "(", " "+name+" "
	}
	text.WriteString(opening)
	for i, arg := range args {
		if i > 0 {
			text.WriteString(separator)
		}
		o.write(text, arg)
	}
	text.WriteString(closing)
}

func spellLiteral(l *expr.Literal) string {
	if l.Value.IsNull() {
		return "NULL"
	}
	// The text goes into JSON, which would change bytes that are not UTF-8.
	text := string(display.Append(nil, l.Value, l.DataType))
	if types.IsText(l.DataType) || types.IsNested(l.DataType) {
		return fmt.Sprintf("%+q", text)
	}
	return text
}

func (o origins) list(exprs []expr.Expr) string { return joined(exprs, o.spell) }

func joined[T any](items []T, spell func(T) string) string {
	return strings.Join(mapped(items, spell), ", ")
}

func mapped[T, U any](items []T, change func(T) U) (changed []U) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}

func (o origins) value(e expr.Expr) saved.Column {
	column := saved.Column{Type: e.Type().String(), Origin: o.spell(e)}
	if named, ok := e.(*expr.Column); ok {
		column.Name = named.Name
	}
	return column
}

func (o origins) columns(columns []*expr.Column) []saved.Column {
	return mapped(plan.AsExprs(columns), o.value)
}

func (o origins) call(call plan.AggregateCall) string {
	args := o.list(call.Args)
	if call.Distinct {
		args = "DISTINCT " + args
	}
	if call.Filter != nil {
		return call.Name + "(" + args + ") FILTER " + o.spell(call.Filter)
	}
	return call.Name + "(" + args + ")"
}

// defineOutputs adds the columns that a node makes. Those of a kind of node that it does not know go by their names.
func (o origins) defineOutputs(node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		for i, position := range n.Positions {
			o.define(n.Output[i], n.Source.Name+"."+n.Source.Fields[position].Name)
		}
	case *plan.Calc:
		o.defineAll(n.Output, n.Exprs)
	case *plan.Remember:
		o.defineAll(n.Added, n.Exprs)
	case *plan.Lookup:
		o.defineOutputs(n.Scan)
		o.defineAll(n.Computed, n.Exprs)
	case *plan.Expand:
		for i, column := range n.Added {
			o.define(column, "VARIANTS("+joined(n.Variants, func(row []expr.Expr) string { return o.spell(row[i]) })+")")
		}
	case *plan.Unnest:
		for i, column := range n.Added {
			o.define(column, fmt.Sprintf("UNNEST(%s)[%d]", o.list(n.Collections), i+1))
		}
		o.define(n.Ordinality, "ORDINALITY("+o.list(n.Collections)+")")
	case *plan.Aggregate:
		o.defineCalls(n.Calls, "")
	case *plan.WindowAggregate:
		o.defineCalls(n.Calls, "")
	case *plan.Over:
		o.defineCalls(n.Calls, " OVER ("+o.over(n)+")")
	case *plan.Rank:
		o.define(n.Number, n.Function+"() OVER ("+o.ordering(n.PartitionBy, n.OrderBy)+")")
	case *plan.Join:
		o.define(n.Mark, "MATCHED("+o.list(plan.AsExprs(n.KeyColumns(1)))+")")
	case *plan.Match:
		o.defineMatch(n)
	}
	if window := plan.WindowOf(node); window != nil {
		for i, column := range window.Bounds() {
			o.define(column, o.window(window)+[...]string{".start", ".end", ".time"}[i])
		}
	}
}

func (o origins) defineAll(columns []*expr.Column, exprs []expr.Expr) {
	for i, origin := range mapped(exprs, o.spell) {
		o.define(columns[i], origin)
	}
}

func (o origins) defineCalls(calls []plan.AggregateCall, suffix string) {
	for _, call := range calls {
		o.define(call.Output, o.call(call)+suffix)
	}
}

func (o origins) defineMatch(n *plan.Match) {
	for _, term := range n.Pattern {
		o.defineReads(term.Reads)
	}
	o.defineReads(n.Reads)
	for _, column := range n.Times {
		o.define(column, "MATCH_ROWTIME()")
	}
}

func (o origins) defineReads(reads plan.MatchReads) {
	for _, pick := range reads.Picks {
		end := "LAST"
		if pick.First {
			end = "FIRST"
		}
		o.define(pick.Output, fmt.Sprintf("%s(%s, %d) OF %d", end, o.spell(pick.Column), pick.Offset, pick.Variable))
	}
	for _, tally := range reads.Tallies {
		o.defineCalls(tally.Calls, fmt.Sprintf(" OF %d", tally.Variable))
	}
}

func (o origins) order(orders []plan.Order) string {
	return joined(orders, func(order plan.Order) string {
		direction, nulls := " ASC", " NULLS LAST"
		if order.Descending {
			direction = " DESC"
		}
		if order.NullsFirst {
			nulls = " NULLS FIRST"
		}
		return o.spell(order.Column) + direction + nulls
	})
}

func (o origins) ordering(partitionBy []*expr.Column, orders []plan.Order) string {
	return "PARTITION BY " + o.list(plan.AsExprs(partitionBy)) + " ORDER BY " + o.order(orders)
}

func (o origins) over(n *plan.Over) string {
	return o.ordering(n.PartitionBy, n.OrderBy) + " " + frame(n.Frame)
}

func frame(f plan.Frame) string {
	unit := "RANGE"
	if f.Rows {
		unit = "ROWS"
	}
	return unit + " " + bound(f.Start) + " TO " + bound(f.End)
}

func bound(n int64) string {
	if n == plan.UnboundedPreceding || n == plan.UnboundedFollowing {
		return "UNBOUNDED"
	}
	return fmt.Sprint(n)
}

// window spells the kind, the time column, and the size, step and offset.
func (o origins) window(w *plan.Window) string {
	kind := [...]string{plan.Tumble: "TUMBLE", plan.Hop: "HOP", plan.Cumulate: "CUMULATE", plan.Session: "SESSION"}[w.Kind]
	return fmt.Sprintf("%s(%s, size %s, step %s, offset %s)", kind, o.spell(w.Time), length(w.Size), length(w.Step), length(w.Offset))
}

func length(micros int64) string {
	if micros%1000 == 0 {
		return fmt.Sprintf("%d ms", micros/1000)
	}
	return fmt.Sprintf("%d us", micros)
}
