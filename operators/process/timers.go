package process

import (
	"time"

	"github.com/freshet-sql/freshet/operators/internal/keyed"
)

// Timers are those of one kind of time. Their times are cut to whole milliseconds, and a key has at most one
// for each. They fire in the order of their times, and one whose time has come fires as soon as its setter returns.
type Timers struct {
	in    *keyed.Instance
	clock keyed.Clock
}

// OnEventTimer declares timers that fire when the watermark reaches them, and their handler.
// The watermark is the least of those of the inputs that have an event-time column, and at least one must.
// At the end of those inputs every timer fires; see [Function.Ended].
func (f *Function[K, Out]) OnEventTimer(handle func(key K, at time.Time) error) *Timers {
	return f.onTimer(keyed.EventTime, handle)
}

// OnProcessingTimer declares timers that fire when the engine's clock reaches them, and their handler.
// When every input is complete, those that are waiting fire at once, and no more can be set.
func (f *Function[K, Out]) OnProcessingTimer(handle func(key K, at time.Time) error) *Timers {
	return f.onTimer(keyed.ProcessingTime, handle)
}

func (f *Function[K, Out]) onTimer(clock keyed.Clock, handle func(K, time.Time) error) *Timers {
	f.in.OnTimer(clock, func(at time.Time) error { return handle(f.typed.timerKey[0], at) })
	return &Timers{f.in, clock}
}

// Set gives the current key a timer, unless it has one for that time.
func (t *Timers) Set(at time.Time) { t.in.SetTimer(t.clock, at) }

// Delete removes the current key's timer for a time, if it has one.
func (t *Timers) Delete(at time.Time) { t.in.DeleteTimer(t.clock, at) }
