package keyed

import (
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// held is a batch of a keyed input, or without one a watermark, that waits for the broadcast input to load.
// It cannot be left in its queue, which would stop a source that feeds both inputs.
type held struct {
	input     int
	batch     *vec.Batch
	watermark int64
}

// release passes what was held to the function, unless the broadcast input is still loading.
func (o *operator) release() error {
	if o.loading || len(o.held) == 0 {
		return nil
	}
	waiting := o.held
	o.held, o.heldRows, o.heldBytes = nil, 0, 0
	for _, h := range waiting {
		err := o.run(func() error {
			if h.batch == nil {
				return o.advance(h.watermark)
			}
			return o.keyedRows(h.input, h.batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EndInput implements [dataflow.InputEnder].
func (o *operator) EndInput(input int) {
	o.loading = o.loading && !o.node.Sides[input].Broadcast()
}

// Idle implements [dataflow.Idler].
func (o *operator) Idle() error { return o.release() }

// EndEpoch implements [dataflow.EpochEnder]. No epoch ends within a bounded input that is being loaded.
func (o *operator) EndEpoch() error {
	o.loading = o.loading && o.node.Loading == plan.UntilFirstEpoch && o.host.Awaiting()
	return o.release()
}
