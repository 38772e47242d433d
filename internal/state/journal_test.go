package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/saved/savedtest"
	"github.com/freshet-sql/freshet/internal/vec"
)

var everyLayout = []vec.Layout{vec.Int, vec.String, vec.Float, vec.Wide}

// change returns a batch of one row, in which each column after the key is NULL for some values.
func change(kind changelog.Kind, key, value int64) *vec.Batch {
	values := []vec.Value{vec.IntValue(key), vec.StringValue(fmt.Sprint(value)), vec.FloatValue(float64(value) / 3), vec.WideValue(decimal.FromInt64(-value))}
	if null := value % 8; null > 0 && null < 4 {
		values[null] = vec.Null
	}
	batch := &vec.Batch{}
	for i, layout := range everyLayout {
		batch.Columns = append(batch.Columns, &vec.Vector{Layout: layout})
		batch.Columns[i].Append(values[i])
	}
	batch.EndRow(kind)
	return batch
}

func trackedTable() *Table {
	table := NewTable(everyLayout, []int{0})
	table.Track()
	return table
}

func tableRows(table *Table) (rows []string) {
	for batch := range table.Batches() {
		rows = append(rows, NewCodec(everyLayout).Encode(batch.Columns, batch.Len)...)
	}
	return rows
}

// saveTo returns how many puts and deletes a save has made.
func saveTo(store *savedtest.Store, save func(*saved.Delta)) int {
	var delta saved.Delta
	save(&delta)
	store.Apply(&delta)
	return delta.Len()
}

func TestTableComesBackFromItsDeltas(t *testing.T) {
	random, table, store := rand.New(rand.NewPCG(1, 2)), trackedTable(), &savedtest.Store{}
	for round := range 60 {
		for range 30 {
			table.Apply(change([]changelog.Kind{changelog.Insert, changelog.Delete}[random.IntN(2)], random.Int64N(40), random.Int64N(20)))
		}
		saveTo(store, table.Save)
		restored := trackedTable()
		require.NoError(t, restored.Restore(store.Entries()))
		require.ElementsMatch(t, tableRows(table), tableRows(restored))
		if round%3 == 0 {
			table = restored
		}
	}
}

func TestSaveWritesOnlyWhatChanged(t *testing.T) {
	table, store := trackedTable(), &savedtest.Store{}
	for key := range int64(100) {
		table.Apply(change(changelog.Insert, key, 0))
	}
	require.Equal(t, 100, saveTo(store, table.Save))
	require.Zero(t, saveTo(store, table.Save))

	churn := func(from int64) {
		for key := from; key < from+5000; key++ {
			table.Apply(change(changelog.Insert, key, 0))
			table.Apply(change(changelog.Delete, key, 0))
		}
	}
	churn(100)
	size := table.Bytes()
	churn(10_000)
	require.LessOrEqual(t, table.Bytes(), size+size/2)
	require.Zero(t, saveTo(store, table.Save))

	table = trackedTable()
	require.NoError(t, table.Restore(store.Entries()))
	table.Apply(change(changelog.UpdateAfter, 1, 5))
	table.Apply(change(changelog.UpdateAfter, 1, 6))
	table.Apply(change(changelog.Delete, 2, 0))
	require.Equal(t, 2, saveTo(store, table.Save))
}

func bagRows(rows *Rows) (all []string) {
	for id := rows.First(0); id != None; id = rows.Next(id) {
		all = append(all, rows.Get(id))
	}
	return all
}

func TestRowsKeepTheirOrderOfArrival(t *testing.T) {
	random, codec, store := rand.New(rand.NewPCG(3, 4)), NewCodec(everyLayout), &savedtest.Store{}
	var model []string
	for range 60 {
		rows := NewRetractableRows()
		rows.Track(codec)
		require.NoError(t, rows.Restore(store.Entries()))
		require.Equal(t, model, bagRows(rows))
		for step := range 40 {
			row := string([]byte(codec.Encode(change(changelog.Insert, 0, random.Int64N(6)).Columns, 1)[0]))
			switch at := slices.Index(model, row); {
			case at < 0 || random.IntN(2) == 0:
				rows.Add(0, row)
				model = append(model, row)
			case step%2 == 0:
				rows.Retract(0, row)
				model = slices.Delete(model, at, at+1)
			default:
				id := rows.First(0)
				at = random.IntN(len(model))
				for range at {
					id = rows.Next(id)
				}
				rows.Discard(0, id)
				model = slices.Delete(model, at, at+1)
			}
			if step%10 == 9 {
				require.LessOrEqual(t, saveTo(store, rows.Save), 10)
			}
		}
	}
}

func TestMalformedEntriesAreRefused(t *testing.T) {
	table, store := trackedTable(), &savedtest.Store{}
	table.Apply(change(changelog.Insert, 300, 4))
	saveTo(store, table.Save)
	good := store.All()[0]
	for name, bad := range map[string]saved.Entry{
		"no section":      {Group: good.Group, Value: good.Value},
		"unknown section": {Group: good.Group, Item: []byte{9}, Value: good.Value},
		"long item":       {Group: good.Group, Item: append(slices.Clone(good.Item), 0), Value: good.Value},
		"short key":       {Group: good.Group[:2], Item: good.Item, Value: good.Value},
		"key of a type":   {Group: saved.AppendText(nil, "k"), Item: good.Item, Value: good.Value},
		"short row":       {Group: good.Group, Item: good.Item, Value: good.Value[:len(good.Value)-1]},
		"long row":        {Group: good.Group, Item: good.Item, Value: append(slices.Clone(good.Value), 0)},
	} {
		require.ErrorIs(t, trackedTable().Restore(slices.Values([][]saved.Entry{{bad}})), saved.ErrMalformed, name)
	}
}

func TestMarkComesBackAsTheGreatestOfAllInstances(t *testing.T) {
	store := &savedtest.Store{}
	restart := func() (journals [2]*Journal, marks *[2]int64) {
		marks = new([2]int64)
		for i := range journals {
			journals[i] = NewJournal(nil)
			journals[i].TrackMark(saved.Clock, &marks[i])
			require.NoError(t, journals[i].Restore(nil, store.Entries()))
		}
		return journals, marks
	}
	journals, marks := restart()
	for _, next := range [][2]int64{{7, 5}, {7, 7}, {7, 9}, {12, 9}} {
		*marks = next
		saveTo(store, journals[0].write)
		saveTo(store, journals[1].write)
		_, restored := restart()
		greatest := max(next[0], next[1])
		require.Equal(t, [2]int64{greatest, greatest}, *restored)
		require.LessOrEqual(t, len(store.All()), 2)
	}
}

func TestExpiryComesBackInOrderUnderAnotherTimeToLive(t *testing.T) {
	before, after := NewExpiry(100), NewExpiry(10)
	for _, id := range []int32{2, 0, 1} {
		before.Touch(id, []int64{30, 40, 20}[id])
	}
	for id, from := range []*Expiry{before, before, before, nil} {
		r := saved.NewReader(from.AppendTouched(nil, int32(id)))
		after.ReadTouched(&r, int32(id))
	}
	after.Restored(35)
	require.Equal(t, []int32{2, 0, 3}, slices.Collect(after.Expired(45)))
}
