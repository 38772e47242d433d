package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// interval joins two insert-only inputs, and emits only inserts: a pair as soon as both its rows are
// there, and an outer row once no partner can come. It keeps a row until the watermark passes its interval.
//
// A row behind the watermark meets the partners that are still kept. If it ends up in no output row, it counts as late.
type interval struct {
	dataflow.Keeper
	host      op.Host
	keys      *joinKeys
	sides     [2]intervalSide
	condition *condition
	out       *output
	watermark int64

	// The candidates for the batch in hand that are yet to be tested, and which of its rows have a partner.
	found   pairs
	entries []entryID
	matched []bool
}

type intervalSide struct {
	rows   timelines
	expiry state.Timers // one for each row
	codec  *state.Codec
	time   int // the position of the time column
	// The times of a row's partners are from lower to upper ahead of its own.
	lower, upper int64
	// life is how far the watermark must be past a row's time for the row to go.
	life     int64
	outer    bool
	complete bool
}

// NewInterval returns the operator for a join with a [plan.Interval].
func NewInterval(node *plan.Join, host op.Host) (dataflow.Operator, error) {
	codecs, bounds := newCodecs(node), node.Interval
	condition, err := newCondition(node, codecs, host.Env)
	j := &interval{host: host, keys: newJoinKeys(node), condition: condition, out: newOutput(node, codecs, host), watermark: dataflow.BeforeAll}
	j.sides[0] = intervalSide{time: expr.IndexOf(node.Left.Columns(), bounds.Left), lower: bounds.Lower, upper: bounds.Upper}
	j.sides[1] = intervalSide{time: expr.IndexOf(node.Right.Columns(), bounds.Right), lower: -bounds.Upper, upper: -bounds.Lower}
	for input := range j.sides {
		s := &j.sides[input]
		s.codec, s.outer, s.life = codecs[input], node.Kind.KeepsUnmatched(input), s.upper
		if !bounds.Processing {
			// As in Flink, a row right at the watermark still finds all its partners.
			s.life += datetime.Millisecond
		}
	}
	if j.track(bounds.Processing); bounds.Processing {
		return op.NewOnClock(host, j, j.sides[0].time, j.sides[1].time), err
	}
	return j, err
}

// Process implements [dataflow.Operator].
func (j *interval) Process(input int, batch *vec.Batch) error {
	own, keeps := &j.sides[input], !j.sides[1-input].complete
	keys := j.keys.identify(input, batch, keeps)
	j.out.begin(input, batch)
	if err := j.pair(input, batch, keys); err != nil {
		return err
	}
	for row, time := range batch.Columns[own.time].Ints {
		key, matched, late := keys[row], j.matched[row], time < j.watermark
		if keeps && key != state.None {
			if time+own.life > j.watermark {
				own.rows.addEncoded(key, time, own.codec, batch, row, marks{settled: matched || !own.outer && !late})
				own.expiry.Set(time+own.life, key)
				continue
			}
			j.keys.doubtful = append(j.keys.doubtful, key)
		}
		if !matched && own.outer {
			j.out.add(changelog.Insert, int32(row), "")
		} else if !matched && late {
			j.host.Drop(dataflow.Late, input, batch, row)
		}
	}
	j.out.flush()
	j.keys.sweep(j.hasRows)
	return nil
}

// pair emits each row of a batch with its partners among the rows that are kept.
func (j *interval) pair(input int, batch *vec.Batch, keys []int32) error {
	own, others := &j.sides[input], &j.sides[1-input].rows
	j.matched = vec.Resized(j.matched, batch.Len)
	clear(j.matched)
	for row, time := range batch.Columns[own.time].Ints {
		if keys[row] == state.None {
			continue
		}
		others.between(*others.root(keys[row]), time+own.lower, time+own.upper, func(id entryID) {
			j.found.add(int32(row), others.row(id))
			j.entries = append(j.entries, id)
		})
		if len(j.entries) >= vec.BatchSize {
			if err := j.emitFound(input, batch); err != nil || j.host.Lifetime().Err() != nil {
				return err
			}
		}
	}
	return j.emitFound(input, batch)
}

func (j *interval) emitFound(input int, batch *vec.Batch) error {
	err := j.condition.eachPassing(input, batch, &j.found, func(i int) {
		row := j.found.own[i]
		j.matched[row] = true
		j.sides[1-input].rows.settle(j.entries[i])
		j.out.add(changelog.Insert, row, j.found.other[i])
	})
	j.found.reset()
	j.entries = j.entries[:0]
	return err
}

func (j *interval) hasRows(key int32) bool {
	return j.sides[0].rows.has(key) || j.sides[1].rows.has(key)
}

// Advance lets go of the rows that can get no more partners. The output's watermark stays behind those that are kept.
func (j *interval) Advance(watermark int64) (int64, error) {
	j.watermark = watermark
	j.expire(0, watermark)
	j.expire(1, watermark)
	if watermark == dataflow.AfterAll {
		return watermark, nil
	}
	return watermark - max(j.sides[0].life, j.sides[1].life, 0), nil
}

// EndInput lets go of the rows that were waiting for partners from this input.
func (j *interval) EndInput(input int) {
	j.sides[input].complete = true
	j.expire(1-input, dataflow.AfterAll)
}

func (j *interval) expire(input int, watermark int64) {
	s := &j.sides[input]
	j.out.begin(1-input, nil)
	for _, key := range s.expiry.Due(watermark) {
		first := s.rows.first(key)
		gone := *s.rows.at(*first)
		row := s.rows.remove(first)
		if !gone.settled && s.outer {
			j.out.add(changelog.Insert, noRow, row)
		} else if !gone.settled {
			j.host.Drop(dataflow.Late, input, &vec.Batch{Len: 1, Columns: s.codec.Decode([]string{row})}, 0)
		}
		if !j.hasRows(key) {
			j.keys.Delete(key)
		}
	}
	j.out.flush()
}

// Due implements [op.Timed].
func (j *interval) Due() (int64, bool) {
	due := dataflow.AfterAll
	for input := range j.sides {
		if at, ok := j.sides[input].expiry.Next(); ok {
			due = min(due, at)
		}
	}
	return due, due < dataflow.AfterAll
}

// StateSize implements [dataflow.Sizer].
func (j *interval) StateSize() int {
	return j.keys.Len() + j.sides[0].rows.len() + j.sides[1].rows.len()
}
