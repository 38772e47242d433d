package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// tape records rows that enter and leave frames, and the moments at which a frame's aggregates are
// wanted. It plays them to the accumulators in batches. Each frame is a group with a number.
// The first error stops it, and comes out of take.
type tape struct {
	program *accumulate.Program
	set     *accumulate.Set
	codec   *state.Codec
	// collects means that some value is as large as its frame, and so is built only when it is wanted.
	collects bool
	err      error

	rows            []string
	groups, weights []int32
	picks           []int32 // the steps after which values are wanted
	picked          []*vec.Vector

	bound    int32 // above every group so far
	borrowed paged.Numbers
	retired  []int32

	decoded  vec.Batch
	running  []*vec.Vector
	gathered vec.Vector
}

const tapeLength = 4 * vec.BatchSize

func newTape(aggregates []plan.AggregateCall, operands []*expr.Column, env *expr.Env, retracts bool) (*tape, error) {
	program, err := accumulate.Compile(aggregates, operands, env, retracts)
	if err != nil {
		return nil, err
	}
	return &tape{
		program: program, set: program.NewSet(), codec: state.NewCodec(op.Layouts(operands)),
		collects: slices.ContainsFunc(aggregates, collects),
		picked:   program.NewVectors(), running: program.NewVectors(), decoded: *vec.NewBatch(plan.Types(operands), 0),
	}, nil
}

func collects(call plan.AggregateCall) bool {
	return lists(call) || call.Name == "COLLECT" || call.Name == "JSON_OBJECTAGG" || call.Go != nil
}

// lists reports whether a call must get a frame's rows from the first: its value shows their order, or it cannot give one back.
func lists(call plan.AggregateCall) bool {
	return call.Name == "LISTAGG" || call.Name == "ARRAY_AGG" || call.Name == "JSON_ARRAYAGG" || !call.Retracts()
}

// idle reports whether there are no aggregates, and so nothing to record.
func (t *tape) idle() bool { return len(t.running) == 0 }

// enter adds a row of operands to a group. The row must stay valid until take.
func (t *tape) enter(group int32, row string) { t.record(group, row, 1) }

// leave takes a row out again.
func (t *tape) leave(group int32, row string) { t.record(group, row, -1) }

func (t *tape) record(group int32, row string, weight int32) {
	if t.idle() {
		return
	}
	if len(t.rows) == tapeLength {
		t.play()
	}
	t.bound = max(t.bound, group+1)
	t.rows, t.groups, t.weights = append(t.rows, row), append(t.groups, group), append(t.weights, weight)
}

// pick asks for the aggregates of a group as it is now.
func (t *tape) pick(group int32) {
	if t.idle() {
		return
	}
	if len(t.groups) == 0 || t.groups[len(t.groups)-1] != group {
		t.record(group, "", 0)
	}
	if !t.collects {
		t.picks = append(t.picks, int32(len(t.groups)-1))
	} else if t.play(); t.err == nil {
		t.err = t.set.AppendValues(t.picked, []int32{group})
	}
}

func (t *tape) play() {
	t.set.Grow(int(t.bound))
	if t.err == nil && len(t.rows) > 0 {
		t.err = t.update()
	}
	for _, group := range t.retired {
		t.borrowed.Give(group)
		t.set.Clear(group)
	}
	clear(t.rows)
	t.retired = t.retired[:0]
	t.rows, t.groups, t.weights, t.picks = t.rows[:0], t.groups[:0], t.weights[:0], t.picks[:0]
}

func (t *tape) update() error {
	t.decoded.Len = len(t.rows)
	for i, column := range t.decoded.Columns {
		t.codec.DecodeColumn(i, t.rows, column)
	}
	if len(t.picks) == 0 {
		return t.set.Update(&t.decoded, t.groups, t.weights, nil)
	}
	if err := t.set.Update(&t.decoded, t.groups, t.weights, t.running); err != nil {
		return err
	}
	for i, running := range t.running {
		t.gathered.Gather(running, t.picks)
		t.picked[i].AppendVector(&t.gathered)
		t.gathered.Resize(0)
	}
	return nil
}

// take returns a vector for each aggregate, with the values picked since the last time.
func (t *tape) take() ([]*vec.Vector, error) {
	t.play()
	picked := t.picked
	t.picked = t.program.NewVectors()
	return picked, t.err
}

// reserve makes room for a group that a restore is about to fill.
func (t *tape) reserve(group int32) {
	if group >= t.bound {
		t.bound = group + 1
		t.set.Grow(int(t.bound))
	}
}

// clear empties a group.
func (t *tape) clear(group int32) {
	if group < t.bound {
		t.play()
		t.set.Clear(group)
	}
}

// borrow returns an empty group, for a user that does not number groups itself.
func (t *tape) borrow() int32 {
	group := t.borrowed.Take()
	t.bound = max(t.bound, group+1)
	return group
}

// giveBack frees a borrowed group, once its steps have been played.
func (t *tape) giveBack(group int32) { t.retired = append(t.retired, group) }
