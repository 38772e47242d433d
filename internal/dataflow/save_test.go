package dataflow_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/timeattr"
)

// hoarder has state, and no way to save it.
type hoarder struct{ rows int }

func (h *hoarder) Process(_ int, batch *vec.Batch) error {
	h.rows += batch.Len
	return nil
}

func (h *hoarder) StateSize() int { return h.rows }

func (h *hoarder) StateBytes() int { return 8 * h.rows }

// keepingHoarder has a way, which counts only if its stage has a shape.
type keepingHoarder struct{ hoarder }

func (*keepingHoarder) Save(*saved.Delta) error { return nil }

func (*keepingHoarder) Restore(*saved.Shape, saved.Entries) error { return nil }

// The restarts of the conformance cases put every operator to this check.
func TestNoCheckpointLeavesStateOut(t *testing.T) {
	for name, c := range map[string]struct {
		operator dataflow.Operator
		shape    *saved.Shape
		refused  bool
	}{
		"no keeper": {&hoarder{}, &saved.Shape{}, true},
		"no shape":  {&keepingHoarder{}, nil, true},
		"both":      {&keepingHoarder{}, &saved.Shape{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source := newManual()
				source.timeline = &dataflow.Timeline{}
				input := source.stage()
				stage := &dataflow.Stage{
					Name: "Hoarder", Parallelism: 1, Inputs: []dataflow.Edge{{From: input}}, Shape: c.shape,
					New: func(*dataflow.Context) (dataflow.Operator, error) { return c.operator, nil },
				}
				config := dataflow.Config{BatchSize: 4, Clock: timeattr.SystemClock{}, Timeline: source.timeline, Checkpointed: true}
				job, err := dataflow.New(t.Context(), []*dataflow.Stage{input, stage}, config)
				require.NoError(t, err)
				source.commit(job.Start)
				source.push(1)
				source.commit(job.Save)
				if _, err = job.Collect(); c.refused {
					require.ErrorContains(t, err, "Hoarder has state that no checkpoint would hold")
				} else {
					require.NoError(t, err)
				}
			})
		})
	}
}
