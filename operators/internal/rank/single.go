package rank

import (
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// keepFirst passes on the first row of each partition of an insert-only input. It keeps only keys.
type keepFirst struct {
	partitions
	seen  paged.Array[bool]
	first []int32
}

func (k *keepFirst) Process(_ int, batch *vec.Batch) error {
	keys := k.identify(batch)
	k.seen.Grow(k.keys.Bound())
	k.first = k.first[:0]
	for row, key := range keys {
		if seen := k.seen.At(key); !*seen {
			*seen, k.first = true, append(k.first, int32(row))
			k.log.Change(key)
		}
	}
	k.host.Emit(&vec.Batch{Len: len(k.first), Columns: k.firstPlaces(batch, k.first)})
	return nil
}

func (k *keepFirst) Wake(now int64) error {
	k.expire(now, func(key int32) { *k.seen.At(key) = false })
	return nil
}

func (*keepFirst) Finish() error { return nil }

func (k *keepFirst) StateSize() int { return k.keys.Len() }
