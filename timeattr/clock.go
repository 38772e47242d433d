// Package timeattr has the clock behind processing time.
//
// A program needs it only to give an engine another [Clock], such as a [ManualClock] in a test.
package timeattr

import (
	"slices"
	"sync"
	"time"
)

// Clock tells processing time. Its methods may be called from any goroutine.
type Clock interface {
	// Now returns the current time.
	Now() time.Time
	// At calls wake once when the clock has reached t, unless stop is called first. wake does not block.
	At(t time.Time, wake func()) (stop func())
}

// SystemClock is the machine's clock.
type SystemClock struct{}

// Now implements [Clock].
func (SystemClock) Now() time.Time { return time.Now() }

// At implements [Clock].
func (SystemClock) At(t time.Time, wake func()) (stop func()) {
	timer := time.AfterFunc(time.Until(t), wake)
	return func() { timer.Stop() }
}

// ManualClock is a [Clock] that moves only when told to.
type ManualClock struct {
	mu     sync.Mutex
	now    time.Time
	alarms []*alarm
}

type alarm struct {
	at   time.Time
	wake func()
}

// NewManualClock returns a clock that stands at start.
func NewManualClock(start time.Time) *ManualClock { return &ManualClock{now: start} }

// Now implements [Clock].
func (c *ManualClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// At implements [Clock].
func (c *ManualClock) At(t time.Time, wake func()) (stop func()) {
	set := &alarm{t, wake}
	c.mu.Lock()
	c.alarms = append(c.alarms, set)
	c.mu.Unlock()
	c.Advance(0)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.alarms = slices.DeleteFunc(c.alarms, func(a *alarm) bool { return a == set })
	}
}

// Advance moves the clock forward; a negative d counts as zero. Flush the engine before it so that
// earlier rows see the old time, and after it to wait for what the new time sets off.
func (c *ManualClock) Advance(d time.Duration) {
	var due []*alarm
	c.mu.Lock()
	c.now = c.now.Add(max(d, 0))
	c.alarms = slices.DeleteFunc(c.alarms, func(a *alarm) bool {
		if a.at.After(c.now) {
			return false
		}
		due = append(due, a)
		return true
	})
	c.mu.Unlock()
	for _, a := range due {
		a.wake()
	}
}
