package window

func (c *closing) StateBytes() (size int) {
	c.open.Ascend(func(window openWindow) bool {
		size += window.inner.StateBytes()
		return true
	})
	return size
}

func (s *slicer) StateBytes() (size int) {
	for _, part := range s.open {
		size += part.keys.Bytes() + part.set.Bytes() + part.sizes.Bytes()
	}
	return size
}

func (s *sessions) StateBytes() int {
	return s.keys.Bytes() + s.newest.Bytes() + s.all.Bytes() + s.numbers.Bytes() + s.timers.Bytes() + s.contents.bytes()
}

func (t *sessionTotals) bytes() int { return t.set.Bytes() + t.sizes.Bytes() }

func (r *sessionRows) bytes() int { return r.rows.Bytes() }

func (e *expiring) StateBytes() int { return e.rows.Bytes() + e.spans.Bytes() + e.agenda.Bytes() }

func (s *sorter) StateBytes() int { return s.pending.Bytes() }

func (*assigner) StateBytes() int { return 0 }
