package state

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRowsAgreeWithSlices(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), NewRetractableRows()
	var model [5][]string
	most := 0
	for range 10_000 {
		key, row := random.Int32N(int32(len(model))), "row "+strconv.Itoa(random.IntN(6))
		oldest := slices.Index(model[key], row)
		require.Equal(t, oldest >= 0, rows.Find(key, row) != None)
		switch choice := random.IntN(100); {
		case choice == 0:
			rows.Clear(key)
			model[key] = nil
		case choice < 55:
			id := rows.Add(key, row)
			require.Equal(t, [2]int32{id, id}, [2]int32{rows.Last(key), rows.Find(key, row)})
			model[key] = append(model[key], row)
		default:
			require.Equal(t, oldest >= 0, rows.Retract(key, row) != None)
			if oldest >= 0 {
				model[key] = slices.Delete(model[key], oldest, oldest+1)
			}
		}
		var listed []string
		for id := rows.First(key); id != None; id = rows.Next(id) {
			listed = append(listed, rows.Get(id))
		}
		require.True(t, slices.Equal(model[key], listed), "got %v, want %v", listed, model[key])
		require.Len(t, slices.Concat(model[:]...), rows.Len())
		most = max(most, rows.Len())
	}
	assert.Equal(t, most, rows.Bound(), "numbers are reused")
}

func TestAWithdrawnRowCanBeReadButNotFound(t *testing.T) {
	rows := NewRetractableRows()
	id := rows.Add(3, "a")
	require.Equal(t, id, rows.Withdraw(3, "a"))
	assert.Equal(t, None, rows.Find(3, "a"))
	assert.NotEqual(t, id, rows.Add(3, "b"))
	assert.Equal(t, "a", rows.Get(id))
}

func TestTextsReuseSpace(t *testing.T) {
	for _, count := range []int{1, 50, 5000} {
		random, model := rand.New(rand.NewPCG(3, uint64(count))), make([]string, count)
		var store texts
		store.set(0, "handed out")
		handedOut := store.get(0)
		store.set(0, "")
		for step := range 100_000 {
			id := random.IntN(1 + random.IntN(count)) // so that some strings stay while those around them die
			if model[id] = strings.Repeat(strconv.Itoa(step), random.IntN(30)); step%20_000 == 0 {
				model[id] = strings.Repeat("x", 2*fullPageSize)
			}
			store.set(int32(id), model[id])
		}
		live, held := 0, 0
		store.places.Grow(count)
		for id, text := range model {
			require.Equal(t, text, store.get(int32(id)))
			live += recordHeader + len(text)
		}
		for _, p := range store.pages {
			held += cap(p.bytes)
		}
		assert.Less(t, held, 4*live+2*fullPageSize, "with %d strings", count)
		assert.Equal(t, "handed out", handedOut)
	}
}

func TestPassingRowsReuseOnlyPagesThatWereNotRead(t *testing.T) {
	rows, read, pages := NewPassingRows(), map[int]string{}, map[*byte]bool{}
	text := func(step int) string { return strings.Repeat(strconv.Itoa(step+10_000), 400) }
	const steps, live = 10_000, 1000
	for step := range steps {
		if id := rows.Add(0, text(step)); step%1500 == 0 {
			read[step] = rows.Get(id)
		}
		if pages[&rows.texts.pages[rows.texts.current].bytes[0]] = true; step >= live {
			rows.Remove(0, rows.First(0))
		}
	}
	for step, row := range read {
		assert.Equal(t, text(step), row)
	}
	assert.Less(t, len(pages), steps*len(text(0))/fullPageSize/2)
	rows.Clear(0)
	assert.Equal(t, 2*fullPageSize, rows.texts.space, "one page in use, and one spare")
}

func TestOrderedAgreesWithASortedSlice(t *testing.T) {
	random, ordered := rand.New(rand.NewPCG(5, 6)), NewOrdered(func(a, b int32) int { return cmp.Compare(b, a) })
	const key = 7
	var model []Item
	for _, size := range []int{3, 0, 3 * mostInSlice, 5, 2 * mostInSlice, 0, 1} {
		for len(model) != size {
			item := Item{Prefix: random.Uint64N(10), ID: random.Int32()}
			if len(model) < size {
				ordered.Delete(key, item) // which is not there
				ordered.Insert(key, item)
				model = append(model, item)
			} else {
				at := random.IntN(len(model))
				ordered.Delete(key, model[at])
				model = slices.Delete(model, at, at+1)
			}
			slices.SortFunc(model, func(a, b Item) int { return cmp.Or(cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(b.ID, a.ID)) })
			require.True(t, slices.Equal(model, slices.Collect(ordered.All(key))))
			require.Equal(t, len(model), ordered.Len(key))
			first, ok := ordered.Min(key)
			require.Equal(t, len(model) > 0, ok)
			require.True(t, !ok || first == model[0])
		}
	}
	assert.Zero(t, ordered.Len(key-1))
}

func TestExpiry(t *testing.T) {
	expiry := NewExpiry(10)
	for id := range int32(4) {
		expiry.Touch(id, int64(id))
	}
	expiry.Touch(0, 5)
	expiry.Forget(2)
	expiry.Forget(1000)
	assert.Empty(t, slices.Collect(expiry.Expired(10)))
	assert.Equal(t, []int32{1, 3}, slices.Collect(expiry.Expired(13)))
	next, ok := expiry.Next()
	assert.True(t, ok)
	assert.EqualValues(t, 15, next)

	forGood := NewExpiry(0)
	forGood.Touch(0, 0)
	assert.Empty(t, slices.Collect(forGood.Expired(1<<62)))
}
