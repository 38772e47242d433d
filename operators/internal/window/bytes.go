package window

// tally is the state of all open windows or slices. It is asked for after every batch,
// so it is counted once and then kept up by those that change.
type tally struct {
	size, bytes int
	counted     bool
}

type sized interface {
	StateSize() int
	StateBytes() int
}

func (t *tally) add(part sized, sign int) {
	t.size, t.bytes = t.size+sign*part.StateSize(), t.bytes+sign*part.StateBytes()
}

func (c *closing) total() tally {
	if !c.tally.counted {
		c.tally = tally{counted: true}
		c.open.Ascend(func(window openWindow) bool {
			c.tally.add(window.inner, 1)
			return true
		})
	}
	return c.tally
}

func (c *closing) StateSize() int { return c.total().size }

func (c *closing) StateBytes() int { return c.total().bytes }

func (s *slicer) total() tally {
	if !s.tally.counted {
		s.tally = tally{counted: true}
		for _, part := range s.open {
			s.tally.add(part, 1)
		}
	}
	return s.tally
}

func (s *slicer) StateSize() int { return s.total().size }

func (s *slicer) StateBytes() int {
	size := s.total().bytes
	for _, spare := range s.spare {
		size += spare.StateBytes()
	}
	return size
}

func (g *groups) StateSize() int { return g.keys.Len() }

func (g *groups) StateBytes() int { return g.keys.Bytes() + g.set.Bytes() }

func (s *sessions) StateBytes() int {
	return s.keys.Bytes() + s.newest.Bytes() + s.all.Bytes() + s.numbers.Bytes() + s.timers.Bytes() + s.contents.bytes()
}

func (t *sessionTotals) bytes() int { return t.set.Bytes() }

func (r *sessionRows) bytes() int { return r.rows.Bytes() }

func (e *expiring) StateBytes() int { return e.rows.Bytes() + e.spans.Bytes() + e.agenda.Bytes() }

func (s *sorter) StateBytes() int { return s.pending.Bytes() }

func (*assigner) StateBytes() int { return 0 }
