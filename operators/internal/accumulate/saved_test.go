package accumulate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/saved/savedtest"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// keptSet is a set whose groups have entries, as an operator would give them.
type keptSet struct {
	*Set
	journal *state.Journal
	log     *state.Log
	store   *savedtest.Store
}

func restoreSet(t *testing.T, program *Program, store *savedtest.Store) keptSet {
	k := keptSet{Set: newTestSet(program), journal: state.NewJournal(nil), store: store}
	keys := state.NewKeys([]vec.Layout{vec.Int})
	keys.Add([]*vec.Vector{{Ints: []int64{0, 1, 2}}}, testGroups)
	k.log = keys.Track(k.journal, saved.Totals, state.Contents{Append: k.AppendCells, Read: k.ReadCells})
	k.Track(k.journal, keys)
	require.NoError(t, k.journal.Restore(nil, store.Entries()))
	return k
}

// save returns how many puts and deletes there were.
func (k keptSet) save(t *testing.T) int {
	var delta saved.Delta
	require.NoError(t, k.journal.Save(&delta))
	k.store.Apply(&delta)
	return delta.Len()
}

func TestRestoredSetsGoOnLikeThoseThatNeverStopped(t *testing.T) {
	eachSubject(t, func(s subject, random *rand.Rand) {
		for _, retracts := range []bool{false, true} {
			program := s.newProgram(retracts)
			steady, kept := newTestSet(program), restoreSet(s.T, program, &savedtest.Store{})
			for range 40 {
				group, values, step := random.Int32N(testGroups), s.draw(random), random.IntN(8)
				for _, set := range []*Set{steady, kept.Set} {
					switch s.update(set, group, 1, values...); {
					case step == 0:
						set.Clear(group)
					case step == 1:
						require.NoError(s, set.Merge([]int32{group}, set, []int32{(group + 1) % testGroups}))
					case step < 5 && retracts:
						s.update(set, group, -1, values[:len(values)/2]...)
					}
				}
				if kept.log.Change(group); random.IntN(2) == 0 {
					if kept.save(s.T); random.IntN(2) == 0 {
						kept = restoreSet(s.T, program, kept.store)
					}
				}
				require.Equal(s, s.value(steady, group), s.value(kept.Set, group))
			}
		}
	})
}

func TestLargeSetsAreSavedByElement(t *testing.T) {
	for _, s := range []subject{{t, "COUNT", types.Int, true}, {t, "MAX", types.Int, false}, {t, "ARRAY_AGG", types.Int, false}} {
		var values []vec.Value
		for n := range int64(50) {
			values = append(values, vec.IntValue(n))
		}
		kept := restoreSet(t, s.newProgram(true), &savedtest.Store{})
		s.update(kept.Set, 0, 1, values[1:]...)
		require.Equal(t, 49, kept.save(t), s.name)
		s.update(kept.Set, 0, 1, slices.Concat(values[:1], []vec.Value{vec.IntValue(-1)})...)
		s.update(kept.Set, 0, -1, values[7], vec.IntValue(-1))
		require.Equal(t, 2, kept.save(t), s.name)
	}
}
