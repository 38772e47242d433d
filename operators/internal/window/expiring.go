package window

import (
	"cmp"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// expiring is a window that slides with the clock. It takes a retract stream, inserts each row when
// its time comes and deletes it when its time is up, and keeps the rows for which either is still to happen.
type expiring struct {
	dataflow.Keeper
	host   op.Host
	limits *expr.Program
	codec  *state.Codec
	rows   *state.Rows
	spans  paged.Array[span]
	// agenda orders the rows by what happens to them next. Unlike timers, an entry goes when its row is retracted.
	agenda *state.Ordered
	out    *op.RowWriter
	now    int64
}

// span is when a row is in the table: from one time, until another.
type span struct {
	from, until int64
	shown       bool
}

// NewExpiring returns the operator for a filter that compares rows with the clock.
func NewExpiring(node *plan.Expiring, host op.Host) (dataflow.Operator, error) {
	layout := node.Columns()
	limits, err := expr.Compile([]expr.Expr{node.From, node.Until}, layout, host.Env)
	codec := state.NewCodec(op.Layouts(layout))
	e := &expiring{
		host: host, limits: limits, codec: codec, rows: state.NewRetractableRows(), agenda: state.NewOrdered(cmp.Compare[int32]),
		out: op.NewRowWriter(host, codec), now: dataflow.BeforeAll,
	}
	e.track()
	return e, err
}

func (e *expiring) Process(_ int, batch *vec.Batch) error {
	limits, err := e.limits.Eval(batch.Columns, batch.Len)
	if err != nil {
		return err
	}
	e.catchUp(e.host.Now())
	for i, row := range e.codec.Encode(batch.Columns, batch.Len) {
		s := span{from: limits[0].Ints[i], until: limits[1].Ints[i]}
		switch s.shown = s.from <= e.now; {
		case limits[0].IsNull(i) || limits[1].IsNull(i) || s.until <= max(e.now, s.from):
		case batch.Kind(i).Retracts():
			e.retract(row, batch, i)
		default:
			id := e.rows.Add(0, row)
			e.spans.Grow(int(id) + 1)
			*e.spans.At(id) = s
			if e.agenda.Insert(0, e.entry(id)); s.shown {
				e.out.Add(batch.Kind(i), e.rows.Get(id))
			}
		}
	}
	e.finishStep()
	return nil
}

func (e *expiring) retract(row string, batch *vec.Batch, i int) {
	id := e.rows.Withdraw(0, row)
	if id == state.None {
		e.host.Drop(dataflow.Unmatched, 0, batch, i)
		return
	}
	if e.agenda.Delete(0, e.entry(id)); e.spans.At(id).shown {
		e.out.Add(batch.Kind(i), e.rows.Get(id))
	}
	e.rows.Remove(0, id)
}

func (s *span) next() int64 {
	if s.shown {
		return s.until
	}
	return s.from
}

func (e *expiring) entry(id int32) state.Item {
	return state.Item{Prefix: uint64(e.spans.At(id).next()) ^ 1<<63, ID: id}
}

func (e *expiring) catchUp(now int64) {
	e.now = max(e.now, now)
	for first, ok := e.agenda.Min(0); ok && e.spans.At(first.ID).next() <= e.now; first, ok = e.agenda.Min(0) {
		row := e.rows.Get(first.ID)
		if s := e.spans.At(first.ID); !s.shown {
			e.agenda.Delete(0, first)
			s.shown = true
			e.rows.Changed(first.ID)
			e.agenda.Insert(0, e.entry(first.ID))
			e.out.Add(changelog.Insert, row)
			continue
		}
		// Equal rows have equal spans, so it does not matter which of them goes.
		id := e.rows.Retract(0, row)
		e.agenda.Delete(0, e.entry(id))
		e.out.Add(changelog.Delete, row)
	}
}

func (e *expiring) finishStep() {
	e.out.Flush()
	e.schedule()
}

func (e *expiring) schedule() {
	if first, ok := e.agenda.Min(0); ok && e.spans.At(first.ID).next() < plan.EndOfTime {
		e.host.WakeAt(e.spans.At(first.ID).next())
	}
}

func (e *expiring) Wake(now int64) error {
	e.catchUp(now)
	e.finishStep()
	return nil
}

func (e *expiring) StateSize() int { return e.rows.Len() }
