package dataflow

import "time"

// Blocked returns how long in all this instance has waited for room in the operators ahead, on the machine's clock.
func (c *Context) Blocked() time.Duration { return c.task.counts.blocked.read() }
