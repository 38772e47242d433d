package state

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/vec"
)

// testRow has a value of each layout.
type testRow [4]vec.Value

func testLayouts() []vec.Layout { return []vec.Layout{vec.Int, vec.String, vec.Float, vec.Wide} }

// randomRows draws from so few values that rows come again.
func randomRows(random *rand.Rand, n int, nulls bool) []testRow {
	rows := make([]testRow, n)
	for i := range rows {
		rows[i] = testRow{
			vec.IntValue(random.Int64N(6) - 3), vec.StringValue(strings.Repeat("é", random.IntN(4))),
			vec.FloatValue(float64(random.IntN(2)) / 2), vec.WideValue(decimal.Int128{Hi: -random.Int64N(2), Lo: random.Uint64N(2)}),
		}
		if nulls && random.IntN(3) == 0 {
			rows[i][random.IntN(len(rows[i]))] = vec.Null
		}
	}
	return rows
}

func columnsOf(rows []testRow) (columns []*vec.Vector) {
	for i, layout := range testLayouts() {
		columns = append(columns, &vec.Vector{Layout: layout})
		for _, row := range rows {
			columns[i].Append(row[i])
		}
	}
	return columns
}

func rowAt(columns []*vec.Vector, at int) (row testRow) {
	for i, column := range columns {
		row[i] = column.Get(at)
	}
	return row
}

