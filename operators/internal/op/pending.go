package op

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Pending holds changes until the watermark has passed their time, and then gives them back in time order.
type Pending struct {
	time      int // the position of the time column
	ties      []vec.SortKey
	batchSize int

	codec  *state.Codec
	rows   *state.Rows
	kinds  paged.Array[changelog.Kind]
	timers state.Timers
	due    []dueRow
}

type dueRow struct {
	at   int64
	kind changelog.Kind
	row  string
}

// NewPending returns an empty buffer. Changes of the same time are ordered by ties, and then by arrival.
func NewPending(host Host, layout []*expr.Column, time *expr.Column, ties []vec.SortKey) *Pending {
	return &Pending{
		time: expr.IndexOf(layout, time), ties: ties, batchSize: host.BatchSize(),
		codec: state.NewCodec(Layouts(layout)), rows: state.NewRows(),
	}
}

// Len returns how many changes are held.
func (p *Pending) Len() int { return p.rows.Len() }

// Due returns the earliest time that is held, if any is.
func (p *Pending) Due() (int64, bool) { return p.timers.Next() }

// Add holds each change of a batch that keep accepts. A nil keep accepts all.
func (p *Pending) Add(batch *vec.Batch, keep func(row int, time int64) bool) {
	times := batch.Columns[p.time].Ints
	for i, row := range p.codec.Encode(batch.Columns, batch.Len) {
		if keep == nil || keep(i, times[i]) {
			id := p.rows.Add(0, row)
			p.kinds.Grow(int(id) + 1)
			*p.kinds.At(id) = batch.Kind(i)
			p.timers.Set(times[i], id)
		}
	}
}

// Release passes the changes up to a watermark to take, in new batches. Those of one time are in one batch.
func (p *Pending) Release(watermark int64, take func(*vec.Batch) error) error {
	for at, id := range p.timers.Due(watermark) {
		if count := len(p.due); count >= p.batchSize && p.due[count-1].at < at {
			if err := take(p.batch()); err != nil {
				return err
			}
		}
		p.due = append(p.due, dueRow{at, *p.kinds.At(id), p.rows.Get(id)})
		p.rows.Remove(0, id)
	}
	if len(p.due) == 0 {
		return nil
	}
	return take(p.batch())
}

func (p *Pending) batch() *vec.Batch {
	if len(p.ties) > 0 {
		slices.SortStableFunc(p.due, func(a, b dueRow) int {
			if a.at != b.at {
				return cmp.Compare(a.at, b.at)
			}
			return p.codec.Compare(a.row, b.row, p.ties)
		})
	}
	var kinds Kinds
	rows := make([]string, len(p.due))
	for i, due := range p.due {
		rows[i] = due.row
		kinds.Add(due.kind)
	}
	clear(p.due)
	p.due = p.due[:0]
	return kinds.Batch(p.codec.Decode(rows))
}
