package rank

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
)

func (p *partitions) bytes() int { return p.keys.Bytes() + p.expiry.Bytes() }

func (k *keepFirst) StateBytes() int { return k.bytes() + k.seen.Bytes() }

func (k *keepBest) StateBytes() int {
	return k.bytes() + k.best.Bytes() + k.holders.Bytes() + paged.SliceBytes(k.changed)
}

func (t *topN) StateBytes() int {
	leaders := t.leaders.Bytes() + state.ItemBytes(t.rows.Len()-len(t.removed)-t.rest.Items())
	unreleased := paged.SliceBytes(t.changed) + paged.SliceBytes(t.shown) + paged.SliceBytes(t.removed) + paged.SliceBytes(t.vacated) +
		paged.SliceBytes(t.crossings)
	return t.bytes() + t.rows.Bytes() + t.arrivals.Bytes() + t.rest.Bytes() + leaders + unreleased
}

func (s *sorter) StateBytes() int { return s.bytes }