func TestKeysAgreeWithAMap(t *testing.T) {
	random, keys, model := rand.New(rand.NewPCG(3, 4)), NewKeys(testLayouts()), map[testRow]int32{}
	most := 0
	for round := range 400 {
		rows := randomRows(random, random.IntN(40), round > 100)
		if round%40 == 39 { // long enough for its repeats to be folded
			rows = slices.Repeat(rows, 10)
			random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		for i, id := range keys.Find(columnsOf(rows), len(rows)) {
			want, known := model[rows[i]]
			require.Equal(t, known, id != None)
			require.True(t, !known || id == want)
		}
		ids := slices.Clone(keys.Add(columnsOf(rows), len(rows)))
		taken := keys.Take(ids)
		for i, id := range ids {
			require.Equal(t, rows[i], rowAt(taken, i))
			model[rows[i]] = id
		}
		require.Equal(t, len(model), keys.Len())
		most = max(most, len(model))
		for i, id := range ids[:len(ids)/2] {
			keys.Delete(id)
			delete(model, rows[i])
			require.False(t, keys.Has(id))
		}
	}
	assert.Equal(t, most, keys.Bound(), "numbers are reused")
}

func TestKeysTellCollidingHashesApart(t *testing.T) {
	const count = 300_000 // among which about ten pairs agree in 32 bits of their hashes
	keys, column := NewKeys([]vec.Layout{vec.Int}), &vec.Vector{}
	random, want := rand.New(rand.NewPCG(5, 6)), make([]int32, count)
	for i := range want {
		want[i], column.Ints = int32(i), append(column.Ints, random.Int64())
	}
	assert.True(t, slices.Equal(want, keys.Add([]*vec.Vector{column}, count)))
	assert.True(t, slices.Equal(want, keys.Find([]*vec.Vector{column}, count)))
}

func TestKeysOfABatchThatRepeatsOneRow(t *testing.T) {
	keys := NewKeys([]vec.Layout{vec.Int, vec.String})
	batch := func(numbers []int64, texts ...string) []*vec.Vector {
		return []*vec.Vector{{Ints: numbers}, {Layout: vec.String, Strings: texts}}
	}
	const text = "ab"
	same := batch([]int64{7, 7, 7}, text, text, strings.Clone(text))
	assert.Equal(t, []int32{None, None, None}, keys.Find(same, 3))
	assert.Equal(t, []int32{0, 0, 0}, keys.Add(same, 3))
	assert.Equal(t, []int32{0, 0, 0}, keys.Add(same, 3))
	assert.Equal(t, []int32{0, 0, 1}, keys.Add(batch([]int64{7, 7, 8}, text, text, text), 3))
	assert.Equal(t, []int32{0, 0, 2}, keys.Add(batch([]int64{7, 7, 7}, text, text, text[:1]), 3))
	same[0].SetNull(1)
	assert.Equal(t, []int32{0, 3, 0}, keys.Add(same, 3))
}

func TestKeysStartAgainAfterAReset(t *testing.T) {
	keys, column, want := NewKeys([]vec.Layout{vec.Int}), &vec.Vector{}, make([]int32, 3*fullSegmentBuckets*bucketSlots)
	for i := range want {
		want[i], column.Ints = int32(i), append(column.Ints, int64(i))
	}
	var sizes []int
	for range 2 {
		assert.True(t, slices.Equal(want, keys.Add([]*vec.Vector{column}, len(want))))
		sizes = append(sizes, keys.Bytes())
		keys.Delete(3)
		keys.Reset()
		assert.Zero(t, keys.Len())
		slices.Reverse(column.Ints)
	}
	assert.Equal(t, sizes[0], sizes[1])
}

func TestRowsWithEqualHashesAreNotFoldedUnlessEqual(t *testing.T) {
	rows := slices.Repeat(randomRows(rand.New(rand.NewPCG(1, 2)), 1, false), leastToFold)
	hashes, folded := new(repeats).fold(columnsOf(rows), make([]uint64, len(rows)))
	assert.True(t, folded)
	assert.Len(t, hashes, 1)
	for i, other := range (testRow{vec.IntValue(99), vec.StringValue("x"), vec.FloatValue(99), vec.Null}) {
		differing := slices.Clone(rows)
		differing[70][i] = other
		hashes, folded = new(repeats).fold(columnsOf(differing), make([]uint64, len(rows)))
		assert.False(t, folded)
		assert.Equal(t, vec.HashRows(nil, columnsOf(differing), len(rows)), hashes)
	}
}

func TestKeysWithoutColumnsAreOne(t *testing.T) {
	keys := NewKeys(nil)
	assert.Equal(t, []int32{None}, keys.Find(nil, 1))
	assert.Equal(t, []int32{0, 0, 0}, keys.Add(nil, 3))
}

func TestCodecRoundTrips(t *testing.T) {
	random, codec := rand.New(rand.NewPCG(7, 8)), NewCodec(testLayouts())
	spellings := map[testRow]string{}
	for range 50 {
		rows := randomRows(random, random.IntN(60), true)
		encoded := codec.Encode(columnsOf(rows), len(rows))
		decoded := codec.Decode(encoded)
		for i, row := range rows {
			require.Equal(t, row, rowAt(decoded, i))
			require.Equal(t, row[1], codec.Value(encoded[i], 1))
			if _, seen := spellings[row]; !seen {
				spellings[row] = strings.Clone(encoded[i])
			}
			require.Equal(t, spellings[row], encoded[i], "equal rows give equal strings")
		}
	}
	assert.Equal(t, testRow{vec.Null, vec.Null, vec.Null, vec.Null}, rowAt(codec.Decode([]string{""}), 0))
	assert.NotEmpty(t, NewCodec(nil).Encode(nil, 1)[0])
}

func TestTableGivesAnExactRetractStream(t *testing.T) {
	random, table := rand.New(rand.NewPCG(9, 10)), NewTable(testLayouts(), []int{0})
	model, mirror := map[vec.Value]testRow{}, map[vec.Value]testRow{}
	for range 500 {
		rows := randomRows(random, 1+random.IntN(6), true)
		batch := &vec.Batch{Len: len(rows), Columns: columnsOf(rows)}
		for _, row := range rows {
			kind := changelog.Kind(random.IntN(4))
			if batch.Kinds, model[row[0]] = append(batch.Kinds, kind), row; kind.Retracts() {
				delete(model, row[0])
			}
		}
		out := table.Apply(batch)
		for i := range out.Len {
			if row := rowAt(out.Columns, i); out.Kind(i).Retracts() {
				require.Equal(t, mirror[row[0]], row)
				delete(mirror, row[0])
			} else {
				require.NotContains(t, mirror, row[0])
				mirror[row[0]] = row
			}
		}
		held := map[vec.Value]testRow{}
		for batch := range table.Batches() {
			for i := range batch.Len {
				held[batch.Columns[0].Get(i)] = rowAt(batch.Columns, i)
			}
		}
		require.Equal(t, model, mirror)
		require.Equal(t, model, held)
		require.Equal(t, len(model), table.Len())
	}
}
