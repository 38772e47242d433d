package dataflow

import (
	"context"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Context is an operator's view of the job. Only that operator's callbacks may use it.
type Context struct{ task *task }

// Emit sends a batch on, waiting while a receiver is behind. The batch must not change afterwards,
// and vectors from [Context.Pool] must not even be read. An empty one is ignored, as is everything once the job has stopped.
func (c *Context) Emit(batch *vec.Batch) {
	batch.Hold()
	defer batch.Release()
	if batch.Len == 0 {
		return
	}
	c.task.counts.rowsOut.Add(int64(batch.Len))
	c.task.inbox.noteBurst(batch.Len)
	c.task.resume()
	outlets, kind := c.task.route()
	for _, out := range outlets {
		out.emit(kind, batch)
	}
}

// Pool returns where to get the vectors of a batch that is about to be emitted.
func (c *Context) Pool() *vec.Pool { return c.task.job.config.Pool }

// EmitWatermark sends a watermark on, if it is later than the last.
func (c *Context) EmitWatermark(watermark int64) { c.task.emitWatermark(watermark) }

// EmitIdle tells receivers not to wait for this operator's watermark until it next emits.
func (c *Context) EmitIdle() { c.task.emitIdle() }

// BatchSize returns how many rows a full batch holds.
func (c *Context) BatchSize() int { return c.task.job.config.BatchSize }

// Lifetime returns a context that ends when the job does. A long loop should check it.
func (c *Context) Lifetime() context.Context { return c.task.job.ctx }

// Watermark returns the least watermark of the inputs.
func (c *Context) Watermark() int64 { return c.task.watermark }

// InputWatermark returns the least watermark that the senders of one input have given, whether or not they are idle.
func (c *Context) InputWatermark(input int) int64 {
	least := AfterAll
	for _, l := range c.task.inbox.lanes {
		if l.input == input {
			least = min(least, l.watermark)
		}
	}
	return least
}

// Now returns the processing time, in whole milliseconds as Flink does.
func (c *Context) Now() int64 { return c.task.now() }

// WakeAt asks for a call of [Waker.Wake] at a processing time. Only the earliest request is kept.
func (c *Context) WakeAt(at int64) {
	if at < c.task.alarm {
		c.task.setAlarm(at)
	}
}

// Drop accounts for a row of an input that the operator leaves out.
func (c *Context) Drop(reason Reason, input int, batch *vec.Batch, row int) {
	c.task.drop(Drop{Reason: reason, Fields: c.task.stage.Inputs[input].Fields, Batch: batch, Row: row})
}
