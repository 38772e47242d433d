package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// HasForgotten implements [dataflow.Forgetter].
func (j *Regular) HasForgotten() bool { return j.forgotten != 0 }

// onlyInserts reports whether the output is a history, which expired rows remain a part of.
func (j *Regular) onlyInserts() bool {
	return (j.kind == plan.InnerJoin || j.kind == plan.SemiJoin) && !j.sides[0].updating && !j.sides[1].updating
}

// Retell implements [dataflow.Reteller].
func (j *Regular) Retell() error {
	if j.kind.Pairs() {
		if err := j.retellPairs(); err != nil {
			return err
		}
	}
	for input := range j.sides {
		if j.sides[input].counted {
			j.retellAlone(input)
		}
	}
	return nil
}

// retellPairs has the left rows meet the right ones as if they were arriving.
func (j *Regular) retellPairs() error {
	var rows []string
	var keys []int32
	for key := range int32(j.keys.Bound()) {
		for id := range j.sides[0].rows.All(key) {
			if rows, keys = append(rows, j.sides[0].rows.Get(id)), append(keys, key); len(rows) < j.host.BatchSize() {
				continue
			}
			if err := j.pairUp(rows, keys); err != nil {
				return err
			}
			rows, keys = rows[:0], keys[:0]
		}
	}
	return j.pairUp(rows, keys)
}

func (j *Regular) pairUp(left []string, keys []int32) error {
	batch := &vec.Batch{Len: len(left), Columns: j.sides[0].codec.Decode(left)}
	j.out.begin(0, batch)
	for start := 0; start < batch.Len && j.host.Lifetime().Err() == nil; {
		start = j.findCandidates(0, keys, start)
		if err := j.testCandidates(0, batch); err != nil {
			return err
		}
		for _, c := range j.candidates {
			j.out.add(changelog.Insert, c.row, j.sides[1].rows.Get(c.other))
		}
	}
	j.out.flush()
	return nil
}

// retellAlone emits what stands for each row of an input by itself.
func (j *Regular) retellAlone(input int) {
	s := &j.sides[input]
	j.out.begin(1-input, nil)
	for key := range int32(j.keys.Bound()) {
		for id := range s.rows.All(key) {
			j.emitAlone(changelog.Insert, noRow, s.rows.Get(id), *s.partners.At(id) > 0)
		}
	}
	j.out.flush()
}
