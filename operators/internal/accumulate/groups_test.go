package accumulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func TestAddedCountStartsEmptyInAGroupThatHasRows(t *testing.T) {
	var ids plan.IDs
	program, err := Compile([]plan.AggregateCall{{Name: "COUNT", Output: ids.New("n", types.BigInt)}}, nil, &expr.Env{}, false)
	require.NoError(t, err)
	groups, total := program.NewGroups(), program.NewGroups()
	stored := saved.NewReader(saved.AppendInt(saved.EndPart(saved.BeginPart(nil)), 5))
	groups.Contents().Read(&stored, 0)
	require.NoError(t, stored.Err())
	require.NoError(t, groups.Add(nil, &vec.Batch{Len: 2}, []int32{0, 0}))
	total.Grow(2)
	require.NoError(t, total.Merge([]int32{1}, groups, []int32{0}))

	counts := program.NewVectors()
	require.NoError(t, total.AppendValues(counts, []int32{1}))
	assert.Equal(t, []int64{2}, counts[0].Ints)
	assert.EqualValues(t, 7, total.Size(1))
	total.Clear(1)
	assert.Zero(t, total.Size(1))
}
