package freshet_test

import (
	"database/sql"
	"errors"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

func TestSmallInsertsKeepTheirValuesAndOrderAmongLargeOnes(t *testing.T) {
	type row struct {
		ID   int
		Note sql.NullString
	}
	ctx := t.Context()
	engine, err := freshet.Open()
	require.NoError(t, err)
	defer func() { require.NoError(t, engine.Close()) }()
	require.NoError(t, engine.Exec(ctx, `CREATE TABLE notes (id INT, note STRING)`))
	whole, err := freshet.Query[row](ctx, engine, `SELECT * FROM notes`)
	require.NoError(t, err)
	second, err := freshet.Query[sql.NullString](ctx, engine, `SELECT note FROM notes`)
	require.NoError(t, err)
	writer, err := freshet.NewWriter[row](engine, "notes")
	require.NoError(t, err)

	want := make([]row, 4000)
	for id := range want {
		if want[id].ID = id; id%3 != 0 {
			want[id].Note = sql.NullString{String: strconv.Itoa(id), Valid: true}
		}
	}
	for call, rest := 0, want; len(rest) > 0; call++ {
		size := call % 3
		if call%1500 == 100 {
			size = 40
			require.ErrorIs(t, writer.Insert(ctx, row{ID: 1}, row{ID: 1 << 40}), freshet.ErrBadValue)
		}
		size = min(size, len(rest))
		require.NoError(t, writer.Insert(ctx, rest[:size]...))
		rest = rest[size:]
	}
	require.NoError(t, writer.EndOfInput())

	var got []row
	for change, err := range whole.Changes() {
		require.NoError(t, err)
		got = append(got, change.Row)
	}
	require.Equal(t, want, got)
	for change, err := range second.Changes() {
		require.NoError(t, err)
		require.Equal(t, want[0].Note, change.Row)
		want = want[1:]
	}
	require.Empty(t, want)
}

func TestAnInsertOfOneRowAllocatesNothingOfItsOwn(t *testing.T) {
	type row struct {
		ID   int
		Note string
	}
	ctx := t.Context()
	engine, err := freshet.Open()
	require.NoError(t, err)
	defer func() { require.NoError(t, engine.Close()) }()
	require.NoError(t, engine.Exec(ctx, `CREATE TABLE notes (id INT, note STRING) WITH ('unread-rows' = 'discard')`))
	writer, err := freshet.NewWriter[row](engine, "notes")
	require.NoError(t, err)

	// The race detector makes pools drop things at random, so the least of many counts.
	least := math.Inf(1)
	for id := range 50 {
		least = min(least, testing.AllocsPerRun(1, func() { err = errors.Join(err, writer.Insert(ctx, row{id, "note"})) }))
	}
	require.NoError(t, err)
	require.Zero(t, least)
}
