package state_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/state"
)

func TestTimersRingInOrderOfTimeAndThenOfSetting(t *testing.T) {
	type timer struct {
		at int64
		id int32
	}
	random := rand.New(rand.NewPCG(1, 2))
	var timers state.Timers
	var waiting []timer
	for id := range int32(2000) {
		at := random.Int64N(100)
		timers.Set(at, id)
		if waiting = append(waiting, timer{at, id}); id%50 != 49 {
			continue
		}
		now := random.Int64N(100)
		slices.SortStableFunc(waiting, func(a, b timer) int { return cmp.Compare(a.at, b.at) })
		for at, id := range timers.Due(now) {
			rung := timer{at, id}
			require.Equal(t, waiting[0], rung)
			require.LessOrEqual(t, at, now)
			waiting = waiting[1:]
		}
		require.Equal(t, len(waiting), timers.Len())
		if next, ok := timers.Next(); ok {
			require.Greater(t, next, now)
		}
	}
}
