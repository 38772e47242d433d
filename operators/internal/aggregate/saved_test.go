package aggregate

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

const benchmarkKeys = 10_000_000

// newCountAndSum returns SELECT k, COUNT(*), SUM(k) GROUP BY k.
func newCountAndSum(b *testing.B, journal *state.Journal) Operator {
	var ids plan.IDs
	key := []*expr.Column{ids.New("k", types.BigInt)}
	node := &plan.Aggregate{Input: &plan.Values{Output: key}, Keys: key, Calls: []plan.AggregateCall{
		{Name: "COUNT", Output: ids.New("n", types.BigInt)},
		{Name: "SUM", Args: plan.AsExprs(key), Output: ids.New("total", types.BigInt)},
	}}
	instance, err := Compile(node, op.Host{Env: &expr.Env{}, Release: plan.EachEpoch}, false)
	require.NoError(b, err)
	return instance(journal)
}

func feed(b *testing.B, to Operator, rows int, key func(row int) int64) {
	for start := 0; start < rows; start += vec.BatchSize {
		keys := make([]int64, min(vec.BatchSize, rows-start))
		for i := range keys {
			keys[i] = key(start + i)
		}
		if err := to.Process(0, &vec.Batch{Len: len(keys), Columns: []*vec.Vector{{Ints: keys}}}); err != nil {
			b.Fatal(err)
		}
	}
}

func filled(b *testing.B) (Operator, *saved.Delta) {
	operator, all := newCountAndSum(b, state.NewJournal(nil)), &saved.Delta{}
	feed(b, operator, benchmarkKeys, func(row int) int64 { return int64(row) })
	require.NoError(b, operator.(dataflow.Keeper).Save(all))
	return operator, all
}

func BenchmarkSaveOfOnePercent(b *testing.B) {
	operator, _ := filled(b)
	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		b.StopTimer()
		feed(b, operator, benchmarkKeys/100, func(int) int64 { return random.Int64N(benchmarkKeys) })
		b.StartTimer()
		require.NoError(b, operator.(dataflow.Keeper).Save(&saved.Delta{}))
	}
}

func BenchmarkRestore(b *testing.B) {
	_, all := filled(b)
	var run []saved.Entry
	for b.Loop() {
		operator := newCountAndSum(b, state.NewJournal(nil))
		require.NoError(b, operator.(dataflow.Keeper).Restore(nil, func(yield func([]saved.Entry) bool) {
			for _, block := range all.Blocks() {
				if run, _ = saved.ReadEntries(run[:0], block); !yield(run) {
					return
				}
			}
		}))
		require.Equal(b, benchmarkKeys, operator.StateSize())
	}
	b.ReportMetric(float64(b.N)*benchmarkKeys/b.Elapsed().Seconds(), "keys/s")
}
