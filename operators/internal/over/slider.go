package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// slider finishes rows that come in the order of their partition, for calls that look only back.
// It keeps each partition's accumulators, and only those rows that have yet to enter or leave its frame.
type slider struct {
	dataflow.Keeper
	host  op.Host
	frame plan.Frame
	calls *calls
	keys  op.Keyed
	log   *state.Log
	// peersBy holds the positions of the input columns in which peers agree. With none, each row stands alone.
	peersBy []int

	waiting, framed *queues
	lagging         []*queues // by call
	places          paged.Array[places]
	run             int64 // counts the runs of peers
	packed          []byte
}

// places holds the rankings of a partition's latest row, and the run of peers that it was in.
type places struct{ number, rank, dense, run int64 }

func newSlider(node *plan.Over, host op.Host, peersBy []int) (*slider, error) {
	calls, err := compile(node, host, sliderNeeds(node))
	s := &slider{
		host: host, frame: node.Frame, calls: calls, keys: op.NewKeyed(node.Input.Columns(), node.PartitionBy),
		peersBy: peersBy, waiting: newQueues(), framed: newQueues(),
	}
	for range node.Calls {
		s.lagging = append(s.lagging, newQueues())
	}
	return s, err
}

func sliderNeeds(node *plan.Over) needs {
	need := needs{retracts: node.Frame.Start != plan.UnboundedPreceding}
	if measuresTime(node.Frame) {
		need.order = node.OrderBy
	}
	return need
}

func (s *slider) bounded() bool { return s.frame.Start != plan.UnboundedPreceding }

// measuresTime reports whether a frame that looks only back has an end at some distance in time.
func measuresTime(frame plan.Frame) bool {
	return !frame.Rows && (frame.Start != plan.UnboundedPreceding || frame.End != 0)
}

// finish emits a batch with its results, given each row's partition. Peers must be next to each other.
func (s *slider) finish(batch *vec.Batch, keys []int32) error {
	operands, rows, err := s.calls.evaluate(batch)
	if err != nil {
		return err
	}
	s.places.Grow(s.keys.Bound())
	s.log.ChangeAll(keys)
	peerColumns := batch.Pick(s.peersBy)
	for start, end := 0, 0; start < batch.Len; start = end {
		for end++; len(peerColumns) > 0 && end < batch.Len && vec.SameRows(peerColumns, start, end); {
			end++
		}
		s.run++
		if !s.calls.tape.idle() {
			s.aggregate(keys[start:end], rows[start:end])
		}
		for row := start; row < end; row++ {
			s.navigate(keys[row], operands, row)
		}
	}
	results, err := s.calls.take()
	if err == nil {
		s.host.EmitAll(&vec.Batch{Len: batch.Len, Columns: slices.Concat(batch.Columns, results)})
	}
	return err
}

// aggregate moves the frames of a run of peers, and picks their values once all are in.
func (s *slider) aggregate(keys []int32, rows []string) {
	for i, key := range keys {
		if s.frame.End == 0 {
			s.enter(key, rows[i])
		} else {
			s.waiting.push(key, rows[i])
		}
	}
	for i, key := range keys {
		for s.waiting.length(key) > 0 && s.distance(s.waiting, key, rows[i], 0) <= s.frame.End {
			s.enter(key, s.waiting.pop(key))
		}
		for s.framed.length(key) > 0 && s.distance(s.framed, key, rows[i], s.waiting.length(key)) < s.frame.Start {
			s.calls.tape.leave(key, s.framed.pop(key))
		}
		s.calls.tape.pick(key)
	}
}

func (s *slider) enter(key int32, row string) {
	if s.calls.tape.enter(key, row); s.bounded() {
		s.framed.push(key, row)
	}
}

// distance returns where the oldest row of a queue lies as seen from the current row,
// given how many of the partition's rows are newer than any in the queue.
func (s *slider) distance(q *queues, key int32, current string, newer int64) int64 {
	if s.frame.Rows {
		return 1 - q.length(key) - newer
	}
	codec, order := s.calls.codec, s.calls.order
	if len(order) > 1 {
		// Such a RANGE has no length, so all that matters is whether the row is a peer.
		return int64(codec.Compare(q.oldest(key), current, order))
	}
	return codec.Value(q.oldest(key), order[0].Column).Int() - codec.Value(current, order[0].Column).Int()
}

// navigate gives a row the results of the calls that need no frame.
func (s *slider) navigate(key int32, operands []*vec.Vector, row int) {
	at := s.places.At(key)
	if at.number++; at.run != s.run {
		at.rank, at.dense, at.run = at.number, at.dense+1, s.run
	}
	for i, call := range s.calls.list {
		switch results := s.calls.results[i]; call.function {
		case rowNumber:
			results.Append(vec.IntValue(at.number))
		case rank:
			results.Append(vec.IntValue(at.rank))
		case denseRank:
			results.Append(vec.IntValue(at.dense))
		case shifted:
			result, earlier := operands[call.fallback].Get(row), s.lagging[i]
			s.packed = vec.AppendItem(s.packed[:0], operands[call.value].Get(row))
			if earlier.push(key, vec.View(s.packed)); earlier.length(key) > -call.shift {
				result, _ = vec.NextItem(earlier.pop(key))
			}
			results.Append(result)
		}
	}
}

// empty makes a partition as if it had had no rows.
func (s *slider) empty(key int32) {
	s.calls.tape.clear(key)
	s.waiting.clear(key)
	s.framed.clear(key)
	for _, earlier := range s.lagging {
		earlier.clear(key)
	}
	s.places.Grow(int(key) + 1)
	*s.places.At(key) = places{}
}

func (s *slider) forget(key int32) {
	s.empty(key)
	s.keys.Delete(key)
}

func (s *slider) forgetAll() {
	for key := range int32(s.keys.Bound()) {
		s.forget(key)
	}
}

// StateSize implements [dataflow.Sizer].
func (s *slider) StateSize() int {
	size := s.keys.Len() + s.waiting.rows.Len() + s.framed.rows.Len()
	for _, earlier := range s.lagging {
		size += earlier.rows.Len()
	}
	return size
}
