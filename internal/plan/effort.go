package plan

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// mostEffort is about half a second's work.
const mostEffort = 10_000_000

var errEffort = diag.Errorf(diag.ErrLimit, "with its views written out, the statement is too large to plan; split it with materialized views")

// Effort counts the work of planning one job, in visits to the terms of expressions. It ends whatever the limits
// on single dimensions let multiply. Unlike a timeout, it gives the same answer on every machine and at every restart.
type Effort struct {
	// Interrupted, if not nil, returns the reason to give up, once there is one.
	Interrupted func() error

	spent, polled int
	computed      int // see [Effort.Afford]
	err           error
}

// Spend counts some work, and returns why planning must end, if it must.
func (e *Effort) Spend(work int) error {
	const betweenPolls = 32
	switch e.spent += min(work, mostEffort+1); {
	case e.err != nil:
	case e.spent > mostEffort:
		e.err = errEffort
	case e.spent-e.polled > betweenPolls && e.Interrupted != nil:
		e.polled, e.err = e.spent, e.Interrupted()
	}
	return e.err
}

// Visit spends the weight of expressions some times over. It gives up early on those that share
// their parts, and so are far larger written out than in memory.
func (e *Effort) Visit(times int, exprs ...expr.Expr) error {
	for _, root := range exprs {
		if expr.Any(root, func(term expr.Expr) bool { return e.Spend(times*Weight(term)) != nil }) {
			break
		}
	}
	return e.err
}

// Rewrite spends what it takes to try the rules on a node.
func (e *Effort) Rewrite(n Node) error {
	const perNode, perColumn = 20, 2
	// A join gathers its columns from all those below it.
	_ = e.Spend(perNode + len(n.Columns())*(perColumn+ChainedJoins(n)/16))
	return e.Visit(1, Exprs(n)...)
}

// ChainedJoins counts the joins from a node on, each of which is the left input of the one before.
func ChainedJoins(n Node) (count int) {
	for join, ok := n.(*Join); ok; join, ok = join.Left.(*Join) {
		count++
	}
	return count
}

// Build spends what it will take to make a step of a node, which spells out the types of its columns,
// and finds each among those of its input.
func (e *Effort) Build(n Node) error {
	const searchesPerTerm = 64
	columns := n.Columns()
	for _, column := range columns {
		if e.Spend(4*spelledSize(column.DataType)+len(columns)/searchesPerTerm) != nil {
			break
		}
	}
	return e.err
}

// textPerTerm is the length of text that takes as long to compare or print as a term.
const textPerTerm = 64

// Weight returns how many terms an expression counts for, without its arguments.
func Weight(e expr.Expr) int {
	size := spelledSize(e.Type())
	switch e := e.(type) {
	case *expr.Literal:
		size += len(e.Value.Text())
	case *expr.Call:
		size += e.Func.PatternSize * textPerTerm
	}
	return 1 + size/textPerTerm
}

func spelledSize(t changelog.Type) (size int) {
	for _, field := range t.Fields {
		size += 1 + len(field.Name)/4 + spelledSize(field.Type)
	}
	return size
}
