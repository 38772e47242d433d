package accumulate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// TestFilteredDistinctCountsAgreeWithMaps has more calls than share a table, some with the same filter,
// and more values than the cache of recent ones holds.
func TestFilteredDistinctCountsAgreeWithMaps(t *testing.T) {
	const filters = 4
	var ids plan.IDs
	layout := []*expr.Column{ids.New("x", types.BigInt)}
	for range filters {
		layout = append(layout, ids.New("f", types.Boolean))
	}
	calls := make([]plan.AggregateCall, mostSharing+2)
	for i := range calls {
		calls[i] = plan.AggregateCall{
			Name: "COUNT", Args: plan.AsExprs(layout[:1]), Distinct: true, Filter: layout[1+i%filters], Output: ids.New("n", types.BigInt),
		}
	}
	for _, retracts := range []bool{false, true} {
		program, err := Compile(calls, layout, &expr.Env{}, retracts)
		require.NoError(t, err)
		random, set := rand.New(rand.NewPCG(1, 2)), newTestSet(program)
		seen := make([]valuesByGroup, len(calls))
		for round := range 60 {
			batch, groups := randomFiltered(random, layout, round)
			var running []*vec.Vector
			if round%2 == 0 {
				running = program.NewVectors()
			}
			require.NoError(t, set.Update(batch, groups, Weights(nil, batch), running))
			final := program.NewVectors()
			require.NoError(t, set.AppendValues(final, groups))
			for i := range calls {
				counts := seen[i].add(groups, batch.Columns[0], batch.Columns[1+i%filters])
				require.True(t, running == nil || slices.Equal(counts, running[i].Ints), "round %d, call %d", round, i)
				require.EqualValues(t, len(seen[i][groups[0]]), final[i].Ints[0])
				if round%20 == 10 {
					seen[i][1] = nil
				}
			}
			if round%20 == 10 {
				set.Clear(1)
			}
		}
	}
}

type valuesByGroup [testGroups]map[int64]bool

// add returns how many values each row's group has after it.
func (v *valuesByGroup) add(groups []int32, values, filter *vec.Vector) (counts []int64) {
	for row, group := range groups {
		if v[group] == nil {
			v[group] = map[int64]bool{}
		}
		if filter.IsTrue(row) && !values.IsNull(row) {
			v[group][values.Ints[row]] = true
		}
		counts = append(counts, int64(len(v[group])))
	}
	return counts
}

// randomFiltered gives group 0 values in no order, group 1 values that mostly rise, and group 2 first these and then those.
func randomFiltered(random *rand.Rand, layout []*expr.Column, round int) (*vec.Batch, []int32) {
	batch := vec.NewBatch(plan.Types(layout), 0)
	batch.Len = 1 + random.IntN(3*leastForRecent)
	groups := make([]int32, batch.Len)
	for row := range groups {
		groups[row] = random.Int32N(testGroups)
		value := random.Int64N(1<<random.IntN(14)) - 2
		if groups[row] == 1 || groups[row] == 2 && round < 30 {
			value = int64(round*3*leastForRecent+row)/8 - random.Int64N(4)
		}
		batch.Columns[0].Append(vec.IntValue(value))
		for _, filter := range batch.Columns[1:] {
			filter.Append(vec.BoolValue(random.IntN(3) == 0))
		}
		if round%3 == 0 {
			batch.Columns[random.IntN(len(layout))].SetNull(row)
		}
	}
	return batch, groups
}
