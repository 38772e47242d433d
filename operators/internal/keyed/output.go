package keyed

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// pending is a watermark that belongs before a row of the output that has not been sent on yet.
type pending struct {
	row       int
	watermark int64
}

// pass puts a watermark behind the rows so far, if the output has an event time.
func (o *operator) pass(watermark int64) {
	if o.node.Time == nil {
		return
	}
	if last := len(o.passed) - 1; last >= 0 && o.passed[last].row == o.waiting {
		o.passed[last].watermark = max(o.passed[last].watermark, watermark)
	} else {
		o.passed = append(o.passed, pending{o.waiting, watermark})
	}
}

// flush sends on what the function has emitted, with the watermarks between.
func (o *operator) flush() error {
	passed := o.passed
	o.passed, o.waiting = passed[:0], 0
	batch, err := o.in.Typed.TakeOutput()
	if err != nil {
		return err
	}
	if batch != nil {
		o.emit(batch, passed)
	}
	latest := dataflow.BeforeAll
	for _, m := range passed {
		latest = max(latest, m.watermark)
	}
	o.host.EmitWatermark(latest)
	return nil
}

// emit cuts a batch only before the rows that depend on whether a watermark has come before them.
func (o *operator) emit(batch *vec.Batch, passed []pending) {
	if len(passed) == 0 {
		o.host.Emit(batch)
		return
	}
	batch.Hold()
	defer batch.Release()
	running, issued, start := dataflow.BeforeAll, dataflow.BeforeAll, 0
	for row, at := range batch.Columns[expr.IndexOf(o.node.Output, o.node.Time)].Ints {
		if len(passed) > 0 && passed[0].row == row {
			running, passed = max(running, passed[0].watermark), passed[1:]
		}
		if running > issued && (at <= running || uint64(at-running) <= uint64(o.node.Reach)) {
			o.host.Emit(batch.Slice(start, row))
			o.host.EmitWatermark(running)
			start, issued = row, running
		}
	}
	o.host.Emit(batch.Slice(start, batch.Len))
}
