package join

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// current is the temporal join in processing time. It keeps the right row of each key, and joins
// each left row to the one that is there when it arrives.
//
// Until the right input is loaded it holds the left rows. It cannot just leave them in their queue,
// which would stop a source that feeds both inputs.
type current struct {
	*prober
	dataflow.Keeper
	rows *state.Column // by key
	log  *state.Log

	loading             plan.Loading
	held                []heldBatch
	heldRows, heldBytes int
	watermark           int64
}

// heldBatch is left rows, with the watermark that came before them.
type heldBatch struct {
	*vec.Batch
	watermark int64
}

// NewCurrent returns the operator for a join with a [plan.Temporal] in processing time.
func NewCurrent(node *plan.Join, host op.Host, updatingLeft bool) (dataflow.Operator, error) {
	p, err := newProber(node, host, updatingLeft, nil)
	j := &current{
		prober: p, rows: state.NewColumn(vec.String),
		loading: node.Temporal.Loading, watermark: dataflow.BeforeAll,
	}
	j.track(newCodecs(node))
	return j, err
}

// Process implements [dataflow.Operator].
func (j *current) Process(input int, batch *vec.Batch) error {
	if input == 1 {
		j.update(batch)
		return nil
	}
	j.held = append(j.held, heldBatch{batch, j.watermark})
	if j.loading != plan.Loaded {
		j.heldRows, j.heldBytes = j.heldRows+batch.Len, j.heldBytes+batch.Bytes()
	}
	return j.release()
}

func (j *current) update(batch *vec.Batch) {
	keys := j.keys.identify(1, batch, true)
	j.keys.sweep(func(int32) bool { return false }) // those with a NULL
	for row, encoded := range j.right.Encode(batch.Columns, batch.Len) {
		switch key := keys[row]; {
		case key == state.None:
		case batch.Kind(row).Retracts():
			j.rows.Release(key)
			j.keys.doubtful = append(j.keys.doubtful, key)
		default:
			j.rows.Set(key, vec.StringValue(encoded))
			j.log.Change(key)
		}
	}
	j.keys.sweep(func(key int32) bool { return j.rows.Text(key) != "" })
}

// release joins the rows that are held, unless the right input is still loading.
func (j *current) release() error {
	if j.loading != plan.Loaded {
		return nil
	}
	for _, batch := range j.held {
		j.host.EmitWatermark(batch.watermark)
		for row, key := range j.keys.identify(0, batch.Batch, false) {
			if key != state.None && !batch.Kind(row).Retracts() {
				j.found.add(int32(row), j.rows.Text(key))
			}
		}
		if err := j.emit(batch.Batch); err != nil {
			return err
		}
	}
	clear(j.held)
	j.held, j.heldRows, j.heldBytes = j.held[:0], 0, 0
	j.host.EmitWatermark(j.watermark)
	return nil
}

// Advance passes the left input's watermark on, behind the rows that are held.
func (j *current) Advance(watermark int64) (int64, error) {
	j.watermark = watermark
	return dataflow.BeforeAll, j.release()
}

// EndInput implements [dataflow.InputEnder].
func (j *current) EndInput(input int) {
	if input == 1 {
		j.loading = plan.Loaded
	}
}

// Idle implements [dataflow.Idler].
func (j *current) Idle() error { return j.release() }

// EndEpoch implements [dataflow.EpochEnder].
func (j *current) EndEpoch() error {
	if j.loading == plan.UntilFirstEpoch && !j.host.Awaiting() {
		j.loading = plan.Loaded
	}
	return j.release()
}

// StateSize implements [dataflow.Sizer].
func (j *current) StateSize() int { return j.prober.StateSize() + j.keys.Len() + j.heldRows }

// timeless runs a [plan.Timeless]. It is always idle, so that its reader goes by the watermarks of its other input.
type timeless struct{ op.Host }

// NewTimeless returns the operator for a [plan.Timeless].
func NewTimeless(host op.Host) dataflow.Operator {
	host.EmitIdle()
	return timeless{host}
}

func (t timeless) Process(_ int, batch *vec.Batch) error {
	t.Emit(batch)
	t.EmitIdle()
	return nil
}

func (timeless) Advance(int64) (int64, error) { return dataflow.BeforeAll, nil }

// Idle is needed because any watermark that comes in marks the output as active again.
func (t timeless) Idle() error {
	t.EmitIdle()
	return nil
}

func (t timeless) EndEpoch() error { return t.Idle() }
