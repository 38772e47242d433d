package join

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// horizon follows the stored rows of an input that a [plan.Horizon] lets go. The rows of one batch are
// a cohort, and go together when the latest of them can, so that a row costs no timer of its own.
// A nil horizon follows nothing.
type horizon struct {
	plan.Horizon
	rows    []keyedRow   // of the batch in hand
	cohorts [][]keyedRow // by number
	numbers paged.Numbers
	keys    []int32      // of the cohort that is going
	timers  state.Timers // of cohorts, at their latest times
	room    int          // of all cohorts
}

type keyedRow struct{ key, id int32 }

// ForgetBehind has a join that is still empty remove the rows that can get no more partners.
func (j *Regular) ForgetBehind(limit plan.Horizon) {
	s := &j.sides[limit.Input]
	s.horizon, s.rows = &horizon{Horizon: limit}, state.NewPassingRows()
}

func (h *horizon) add(key, id int32) {
	if h != nil {
		h.rows = append(h.rows, keyedRow{key, id})
	}
}

// endBatch makes a cohort of the rows that were added from a batch.
func (h *horizon) endBatch(batch *vec.Batch) {
	if h == nil || len(h.rows) == 0 {
		return
	}
	latest, times := dataflow.BeforeAll, batch.Columns[h.Time]
	for row, time := range times.Ints {
		if !times.IsNull(row) {
			latest = max(latest, time)
		}
	}
	number := h.numbers.Take()
	if int(number) == len(h.cohorts) {
		h.cohorts = append(h.cohorts, nil)
	}
	spare := h.cohorts[number]
	if h.room -= cap(spare); cap(spare) > 4*len(h.rows) {
		spare = nil
	}
	h.cohorts[number], h.rows = append(spare[:0], h.rows...), h.rows[:0]
	h.room += cap(h.cohorts[number])
	h.timers.Set(latest, number)
}

// forgetPassed removes the rows of an input that the other's watermark has left behind.
func (j *Regular) forgetPassed(input int) {
	s := &j.sides[input]
	h := s.horizon
	if h == nil {
		return
	}
	// The end of the other input frees them all at once.
	watermark := j.host.InputWatermark(1 - input)
	if watermark == dataflow.BeforeAll || watermark == dataflow.AfterAll {
		return
	}
	for _, number := range h.timers.Due(watermark - h.Reach) {
		j.keys.DeleteAll(h.remove(h.cohorts[number], s.rows, j.sides[1-input].rows))
		h.numbers.Give(number)
	}
}

// remove takes a cohort out of its store, and returns the keys that then have no rows on either side.
func (h *horizon) remove(cohort []keyedRow, own, others *state.Rows) []int32 {
	keys := vec.Resized(h.keys, len(cohort))
	for i, row := range cohort {
		keys[i] = row.key
	}
	own.WarmLists(keys)
	others.WarmLists(keys)
	var unused int64
	for _, row := range cohort {
		own.Remove(row.key, row.id)
		keys[unused] = row.key
		unused += vec.Bit(own.First(row.key) == state.None) & vec.Bit(others.First(row.key) == state.None)
	}
	h.keys = keys
	return keys[:unused]
}

func (h *horizon) bytes() int {
	if h == nil {
		return 0
	}
	return paged.BytesOf[keyedRow](h.room+cap(h.rows)) + paged.SliceBytes(h.cohorts) +
		paged.SliceBytes(h.keys) + h.numbers.Bytes() + h.timers.Bytes()
}
