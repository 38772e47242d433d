package pattern

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// history keeps the rows of partial matches, with only the columns that are read from them later.
type history struct {
	layout    []*expr.Column
	positions []int // of those columns in the input
	codec     *state.Codec
	rows      *state.Rows
	// encoded holds the rows of the batch in hand.
	encoded []string
}

// trail lists the kept rows of a partition, which are consecutive.
type trail struct {
	first int64 // the position in the partition of rows[skipped]
	rows  []int32
	// skipped counts the forgotten rows at the front, which are cut off only now and then.
	skipped int
}

func newHistory(node *plan.Match, checkpointed bool) *history {
	layout := keptColumns(node, checkpointed)
	return &history{
		layout: layout, positions: expr.Positions(node.Input.Columns(), layout),
		codec: state.NewCodec(op.Layouts(layout)), rows: state.NewRows(),
	}
}

// keptColumns returns the columns that are read from the rows of a partial match.
// A restore also reads those of the conditions' tallies, to count them again.
func keptColumns(node *plan.Match, checkpointed bool) []*expr.Column {
	read := expr.ColumnSet{}
	add := func(picks []plan.Pick, tallies []plan.Tally) {
		for _, pick := range picks {
			read.Add(pick.Column)
		}
		for _, tally := range tallies {
			read = read.Union(tallied(tally))
		}
	}
	for _, term := range node.Pattern {
		if add(term.Reads.Picks, nil); checkpointed {
			add(nil, term.Reads.Tallies)
		}
	}
	add(node.Reads.Picks, node.Reads.Tallies)
	return read.Sorted()
}

// tallied returns the columns that a tally reads.
func tallied(tally plan.Tally) expr.ColumnSet {
	var inputs []expr.Expr
	for _, call := range tally.Calls {
		inputs = append(append(inputs, call.Args...), call.Filter)
	}
	return expr.ColumnsOf(inputs...)
}

func (h *history) begin(batch *vec.Batch) {
	h.encoded = h.codec.Encode(batch.Pick(h.positions), batch.Len)
}

// end returns the position that the next row will have.
func (t *trail) end() int64 { return t.first + int64(len(t.rows)-t.skipped) }

// keep adds a row of the batch in hand to the trail of a key.
func (h *history) keep(key int32, t *trail, row int32) {
	t.rows = append(t.rows, h.rows.Add(key, h.encoded[row]))
}

// at returns a kept row, which stays valid for good.
func (h *history) at(t *trail, position int64) string {
	return h.rows.Get(t.rows[t.skipped+int(position-t.first)])
}

func (h *history) forgetBefore(key int32, t *trail, position int64) {
	for end := min(position, t.end()); t.first < end; t.first++ {
		h.rows.Remove(key, t.rows[t.skipped])
		t.skipped++
	}
	if 2*t.skipped > len(t.rows) {
		t.rows, t.skipped = append(t.rows[:0], t.rows[t.skipped:]...), 0
	}
}
