package keyed

import (
	"context"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/plan"
)

// fireDue fires the timers whose time had come before they were set.
func (o *operator) fireDue() error {
	if o.ended {
		return o.fire(dataflow.AfterAll)
	}
	return o.fire(o.watermark)
}

// fire calls the function for each timer that is due, and for those that it sets meanwhile.
func (o *operator) fire(watermark int64) error {
	for {
		t := o.in.timers[EventTime]
		at, id, ok := t.next()
		if ok && at <= watermark {
			o.reach(at)
		} else {
			t = o.in.timers[ProcessingTime]
			if at, id, ok = t.next(); !ok || at > o.now && !o.finished {
				o.timerWasSet = false
				return nil
			}
		}
		if err := o.call(t, id, at); err != nil {
			return err
		}
	}
}

// reach moves event time to that of a timer. The watermarks that came between two rows may have been
// merged on their way here, so both the function and its readers are told only what the timers imply.
func (o *operator) reach(at int64) {
	if at > o.watermark {
		o.watermark = at
		o.pass(at - datetime.Millisecond)
	}
}

func (o *operator) call(t *timers, id int32, at int64) error {
	// Timers that set each other need not ever stop.
	if err := o.host.Lifetime().Err(); err != nil {
		return context.Cause(o.host.Lifetime())
	}
	o.in.scope, o.in.key = inKey, t.keyOf(id)
	for i, column := range o.oneKey.Columns {
		column.Set(0, o.keys.Column(i).Get(o.in.key))
	}
	if err := o.in.Typed.LoadTimerKey(o.oneKey); err != nil {
		return err
	}
	t.drop(id)
	return o.returned(t.fire(time.UnixMicro(at).UTC()))
}

// Advance implements [dataflow.WatermarkHandler].
func (o *operator) Advance(watermark int64) (int64, error) {
	if !o.loading && len(o.held) == 0 {
		return dataflow.BeforeAll, o.run(func() error { return o.advance(watermark) })
	}
	o.held = append(o.held, held{watermark: watermark})
	return dataflow.BeforeAll, o.release()
}

func (o *operator) advance(watermark int64) error {
	o.ended = watermark == dataflow.AfterAll
	if err := o.fire(watermark); err != nil {
		return err
	}
	if !o.ended {
		o.watermark = watermark
		o.pass(watermark)
	} else if slices.ContainsFunc(o.node.Sides, func(s plan.ProcessSide) bool { return s.Untimed }) {
		// Such an input may keep the query running, but it must not keep the last windows open.
		o.pass(lastSecond*datetime.Second + 999*datetime.Millisecond)
	}
	return nil
}

// Wake implements [dataflow.Waker].
func (o *operator) Wake(int64) error { return o.run(o.fireDue) }
