package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// versioned is the temporal join in event time. It holds each left row until the watermark reaches
// it, and then joins it to the version of its key that was valid at its time. Of the versions
// behind the watermark it keeps only the last.
//
// A late left row is joined to that last version if it is old enough. Otherwise it has no partner,
// and in an inner join counts as late. So does a version that is older than the last.
type versioned struct {
	*prober
	dataflow.Keeper
	times     [2]int // the position of each input's time column
	pending   *op.Pending
	versions  timelines    // deletes are among them
	starts    state.Timers // the key of each version, at its time
	watermark int64
}

// NewVersioned returns the operator for a join with a [plan.Temporal] in event time.
func NewVersioned(node *plan.Join, host op.Host, updatingLeft bool) (dataflow.Operator, error) {
	asOf, left := node.Temporal.AsOf, node.Left.Columns()
	p, err := newProber(node, host, updatingLeft, asOf)
	j := &versioned{
		prober: p, times: [2]int{expr.IndexOf(left, asOf), expr.IndexOf(node.Right.Columns(), node.Temporal.Version)},
		pending: op.NewPending(host, left, asOf, nil), watermark: dataflow.BeforeAll,
	}
	j.track(newCodecs(node))
	return j, err
}

// Process implements [dataflow.Operator].
func (j *versioned) Process(input int, batch *vec.Batch) error {
	switch {
	case input == 1:
		j.addVersions(batch)
	case j.ledger == nil:
		j.pending.Add(batch, nil)
	default:
		return j.addChanges(batch)
	}
	return nil
}

// addChanges holds the additions of an updating input. A retraction does not wait: it cancels a row
// that is held, or takes back one that is out. So no update overtakes the retraction of its old row.
func (j *versioned) addChanges(batch *vec.Batch) error {
	j.pending.Add(batch, func(row int, _ int64) bool { return !batch.Kind(row).Retracts() })
	return j.emit(j.ledger.filter(batch, func(row int) bool {
		if batch.Kind(row).Retracts() {
			return !j.ledger.cancel(row)
		}
		j.ledger.wait(row)
		return false
	}))
}

func (j *versioned) addVersions(batch *vec.Batch) {
	keys, times := j.keys.identify(1, batch, true), batch.Columns[j.times[1]].Ints
	for row, version := range j.right.Encode(batch.Columns, batch.Len) {
		key, time := keys[row], times[row]
		if key == state.None {
			continue
		}
		if batch.Kind(row) == changelog.UpdateBefore {
			// The old version stays valid until the new one begins.
			j.keys.doubtful = append(j.keys.doubtful, key)
			continue
		}
		if time < j.watermark && j.superseded(key, time) {
			j.host.Drop(dataflow.Late, 1, batch, row)
			continue
		}
		j.versions.add(key, time, version, marks{kind: batch.Kind(row)})
		j.starts.Set(time, key)
	}
	j.keys.sweep(j.versions.has)
}

func (j *versioned) superseded(key int32, time int64) bool {
	valid := j.versions.asOf(key, j.watermark)
	return valid != nil && j.versions.at(*valid).time > time
}

// Advance joins the rows that are due, and then drops the versions that no later row can need.
func (j *versioned) Advance(watermark int64) (int64, error) {
	if err := j.pending.Release(watermark, j.join); err != nil {
		return 0, err
	}
	j.watermark = watermark
	for _, key := range j.starts.Due(watermark) {
		j.trim(key)
	}
	return watermark, nil
}

func (j *versioned) join(batch *vec.Batch) error {
	if j.ledger != nil {
		batch = j.ledger.filter(batch, j.ledger.resume)
	}
	times := batch.Columns[j.times[0]].Ints
	for row, key := range j.keys.identify(0, batch, false) {
		var valid *entryID
		if key != state.None {
			valid = j.versions.asOf(key, times[row])
		}
		if valid != nil && j.versions.at(*valid).kind != changelog.Delete {
			j.found.add(int32(row), j.versions.row(*valid))
		} else if valid == nil && times[row] < j.watermark && !j.outer {
			j.host.Drop(dataflow.Late, 0, batch, row)
		}
	}
	return j.emit(batch)
}

// trim drops a key's versions before the one that is valid at the watermark, and that too if it is a delete.
func (j *versioned) trim(key int32) {
	link := j.versions.asOf(key, j.watermark)
	if link == nil {
		return
	}
	valid := *link
	for link = j.versions.first(key); *link != valid; link = j.versions.first(key) {
		j.versions.remove(link)
	}
	if j.versions.at(valid).kind == changelog.Delete {
		if j.versions.remove(link); !j.versions.has(key) {
			j.keys.Delete(key)
		}
	}
}

// StateSize implements [dataflow.Sizer].
func (j *versioned) StateSize() int { return j.prober.StateSize() + j.pending.Len() + j.versions.len() }
