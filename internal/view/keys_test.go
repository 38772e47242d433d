package view

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

type pair [2]vec.Value

func pairOf(n int) pair {
	if n%97 == 0 {
		return pair{vec.Null, vec.StringValue(strconv.Itoa(n))}
	}
	return pair{vec.IntValue(int64(n/3) << (n % 40)), vec.StringValue(strconv.Itoa(n % 120))}
}

func addPairs(k *keys, pairs []pair) []int32 {
	columns := []*vec.Vector{{Layout: vec.Int}, {Layout: vec.String}}
	for _, p := range pairs {
		columns[0].Append(p[0])
		columns[1].Append(p[1])
	}
	return k.add(columns, len(pairs))
}

func TestKeysAgreeWithAMapAsTheyComeAndGo(t *testing.T) {
	for _, distinct := range []int{7, 300, 60_000} {
		random := rand.New(rand.NewPCG(1, 2))
		k, want := newKeys([]vec.Layout{vec.Int, vec.String}), map[pair]int32{}
		for round := range 200 {
			pairs := make([]pair, 1+random.IntN(min(distinct, vec.BatchSize)))
			for i := range pairs {
				pairs[i] = pairOf(round*distinct/100 + random.IntN(distinct))
			}
			for i, id := range addPairs(k, pairs) {
				if known, ok := want[pairs[i]]; ok && id != known {
					t.Fatalf("%v had the number %d, and now has %d", pairs[i], known, id)
				}
				want[pairs[i]] = id
			}
			for range pairs {
				p := pairOf(round*distinct/100 + random.IntN(distinct))
				if id, ok := want[p]; ok {
					k.remove(id)
					delete(want, p)
					require.False(t, k.has(id))
				}
				require.Equal(t, state.None, k.lookup(p[:]))
			}
		}
		require.Equal(t, len(want), k.len())
		for p, id := range want {
			require.True(t, k.has(id) && k.lookup(p[:]) == id)
		}
	}
}

func TestKeysTakeMemoryForThoseThatAreLeft(t *testing.T) {
	const live = 1000
	k, key := newKeys([]vec.Layout{vec.Int}), &vec.Vector{Layout: vec.Int, Ints: []int64{0}}
	for n := range int64(100 * live) {
		key.Ints[0] = n
		if k.add([]*vec.Vector{key}, 1); n >= live {
			k.remove(k.lookup([]vec.Value{vec.IntValue(n - live)}))
		}
	}
	require.Equal(t, live, k.len())
	require.Less(t, k.bytes(), 24*live)
}
