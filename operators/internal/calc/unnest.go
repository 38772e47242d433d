package calc

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

type unnest struct {
	host        op.Host
	node        *plan.Unnest
	collections *expr.Program
	cursors     []cursor

	rows  []int32 // the input row of each output row so far
	added []*vec.Vector
}

// cursor walks one collection.
type cursor struct {
	kind    changelog.TypeID
	rest    string
	element vec.Value // of a MULTISET, with how many more times it occurs
	repeats int64
}

// NewUnnest returns an operator that gives each row once for each element of its collections.
func NewUnnest(node *plan.Unnest, host op.Host) (dataflow.Operator, error) {
	collections, err := expr.Compile(node.Collections, node.Input.Columns(), host.Env)
	u := &unnest{host: host, node: node, collections: collections, cursors: make([]cursor, len(node.Collections))}
	u.reset()
	return u, err
}

func (u *unnest) reset() {
	added := u.node.Columns()[len(u.node.Input.Columns()):]
	u.rows, u.added = u.rows[:0], vec.NewBatch(plan.Types(added), 0).Columns
}

// foreignRows is how many calls of a table function are made at once, since each may give many rows.
const foreignRows = 16

func (u *unnest) Process(_ int, batch *vec.Batch) error {
	step := batch.Len
	if slices.ContainsFunc(u.node.Collections, expr.IsForeign) {
		step = foreignRows
	}
	for start := 0; start < batch.Len; start += step {
		if err := u.unnestRows(batch, start, min(start+step, batch.Len)); err != nil {
			return err
		}
	}
	u.flush(batch)
	return nil
}

func (u *unnest) unnestRows(batch *vec.Batch, start, end int) error {
	collections, err := u.collections.Eval(batch.Slice(start, end).Columns, end-start)
	if err != nil {
		return err
	}
	for row := start; row < end; row++ {
		for i, collection := range collections {
			u.cursors[i] = cursor{kind: u.node.Collections[i].Type().ID, rest: collection.Get(row - start).Text()}
		}
		if u.node.Outer && !u.more() {
			u.appendElements(batch, row, vec.Null)
		}
		for ordinal := int64(1); u.more(); ordinal++ {
			u.appendElements(batch, row, vec.IntValue(ordinal))
		}
	}
	return nil
}

func (u *unnest) more() bool {
	for i := range u.cursors {
		if u.cursors[i].rest != "" || u.cursors[i].repeats > 0 {
			return true
		}
	}
	return false
}

func (u *unnest) appendElements(batch *vec.Batch, row int, ordinal vec.Value) {
	columns := u.added
	for i := range u.cursors {
		c := &u.cursors[i]
		columns[0].Append(c.next())
		if columns = columns[1:]; c.kind == changelog.TypeMap {
			columns[0].Append(c.next())
			columns = columns[1:]
		}
	}
	if u.node.Ordinality != nil {
		columns[0].Append(ordinal)
	}
	if u.rows = append(u.rows, int32(row)); len(u.rows) >= u.host.BatchSize() {
		u.flush(batch)
	}
}

// next returns the next item, or NULL past the end.
func (c *cursor) next() vec.Value {
	if c.repeats > 0 {
		c.repeats--
		return c.element
	}
	if c.rest == "" {
		return vec.Null
	}
	if c.element, c.rest = vec.NextItem(c.rest); c.kind == changelog.TypeMultiset {
		var count vec.Value
		count, c.rest = vec.NextItem(c.rest)
		c.repeats = count.Int() - 1
	}
	return c.element
}

func (u *unnest) flush(batch *vec.Batch) {
	out := batch.Take(u.rows)
	out.Columns = append(out.Columns, u.added...)
	u.host.Emit(out)
	u.reset()
}
