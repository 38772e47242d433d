package over

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// revising keeps each partition sorted, and recomputes the rows that a change can affect.
// It takes inserts or a retract stream, and emits a retract stream. It remembers the results
// that it has shown for each row, and retracts exactly those.
type revising struct {
	*table
	dataflow.Keeper
	shared     bool // whether every row's frame is its whole partition
	partitions paged.Array[sequence]
	changes    []change // not yet revised for
	spans      []span
	gone       []change // withdrawn, and not yet released

	due     []verdict
	results *state.Codec
	shown   *state.Column

	kinds               op.Kinds
	outRows, outResults []string
}

// change is a row that has come or gone.
type change struct {
	key, id int32
	added   bool
	// peerless means that it has no peer, so that it changes how many different keys there are.
	peerless bool
}

// verdict is a row to be deleted, or else to be shown with the next results of the calls.
type verdict struct {
	id      int32
	deleted bool
}

// NewRevising returns the operator for a window in any order over a stream.
func NewRevising(node *plan.Over, host op.Host, updating bool) (dataflow.Operator, error) {
	t, err := newTable(node, host, updating)
	if err != nil {
		return nil, err
	}
	frame := node.Frame
	r := &revising{
		table: t, results: state.NewCodec(op.Layouts(plan.CallOutputs(node.Calls))), shown: state.NewColumn(vec.String),
		shared: frame.Start == plan.UnboundedPreceding && frame.End == plan.UnboundedFollowing || !frame.Rows && len(node.OrderBy) == 0,
	}
	r.track()
	return r, nil
}

func (r *revising) Process(_ int, batch *vec.Batch) error {
	keys, err := r.apply(batch, r.change)
	if err != nil {
		return err
	}
	if r.host.Release == plan.EachRow {
		err = r.settle()
	}
	for _, key := range keys {
		r.forgetIfEmpty(key) // for a retraction that matched nothing
	}
	return err
}

// EndEpoch implements [dataflow.EpochEnder].
func (r *revising) EndEpoch() error {
	if err := r.revise(); err != nil {
		return err
	}
	return r.settle()
}

func (r *revising) change(key, id int32, added bool) error {
	r.partitions.Grow(int(key) + 1)
	rows := r.partitions.At(key)
	at := r.sweeper.own(rows, id).start
	if !added {
		rows.remove(at)
	}
	isPeer := func(at int) bool { return at >= 0 && at < rows.length && r.order.compareKeys(rows.at(at), id) == 0 }
	c, weight := change{key, id, added, !isPeer(at-1) && !isPeer(at)}, int32(1)
	if added {
		rows.insert(at, id)
		r.shown.Set(id, vec.Null)
	} else {
		r.gone, weight = append(r.gone, c), -1
	}
	if r.sweeper.resident {
		r.calls.tape.record(key, r.order.operands.Text(id), weight)
	}
	if r.changes = append(r.changes, c); r.host.Release == plan.EachRow {
		return r.revise()
	}
	return nil
}

// revise recomputes, once each, the rows that the changes so far can have affected.
func (r *revising) revise() error {
	slices.SortStableFunc(r.changes, func(a, b change) int { return cmp.Compare(a.key, b.key) })
	for start, end := 0, 0; start < len(r.changes); start = end {
		key := r.changes[start].key
		for ; end < len(r.changes) && r.changes[end].key == key; end++ {
			if c := r.changes[end]; !c.added {
				r.due = append(r.due, verdict{c.id, true})
			}
		}
		if err := r.revisePartition(key, r.changes[start:end]); err != nil {
			return err
		}
	}
	r.changes = r.changes[:0]
	return nil
}

func (r *revising) revisePartition(key int32, changes []change) error {
	rows := r.partitions.At(key)
	unchanged, err := r.sharedResultsStand(key, rows)
	if err != nil {
		return err
	}
	r.spans = r.spans[:0]
	for _, c := range changes {
		if unchanged {
			r.spans = append(r.spans, r.sweeper.own(rows, c.id))
		} else {
			r.spans = append(r.spans, r.sweeper.affected(rows, c))
		}
	}
	for _, over := range merged(r.spans) {
		if err := r.sweeper.sweep(key, rows, over, r.show); err != nil {
			return err
		}
	}
	return nil
}

// fewRows take less time to recompute than to find out whether they must be.
const fewRows = 16

// sharedResultsStand reports whether a partition's rows all have the same results, and those are as
// before, as is usual for MAX(x) OVER (PARTITION BY k). It revises the first row and compares the second.
func (r *revising) sharedResultsStand(key int32, rows *sequence) (bool, error) {
	if !r.shared || rows.length <= fewRows {
		return false, nil
	}
	if err := r.sweeper.sweep(key, rows, span{0, 1}, r.show); err != nil {
		return false, err
	}
	err := r.emitDue()
	return r.shown.Text(rows.at(0)) == r.shown.Text(rows.at(1)), err
}

// merged returns the positions of some spans as the fewest spans, in order and in the same memory.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	all := spans[:0]
	for _, next := range spans {
		if last := len(all) - 1; last >= 0 && next.start <= all[last].end {
			all[last].end = max(all[last].end, next.end)
		} else if next.start < next.end {
			all = append(all, next)
		}
	}
	return all
}

func (r *revising) show(id int32) error {
	if r.due = append(r.due, verdict{id: id}); len(r.due) < r.host.BatchSize() {
		return nil
	}
	return r.emitDue()
}

// emitDue emits the rows whose results differ from those shown.
func (r *revising) emitDue() error {
	columns, err := r.calls.take()
	if err != nil {
		return err
	}
	results := r.results.Encode(columns, columns[0].Len())
	for _, row := range r.due {
		before, after := r.shown.Text(row.id), ""
		if !row.deleted {
			after, results = results[0], results[1:]
		}
		if before != after {
			r.shown.Set(row.id, vec.StringValue(after))
			r.rows.Changed(row.id)
			r.replace(r.rows.Get(row.id), before, r.shown.Text(row.id))
		}
	}
	r.due = r.due[:0]
	return r.host.Lifetime().Err()
}

// replace changes the results of a row. Empty ones are those of a row that is not shown.
func (r *revising) replace(row, before, after string) {
	switch {
	case before == "":
		r.write(changelog.Insert, row, after)
	case after == "":
		r.write(changelog.Delete, row, before)
	default:
		r.write(changelog.UpdateBefore, row, before)
		r.write(changelog.UpdateAfter, row, after)
	}
	if r.kinds.Len() >= r.host.BatchSize() {
		r.flush()
	}
}

func (r *revising) write(kind changelog.Kind, row, results string) {
	r.kinds.Add(kind)
	r.outRows, r.outResults = append(r.outRows, row), append(r.outResults, results)
}

func (r *revising) flush() {
	r.host.Emit(r.kinds.Batch(append(r.codec.Decode(r.outRows), r.results.Decode(r.outResults)...)))
	clear(r.outRows)
	clear(r.outResults)
	r.outRows, r.outResults = r.outRows[:0], r.outResults[:0]
}

// settle emits all that is due, and frees the rows and partitions that have gone.
func (r *revising) settle() error {
	if err := r.emitDue(); err != nil {
		return err
	}
	r.flush()
	for _, c := range r.gone {
		if r.release(c.key, c.id); r.forgetIfEmpty(c.key) {
			*r.partitions.At(c.key) = sequence{}
		}
	}
	r.gone = r.gone[:0]
	return nil
}
