package paged_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/paged"
)

func TestIntsKeepTheirValuesAsPagesWiden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var ints paged.Ints
	want, got := make([]int64, 20_000), make([]int64, 20_000)
	for spare := 63; spare >= 0; spare-- {
		edges := []int64{math.MinInt64 >> spare, math.MaxInt64 >> spare, int64(random.Uint64()) >> spare}
		for _, n := range edges {
			for _, reach := range []int{64 - spare, len(want)} {
				i := random.IntN(reach)
				want[i] = n
				ints.Set(int32(i), n)
			}
		}
		for i := range got {
			got[i] = ints.Get(int32(i))
		}
		require.Equal(t, want, got)
	}
}

func TestOneLargeIntWidensOnlyItsPage(t *testing.T) {
	const count = 1 << 17
	var ints paged.Ints
	for i := range int32(count) {
		ints.Set(i, int64(i%100))
	}
	ints.Set(count/2, math.MaxInt64)
	require.InDelta(t, 1.25*count, ints.Bytes(), 0.05*count)
}
