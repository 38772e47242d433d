package check

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

const orBatch = ", or SET 'execution.runtime-mode' = 'batch' if the input is bounded"

// checkPlan finds what shows only once types and time attributes are known.
func (c *checker) checkPlan(graph plan.Graph) {
	for _, step := range graph {
		for _, e := range plan.Exprs(step.Node) {
			expr.Any(e, func(e expr.Expr) bool {
				if call, ok := e.(*expr.Call); ok {
					c.checkTypedCall(call)
				}
				return false
			})
		}
		switch n := step.Node.(type) {
		case *plan.Aggregate:
			c.checkAggregates(n.Calls)
		case *plan.WindowAggregate:
			c.checkAggregates(n.Calls)
		case *plan.Over:
			c.checkAggregates(n.Calls)
		}
		if window := plan.WindowOf(step.Node); window != nil {
			c.checkWindow(window)
		}
		if !c.batch() {
			c.checkStreaming(step.Node, graph)
		}
	}
	if !c.batch() {
		c.checkSharedWindows(graph)
	}
}

// checkSharedWindows finds a SELECT whose aggregates go over different windows. Other calls have no frame to compare.
func (c *checker) checkSharedWindows(graph plan.Graph) {
	firsts := map[*ast.Select]*plan.Over{}
	sameName := func(a, b *expr.Column) bool { return a.Name == b.Name }
	for _, step := range graph {
		over, ok := step.Node.(*plan.Over)
		if !ok {
			continue
		}
		for _, call := range over.Calls {
			switch s := c.selects[call.Pos]; {
			case s == nil || call.Name == "LAG" || plan.IsRanking(call.Name):
			case firsts[s] == nil:
				firsts[s] = over
			case firsts[s].Frame != over.Frame || !slices.EqualFunc(firsts[s].PartitionBy, over.PartitionBy, sameName):
				c.block(call.Pos, "on a stream, Flink needs the aggregates of one SELECT to have the same window", "give each window a subquery of its own"+orBatch)
			}
		}
	}
}

func (c *checker) checkStreaming(node plan.Node, graph plan.Graph) {
	switch n := node.(type) {
	case *plan.Rank:
		c.checkRank(n)
	case *plan.Sort:
		if n.Places.From > 1 && n.Places.To == plan.NoLimit {
			c.endlessOffset()
		}
	case *plan.Over:
		if lower, upper := placeBounds(n, graph); lower && !upper {
			c.block(n.Pos, "Flink needs a last place for a Top-N on a stream", "add an upper bound"+orBatch)
		} else if !upper {
			c.checkOver(n)
		}
	case *plan.WindowAggregate:
		if w := n.Window; w.Kind == plan.Hop && w.Size%w.Step != 0 && c.descriptors[w.Pos] {
			c.block(w.Pos, "Flink aggregates a HOP only if its size is a multiple of its slide", "change one of them, or use the form GROUP BY HOP(...)")
		}
	case *plan.Join:
		if n.Temporal != nil && n.Temporal.Version == nil {
			c.block(n.Pos, "Flink joins in processing time only to a table that it can look rows up in, such as one of jdbc", "join as of an event time, or use a regular join")
		}
	case *plan.Expiring:
		c.block(c.statement.Position(), "Flink judges each row once by a view's filter on the clock, and does not delete it when its time is up", "use a window, or move the filter out of the view to get Flink's answer here too")
	}
}

func (c *checker) endlessOffset() {
	c.block(c.statement.Position(), "Flink needs a LIMIT with an OFFSET on a stream", "add one"+orBatch)
}

func (c *checker) checkRank(rank *plan.Rank) {
	switch at := c.calls[rank.Function]; {
	case rank.Function != plan.RowNumber:
		c.block(at, "Flink has no Top-N by "+rank.Function+" on a stream", "use ROW_NUMBER, which breaks ties"+orBatch)
	case rank.Places.To == plan.NoLimit:
		c.endlessOffset()
	case len(rank.OrderBy) > 1 && rank.Closing == nil && rank.Places.To == 1 && len(rank.PartitionBy) > 0:
		c.warn(at, "Flink 2.2.0 can keep the wrong row in a Top-1 with several ORDER BY keys", "order by one key, such as an expression that combines them")
	}
}

