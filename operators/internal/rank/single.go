package rank

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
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
	out := batch.Take(k.first)
	if k.node.Number != nil {
		out.Columns = append(out.Columns, &vec.Vector{Ints: slices.Repeat([]int64{1}, out.Len)})
	}
	k.host.Emit(out)
	return nil
}

func (k *keepFirst) Wake(now int64) error {
	k.expire(now, func(key int32) { *k.seen.At(key) = false })
	return nil
}

func (*keepFirst) Finish() error { return nil }

func (k *keepFirst) StateSize() int { return k.keys.Len() }

// keepBest keeps the first row in the order for each partition of an insert-only input.
type keepBest struct {
	partitions
	best    *state.Column
	holders paged.Array[holder]
	changed []shownRow // since changes were last released
}

type holder struct {
	prefix          uint64
	filled, changed bool
}

type shownRow struct {
	key int32
	row string
}

func (k *keepBest) Process(_ int, batch *vec.Batch) error {
	keys := k.identify(batch)
	k.holders.Grow(k.keys.Bound())
	for i, row := range k.codec.Encode(batch.Columns, batch.Len) {
		key, prefix, old := keys[i], k.prefix(batch, i), ""
		held := k.holders.At(key)
		if held.filled {
			if prefix > held.prefix {
				continue
			}
			if old = k.best.Text(key); prefix == held.prefix && !k.beats(row, old) {
				continue
			}
		}
		held.prefix, held.filled = prefix, true
		k.best.Set(key, vec.StringValue(row))
		k.log.Change(key)
		if k.host.Release == plan.EachRow {
			k.replace(old, k.best.Text(key), 1)
		} else if !held.changed {
			held.changed, k.changed = true, append(k.changed, shownRow{key, old})
		}
	}
	k.out.Flush()
	return nil
}

func (k *keepBest) beats(row, held string) bool {
	order := k.codec.Compare(row, held, k.order)
	return order < 0 || order == 0 && k.node.LaterFirst
}

func (k *keepBest) release() {
	for _, shown := range k.changed {
		k.holders.At(shown.key).changed = false
		k.replace(shown.row, k.best.Text(shown.key), 1)
	}
	clear(k.changed)
	k.changed = k.changed[:0]
	k.out.Flush()
}

func (k *keepBest) EndEpoch() error {
	if k.host.Release != plan.AtEnd {
		k.release()
	}
	return nil
}

func (k *keepBest) Finish() error {
	k.release()
	return nil
}

func (k *keepBest) Wake(now int64) error {
	k.release()
	k.expire(now, func(key int32) {
		*k.holders.At(key) = holder{}
		k.best.Release(key)
	})
	return nil
}

func (k *keepBest) StateSize() int { return k.keys.Len() }
