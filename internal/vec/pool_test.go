package vec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/vec"
)

func TestPoolJoinsPartsInMemoryThatWasUsedBefore(t *testing.T) {
	r, pool := rand.New(rand.NewPCG(3, 3)), &vec.Pool{}
	for range 1000 {
		var parts []vec.Part
		var want []change
		for range 1 + r.IntN(6) {
			changes := randomChanges(r)
			part := vec.Part{Batch: batchOf(changes)}
			if len(changes) > 0 && r.IntN(2) == 0 {
				row := r.IntN(len(changes))
				part.Rows, changes = []int32{int32(row), 0}, []change{changes[row], changes[0]}
			}
			parts, want = append(parts, part), append(want, changes...)
		}
		joined := pool.Join(parts)
		joined.Hold()
		requireHolds(t, want, joined)
		joined.Release()
	}
}

func TestPoolTakesAVectorBackFromItsLastHolder(t *testing.T) {
	r, pool := rand.New(rand.NewPCG(4, 4)), &vec.Pool{}
	for range 100 {
		changes := slices.Concat(randomChanges(r), randomChanges(r))
		if len(changes) < 2 {
			continue
		}
		whole := pool.Join([]vec.Part{{Batch: batchOf(changes)}})
		whole.Hold()
		rest := whole.Slice(1, whole.Len)
		rest.Hold()
		whole.Release()

		slices.Reverse(changes)
		pool.Join([]vec.Part{{Batch: batchOf(changes)}})
		slices.Reverse(changes)
		requireHolds(t, changes[1:], rest)

		rest.Release()
		require.Zero(t, whole.Columns[0].Len(), "it has gone back")
	}
}