// placeBounds reports how a ROW_NUMBER is filtered. Flink makes a Top-N of that even if a bound is a column, where freshet keeps the OVER.
func placeBounds(over *plan.Over, graph plan.Graph) (lower, upper bool) {
	for _, step := range graph {
		calc, ok := step.Node.(*plan.Calc)
		if !ok || len(over.Calls) != 1 || over.Calls[0].Name != plan.RowNumber {
			continue
		}
		for _, term := range expr.Conjuncts(calc.Condition) {
			if call, ok := term.(*expr.Call); ok {
				side := slices.IndexFunc(call.Args, func(arg expr.Expr) bool { return expr.ColumnsOf(arg).Has(over.Calls[0].Output) })
				from := side >= 0 && side < 2 && strings.TrimSuffix(call.Func.Name, "=") == [...]string{">", "<"}[side]
				lower, upper = lower || from, upper || side >= 0 && !from
			}
		}
	}
	return lower, upper
}

func (c *checker) checkOver(over *plan.Over) {
	switch {
	case slices.ContainsFunc(over.Calls, func(call plan.AggregateCall) bool { return call.Name == "LEAD" }):
		c.block(over.Pos, "Flink has no LEAD on a stream", "use LAG from the later row"+orBatch)
	case len(over.OrderBy) != 1 || over.OrderBy[0].Descending:
		c.block(over.Pos, "Flink needs one ascending ORDER BY key in an OVER on a stream", "order by a time attribute"+orBatch)
	case over.Frame.End != 0:
		c.block(over.Pos, "Flink needs an OVER on a stream to end at the current row", "end the frame at CURRENT ROW"+orBatch)
	case over.Time == plan.NoTime && over.Frame.Start != plan.UnboundedPreceding:
		c.block(over.Pos, "Flink needs a time attribute of an insert-only input for an OVER with a frame start", "order by one"+orBatch)
	}
	for _, call := range over.Calls {
		if call.Name == plan.RankFunc {
			c.warn(call.Pos, "on a stream, Flink's RANK does not give peers the first of their places", "use ROW_NUMBER or DENSE_RANK if times can be equal")
		}
	}
}

func (c *checker) checkWindow(w *plan.Window) {
	if w.Kind == plan.Tumble && max(w.Offset, -w.Offset) >= w.Size && c.descriptors[w.Pos] {
		c.block(w.Pos, "Flink needs the offset of a TUMBLE to be less than its size", "take whole sizes off the offset, which leaves the windows as they are")
	}
	if w.Processing {
		c.warn(w.Pos, "Flink does not close windows in processing time when the input ends", "use event time if the input is bounded")
	}
}

func (c *checker) checkAggregates(calls []plan.AggregateCall) {
	for _, call := range calls {
		if (call.Name == "MIN" || call.Name == "MAX") && types.IsNested(call.Output.DataType) {
			c.block(call.Pos, "Flink has no "+call.Name+" of arrays or rows", "aggregate one of their parts, or use a Top-1")
		}
		if (strings.HasPrefix(call.Name, "VAR") || strings.HasPrefix(call.Name, "STDDEV")) && call.Output.DataType.ID != changelog.TypeDouble && call.Output.DataType.ID != changelog.TypeFloat {
			c.warn(call.Pos, "Flink rounds early in the variance of integers and decimals, and may wrap", "CAST the argument to DOUBLE")
		}
	}
}

func (c *checker) checkTypedCall(call *expr.Call) {
	switch name := call.Func.Name; name {
	case "MAP_KEYS", "MAP_VALUES", "MAP_ENTRIES":
		c.warn(c.calls[name], "Flink does not order the result of "+name+" by key", "sort it with ARRAY_SORT, if the order matters")
	case "EXTRACT":
		ofInstant := slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return arg.Type().ID == changelog.TypeTimestampLTZ })
		if ofInstant && slices.Contains(call.Args, expr.Expr(expr.Keyword("EPOCH"))) && !c.settingIs(zoneKey, "UTC") {
			c.warn(c.calls[name], "Flink adds the zone's offset to the EPOCH of a TIMESTAMP_LTZ", "SET 'table.local-time-zone' = 'UTC'")
		}
	}
}
