package accumulate

import "github.com/freshet-sql/freshet/internal/paged"

// Bytes returns the memory that the state of all groups holds.
func (s *Set) Bytes() (size int) {
	for _, a := range s.accumulators {
		size += a.Bytes()
	}
	for _, d := range s.distinct {
		size += d.Bytes()
	}
	return size
}

// Bytes returns the memory that the groups hold.
func (g *Groups) Bytes() int {
	size := g.set.Bytes() + g.earlier.Bytes()
	if g.hidden {
		size += g.rows.Bytes()
	}
	return size
}

func (c *countedValues) Bytes() int {
	return c.keys.Bytes() + c.counts.Bytes() + c.listed.Bytes() + c.ofGroup.Bytes()
}

func (s *seenValues) Bytes() int {
	size := s.keys.Bytes() + s.seen.Bytes() + s.heads.Bytes() + s.links.Bytes()
	if s.recent != nil {
		size += paged.BytesOf[recentValues](1)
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
