package pattern

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// output gathers matches, and reads their measures a column at a time.
type output struct {
	node     *plan.Match
	host     op.Host
	history  *history
	attempts *attempts

	// For each match so far.
	keys    []int32
	moments []moment
	picked  [][]string // by pick
	tallies []*finalTally

	order []int32
}

// finalTally aggregates the rows of complete matches, with a group for each.
type finalTally struct {
	folder
	variable int
	set      *accumulate.Set
	// These wait until there are enough to add at once.
	rows   []string
	groups []int32
}

func newOutput(node *plan.Match, host op.Host, history *history, attempts *attempts) (*output, error) {
	o := &output{node: node, host: host, history: history, attempts: attempts, picked: make([][]string, len(node.Reads.Picks))}
	for _, tally := range node.Reads.Tallies {
		f, err := newFolder(tally, history.layout, host.Env)
		if err != nil {
			return nil, err
		}
		o.tallies = append(o.tallies, &finalTally{folder: f, variable: tally.Variable, set: f.program.NewSet()})
	}
	return o, nil
}

// add takes what it needs of a match, whose rows may be forgotten afterwards.
func (o *output) add(key int32, trail *trail, id int32, at moment) error {
	group, start := int32(len(o.keys)), o.attempts.all[id].start
	o.keys, o.moments = append(o.keys, key), append(o.moments, at)
	for i := range o.picked {
		pick, encoded := &o.node.Reads.Picks[i], ""
		if row, found := o.attempts.run(id, pick.Variable).picked(pick); found {
			encoded = o.history.at(trail, start+int64(row))
		}
		o.picked[i] = append(o.picked[i], encoded)
	}
	for _, t := range o.tallies {
		for run := o.attempts.run(id, t.variable); run.from < run.to; run.from++ {
			t.rows, t.groups = append(t.rows, o.history.at(trail, start+int64(run.from))), append(t.groups, group)
		}
		if len(t.rows) >= o.host.BatchSize() {
			if err := o.catchUp(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *output) catchUp(t *finalTally) error {
	if t.set.Grow(len(o.keys)); len(t.rows) == 0 {
		return nil
	}
	for i, position := range t.positions {
		o.history.codec.DecodeColumn(position, t.rows, t.input.Columns[i])
	}
	err := t.fold(t.set, t.groups)
	clear(t.rows)
	t.rows, t.groups = t.rows[:0], t.groups[:0]
	return err
}

// emit sends the matches on in the order in which they became certain, whichever round found them.
func (o *output) emit(keys *state.Keys) error {
	if len(o.keys) == 0 {
		return nil
	}
	o.sort()
	columns := keys.Take(inOrder(o.keys, o.order))
	for i, pick := range o.node.Reads.Picks {
		column := &vec.Vector{}
		o.history.codec.DecodeColumn(expr.IndexOf(o.history.layout, pick.Column), inOrder(o.picked[i], o.order), column)
		clear(o.picked[i])
		columns, o.picked[i] = append(columns, column), o.picked[i][:0]
	}
	for _, t := range o.tallies {
		values := t.program.NewVectors()
		if err := o.catchUp(t); err != nil {
			return err
		}
		if err := t.set.AppendValues(values, o.order); err != nil {
			return err
		}
		for _, group := range o.order {
			t.set.Clear(group)
		}
		columns = append(columns, values...)
	}
	for range o.node.Times {
		times := make([]int64, len(o.order))
		for i, match := range o.order {
			times[i] = o.moments[match].time
		}
		columns = append(columns, &vec.Vector{Ints: times})
	}
	o.keys, o.moments = o.keys[:0], o.moments[:0]
	o.host.EmitAll(&vec.Batch{Len: len(o.order), Columns: columns})
	return nil
}

func (o *output) sort() {
	o.order = vec.Resized(o.order, len(o.keys))
	for i := range o.order {
		o.order[i] = int32(i)
	}
	slices.SortFunc(o.order, func(i, j int32) int {
		a, b := o.moments[i], o.moments[j]
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.serial, b.serial), cmp.Compare(i, j))
	})
}

func inOrder[T any](items []T, order []int32) []T {
	ordered := make([]T, len(order))
	for i, at := range order {
		ordered[i] = items[at]
	}
	return ordered
}
