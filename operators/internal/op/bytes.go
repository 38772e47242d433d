package op

// Bytes returns the memory that the held changes take.
func (p *Pending) Bytes() int { return p.rows.Bytes() + p.kinds.Bytes() + p.timers.Bytes() }

// StateBytes implements [dataflow.Sizer].
func (c *OnClock) StateBytes() int { return c.inner.StateBytes() }
