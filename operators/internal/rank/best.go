package rank

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// keepBest keeps the first row in the order for each partition of an insert-only input.
type keepBest struct {
	partitions
	best    *state.Column
	holders paged.Array[holder]
	changed []shownRow // since changes were last released

	// passes means that the output is just the rows that take the lead, so that it needs no stored row.
	passes bool
	// The rows of the batch in hand that have taken the lead, and whether each was an insert or an update.
	winners []int32
	kinds   op.Kinds
}

type holder struct {
	prefix uint64
	// row is the leader's position in the batch in hand plus one, until it is stored.
	row                     int32
	filled, stored, changed bool
}

type shownRow struct {
	key int32
	row string
}

func newKeepBest(base partitions) *keepBest {
	k, eachRow := &keepBest{partitions: base, best: state.NewColumn(vec.String)}, base.host.Release == plan.EachRow
	// Flink's keep-last by event time does not look for equal rows, while that by processing time does.
	k.repeats = k.repeats || eachRow && k.node.LaterFirst && len(k.order) > 0
	k.passes = eachRow && k.node.OmitBefore && (k.repeats || !k.node.LaterFirst)
	k.track()
	return k
}

func (k *keepBest) Process(_ int, batch *vec.Batch) error {
	keys := k.identify(batch)
	k.holders.Grow(k.keys.Bound())
	k.holders.Warm(keys)
	k.findWinners(batch, keys)
	switch {
	case k.passes:
		k.host.Emit(k.kinds.Batch(k.firstPlaces(batch, k.winners)))
		k.storeLeaders(batch, keys)
	case k.host.Release == plan.EachRow:
		for _, row := range k.winners {
			old := k.stored(keys[row])
			k.replace(old, k.store(keys[row], batch, row), 1)
		}
		k.out.Flush()
	default:
		for _, row := range k.winners {
			if held := k.holders.At(keys[row]); !held.changed {
				held.changed, k.changed = true, append(k.changed, shownRow{keys[row], k.stored(keys[row])})
			}
		}
		k.storeLeaders(batch, keys)
	}
	return nil
}

func (k *keepBest) findWinners(batch *vec.Batch, keys []int32) {
	k.winners = k.winners[:0]
	for row, prefix := range k.abbreviate(batch) {
		held, kind := k.holders.At(keys[row]), changelog.Insert
		if held.filled {
			if prefix > held.prefix || prefix == held.prefix && !k.winsTie(batch, row, keys[row], held) {
				continue
			}
			kind = changelog.UpdateAfter
		}
		held.prefix, held.row, held.filled = prefix, int32(row)+1, true
		if k.winners = append(k.winners, int32(row)); k.passes {
			k.kinds.Add(kind)
		}
	}
}

// winsTie reports whether a row comes before a leader with the same prefix.
func (k *keepBest) winsTie(batch *vec.Batch, row int, key int32, held *holder) bool {
	if k.isWhole(held.prefix) {
		return k.node.LaterFirst
	}
	for i := range k.order {
		by := &k.order[i]
		column := batch.Columns[by.Column]
		var leading vec.Value
		if held.row > 0 {
			leading = column.Get(int(held.row) - 1)
		} else {
			leading = k.codec.Value(k.best.Text(key), by.Column)
		}
		if order := by.Compare(column.Get(row), leading); order != 0 {
			return order < 0
		}
	}
	return k.node.LaterFirst
}

// storeLeaders stores the winners that no later row of the batch has overtaken.
// A row that was passed on is wanted only for a checkpoint, or to break a tie that its prefix cannot.
func (k *keepBest) storeLeaders(batch *vec.Batch, keys []int32) {
	needsAll := !k.passes || k.host.Journal != nil
	for _, row := range k.winners {
		switch held := k.holders.At(keys[row]); {
		case held.row != row+1:
		case needsAll || !k.isWhole(held.prefix):
			k.store(keys[row], batch, row)
		case held.stored:
			k.best.Release(keys[row])
			held.row, held.stored = 0, false
		default:
			held.row = 0
		}
	}
}

func (k *keepBest) store(key int32, batch *vec.Batch, row int32) string {
	held := k.holders.At(key)
	held.row, held.stored = 0, true
	k.log.Change(key)
	return k.best.SetEncoded(key, k.codec, batch.Columns, int(row))
}

func (k *keepBest) stored(key int32) string {
	if !k.holders.At(key).stored {
		return ""
	}
	return k.best.Text(key)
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
