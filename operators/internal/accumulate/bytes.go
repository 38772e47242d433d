package accumulate

// Bytes returns the memory that the state of all groups holds.
func (s *Set) Bytes() (size int) {
	for _, a := range s.accumulators {
		size += a.Bytes()
	}
	for _, d := range s.distinct {
		size += d.entries.Bytes() + d.counts.Bytes() + d.ofGroup.Bytes() + d.listed.Bytes()
	}
	return size
}

func (b *bag) Bytes() int {
	size := b.values.Bytes() + b.counts.Bytes()
	if b.ordered != nil {
		size += b.ordered.Bytes()
	}
	return size
}

func (p *pick) Bytes() int { return p.held.Bytes() + p.filled.Bytes() }

func (s *sequence) Bytes() int { return s.rows.Bytes() }
